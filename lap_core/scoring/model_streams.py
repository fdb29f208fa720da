"""Holds a model to the streams that it was trained on."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lap_core.errors import LapError
from lap_core.failures import where_possible
from lap_core.ingest.array_store import METHODS, WHOLE_FRAMES, Sampling
from lap_core.ingest.imported import UNNAMED
from lap_core.ingest.streams import stream_names
from lap_core.timeline import Array
from lap_core.workspace.records import Video
from lap_core.workspace.timelines import Timelines, stored_rows

if TYPE_CHECKING:
    from lap_core.detection.model import Detector
    from lap_core.detection.model_file import NeededStream

NORMAL_SAMPLE_ROWS = 2048
_SAMPLED_VIDEOS = 256


def describe(root: Path, video: Video, name: str) -> NeededStream:
    from lap_core.detection.model_file import NeededStream

    stream = video.streams[name]
    return NeededStream(
        model=stream.model,
        revision=stream.revision,
        preprocessing=stream.preprocessing,
        width=stored_rows(root, stream).shape[1],
    )


def sampling_needed(needs: Mapping[str, NeededStream]) -> Sampling | None:
    """How footage must be read for a model with these needs; None if it reads no such stream."""
    needed = {stream.preprocessing for stream in needs.values()}
    if WHOLE_FRAMES in needed:
        return Sampling.SECONDS
    kinds = (kind for kind, method in METHODS.items() if needed & {method.visual, method.motion})
    return next(kinds, None)


def with_readable(root: Path, videos: Sequence[Video], name: str) -> list[Video]:
    """The videos whose stream of this name is not damaged."""
    return [v for v, _ in where_possible(videos, lambda video: Timelines(root, video).stream(name))]


def sample_rows(root: Path, videos: Sequence[Video], name: str, count: int) -> Array:
    """Up to `count` rows, evenly spread over the videos and within each."""
    chosen = videos[:: -(-len(videos) // min(count, _SAMPLED_VIDEOS))]
    streams = (Timelines(root, video).stream(name).values for video in chosen)
    per_video = count // len(chosen)
    return np.concatenate([rows[:: -(-len(rows) // per_video)] for rows in streams], dtype="f2")


def check_streams(root: Path, model: str, detector: Detector, videos: Sequence[Video]) -> None:
    from lap_core.detection.model import looks_alike, profile

    for name, needed in detector.card.needs.items():
        wanted = f"Model '{model}' needs the stream '{name}' {_in_words(needed)}"
        if lacking := next((video for video in videos if name not in video.streams), None):
            has = ", ".join(f"'{each}'" for each in sorted(stream_names(lacking))) or "no streams"
            remedy = "Add captions with `lap caption`" if name == "text" else "Add that stream"
            raise LapError(
                f"{wanted}, but '{lacking.name}' has {has}. {remedy}, or train a model on this "
                "dataset."
            )
        kinds = check_stream(root, model, name, needed, videos)
        is_unnamed = UNNAMED in {needed.model, *(kind.model for kind in kinds)}
        # A video or two cannot show what their encoder's features usually look like.
        if is_unnamed and name in detector.card.streams and len(videos) >= 5:
            found_profile = profile(sample_rows(root, videos[:: -(-len(videos) // 64)], name, 1024))
            if not looks_alike(detector.references[f"profile.{name}"], found_profile):
                raise LapError(
                    f"{wanted}. This dataset's '{name}' has the same width, but its values are so "
                    "unlike the model's that another encoder must have made them. Use features "
                    "from the same encoder, or train a model on this dataset."
                )


def check_stream(
    root: Path, model: str, name: str, needed: NeededStream, videos: Sequence[Video]
) -> list[NeededStream]:
    """Refuse a stream that was not made as needed. Returns the kinds that these videos have."""
    kinds = {(s.model, s.revision, s.preprocessing): v for v in videos for s in [v.streams[name]]}
    found = {video: describe(root, video, name) for video in kinds.values()}
    for video, own in found.items():
        if not _agree(needed, own):
            raise LapError(
                f"Model '{model}' needs the stream '{name}' {_in_words(needed)}, but that of "
                f"'{video.name}' is {_in_words(own)}. Use features from the same encoder, or "
                "train a model on this dataset."
            )
    return list(found.values())


def _agree(needed: NeededStream, found: NeededStream) -> bool:
    if needed.revision and found.revision:
        same_model = needed.revision == found.revision
    else:
        same_model = UNNAMED in (needed.model, found.model) or needed.model == found.model
    return same_model and (needed.width, needed.preprocessing) == (found.width, found.preprocessing)


def _in_words(stream: NeededStream) -> str:
    weights = f", weights {stream.revision}" if stream.revision else ""
    return f"from {stream.model} ({stream.width} wide, {stream.preprocessing}{weights})"
