"""Describes pictures in words, with any image-text-to-text model of transformers."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import torch
from transformers import AutoModelForImageTextToText, AutoProcessor

from lap_core.encoders.checkpoints import Checkpoint
from lap_core.encoders.compute import Compute
from lap_core.encoders.gpu import ShrinkingBatches
from lap_core.encoders.precision import DTYPES, has_fast_bf16, inference_precision
from lap_core.encoders.towers import load_pretrained, place
from lap_core.progress import SILENT, Progress
from lap_core.timeline import Array

INSTRUCTION = "Describe what is happening in one short sentence."
MAX_NEW_TOKENS = 28


class Captioner:
    def __init__(self, checkpoint: Checkpoint, compute: Compute) -> None:
        device = compute.resolve_device()
        precision = inference_precision(device, compute.precision)
        if compute.precision == "auto" and has_fast_bf16(device):
            precision = "bf16"  # language models are trained in it, and some overflow in fp16
        self.batch_size = 16 if device == "cpu" else 32
        self._model = load_pretrained(AutoModelForImageTextToText, checkpoint)
        place(self._model, checkpoint, device, DTYPES[precision])
        self._processor: Any = AutoProcessor.from_pretrained(
            checkpoint.folder, trust_remote_code=False
        )
        self._processor.tokenizer.padding_side = "left"
        if hasattr(self._processor.image_processor, "do_image_splitting"):
            # Tiling encodes one frame up to 17 times, and surveillance frames are small.
            self._processor.image_processor.do_image_splitting = False
            self._processor.image_processor.size = self._processor.image_processor.max_image_size
        self._prompt = instruction_for(self._processor)
        self._in_batches = ShrinkingBatches(self._describe, "to caption a picture")
        self._lock = threading.Lock()  # other threads decode their next batch meanwhile

    def __call__(self, pictures: Sequence[Array]) -> list[str]:
        with self._lock:
            return self._in_batches(pictures)

    @torch.inference_mode()
    def _describe(self, pictures: Sequence[Array]) -> list[str]:
        if self._prompt is None:
            inputs = self._processor(images=list(pictures), return_tensors="pt")
        else:
            images, prompts = [[picture] for picture in pictures], [self._prompt] * len(pictures)
            inputs = self._processor(images=images, text=prompts, padding=True, return_tensors="pt")
        inputs = inputs.to(self._model.device, self._model.dtype)
        tokens = self._model.generate(
            **inputs, max_new_tokens=MAX_NEW_TOKENS, do_sample=False, use_cache=True
        )
        if self._prompt is not None and not self._model.config.is_encoder_decoder:
            tokens = tokens[:, inputs["input_ids"].shape[1] :]
        texts = self._processor.batch_decode(tokens, skip_special_tokens=True)
        return [" ".join(text.split()) for text in texts]


def instruction_for(processor: Any) -> str | None:
    """The chat prompt for one picture; None for a plain captioner, which takes no instruction."""
    if not getattr(processor, "chat_template", None):
        return None
    content = [{"type": "image"}, {"type": "text", "text": INSTRUCTION}]
    messages = [{"role": "user", "content": content}]
    return str(processor.apply_chat_template(messages, add_generation_prompt=True))


_shared = lru_cache(maxsize=1)(Captioner)


def open_captioner(
    checkpoint: Checkpoint, compute: Compute, progress: Progress = SILENT
) -> Captioner:
    progress.begin(f"Loading {checkpoint.name}")
    return _shared(checkpoint, compute)
