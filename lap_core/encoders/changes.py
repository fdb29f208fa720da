"""Compares small grey pictures: whether anything has changed, and where the most moves."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from lap_core.encoders.embedding import Box
from lap_core.encoders.motion import GRID
from lap_core.media.pictures import Picture
from lap_core.timeline import Array

# The picture stands still while under 2% of its cells differ by more than sensor noise.
_NOISE_LEVELS, _STILL_SHARE = 8, 0.02
_FINE_GRID, _FINE_NOISE_LEVELS = (64, 48), 10
_FEWEST_CELLS = 8  # a distant person covers more, and a clock's digit fewer


def has_changed(before: Picture, after: Picture) -> bool:
    return bool(changed_cells(before, after).mean() > _STILL_SHARE)


def changed_cells(before: Picture, after: Picture) -> Array:
    difference = cv2.resize(cv2.absdiff(before, after), GRID, interpolation=cv2.INTER_AREA)
    return difference > _NOISE_LEVELS


def moving_part(greys: Sequence[Picture]) -> Box | None:
    """The box around the connected part that changes most from each picture to the next."""
    if len(greys) < 2:
        return None
    most = np.maximum.reduce([cv2.absdiff(*pair) for pair in pairwise(greys)])
    change: Array = cv2.resize(most, _FINE_GRID, interpolation=cv2.INTER_AREA)
    # Beside a strong change, its shadows and reflections would join everything into one part.
    moves = change > max(_FINE_NOISE_LEVELS, int(change.max()) // 4)
    if moves.sum() < _FEWEST_CELLS:
        return None
    parts: Array = cv2.connectedComponents(cv2.dilate(moves.astype(np.uint8), np.ones((3, 3))))[1]
    rows, columns = np.nonzero(moves & (parts == np.bincount(parts[moves], change[moves]).argmax()))
    if len(rows) < _FEWEST_CELLS:
        return None
    width, height = _FINE_GRID
    return (
        columns.min() / width,
        rows.min() / height,
        (columns.max() + 1) / width,
        (rows.max() + 1) / height,
    )
