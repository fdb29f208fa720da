"""The cells of the picture in which something moves or has come to rest, ten times a second.

Only those cells are described, so a quiet camera costs next to no time or disk.
"""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from lap_core.timeline import Array

VERSION = 1  # raise when patches change
PICTURE_SIZE = (256, 160)
GRID = (32, 20)
CELLS = GRID[0] * GRID[1]

# The columns of a patch. Shares are of the cell's area; travel is in cells per step.
CELL, MOVING, RESTING, SWERVE = 0, 1, 2, 3  # SWERVE: the change in travel since the last step
EXTENT = slice(4, 7)  # the moving share of the square, the row and the column around the cell
TRAVEL, COLOUR, EDGES = slice(7, 9), slice(9, 12), slice(12, 16)
WIDTH = 16

_STEP_S = 0.1
_CELL_PX = PICTURE_SIZE[0] // GRID[0]
_NOISE_LEVELS, _CLEAR_LEVELS = 6, 18  # a pixel's change counts from the first, fully at the second
LEAST_SHARE = 0.25
_CHANGE_WEIGHTS = np.interp(range(256), (_NOISE_LEVELS, _CLEAR_LEVELS), (0, 1)).astype(np.float32)
_FLOW_WINDOW, _FLOW_LEVELS = (13, 13), 2
_FLOW_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.02)
_EDGE_DIRECTIONS = np.array([[1, 0, 0.707, 0.707], [0, 1, 0.707, -0.707]], np.float32)
_WITHIN_CELL = np.indices((_CELL_PX, _CELL_PX), np.float32)[::-1].reshape(2, -1).T
_EXTENTS = ((3, 3), (5, 1), (1, 5))
_PLACES = np.dstack(np.meshgrid(*map(np.arange, GRID))).astype(np.float32)


def step_frames(fps: float) -> int:
    return max(1, int(fps * _STEP_S + 0.5))


def find_patches(pictures: Iterable[Array], step_s: float) -> Iterator[Array]:
    """A picture's patches, from it and earlier ones. Shapes: RGB (160, 256, 3) -> (n, WIDTH)."""
    background, before = _Background(step_s), None
    earlier: Array = np.zeros((*GRID[::-1], WIDTH), np.float32)
    for picture in pictures:
        now = cv2.cvtColor(picture, cv2.COLOR_RGB2YCrCb)
        before = now if before is None else before
        change = cv2.LUT(_largest_channel(cv2.absdiff(now, before)), _CHANGE_WEIGHTS)
        weights = cv2.blur(change, (3, 3))
        moving, resting = _per_cell(weights), background.resting(now, weights)
        described = np.zeros((*moving.shape, WIDTH), np.float32)
        described[..., CELL] = np.arange(CELLS).reshape(moving.shape)
        described[..., MOVING], described[..., RESTING] = moving, resting
        if (is_moving := moving > LEAST_SHARE).any():
            described[is_moving, TRAVEL.start :] = _describe(now, before, weights, is_moving)
            described[..., EXTENT] = np.dstack([cv2.blur(moving, size) for size in _EXTENTS])
            described[..., SWERVE] = _swerve(described[..., TRAVEL], earlier)
        yield described[np.maximum(moving, resting) > LEAST_SHARE]
        before, earlier = now, described


def carry(values: Array, travel: Array) -> Array:
    """Each cell gets the values of the place that its content came from. Shapes: (20, 32, …)."""
    return cv2.remap(values, _PLACES - travel, None, cv2.INTER_LINEAR)


def _swerve(travel: Array, earlier: Array) -> Array:
    share = earlier[..., [MOVING]] * (earlier[..., [MOVING]] > LEAST_SHARE)
    carried = carry(np.dstack([share, share * earlier[..., TRAVEL]]), travel)
    change = travel - carried[..., 1:] / (carried[..., :1] + 1e-3)
    return np.where(carried[..., 0] > 0.1, np.hypot(*cv2.split(change)), 0)


def _describe(now: Array, before: Array, weights: Array, cells: Array) -> Array:
    """Per cell, over its changed pixels: travel, colour, and edge strength in four directions."""
    rows, columns = np.nonzero(cells)

    def pixels(plane: Array) -> Array:
        blocks = plane.reshape(GRID[1], _CELL_PX, GRID[0], _CELL_PX, -1)[rows, :, columns]
        return blocks.reshape(len(rows), _CELL_PX**2, -1).astype(np.float32)

    grey, shares = cv2.extractChannel(now, 0), pixels(weights)
    shares /= shares.sum(axis=1, keepdims=True)
    slopes = np.dstack([pixels(each) for each in cv2.spatialGradient(grey)]) / 8
    looks = np.dstack([pixels(now), np.abs(slopes @ _EDGE_DIRECTIONS)])
    centres = (_PLACES[cells] * _CELL_PX + shares[..., 0] @ _WITHIN_CELL)[:, None]
    # From now to before, so that the flow lies where the object is now.
    images = grey, cv2.extractChannel(before, 0)
    origins, is_found, _ = cv2.calcOpticalFlowPyrLK(
        *images,
        centres,
        centres.copy(),
        winSize=_FLOW_WINDOW,
        maxLevel=_FLOW_LEVELS,
        criteria=_FLOW_STOP,
    )
    travel = (centres - origins)[:, 0] * is_found / _CELL_PX
    return np.hstack([travel, (shares * looks).sum(axis=1)])


class _Background:
    """Remembers the empty scene, to tell what has come to rest in it."""

    _SETTLED_S, _AT_REST_S, _ABSORBED_S = 1.5, 0.5, 20.0
    _DIFFERENT_LEVELS = 24
    _NEW_VIEW_SHARE = 0.3  # when more differs, the light has changed or the camera has moved

    def __init__(self, step_s: float) -> None:
        self._step_s = step_s
        self._size = 2 * GRID[0], 2 * GRID[1]
        self._colours = np.zeros((*self._size[::-1], 3), np.float32)
        self._is_known = np.zeros(self._size[::-1], bool)
        self._still_s = np.zeros(self._size[::-1], np.float32)

    def resting(self, picture: Array, change: Array) -> Array:
        colours, change = (
            cv2.resize(each, self._size, interpolation=cv2.INTER_AREA).astype(np.float32)
            for each in (picture, change)
        )
        self._still_s = np.where(change < LEAST_SHARE, self._still_s + self._step_s, 0)
        distance = _largest_channel(np.abs(colours - self._colours))
        differs = self._is_known & (distance > self._DIFFERENT_LEVELS)
        if differs.mean() > self._NEW_VIEW_SHARE:
            self._is_known[:] = differs[:] = False
        is_empty = self._still_s > np.where(differs, self._ABSORBED_S, self._SETTLED_S)
        self._colours[is_empty] = colours[is_empty]
        self._is_known |= is_empty
        at_rest = differs & (self._still_s > self._AT_REST_S)
        shares: Array = cv2.resize(at_rest.astype(np.float32), GRID, interpolation=cv2.INTER_AREA)
        return shares


def _per_cell(plane: Array) -> Array:
    return cv2.resize(plane, None, fx=1 / _CELL_PX, fy=1 / _CELL_PX, interpolation=cv2.INTER_AREA)


def _largest_channel(picture: Array) -> Array:
    first, second, third = cv2.split(picture)
    return cv2.max(first, cv2.max(second, third))
