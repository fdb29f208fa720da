"""Follows proposed objects through a video with ByteTrack."""

from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache
from itertools import islice

import numpy as np
from edgefirst.tracker import ByteTrack

from lap_core.encoders.checkpoints import Checkpoint
from lap_core.encoders.compute import Compute
from lap_core.encoders.objects import CONFIDENT, Detector, MotionProposer, Proposer
from lap_core.media.footage import Footage
from lap_core.media.pictures import Scaler
from lap_core.progress import SILENT, Progress
from lap_core.timeline import Array

TRACKING_VERSION = 1  # raise when results change, so that cached tracks are computed again

_LOOKS_PER_S = 10
_LOST_AFTER_S = 1.0
_LEAST_OVERLAP = 0.1

_open_detector = lru_cache(maxsize=1)(Detector)


def track(
    footage: Footage,
    detector: Checkpoint | None,
    compute: Compute | None = None,
    progress: Progress = SILENT,
) -> Array:
    """Sightings in order of frame, about ten a second per object; from motion if no `detector`.

    float32 (N, 6): frame, track id, then left, top, right and bottom as fractions of the picture.
    No row depends on a later frame. Progress advances by frames, in the caller's stage.
    """
    proposer = _open_detector(detector, compute or Compute()) if detector else MotionProposer()
    tracker = ByteTrack(CONFIDENT, _LEAST_OVERLAP, lifespan_ns=round(_LOST_AFTER_S * 1e9))
    ids: dict[str, int] = {}  # the tracker's own are random
    sightings = [np.empty((0, 6), np.float32)]
    for frame, proposals in _propose(footage, proposer, progress):
        boxes, scores = proposals[:, :4].copy(), proposals[:, 4].copy()
        time_ns = round(frame / footage.nominal_fps * 1e9)
        matches = tracker.update(boxes, scores, np.zeros(len(boxes), np.uintp), time_ns)
        rows = [
            (frame, ids.setdefault(match.uuid, len(ids)), *box)
            for match, box in zip(matches, boxes, strict=True)
            if match
        ]
        if rows:
            sightings.append(np.array(rows, np.float32))
    return np.concatenate(sightings)


def _propose(
    footage: Footage, proposer: Proposer, progress: Progress
) -> Iterator[tuple[int, Array]]:
    to_picture = Scaler(footage.geometry, footage.geometry.fit(proposer.longest_side))
    stride = max(1, round(footage.nominal_fps / _LOOKS_PER_S))

    def looks() -> Iterator[tuple[int, Array]]:
        with closing(footage.scan()) as frames:
            for number, frame in enumerate(frames):
                progress.advance()
                if number % stride == 0:
                    yield number, to_picture(frame)

    remaining = looks()
    while batch := dict(islice(remaining, proposer.batch_size)):
        yield from zip(batch, proposer(list(batch.values())), strict=True)
