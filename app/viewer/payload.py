"""Packs all that the viewer draws into one response; `scripts/review.js` unpacks it."""

import json
from dataclasses import asdict

import numpy as np

from lap_core.errors import LapError
from lap_core.media.playback import frames_per_fragment
from lap_core.timeline import Array, Timeline
from lap_core.workflows import watch
from lap_core.workflows.library import explain
from lap_core.workspace import Workspace
from lap_core.workspace.tables import Json, Video

_MAX_PSI_CELLS = 16_000_000


def review_payload(workspace: Workspace, video: Video) -> bytes:
    found = explain(workspace, video)
    index = watch.frame_index(workspace, video)
    try:
        watch.source_of(workspace, video)
        unplayable = None
    except LapError as error:
        unplayable = str(error)
    peaks = found.psi.values.max(axis=0)
    rows = np.argsort(-peaks, kind="stable")[: max(30, _MAX_PSI_CELLS // len(found.psi))]
    about = {
        "contentKey": video.content_key,
        "startTime": video.start_time,
        "playsAsStored": index.info.media_type is not None,
        "fragmentFrames": frames_per_fragment(index),
        "unplayable": unplayable,
        "sheet": asdict(watch.sheet_layout(workspace, video)),
        "threshold": found.scorer.calibration.threshold,
        "events": [asdict(event) for event in found.events],
        "peak": asdict(found.scores.peak()),
        "truth": None if found.truth is None else _true_ranges(found.truth),
        "prompts": [asdict(found.scorer.dictionary.prompts[row]) for row in rows],
    }
    arrays: dict[str, Array] = {
        "seconds": index.seconds,
        "edges": found.psi.spans.frames.astype(np.int32),
        "scores": found.scores.timeline.values.astype(np.float32),
        "motion": (found.motion.values * 255).round().astype(np.uint8),
        "psi": (found.psi.values.T[rows] * 255).round().astype(np.uint8),
    }
    return _pack(about, arrays)


def _true_ranges(timeline: Timeline) -> list[list[int]]:
    frames = timeline.spans.frames
    return [[int(frames[n]), int(frames[n + 1])] for n in np.flatnonzero(timeline.values)]


def _pack(about: Json, arrays: dict[str, Array]) -> bytes:
    """The header's length, the JSON header, and the arrays; each padded to eight bytes."""

    def padded(data: bytes) -> bytes:
        return data + b" " * (-len(data) % 8)

    layout = [[name, array.dtype.name, array.size] for name, array in arrays.items()]
    header = padded(json.dumps({**about, "arrays": layout}).encode())
    parts = (padded(array.tobytes()) for array in arrays.values())
    return b"".join([len(header).to_bytes(8, "little"), header, *parts])
