"""Follows what is odd as it moves through the picture. Nothing here looks ahead in the video."""

from dataclasses import dataclass

import numpy as np

from lap_core.anticipation.forecast import running_mean
from lap_core.anticipation.local.footprints import Footprints
from lap_core.anticipation.local.norms import PLACE, REASONS, REST, Norms
from lap_core.encoders.patches import CELLS, GRID, RESTING, TRAVEL, carry
from lap_core.timeline import Array

_REASON_WEIGHTS = np.array([1, 0.3, 0.3, 0.5, 0.3, 0.7, 1, 0.7])
_MEMORY_S = 0.5  # noise in the flow comes and goes; an object's oddness stays with it
_TOP_CELLS = 2
_COURSE_S = (0.5, 1, 1.5, 2)
_FADING_S = 1.5
_BOX_REACH_CELLS = 5
_BLOCK_STEPS = 256
_CALM = 0.02  # keeps the root's slope finite at zero


@dataclass(frozen=True)
class Verdict:
    """A row per step."""

    surprise: Array
    heading: Array  # the surprise that awaits things which keep their course
    boxes: Array
    reasons: Array

    def cues(self, step_s: Array) -> Array:
        """The present, what is heading for an unusual place, and what is fading. (steps, 3)."""
        now = _root(self.surprise)
        fading = np.minimum(now - running_mean(now, step_s, _FADING_S), 0)
        return np.column_stack([now, _root(self.surprise + self.heading) - now, fading])


def surprise_of(cue: Array) -> Array:
    """Undoes the root in `Verdict.cues`."""
    return np.asarray(np.square(cue.clip(0) + np.sqrt(_CALM)) - _CALM).clip(0)


@dataclass(frozen=True)
class Judge:
    norms: Norms
    tolerance: Array  # (reasons,) how odd a patch may be before it counts

    def evidence(self, footprints: Footprints) -> Array:
        """Shapes: N patches -> (N, reasons)."""
        shares = np.repeat(footprints.moving[:, None], len(REASONS), axis=1)
        shares[:, REST] = footprints.patches[:, RESTING]
        excess = (self.norms.oddness(footprints) - self.tolerance).clip(0)
        return np.asarray(excess * shares * _REASON_WEIGHTS)

    def __call__(self, footprints: Footprints) -> Verdict:
        count = len(footprints)
        worst, reasons = np.zeros((count, 2)), np.zeros(count, np.int8)
        boxes = np.full((count, 4), np.nan, np.float32)
        held = np.zeros((CELLS, 2), np.float32)
        for number, block in enumerate(footprints.parts(_BLOCK_STEPS)):
            evidence, edges = self.evidence(block), block.edges - block.edges[0]
            fresh = np.column_stack([evidence.sum(axis=1), self._heading(block)])
            for offset, step_s in enumerate(block.step_s):
                rows, step = (
                    slice(*edges[offset : offset + 2]),
                    number * _BLOCK_STEPS + offset,
                )
                cells = block.cell[rows]
                held = _follow(held, cells, block.patches[rows, TRAVEL], fresh[rows], step_s)
                if len(cells):
                    mine = held[cells]
                    worst[step] = np.sort(mine, axis=0)[-_TOP_CELLS:].sum(axis=0) / _TOP_CELLS
                    if worst[step, 0] > 0:
                        boxes[step] = _box(cells, mine[:, 0])
                        reasons[step] = (np.square(mine[:, 0]) @ evidence[rows]).argmax()
        return Verdict(worst[:, 0], worst[:, 1], boxes, reasons)

    def _heading(self, footprints: Footprints) -> Array:
        strange = (self.norms.place_rarity[:, 0] - self.tolerance[PLACE]).clip(0)
        ahead = (footprints.moved(seconds * footprints.velocity) for seconds in _COURSE_S)
        met = np.mean([strange[cell] * is_inside for cell, is_inside in ahead], axis=0)
        return np.asarray(2 * met * footprints.moving)


def _follow(held: Array, cells: Array, travel: Array, fresh: Array, step_s: float) -> Array:
    """A running mean along each patch's path. What has left the picture is forgotten at once."""
    after = np.zeros_like(held)
    if len(cells):
        flow = np.zeros((CELLS, 2), np.float32)
        flow[cells] = travel
        brought = carry(held.reshape(*GRID[::-1], -1), flow.reshape(*GRID[::-1], 2))
        kept = np.exp(-step_s / _MEMORY_S)
        after[cells] = kept * brought.reshape(CELLS, -1)[cells] + (1 - kept) * fresh
    return after


def _box(cells: Array, surprise: Array) -> Array:
    """Around the strangest cell and those near it that are nearly as strange."""
    places = np.column_stack(np.divmod(cells, GRID[0])[::-1])
    peak = surprise.argmax()
    is_near = np.abs(places - places[peak]).max(axis=1) <= _BOX_REACH_CELLS
    inside = places[is_near & (surprise >= surprise[peak] / 3)]
    corners = np.stack([inside.min(axis=0) - 0.5, inside.max(axis=0) + 1.5]) / GRID
    return np.asarray(corners.clip(0, 1).ravel())


def _root(surprise: Array) -> Array:
    return np.asarray(np.sqrt(surprise + _CALM) - np.sqrt(_CALM))
