"""Computes over a camera's rows as they arrive, with the same result wherever they were cut.

A computation is a chain of stages. Each sees a bounded number of earlier rows, and together they
wait for at most `LOOK_AHEAD_S` of later ones.
"""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lap_core import memory
from lap_core.timeline import Array, Spans, Timeline

LOOK_AHEAD_S = 2.0
SMOOTHED_ROWS = 128  # on either side, at most

_US = 1_000_000  # times are whole microseconds, so that no sum depends on where it started
_AWAITED = 0.85  # of a look-ahead
_SIGMAS, _FOR_EVER_S = 3.5, 1e9

type Columns = Mapping[str, Array]


@dataclass(frozen=True, eq=False)
class Rows:
    """Consecutive rows of one camera: how long each lasts, and what is known about it."""

    frames: Array
    durations_us: Array
    columns: Columns
    key: Hashable = None  # names the stored footage that they are from, if they are from any

    @classmethod
    def over(cls, spans: Spans, columns: Columns, key: Hashable = None) -> Rows:
        edges_us = np.rint(spans.seconds * _US).astype(np.int64)
        return cls(spans.lengths, edges_us[1:] - edges_us[:-1], columns, key)

    @classmethod
    def joined(cls, parts: Sequence[Rows]) -> Rows:
        if len(parts := [each for each in parts if len(each)] or parts[:1]) == 1:
            return parts[0]
        return cls(
            np.concatenate([each.frames for each in parts]),
            np.concatenate([each.durations_us for each in parts]),
            {name: np.concatenate([each[name] for each in parts]) for name in parts[0].columns},
        )

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, column: str) -> Array:
        return self.columns[column]

    def part(self, start: int, end: int | None = None) -> Rows:
        columns = {name: values[start:end] for name, values in self.columns.items()}
        return Rows(self.frames[start:end], self.durations_us[start:end], columns)

    @cached_property
    def ends_us(self) -> Array:
        return self.durations_us.cumsum()


@dataclass(frozen=True)
class Window:
    """What a stage sees. It computes the `due` rows, and may read row `i` up to `last_seen[i]`."""

    rows: Rows
    due: slice
    last_seen: Array  # for every row

    def __getitem__(self, column: str) -> Array:
        return self.rows[column]

    def smoother(self, sigma_s: float | Array) -> Callable[[Array], Array]:
        """A Gaussian mean over time for each due row. At an end it covers only what is there."""
        rows, own = self.rows, np.arange(len(self.rows))[self.due]
        starts_us, sigma_us = rows.ends_us - rows.durations_us, np.multiply(sigma_s, _US)
        own_us, reach_us = starts_us[self.due], np.rint(_SIGMAS * sigma_us).astype(np.int64)
        back = np.minimum(own - starts_us.searchsorted(own_us - reach_us), SMOOTHED_ROWS)
        last = np.minimum(starts_us.searchsorted(own_us + reach_us) - 1, self.last_seen[self.due])
        ahead = np.minimum(last - own, SMOOTHED_ROWS)
        before, after = int(back.max()), int(ahead.max())

        def around(values: Array) -> Array:
            """Shapes: (N,) -> (neighbours, due), as a view."""
            padded = np.zeros(before + len(values) + after, values.dtype)
            padded[before : before + len(values)] = values
            shape, step = (before + 1 + after, len(values)), padded.itemsize
            return np.ndarray(shape, values.dtype, padded, strides=(step, step))[:, self.due]

        offsets = np.arange(-before, after + 1)[:, None]
        sigmas = (around(starts_us) - own_us).astype(np.float32)
        sigmas /= np.float32(sigma_us)
        weights = np.exp(-0.5 * sigmas * sigmas) * around(rows.frames.astype(np.float32))
        weights = np.where((-back <= offsets) & (offsets <= ahead), weights, 0).astype(float)
        total = weights.sum(axis=0)
        return lambda values: np.asarray(np.einsum("kn,kn->n", around(values), weights) / total)

    def highest_near(self, values: Array, reach: int) -> Array:
        """For each due row, the highest value within so many rows of it."""
        own = np.arange(len(self.rows))[self.due]
        others = own + np.arange(-reach, reach + 1)[:, None]
        return np.asarray(values[others.clip(0, self.last_seen[self.due])].max(axis=0))


@dataclass(frozen=True)
class Stage:
    compute: Callable[[Window], Columns]  # gives further columns for the rows that are due
    behind: int = 0  # how many earlier rows it reads
    share: float = 0  # its share of the look-ahead
    uses_up: tuple[str, ...] = ()  # the columns that no later stage needs
    outlasts_gaps: bool = False  # it remembers a camera's earlier runs, and never looks ahead
    identity: Hashable = None  # if set, what it finds in stored footage is kept in memory


@dataclass(frozen=True)
class _Held:
    """The rows that a stage still needs. It has handed on the first `done` of them."""

    rows: Rows | None = None
    done: int = 0
    trail: Hashable = 0  # stands for all the rows so far; None once any had no key


@dataclass(frozen=True, eq=False)
class CameraState:
    """A chain of stages, with all that it remembers of one camera."""

    stages: Sequence[Stage]
    look_ahead_s: float = LOOK_AHEAD_S  # if infinite, nothing is handed on before the last rows
    _held: tuple[_Held, ...] = ()

    @property
    def behind(self) -> int:
        """Rows longer ago than this change no result."""
        return sum(stage.behind for stage in self.stages)

    def step(self, rows: Rows | None, *, is_last: bool = False) -> tuple[Rows | None, CameraState]:
        """Take the next rows, if any. Returns those that are now finished, and the new state.

        After the last rows of a run, the state is that in which the camera's next run starts.
        """
        held = list(self._held or [_Held()] * len(self.stages))
        for number, stage in enumerate(self.stages):
            rows, held[number] = self._advance(stage, held[number], rows, is_last)
            if is_last and not stage.outlasts_gaps:
                held[number] = _Held()
        return rows, replace(self, _held=tuple(held))

    def _advance(
        self, stage: Stage, held: _Held, new: Rows | None, is_last: bool
    ) -> tuple[Rows | None, _Held]:
        if not (parts := [each for each in (held.rows, new) if each]):
            return None, held
        rows, key = Rows.joined(parts), new.key if new else 0
        trail = None if None in (held.trail, key) else hash((held.trail, key, is_last))
        ahead_s = self.look_ahead_s * (stage.share if self.look_ahead_s < math.inf else 1)
        if ahead_s:
            # A row that starts near the horizon is never seen, so nothing has to wait for it.
            ahead_us, ends_us = int(min(ahead_s, _FOR_EVER_S) * _US), rows.ends_us
            enough_us = ends_us + int(_AWAITED * ahead_us)
            ending_in_time = ends_us.searchsorted(ends_us + ahead_us, "right") - 1
            last_seen = np.minimum(ending_in_time, ends_us.searchsorted(enough_us))
            final = int(enough_us.searchsorted(ends_us[-1], "right"))
        else:
            last_seen, final = np.arange(len(rows)), len(rows)
        if (end := len(rows) if is_last else final) <= held.done:
            return None, _Held(rows, held.done, trail)
        due, first_kept = slice(held.done, end), max(0, end - stage.behind)
        columns = {name: v[due] for name, v in rows.columns.items() if name not in stage.uses_up}
        columns |= _computed(stage, Window(rows, due, last_seen), trail, ahead_s)
        is_over = is_last and not stage.outlasts_gaps
        after = held if is_over else _Held(rows.part(first_kept), end - first_kept, trail)
        return Rows(rows.frames[due], rows.durations_us[due], columns, trail), after


def _computed(stage: Stage, window: Window, trail: Hashable, ahead_s: float) -> Columns:
    if stage.identity is None or trail is None:
        return stage.compute(window)
    return memory.keep_result(
        (stage.identity, trail, ahead_s),
        lambda: stage.compute(window),
        lambda found: sum(values.nbytes for values in found.values()),
    )


def smooth(timeline: Timeline, sigma_s: float) -> Timeline:
    """A Gaussian mean over a whole timeline."""
    rows = Rows.over(timeline.spans, {})
    window = Window(rows, slice(None), np.full(len(rows), len(rows) - 1))
    return Timeline(timeline.spans, window.smoother(sigma_s)(timeline.values))
