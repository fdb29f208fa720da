"""Draws as many training samples from the footage as fit in memory."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from lap_core.anticipation.forward_backward.clip import Clip
from lap_core.anticipation.forward_backward.crops import (
    CROPS,
    FIRST_FRAME,
    cut_crops,
    sample_frames,
)
from lap_core.anticipation.forward_backward.settings import Settings
from lap_core.progress import Progress
from lap_core.timeline import Array


class Samples(NamedTuple):
    crops: Tensor  # uint8 (S, CROPS, size, size, 3)
    exists: Tensor  # (S, CROPS) false beyond the video's ends
    conditions: Tensor  # (S,)

    def at(self, rows: Tensor) -> Samples:
        return Samples(*(field[rows] for field in self))


def sightings(clip: Clip) -> Array:
    """The rows of the tracks that can be the centre of a sample."""
    return clip.tracks[np.searchsorted(clip.tracks[:, 0], FIRST_FRAME) :]


def capacity(settings: Settings) -> int:
    fitting = settings.memory_mb * 2**20 // (CROPS * settings.crop_size**2 * 3)
    return max(1, min(fitting, settings.steps * settings.batch_size))


def draw_samples(
    clips: Sequence[Clip],
    conditions: Sequence[int],
    settings: Settings,
    rng: np.random.Generator,
    device: str,
    progress: Progress,
) -> Samples:
    """Scenes take turns to fill the memory, so that a busy one does not crowd out a quiet one."""
    counts = [len(sightings(clip)) for clip in clips]
    condition_of = np.repeat(conditions, counts)
    turns = np.empty(len(condition_of), np.int64)
    for condition in set(conditions):
        turns[condition_of == condition] = rng.permutation((condition_of == condition).sum())
    is_drawn = np.zeros(len(turns), bool)
    is_drawn[np.argsort(turns, kind="stable")[: capacity(settings)]] = True

    size = settings.crop_size
    crops = torch.empty(is_drawn.sum(), CROPS, size, size, 3, dtype=torch.uint8, device=device)
    unfilled, exists = iter(crops), []
    for clip, drawn in zip(clips, np.split(is_drawn, np.cumsum(counts)[:-1]), strict=True):
        rows = sightings(clip)[drawn]
        frames, clip_exists = sample_frames(clip.clock, rows[:, 0].astype(np.int64))
        exists.append(clip_exists)
        for sample in cut_crops(clip, frames, list(rows[:, None, 2:]), settings):
            next(unfilled).copy_(torch.from_numpy(sample[0]))
            progress.advance(0)  # a chance to cancel
    return Samples(
        crops,
        torch.from_numpy(np.concatenate(exists)).to(device),
        torch.from_numpy(condition_of[is_drawn]).to(device),
    )
