"""Captions and scores: values keyed by their first frame, each of which holds until the next."""

import math
import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from lap_core.datasets.features import fits_snippets, load_array, spread_rows
from lap_core.datasets.json_file import read_json
from lap_core.datasets.numbers import parse_decimal
from lap_core.errors import LapError
from lap_core.timeline import Array, Spans, Timeline


def read_captions(path: Path) -> dict[int, str]:
    captions = _by_frame(path)
    for frame, caption in captions.items():
        if not isinstance(caption, str):
            raise LapError(f"{path}: the caption at frame {frame} is {caption!r}, not text.")
    return {frame: " ".join(str(caption).split()) for frame, caption in captions.items()}


def read_scores(path: Path, clock: Spans, optional_frames: int = 0) -> Timeline:
    """JSON like captions, or an array with a score per frame, snippet or equal segment."""
    if path.suffix.lower() == ".json":
        scores = {frame: _score(value, frame, path) for frame, value in _by_frame(path).items()}
        check_within(list(scores), clock.frame_count, path)
        return hold(list(scores), np.array(list(scores.values()), float), clock)
    values = np.atleast_1d(load_array(path).squeeze()).astype(float)
    count, frames = len(values), clock.frame_count
    if values.ndim != 1 or not np.isfinite(values).all():
        raise LapError(f"{path} must hold one finite score per row; its shape is {values.shape}.")
    if fits_snippets(count, frames):
        return spread_rows(values, clock, "snippets")
    # Per frame, perhaps in whole snippets only, or without the last frames of a forecast.
    if abs(count - frames) <= 16 or (
        optional_frames and abs(frames - optional_frames - count) <= 1
    ):
        return hold(list(range(count)), values, clock)
    for crops in (5, 10):
        if count % crops == 0 and (
            fits_snippets(count // crops, frames) or abs(count // crops - frames) <= 16
        ):
            raise LapError(
                f"{path} has {count} scores, {crops} times too many for {frames} frames. Average "
                f"the {crops} crops instead of concatenating them."
            )
    if count not in (32, 64):
        raise LapError(
            f"{path} has {count} scores, which fits neither the video's {frames} frames, nor its "
            "16-frame snippets, nor 32 or 64 segments. Write them as JSON, keyed by first frame."
        )
    return spread_rows(values, clock, "segments")


def hold(first_frames: list[int], values: Array, clock: Spans) -> Timeline:
    """The first value also holds from the video's start."""
    inside = max(1, int(np.searchsorted(first_frames, clock.frame_count)))
    return Timeline(clock.cut_at(first_frames[1:inside]), values[:inside])


def check_within(first_frames: list[int], frames: int, path: Path) -> None:
    if first_frames[-1] > frames + 16:
        raise LapError(
            f"{path} goes on to frame {first_frames[-1]}, but the video has {frames} frames. "
            "Check that it belongs to this video, at this frame rate."
        )


def _score(value: object, frame: int, path: Path) -> float:
    if isinstance(value, str):
        with suppress(ValueError):
            return parse_decimal(value.strip())
    if not isinstance(value, int | float) or not math.isfinite(value):
        raise LapError(f"{path}: the score at frame {frame} is {value!r}, not a number.")
    return value


def _by_frame(path: Path) -> dict[int, object]:
    document = read_json(path)
    wrong = [key for key in document if not re.fullmatch(r"[0-9]{1,12}", key.strip())]
    if wrong or not document:
        found = f"the key '{wrong[0]}'" if wrong else "no entries"
        raise LapError(f'{path} has {found}. Keys are first frames, as in {{"0": …, "16": …}}.')
    values: dict[int, object] = {}
    for key in sorted(document, key=lambda key: int(key.strip())):
        if (frame := int(key.strip())) in values:
            raise LapError(f"{path} has frame {frame} more than once. Keep one of them.")
        values[frame] = document[key]
    return values
