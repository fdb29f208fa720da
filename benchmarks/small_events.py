"""Three seconds of real footage in a tenth of a still 720p picture, under the default dictionary.

The insets are the middle of each abnormal `ucf-20` video's last event, and the start of each video
whose first seconds are normal. The still around them is stretched to a minute, and to an hour, in
which being rare counts too. The figures are the share of insets that become an event, and their
median peak. Close-ups and rarity were designed on these insets.
"""

from itertools import islice
from types import SimpleNamespace
from typing import cast

import numpy as np

import lap_core
from benchmarks.common import FOOTAGE, Figures
from benchmarks.quiet_camera import EVENT_AT_S, FPS, Inset, piece_frames
from lap_core.datasets.folder import find_videos
from lap_core.encoders.fast_pass import embed_snippets, read_snippets
from lap_core.encoders.image_text import open_encoder
from lap_core.media.footage import Footage
from lap_core.media.pictures import Frame, Geometry
from lap_core.scoring.matching import picture_matcher
from lap_core.semantics.prompt_score import SHIPPED_THRESHOLD, prompt_rows, prompt_stages
from lap_core.streaming import CameraState, Rows
from lap_core.timeline import SNIPPET_FRAMES, Array, Spans, Timeline

_SIZE, _SECONDS = (1280, 720), 3
_LENGTHS_S = {"a minute": 60, "an hour": 3600}


def measure() -> Figures:
    matcher = picture_matcher(open_encoder(), lap_core.load_dictionary("default"))
    start = CameraState(prompt_stages(type(matcher)))
    figures = {}
    for kind, insets in _insets().items():
        streams = list(map(_streams, insets))
        figures[f"{kind} insets"] = float(len(insets))
        for title, length_s in _LENGTHS_S.items():
            peaks = []
            for each in streams:
                visual, motion = (_stretched(rows, length_s) for rows in each)
                scored, _ = start.step(
                    Rows.over(*prompt_rows(matcher, visual, motion)), is_last=True
                )
                assert scored
                peaks.append(scored["score"].max())
            events = np.array(peaks) > SHIPPED_THRESHOLD
            figures[f"{kind}, in {title}: events"] = float(events.mean())
            figures[f"{kind}, in {title}: median peak"] = float(np.median(peaks))
    return figures


def _insets() -> dict[str, list[Inset]]:
    insets: dict[str, list[Inset]] = {"abnormal": [], "normal": []}
    for entry in find_videos([FOOTAGE / "ucf-20"]).entries:
        events = entry.annotation.events or []
        for last in events[-1:]:
            first = max(last["start"], (last["start"] + last["end"] - _SECONDS * FPS) // 2)
            insets["abnormal"].append(Inset(entry.footage, int(first), _SECONDS))
        if all(event["start"] > 8 * FPS for event in events):
            insets["normal"].append(Inset(entry.footage, 10, _SECONDS))
    return insets


def _streams(inset: Inset) -> tuple[Array, Array]:
    planes = islice(piece_frames(_SIZE, inset), (EVENT_AT_S + _SECONDS + 1) * FPS)
    frames = (Frame.from_ndarray(each, "yuv420p") for each in planes)
    footage = cast(Footage, SimpleNamespace(geometry=Geometry(*_SIZE)))
    embedder = open_encoder().pictures()
    snippets = read_snippets(footage, embedder.backend.size, frames=frames)
    rows = [(row, each.motion * FPS) for each, row in embed_snippets(snippets, embedder)]
    visual, motion = map(np.array, zip(*rows, strict=True))
    return visual, motion


def _stretched(rows: Array, length_s: int) -> Timeline:
    """The second row, of the still picture, is repeated on both sides."""
    side = np.repeat(rows[1:2], length_s * FPS // SNIPPET_FRAMES // 2, axis=0)
    rows = np.concatenate([side, rows, side])
    return Timeline(Spans.at_rate(len(rows) * SNIPPET_FRAMES, FPS).snippets(), rows)
