"""Scores a video step by step, from the frames up to each step's last."""

import numpy as np
import torch

from lap_core.anticipation.findings import Findings
from lap_core.anticipation.forward_backward.clip import NO_OBJECT, UNEXPECTED_OBJECT, Clip
from lap_core.anticipation.forward_backward.crops import (
    FIRST_FRAME,
    HORIZONS,
    OBSERVED,
    cut_crops,
    sample_frames,
)
from lap_core.anticipation.forward_backward.networks import BACKWARD_TARGETS, Networks
from lap_core.progress import SILENT, Progress
from lap_core.timeline import Array, Spans

STEP_S = 0.2


def examine(
    networks: Networks, clip: Clip, *, device: str = "cpu", progress: Progress = SILENT
) -> Findings:
    """Errors as multiples of the scene's usual one. Progress advances by frames."""
    steps = _steps(clip.clock)
    now = steps.frames[1:] - 1
    tracks = np.split(clip.tracks, np.searchsorted(clip.tracks[:, 0], steps.frames[1:-1]))
    judged = np.flatnonzero([len(rows) > 0 for rows in tracks] & (now >= FIRST_FRAME))
    objects = [_latest_boxes(tracks[step]) for step in judged]
    frames, exists = sample_frames(clip.clock, now)

    condition = networks.condition_of(clip.scene)
    networks.run_on(device)
    worst = np.zeros((len(steps), 1 + HORIZONS), np.float32)
    boxes = np.full((len(steps), 4), np.nan, np.float32)
    done = 0
    all_crops = cut_crops(clip, frames[judged, :OBSERVED], objects, networks.settings)
    # A batch never spans two steps: not even rounding may depend on a later frame.
    for step, step_boxes, crops in zip(judged, objects, all_crops, strict=True):
        errors = networks.errors(torch.from_numpy(crops), condition)
        scores = (errors / networks.usual_errors[condition]).numpy(force=True)
        worst[step], boxes[step] = scores.max(axis=0), step_boxes[scores[:, 0].argmax()]
        progress.advance(int(now[step]) + 1 - done)
        done = int(now[step]) + 1
    progress.advance(steps.frame_count - done)

    surprise = worst[:, 0]
    # While a horizon's observed frame lies before the video's start, the present stands for it.
    expected = np.where(exists[:, BACKWARD_TARGETS], worst[:, 1:], surprise[:, None])
    reasons = np.where(np.isnan(boxes[:, 0]), NO_OBJECT, UNEXPECTED_OBJECT)
    return Findings(steps, surprise, np.maximum.accumulate(expected, axis=1), boxes, reasons)


def _steps(clock: Spans) -> Spans:
    ticks = np.floor((clock.time_of(np.arange(clock.frame_count)) / STEP_S).round(3))
    return clock.cut_at(np.flatnonzero(np.diff(ticks)) + 1)


def _latest_boxes(tracks: Array) -> Array:
    """Where each track was last seen. Shapes: (N, 6) -> (tracks, 4)."""
    latest_first = tracks[::-1]
    return latest_first[np.unique(latest_first[:, 1], return_index=True)[1], 2:]
