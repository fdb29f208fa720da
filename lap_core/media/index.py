"""What one full decode learns about a video, so that any frame can be found again."""

import json
import math
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lap_core.files import atomic
from lap_core.timeline import Spans

_CLOCK_RESET_S = 5.0  # further back than any codec reorders frames


@dataclass(frozen=True)
class MediaInfo:
    width: int  # as shown: upright, with square pixels
    height: int
    codec: str
    media_type: str | None  # set if browsers show the file's frames at the index's times
    damage: str | None


@dataclass(frozen=True, eq=False)
class FrameIndex:
    info: MediaInfo
    seconds: NDArray[np.float64]  # (frames + 1,) when each frame starts, and the last one ends
    packets: NDArray[np.int64]  # (frames,) the number of the packet that holds each frame
    keyframes: NDArray[np.int64]  # (K, 3) packet number, byte position, timestamp

    @cached_property
    def clock(self) -> Spans:
        return Spans.per_frame(self.seconds)

    @cached_property
    def frame_of_packet(self) -> NDArray[np.int64]:
        """-1 for a packet that shows nothing."""
        frames = np.full(max(self.packets.max(), self.keyframes[:, 0].max(initial=0)) + 1, -1)
        frames[self.packets] = np.arange(len(self.packets))
        return frames

    def sparse_keyframes(self, gap_s: float) -> list[int]:
        """The frame numbers of the fewest keyframes that leave no longer gap than they must."""
        frames = np.sort(self.frame_of_packet[self.keyframes[:, 0]])
        frames = frames[frames >= 0]
        times, chosen = self.seconds[frames], [0]
        while (reach_s := times[chosen[-1]] + gap_s + 1e-3) < self.seconds[-1]:
            if chosen[-1] == len(frames) - 1:
                break
            chosen.append(max(chosen[-1] + 1, int(times.searchsorted(reach_s)) - 1))
        return list(frames[chosen].tolist())

    def save(self, path: Path) -> None:
        info = json.dumps(asdict(self.info))
        with atomic(path) as partial:
            np.savez(
                partial,
                info=info,
                seconds=self.seconds,
                packets=self.packets,
                keyframes=self.keyframes,
            )

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as stored:
            info = MediaInfo(**json.loads(str(stored["info"])))
            return cls(info, stored["seconds"], stored["packets"], stored["keyframes"])


def showing_order(stamps_s: NDArray[np.float64]) -> NDArray[np.int64]:
    """Packets by their timestamps, within each of the recordings that a file may join."""
    runs = np.split(np.arange(len(stamps_s)), _clock_resets(stamps_s))
    return np.concatenate([run[np.argsort(stamps_s[run], kind="stable")] for run in runs])


def frame_times(stamps_s: NDArray[np.float64], nominal_fps: float) -> NDArray[np.float64]:
    """Strictly rising edges from 0, for frames in the order in which they are shown.

    Timestamps are put in order, because AVI stamps frames in decoding order. A missing (NaN) or
    repeated timestamp, or a recorder's clock that starts again, counts as one usual step.
    Shapes: (N,) -> (N + 1,).
    """
    runs = np.split(stamps_s.copy(), _clock_resets(stamps_s))
    for run in runs:
        known = ~np.isnan(run)
        run[known] = np.sort(run[known])
    steps = np.concatenate([np.diff(run, append=np.nan) for run in runs])
    usable = steps > 1e-6
    usual_step = np.median(steps[usable]) if usable.any() else 1 / nominal_fps
    return np.concatenate([[0], np.cumsum(np.where(usable, steps, usual_step))])


class RunningClock:
    """Times frames one by one, as nearly like `frame_times` as is possible without later ones."""

    def __init__(self, nominal_fps: float) -> None:
        self._usual_step_s = 1 / nominal_fps
        self._time_s, self._latest_stamp_s = -self._usual_step_s, math.nan

    def time_of(self, stamp_s: float) -> float:
        step_s = stamp_s - self._latest_stamp_s
        if not -_CLOCK_RESET_S <= step_s < 0:  # else it is out of order, and its time has passed
            self._time_s += step_s if step_s > 1e-6 else self._usual_step_s
            self._latest_stamp_s = stamp_s
        return self._time_s


def _clock_resets(stamps_s: NDArray[np.float64]) -> NDArray[np.intp]:
    return np.flatnonzero(np.diff(stamps_s) < -_CLOCK_RESET_S) + 1
