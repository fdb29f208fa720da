"""What is known about a video before it is decoded."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from difflib import get_close_matches
from functools import lru_cache
from itertools import pairwise
from typing import Literal, TypedDict

from lap_core.errors import LapError
from lap_core.timeline import Spans

NORMAL, ABNORMAL = "normal", "abnormal"
TRAIN, TEST = "train", "test"

_LABEL_WORDS = {
    **dict.fromkeys(
        ("normal", "normals", "normal video", "0", "0.0", "0,0", "false", "no"), NORMAL
    ),
    **dict.fromkeys(("normal videos", "normal_videos", "normal_videos_event"), NORMAL),
    **dict.fromkeys(("abnormal", "anomaly", "anomalies", "anomalous"), ABNORMAL),
    **dict.fromkeys(("1", "1.0", "1,0", "true", "yes"), ABNORMAL),
}
_UNLABELLED_WORDS = {"", "-", "?", "n/a", "na", "nan", "null", "unknown", "unlabelled", "unlabeled"}
SPLIT_WORDS = {"train": TRAIN, "training": TRAIN, "test": TEST, "testing": TEST}
_PUNCTUATION = " .,;:!'\"‘’“”"  # noqa: RUF001
_MAY_MEAN_NORMAL = {"none", "-1", "ok", "okay", "nothing", "no anomaly", "no event", "negative"}


class Interval(TypedDict):
    """An event as it was given: seconds become frames once the frames' times are known."""

    start: float
    end: float
    unit: Literal["frame", "s"]
    label: str


class Mark(TypedDict):
    """What an analyst said about half-open frames. A later mark overrules an earlier one."""

    start_frame: int
    end_frame: int
    label: str  # normal, abnormal or a category
    note: str


@dataclass(frozen=True)
class Annotation:
    """None means that nothing is said."""

    label: str | None = None  # normal, abnormal, or categories joined by +
    split: str | None = None
    scene: str | None = None
    start_time: str | None = None  # ISO 8601, on the camera's own clock
    fps: float | None = None
    frames: int | None = None
    events: list[Interval] | None = None
    marks: list[Mark] | None = None
    reviewed: bool | None = None  # every frame was looked at, so what has no mark is as imported
    content: str | None = None  # the key of the footage that all this was said about

    def stated(self) -> dict[str, object]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if value is not None}

    def over(self, weaker: Annotation) -> Annotation:
        return replace(weaker, **self.stated())  # type: ignore[arg-type]


def parse_label(text: str) -> str | None:
    """The usual spelling of a label; None for an unlabelled video."""
    parts = (" ".join(part.split()).strip(_PUNCTUATION) for part in text.split("+"))
    labels = [
        _LABEL_WORDS.get(part.casefold(), part)
        for part in parts
        if part.casefold() not in _UNLABELLED_WORDS
    ]
    if doubtful := next(filter(may_mean_normal, set(labels) - {NORMAL, ABNORMAL}), None):
        raise LapError(
            f"the label '{doubtful}' may mean normal or unlabelled, but would count as an anomaly. "
            "Write 'normal', name the anomaly, or leave it empty"
        )
    return join_labels(labels)


@lru_cache(maxsize=1024)
def may_mean_normal(label: str) -> bool:
    """True for `ok`, `normal traffic` and `nromal`, none of which may become a category."""
    words = re.findall(r"[^\W_]+", folded := label.casefold())
    is_misspelt = folded.startswith("n") and get_close_matches(folded, [NORMAL], cutoff=0.8)
    return folded in _MAY_MEAN_NORMAL or NORMAL in words or bool(is_misspelt)


def anomaly_label(category: str) -> str:
    """The label that confirms an event of a prompt's category, whatever that is called."""
    with suppress(LapError):
        if (label := parse_label(category)) not in (None, NORMAL):
            return str(label)
    return ABNORMAL


def join_labels(labels: Iterable[str]) -> str | None:
    parts = list(dict.fromkeys(part for label in labels for part in label.split("+")))
    if NORMAL in parts and len(parts) > 1:
        other = next(part for part in parts if part != NORMAL)
        raise LapError(f"a video cannot be both normal and '{other}'. Keep one of the labels")
    return "+".join([part for part in parts if part != ABNORMAL] or parts) or None


def categories(label: str | None) -> list[str]:
    return [] if label in {None, NORMAL, ABNORMAL} else str(label).split("+")


def standing_confirmations(marks: Sequence[Mark]) -> list[Mark]:
    """The pieces of confirming marks that no later mark has overruled, in order of time."""
    if all(mark["label"] == NORMAL for mark in marks):
        return []
    edges = sorted({edge for mark in marks for edge in (mark["start_frame"], mark["end_frame"])})
    latest: list[Mark | None] = [None] * (len(edges) - 1)
    for mark in marks:
        first, end = bisect_left(edges, mark["start_frame"]), bisect_left(edges, mark["end_frame"])
        latest[first:end] = [mark] * (end - first)
    return [
        {**mark, "start_frame": start, "end_frame": end}
        for (start, end), mark in zip(pairwise(edges), latest, strict=True)
        if mark and mark["label"] != NORMAL
    ]


def frame_range(event: Interval, clock: Spans) -> tuple[int, int]:
    """The event's half-open frames. One that is shorter than a frame gets one."""
    if event["unit"] == "frame":
        return int(event["start"]), int(event["end"])
    start, end = clock.first_frame_from(event["start"]), clock.first_frame_from(event["end"])
    return start, max(end, start + 1)
