"""One decode of a video gives each second an embedding, its motion, and where that is."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, pairwise

import numpy as np

from lap_core.encoders.changes import has_changed, moving_part
from lap_core.encoders.close_ups import CloseUps
from lap_core.encoders.embedding import Box, Row, embed_in_order
from lap_core.encoders.image_text import PictureEmbedder
from lap_core.encoders.motion import AGITATIONS, FLOW_SIZE, WIDTH, MotionDescriber
from lap_core.encoders.vectors import unit
from lap_core.media.pictures import Frame, Geometry, Picture, Scaler
from lap_core.timeline import SHORTEST_LAST_ROW_S, Array, Spans, tick_of

SAMPLES_PER_S = 5
CLOSE_UP_WEIGHT = 3.0  # against the whole frame's 1
# A change too small to notice is still looked at, though less often as the stillness lasts.
_REUSED_AT_FIRST_S, MAX_REUSED_S = 8, 64


@dataclass(frozen=True)
class Second:
    """What the encoder is shown of one second. The whole frame is None while the last one holds."""

    frames: int
    whole: Picture | None
    close_up: Picture | None
    motion: Array
    box: Box | None = None

    def pictures(self) -> list[Picture]:
        return [each for each in (self.whole, self.close_up) if each is not None]


@dataclass(frozen=True)
class _Sample:
    time_s: float
    frame: Frame
    grey: Picture


@dataclass
class _Samples:
    """A few frames of one second at even steps. Only two of them are held at their full size."""

    middle: _Sample
    last: Frame
    times_s: list[float] = field(default_factory=list)
    greys: list[Picture] = field(default_factory=list)
    frames: int = 0  # that the second has in all

    def add(self, sample: _Sample) -> None:
        self.middle = sample if len(self.greys) <= SAMPLES_PER_S // 2 else self.middle
        self.last = sample.frame
        self.times_s.append(sample.time_s)
        self.greys.append(sample.grey)


def read_seconds(
    geometry: Geometry, timed_frames: Iterable[tuple[float, Frame]], size: tuple[int, int]
) -> Iterator[Second]:
    """Describe each second from its own frames, so that it hardly matters where a file was cut."""
    wholes, close_ups, describe = (
        _Wholes(geometry, size),
        CloseUps(geometry, size),
        MotionDescriber(),
    )
    recent: list[tuple[float, Picture]] = []
    for second in _sample(timed_frames, Scaler(geometry, FLOW_SIZE, "gray")):
        own = list(zip(second.times_s, second.greys, strict=True))
        # Slow footage has too few frames in a second to show a change of speed.
        times_s, greys = zip(*(recent := [*recent, *own][-max(3, len(own)) :]), strict=True)
        step_s = (times_s[-1] - times_s[0]) / max(1, len(greys) - 1)
        box = moving_part(greys[-max(2, len(own)) :])
        close_up = close_ups(second.last, box) if box else None  # where it has got to
        # Beside a close-up, the whole frame only says what kind of place it is.
        can_wait = close_up is not None and tick_of(second.middle.time_s) % 2 == 1
        whole = wholes.if_due(second.middle, can_wait=can_wait)
        motion = describe(greys, step_s)
        if len(own) < len(greys):  # between frames so far apart, any walker seems to struggle
            motion[AGITATIONS] = 0
        yield Second(second.frames, whole, close_up, motion, box)


def skim_seconds(
    geometry: Geometry, keyframes: Iterable[tuple[int, Frame]], rows: Spans, size: tuple[int, int]
) -> Iterator[Second]:
    """Describe a few keyframes, each of which stands for the seconds that are nearest to it.

    Their motion is unknown, and a close-up shows what has changed since the keyframe before.
    """
    wholes, close_ups = _Wholes(geometry, size), CloseUps(geometry, size)
    to_grey, still = Scaler(geometry, FLOW_SIZE, "gray"), np.zeros(WIDTH, np.float32)
    earlier: _Sample | None = None
    done = 0
    for current, following in pairwise(chain(keyframes, [None])):
        assert current
        number, frame = current
        until = (number + following[0]) // 2 if following else rows.frame_count
        if (end := int(rows.frames[rows.frames.searchsorted(until)])) > done:
            sample = _Sample(float(rows.time_of(number)), frame, to_grey(frame))
            box = moving_part([earlier.grey, sample.grey]) if earlier else None
            close_up = close_ups(frame, box) if box else None
            yield Second(end - done, wholes.if_due(sample), close_up, still, box)
            done, earlier = end, sample


def embed_seconds(seconds: Iterable[Second], embedder: PictureEmbedder) -> Iterator[Row]:
    """Give each second one embedding, in which a close-up counts for more than the whole frame."""
    whole: Array
    for second, embeddings in embed_in_order(seconds, Second.pictures, embedder):
        if second.whole is not None:
            whole = embeddings[0]
        both = whole if second.close_up is None else unit(whole + CLOSE_UP_WEIGHT * embeddings[-1])
        yield Row(second.frames, both, second.motion, second.box, whole)


class _Wholes:
    """Says when the whole frame has to be embedded again."""

    def __init__(self, geometry: Geometry, size: tuple[int, int]) -> None:
        self._scale = Scaler(geometry, size)
        self._shown: Picture | None = None
        self._shown_s = self._changed_s = 0.0

    def if_due(self, sample: _Sample, *, can_wait: bool = False) -> Picture | None:
        if self._shown is not None and can_wait:
            return None
        if self._shown is None or has_changed(self._shown, sample.grey):
            self._changed_s = sample.time_s
        else:
            patience_s = max(_REUSED_AT_FIRST_S, (sample.time_s - self._changed_s) / 4)
            if sample.time_s - self._shown_s < min(patience_s, MAX_REUSED_S):
                return None
        self._shown, self._shown_s = sample.grey, sample.time_s
        return self._scale(sample.frame)


def _sample(timed_frames: Iterable[tuple[float, Frame]], to_grey: Scaler) -> Iterator[_Samples]:
    """A last second that is very short is left out, and so counts as part of the one before."""
    second, last_s, step_s = None, 0.0, 0.0
    for time_s, frame in timed_frames:
        if second and tick_of(time_s) > tick_of(last_s):
            yield second
            second = None
        if not second or tick_of(time_s, SAMPLES_PER_S) > tick_of(last_s, SAMPLES_PER_S):
            sample = _Sample(time_s, frame, to_grey(frame))
            second = second or _Samples(sample, frame)
            second.add(sample)
        second.frames += 1
        last_s, step_s = time_s, time_s - last_s
    if second and (
        not tick_of(last_s) or last_s + step_s - second.times_s[0] >= SHORTEST_LAST_ROW_S
    ):
        yield second
