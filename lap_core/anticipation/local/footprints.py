"""A video's patches, step by step."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lap_core.encoders.patches import CELL, GRID, LEAST_SHARE, MOVING, TRAVEL
from lap_core.timeline import Array


@dataclass(frozen=True, eq=False)
class Footprints:
    """Step `i` has the rows `edges[i]` to `edges[i + 1]` of a table, and lasts `step_s[i]`.

    The table is opened only to read those rows, so days of footage need neither memory nor files.
    """

    table: Callable[[], Array]
    edges: Array  # (steps + 1,)
    step_s: Array  # (steps,)

    def __len__(self) -> int:
        return len(self.step_s)

    @property
    def duration_s(self) -> float:
        return float(self.step_s.sum())

    def part(self, start: int, end: int) -> Footprints:
        return Footprints(self.table, self.edges[start : end + 1], self.step_s[start:end])

    def parts(self, steps: int) -> Iterator[Footprints]:
        return (self.part(start, start + steps) for start in range(0, len(self), steps))

    def opened(self) -> Footprints:
        """A copy to compute with, which takes what it has read along when it is dropped."""
        return replace(self)

    def with_patches(self, patches: Array, step: Array) -> Footprints:
        """The same steps with other patches, each in the step given."""
        return Footprints(lambda: patches, np.searchsorted(step, range(len(self) + 1)), self.step_s)

    @cached_property
    def patches(self) -> Array:
        return self.table()[self.edges[0] : self.edges[-1]].astype(np.float32)

    @cached_property
    def step(self) -> Array:
        """Each patch's step, as `cell`, `moving` and `velocity` are each patch's."""
        return np.repeat(np.arange(len(self)), np.diff(self.edges))

    @cached_property
    def cell(self) -> Array:
        return self.patches[:, CELL].astype(np.intp)

    @cached_property
    def moving(self) -> Array:
        share = self.patches[:, MOVING]
        return np.where(share > LEAST_SHARE, share, 0)

    @cached_property
    def velocity(self) -> Array:
        """Cells a second, across and down."""
        return np.asarray(self.patches[:, TRAVEL] / self.step_s[self.step, None])

    def moved(self, by: Array) -> tuple[Array, Array]:
        """The cell that each patch reaches, and whether that is in the picture. `by`: (N, 2)."""
        rows, columns = np.divmod(self.cell, GRID[0])
        place = np.rint(np.column_stack([columns, rows]) + by).astype(np.intp)
        inside = place.clip(0, np.subtract(GRID, 1))
        return inside[:, 1] * GRID[0] + inside[:, 0], (inside == place).all(axis=1)
