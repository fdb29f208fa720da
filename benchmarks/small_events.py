"""Three seconds of real footage in a tenth of a still 720p picture, under the default dictionary.

The insets are the middle of each abnormal `ucf-20` video's last event, and the start of each video
whose first seconds are normal. The still around them is stretched to a minute, and to an hour. The
figures are the share of insets that become an event, and their median peak.
"""

from itertools import islice

import numpy as np

import lap_core
from benchmarks.common import FOOTAGE, Figures
from benchmarks.development import Streams, scores_from, streams_of
from benchmarks.quiet_camera import EVENT_AT_S, FPS, Inset, piece_frames
from lap_core.datasets.folder import find_videos
from lap_core.encoders.embedding import Row
from lap_core.encoders.fast_pass import embed_seconds, read_seconds
from lap_core.encoders.image_text import open_encoder
from lap_core.media.pictures import Frame, Geometry
from lap_core.scoring.matching import picture_matcher
from lap_core.semantics.prompt_score import SHIPPED_THRESHOLD

_SIZE, _SECONDS = (1280, 720), 3
_LENGTHS_S = {"a minute": 60, "an hour": 3600}


def measure() -> Figures:
    matcher = picture_matcher(open_encoder(), lap_core.load_dictionary("default"))
    figures = {}
    for kind, insets in _insets().items():
        rows = list(map(_rows, insets))
        figures[f"{kind} insets"] = float(len(insets))
        for title, length_s in _LENGTHS_S.items():
            peaks = [scores_from(matcher, _stretched(each, length_s)).peak().score for each in rows]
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


def _rows(inset: Inset) -> list[Row]:
    planes = islice(piece_frames(_SIZE, inset), (EVENT_AT_S + _SECONDS + 1) * FPS)
    frames = ((n / FPS, Frame.from_ndarray(each, "yuv420p")) for n, each in enumerate(planes))
    embedder = open_encoder().pictures()
    seconds = read_seconds(Geometry(*_SIZE), frames, embedder.backend.size)
    return list(embed_seconds(seconds, embedder))


def _stretched(rows: list[Row], length_s: int) -> Streams:
    """The second row, of the still picture, is repeated on both sides."""
    side = rows[1:2] * (length_s // 2)
    return streams_of([*side, *rows, *side])
