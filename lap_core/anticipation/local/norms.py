"""What is usual in each cell of a scene's picture, and how far a patch is from it."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter

from lap_core.anticipation.local.footprints import Footprints
from lap_core.encoders.patches import CELLS, COLOUR, EDGES, EXTENT, GRID, RESTING, SWERVE
from lap_core.timeline import Array

# One per column of `Norms.oddness`.
REASONS = (
    "Faster than is usual here",
    "Jerkier than is usual here",
    "Larger than is usual here",
    "An unusual colour",
    "An unusual shape",
    "Heading in an unusual direction",
    "Movement where there is usually none",
    "Something has come to rest in an unusual place",
)
SPEED, PLACE, REST = 0, 6, 7

# Per measure: a vague idea that holds until footage says otherwise, and the least spread to trust.
_PRIOR_MEAN = np.array([-2.5, -3, 0.4, 0.4, 0.4, 110, 128, 128, 1.3, 0, 0])
_PRIOR_SPREAD = np.array([1, 1, 0.3, 0.3, 0.3, 60, 20, 20, 0.7, 0.5, 0.5])
_LEAST_SPREAD = np.array([0.15, 0.15, 0.05, 0.05, 0.05, 8, 4, 4, 0.1, 0.05, 0.05])
_MEASURES = len(_PRIOR_MEAN)
_DIRECTIONS = 16
TALLY_SHAPE = (CELLS, 2 + 2 * _MEASURES + _DIRECTIONS)

# How far a cell borrows from its neighbours, down and across. Perspective changes with the row.
_MEASURE_REACH, _DIRECTION_REACH, _PLACE_REACH = (1, 8), (2, 2), (1, 1)
# Priors weigh as much as this many seconds of movement in a cell.
_MEAN_PRIOR_S, _SPREAD_PRIOR_S, _DIRECTION_PRIOR_S, _VAGUE_PRIOR_S = 0.02, 0.6, 0.025, 1.0
_RAREST = 0.002  # of the usual frequency


def tally(footprints: Footprints) -> Array:
    """Sums per cell, weighted by seconds. Tallies add up, so footage is read only once."""
    measures, moving = _measures(footprints), footprints.moving[:, None]
    turns = _angles(footprints)[:, None] - np.linspace(0, 2 * np.pi, _DIRECTIONS, endpoint=False)
    directions = np.exp(4 * np.cos(turns))
    directions /= directions.sum(axis=1, keepdims=True)
    described = moving * np.hstack([measures, np.square(measures), directions])
    columns = np.hstack([moving, footprints.patches[:, [RESTING]], described])
    seconds = footprints.step_s[footprints.step]
    return np.column_stack(
        [np.bincount(footprints.cell, column * seconds, CELLS) for column in columns.T]
    ).astype(float)


@dataclass(frozen=True)
class Norms:
    """A row per cell. A rarity is the z-score that a normal distribution makes as rare."""

    mean: Array  # (CELLS, measures)
    spread: Array
    direction_rarity: Array  # (CELLS, directions)
    place_rarity: Array  # (CELLS, 2) of moving and of resting there

    @classmethod
    def of(cls, tallied: Array) -> Norms:
        bounds = np.cumsum([1, 1, _MEASURES, _MEASURES])
        moving, _, sums, squares, directions = np.split(tallied, bounds, axis=1)
        total = moving.sum() + _VAGUE_PRIOR_S
        overall = (sums.sum(axis=0) + _VAGUE_PRIOR_S * _PRIOR_MEAN) / total
        near, sums, squares = (_spread_out(x, _MEASURE_REACH) for x in (moving, sums, squares))
        mean = (sums + _MEAN_PRIOR_S * overall) / (near + _MEAN_PRIOR_S)
        scatter = (squares - 2 * mean * sums + near * np.square(mean)).clip(0)
        usual = (scatter.sum(axis=0) + _VAGUE_PRIOR_S * _PRIOR_SPREAD**2) / (
            near.sum() + _VAGUE_PRIOR_S
        )
        spread = np.sqrt((scatter + _SPREAD_PRIOR_S * usual) / (near + _SPREAD_PRIOR_S))

        anywhere = (directions.sum(axis=0) + _VAGUE_PRIOR_S / _DIRECTIONS) / total
        headings = _spread_out(directions, _DIRECTION_REACH)
        headings += _DIRECTION_PRIOR_S * (0.75 * anywhere + 0.25 / _DIRECTIONS)
        return cls(
            mean,
            np.maximum(spread, _LEAST_SPREAD),
            _rarity(headings / headings.mean(axis=1, keepdims=True)),
            _rarity(_spread_out(tallied[:, :2], _PLACE_REACH) * CELLS / total),
        )

    def oddness(self, footprints: Footprints) -> Array:
        """A z-score per patch and reason. Slower, smoother or smaller than usual is not odd."""
        cell = footprints.cell
        z = (_measures(footprints) - self.mean[cell]) / self.spread[cell]
        looks = [np.sqrt(np.square(each).mean(axis=1)) for each in (z[:, 5:8], z[:, 8:])]
        sector = np.rint(_angles(footprints) / (2 * np.pi) * _DIRECTIONS).astype(int) % _DIRECTIONS
        rarities = self.direction_rarity[cell, sector], self.place_rarity[cell]
        return np.column_stack([z[:, :2], z[:, 2:5].max(axis=1), *looks, *rarities])


def without_places(tallied: Array) -> Array:
    """The same footage as if it were spread evenly, which is all that holds for another camera."""
    return np.broadcast_to(tallied.mean(axis=0), TALLY_SHAPE)


def _measures(footprints: Footprints) -> Array:
    """Log speed and swerve in picture heights a second; extent; colour; edges and their slant."""
    patches = footprints.patches
    speed = np.hypot(*footprints.velocity.T) / GRID[1]
    swerve = patches[:, SWERVE] / footprints.step_s[footprints.step] / GRID[1]
    edges = np.log1p(patches[:, EDGES] / 3)
    motion = np.log(speed + 0.005), np.log(swerve + 0.02)
    shape = edges.mean(axis=1), edges[:, ::2] - edges[:, 1::2]
    return np.column_stack([*motion, patches[:, EXTENT], patches[:, COLOUR], *shape])


def _angles(footprints: Footprints) -> Array:
    return np.asarray(np.arctan2(footprints.velocity[:, 1], footprints.velocity[:, 0]))


def _spread_out(per_cell: Array, reach: tuple[int, int]) -> Array:
    grid = per_cell.reshape(*GRID[::-1], -1)
    return np.asarray(gaussian_filter(grid, (*reach, 0), mode="constant").reshape(CELLS, -1))


def _rarity(relative_frequency: Array) -> Array:
    return np.asarray(np.sqrt(-2 * np.log(relative_frequency + _RAREST).clip(max=0)))
