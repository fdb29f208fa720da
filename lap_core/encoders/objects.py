"""Proposes objects in pictures: with a detector, or from motion in front of a fixed camera."""

from collections.abc import Sequence
from typing import Any, Protocol

import cv2
import numpy as np

from lap_core.encoders.checkpoints import Checkpoint
from lap_core.encoders.compute import Compute
from lap_core.errors import LapError
from lap_core.timeline import Array

DEFAULT_DETECTOR = "facebook/detr-resnet-50"

CONFIDENT = 0.7  # starts a track; a proposal with a lower score can only continue one
_FAINT = 0.3  # the lowest score worth proposing
_CONFIDENT_AREA = 0.001  # of the picture, for a moving region
# What stands still fades in 20 pictures. OpenCV's own rate starts so high that it swallows walkers.
_LEARNING_RATE = 0.005
_GAP = np.ones((5, 3), np.uint8)  # closed within a region; people are taller than wide


class Proposer(Protocol):
    longest_side: int  # of the pictures that it wants
    batch_size: int

    def __call__(self, pictures: Sequence[Array]) -> list[Array]:
        """Per RGB picture, (objects, 5): left, top, right, bottom and score, all from 0 to 1."""


class MotionProposer:
    """Regions that differ from the background so far. Give it one video's pictures, in order."""

    longest_side = 320
    batch_size = 1

    def __init__(self) -> None:
        self._background = cv2.createBackgroundSubtractorMOG2(varThreshold=48, detectShadows=False)
        self._has_background = False

    def __call__(self, pictures: Sequence[Array]) -> list[Array]:
        return [self._regions(picture) for picture in pictures]

    def _regions(self, picture: Array) -> Array:
        moving = self._background.apply(picture, learningRate=_LEARNING_RATE)
        if not self._has_background:  # the first picture is the background
            self._has_background = True
            return np.empty((0, 5), np.float32)
        moving = cv2.morphologyEx(cv2.medianBlur(moving, 3), cv2.MORPH_CLOSE, _GAP)
        regions = cv2.connectedComponentsWithStats(moving)[2][1:]  # x, y, width, height, area
        corners = np.hstack([regions[:, :2], regions[:, :2] + regions[:, 2:4]])
        scores = np.minimum(CONFIDENT * regions[:, 4] / (_CONFIDENT_AREA * moving.size), 1)
        proposals = np.column_stack([corners / np.tile(moving.shape[::-1], 2), scores])
        return proposals[scores >= _FAINT].astype(np.float32)


class Detector:
    """Any object detector of transformers. Objects of every class count."""

    longest_side = 1333  # the most that DETR's processor keeps

    def __init__(self, checkpoint: Checkpoint, compute: Compute) -> None:
        from transformers import AutoImageProcessor, AutoModelForObjectDetection

        from lap_core.encoders.gpu import ShrinkingBatches
        from lap_core.encoders.precision import inference_precision
        from lap_core.encoders.towers import load_pretrained, place

        device = compute.resolve_device()
        self.batch_size = 2 if device == "cpu" else 8
        self._precision = inference_precision(device, compute.precision)
        try:
            self._model = load_pretrained(AutoModelForObjectDetection, checkpoint)
            self._processor: Any = AutoImageProcessor.from_pretrained(
                checkpoint.folder, trust_remote_code=False
            )
        except LapError:
            raise
        except Exception as error:  # each reader of weights has errors of its own
            cause = str(error).partition("\n")[0]
            raise LapError(
                f"Cannot load '{checkpoint.name}' as an object detector, such as "
                f"{DEFAULT_DETECTOR}: {cause}"
            ) from error
        place(self._model, checkpoint, device)
        self._in_batches = ShrinkingBatches(self._detect, "to detect objects in a picture")

    def __call__(self, pictures: Sequence[Array]) -> list[Array]:
        return self._in_batches(pictures)

    def _detect(self, pictures: Sequence[Array]) -> list[Array]:
        from lap_core.encoders.precision import inference

        device = self._model.device
        inputs = self._processor(
            images=list(pictures),
            input_data_format="channels_last",
            device=device,
            return_tensors="pt",
        )
        with inference(device.type, self._precision):
            output = self._model(**inputs.to(device))
        output.logits, output.pred_boxes = output.logits.float(), output.pred_boxes.float()
        return [
            np.column_stack([found["boxes"].clamp(0, 1).cpu(), found["scores"].cpu()])
            for found in self._processor.post_process_object_detection(output, threshold=_FAINT)
        ]
