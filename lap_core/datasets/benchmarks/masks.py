"""Truth that comes as a mask, with one value for each frame."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from lap_core.datasets.annotation import ABNORMAL, NORMAL, TEST, TRAIN, Annotation, Interval
from lap_core.datasets.benchmarks.download import Download
from lap_core.errors import LapError
from lap_core.timeline import Array


def checked_mask(values: Array, source: Path | str) -> Array:
    """True on abnormal frames. Shape: (frames,)."""
    mask = np.atleast_1d(values.squeeze())
    if mask.ndim != 1 or not mask.size or not np.isin(mask, (0, 1)).all():
        raise LapError(
            f"{source} must hold a 0 or a 1 for each frame, but has the shape {values.shape} or "
            "other values. Use the benchmark's own frame truth."
        )
    return mask.astype(bool)


def from_mask(mask: Array, split: str = TEST) -> Annotation:
    """A training video gets no events, since they would make the supervision strong."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).tolist()
    events = [Interval(start=start, end=end, unit="frame", label=ABNORMAL) for start, end in edges]
    return Annotation(
        ABNORMAL if events else NORMAL,
        split,
        frames=len(mask),
        events=events if split == TEST else [],
    )


def one_class_by_folder(
    download: Download, masks: Mapping[str, Array], truth: Path
) -> dict[str, Annotation]:
    """The training folder's videos are normal; `masks` are the test folder's, read from `truth`."""
    training, test = download.stems_in(TRAIN), download.stems_in(TEST)
    if not training and not test:
        raise LapError(
            f"{download.root} has no videos or features in a folder that names their split. Keep "
            f"them as published, in {download.name_in(TRAIN, '*')} and "
            f"{download.name_in(TEST, '*')}."
        )
    videos = {
        download.name_in(TRAIN, stem): Annotation(NORMAL, TRAIN, events=[]) for stem in training
    }
    # Truth and videos differ in their leading zeros: 1_label.mat belongs to 01.avi.
    stems = {stem.lstrip("0"): stem for stem in test}
    for stem, mask in masks.items():
        videos[download.name_in(TEST, stems.get(stem.lstrip("0"), stem))] = from_mask(mask)
    download.listing.problems += [
        f"The test video {name} was left out: {truth} has no truth for it. Download that again."
        for name in (download.name_in(TEST, stem) for stem in test)
        if name not in videos
    ]
    return videos
