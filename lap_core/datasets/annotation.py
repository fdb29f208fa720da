"""What is known about a video before it is decoded."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Literal, TypedDict

from lap_core.errors import LapError
from lap_core.timeline import Spans

NORMAL, ABNORMAL = "normal", "abnormal"
TRAIN, TEST = "train", "test"

_LABEL_WORDS = {
    **dict.fromkeys(("normal", "normals", "0", "0.0", "0,0", "false", "no"), NORMAL),
    **dict.fromkeys(("normal videos", "normal_videos", "normal_videos_event"), NORMAL),
    **dict.fromkeys(("abnormal", "anomaly", "anomalies", "anomalous"), ABNORMAL),
    **dict.fromkeys(("1", "1.0", "1,0", "true", "yes"), ABNORMAL),
}
_UNLABELLED_WORDS = {"", "-", "?", "n/a", "na", "nan", "null", "unknown", "unlabelled", "unlabeled"}
SPLIT_WORDS = {"train": TRAIN, "training": TRAIN, "test": TEST, "testing": TEST}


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

    def stated(self) -> dict[str, object]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if value is not None}

    def over(self, weaker: Annotation) -> Annotation:
        return replace(weaker, **self.stated())  # type: ignore[arg-type]


def parse_label(text: str) -> str | None:
    """The usual spelling of a label; None for an unlabelled video."""
    parts = (" ".join(part.split()) for part in text.split("+"))
    return join_labels(
        _LABEL_WORDS.get(part.casefold(), part)
        for part in parts
        if part.casefold() not in _UNLABELLED_WORDS
    )


def join_labels(labels: Iterable[str]) -> str | None:
    parts = list(dict.fromkeys(part for label in labels for part in label.split("+")))
    if NORMAL in parts and len(parts) > 1:
        other = next(part for part in parts if part != NORMAL)
        raise LapError(f"a video cannot be both normal and '{other}'. Keep one of the labels")
    return "+".join([part for part in parts if part != ABNORMAL] or parts) or None


def categories(label: str | None) -> list[str]:
    return [] if label in {None, NORMAL, ABNORMAL} else str(label).split("+")


def frame_range(event: Interval, clock: Spans) -> tuple[int, int]:
    """The event's half-open frames. One that is shorter than a frame gets one."""
    if event["unit"] == "frame":
        return int(event["start"]), int(event["end"])
    start, end = clock.first_frame_from(event["start"]), clock.first_frame_from(event["end"])
    return start, max(end, start + 1)
