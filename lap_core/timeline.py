"""The central type: values over consecutive spans of a video."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

SNIPPET_FRAMES = 16
SHORTEST_LAST_ROW_S = 0.49  # less of a last second than this joins the one before
SKIM_GAP_S = 8.0  # between the pictures that a skim sees, if the keyframes allow it
HORIZONS_S = (0.5, 1.0, 1.5, 2.0, 2.5, 3.0)  # how far forecasts look ahead
_EARLY_S = 1e-3  # containers round timestamps, so a frame may come this much before its time


def tick_of(time_s: float, per_s: int = 1) -> int:
    """How often a clock that ticks so many times a second has ticked by this time."""
    return int((time_s + _EARLY_S) * per_s)


@dataclass(frozen=True, eq=False)
class Spans:
    """A video cut into N half-open frame ranges, given by their N + 1 edges.

    Span `i` holds the frames `frames[i] <= f < frames[i + 1]`, and starts `seconds[i]` after the
    first frame. Frames are evenly spaced in time within a span.
    """

    frames: NDArray[np.int64]
    seconds: NDArray[np.float64]

    def __post_init__(self) -> None:
        if self.frames.ndim != 1 or self.frames.shape != self.seconds.shape:
            raise ValueError(
                f"Expected one time per edge, got {self.frames.shape} and {self.seconds.shape}."
            )
        if len(self.frames) < 2 or self.frames[0] != 0 or (np.diff(self.frames) <= 0).any():
            raise ValueError(f"Edges must rise from frame 0, got {self.frames}.")

    @classmethod
    def at_rate(cls, frame_count: int, fps: float) -> Spans:
        """One span over a whole video of constant frame rate."""
        return cls(np.array([0, frame_count]), np.array([0, frame_count / fps]))

    @classmethod
    def per_frame(cls, seconds: NDArray[np.float64]) -> Spans:
        """One span per frame, from each frame's start and the end of the last."""
        return cls(np.arange(len(seconds)), seconds)

    def __len__(self) -> int:
        return len(self.frames) - 1

    @property
    def frame_count(self) -> int:
        return int(self.frames[-1])

    @property
    def duration_s(self) -> float:
        return float(self.seconds[-1])

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.frames)

    def time_of(self, frames: ArrayLike) -> NDArray[np.float64]:
        return np.asarray(np.interp(np.asarray(frames), self.frames, self.seconds))

    def first_frame_from(self, seconds: float) -> int:
        """The first frame that starts at or after a time; the frame count if none does."""
        position = float(np.interp(seconds, self.seconds, self.frames))
        return int(np.ceil(round(position, 3)))

    def cut_at(self, frames: ArrayLike) -> Spans:
        """The same video, cut at the given frames instead."""
        inner = np.clip(np.asarray(frames, np.int64), 0, self.frame_count)
        edges = np.union1d(inner, [0, self.frame_count])
        return Spans(edges, self.time_of(edges))

    def snippets(self) -> Spans:
        """The same video in snippets; the last one may be shorter."""
        return self.cut_at(np.arange(0, self.frame_count, SNIPPET_FRAMES))

    def by_second(self) -> Spans:
        """The same video, cut at the first frame of each second. There must be a span per frame."""
        firsts = np.flatnonzero(np.diff((self.seconds[:-1] + _EARLY_S).astype(int))) + 1
        is_brief = len(firsts) and self.duration_s - self.seconds[firsts[-1]] < SHORTEST_LAST_ROW_S
        return self.cut_at(firsts[:-1] if is_brief else firsts)

    def index_of(self, frames: ArrayLike) -> NDArray[np.intp]:
        """The span that holds each frame."""
        return np.asarray(np.searchsorted(self.frames, np.asarray(frames), side="right") - 1)


@dataclass(frozen=True, eq=False)
class Timeline:
    """One value, or one row of values, per span: features, Ψ, scores or truth."""

    spans: Spans
    values: Array

    def __post_init__(self) -> None:
        if len(self.values) != len(self.spans):
            raise ValueError(
                f"Expected values for {len(self.spans)} spans, got shape {self.values.shape}."
            )

    @classmethod
    def from_intervals(cls, clock: Spans, intervals: Iterable[tuple[int, int]]) -> Timeline:
        """True inside the half-open frame intervals, which may overlap or pass the video's end."""
        starts, ends = np.array(list(intervals), np.int64).reshape(-1, 2).T
        spans = clock.cut_at(np.concatenate([starts, ends]))
        first_frames = spans.frames[:-1, None]
        inside: Array = (starts <= first_frames) & (first_frames < ends)
        return cls(spans, np.asarray(inside.any(axis=1)))

    @classmethod
    def joined(cls, parts: Sequence[Timeline]) -> Timeline:
        """The timelines of consecutive videos, as that of one video."""
        frames = np.concatenate([[0], *(each.spans.lengths for each in parts)])
        seconds = np.concatenate([[0], *(np.diff(each.spans.seconds) for each in parts)])
        values = np.concatenate([each.values for each in parts])
        return cls(Spans(frames.cumsum(), seconds.cumsum()), values)

    def __len__(self) -> int:
        return len(self.spans)

    def known_by(self, frames: Array, before: ArrayLike) -> Array:
        """The value of the last span that is over once each frame is seen, or else `before`."""
        finished = np.searchsorted(self.spans.frames[1:], frames + 1, side="right")
        is_known = np.expand_dims(finished > 0, tuple(range(1, self.values.ndim)))
        return np.where(is_known, self.values[finished - 1], before)

    def align(self, target: Spans, how: Literal["mean", "max"] = "mean") -> Timeline:
        """These values over other spans of the same video, as if gathered frame by frame."""
        if target.frame_count != self.spans.frame_count:
            raise ValueError(
                f"Cannot align {self.spans.frame_count} frames with {target.frame_count}."
            )
        pieces = np.union1d(self.spans.frames, target.frames)
        values = self.values[self.spans.index_of(pieces[:-1])]
        if len(pieces) == len(target.frames):
            return Timeline(target, values)
        first_pieces = np.searchsorted(pieces, target.frames[:-1])
        if how == "max":
            return Timeline(target, np.maximum.reduceat(values, first_pieces))
        shares = np.diff(pieces) / target.lengths[target.index_of(pieces[:-1])]
        weighted = np.einsum("n,n...->n...", shares, values)
        return Timeline(target, np.add.reduceat(weighted, first_pieces))


def marks_on(marks: Timeline | None, spans: Spans) -> Array:
    """A row is abnormal if any of it was confirmed, and normal if most of it was dismissed."""
    if marks is None:
        return np.full(len(spans), np.nan)
    confirmed, dismissed = (
        Timeline(marks.spans, (marks.values == label).astype(float)).align(spans).values
        for label in (1, 0)
    )
    return np.where(confirmed > 0, 1, np.where(dismissed >= 0.5, 0, np.nan))
