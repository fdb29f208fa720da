"""Evidence from a camera's own pictures: the one thing that happens in an hour is worth a look."""

import bottleneck
import numpy as np

from lap_core.encoders.vectors import unit
from lap_core.streaming import Columns, Stage, Window
from lap_core.timeline import Array

_LAGS = (60, 120, 240)  # in rows: the earlier pictures that stand for the usual one
_COUNTED_ROWS, _CHUNK_ROWS = 4096, 4096
_NOISE = 0.08  # in cosine distance
_RARE_SHARE, _ASSUMED_ROWS = 0.02, 4
_WEIGHT = 1.5  # log-odds
_WEAK_EVENT = 0.52

LEAST_ROWS = round((1 + _ASSUMED_ROWS) / _RARE_SHARE)  # nothing is rare in so few


def lifted(scores: Array, with_rarity: Array) -> Array:
    """Rarity makes at most a weak event, so that a lone cat outranks no fire on another camera."""
    return np.asarray(np.maximum(scores, np.minimum(with_rarity, _WEAK_EVENT + scores / 5)))


def _find_unusual(window: Window) -> Columns:
    """Say which pictures are much further from the usual one than those before them were."""
    pictures, memory = window["picture"], _LAGS[-1]
    distances = np.full(len(pictures), np.nan)
    for start in range(memory, len(pictures), _CHUNK_ROWS):
        rows = unit(pictures[start - memory : start + _CHUNK_ROWS])
        cosines = [np.vecdot(rows[memory:], rows[memory - lag : -lag]) for lag in _LAGS]
        distances[start : start + _CHUNK_ROWS] = 1 - np.median(cosines, axis=0)
    usual = bottleneck.move_median(distances, min(memory, len(distances)), min_count=1)
    return {"is_unusual": (distances > _NOISE + 3 * usual)[window.due]}


def _weigh_unusual(window: Window) -> Columns:
    """Give unusual rows log-odds, the more the fewer of them the camera has seen lately."""
    if not (is_unusual := window["is_unusual"])[window.due].any():
        return {"rarity": np.zeros(len(is_unusual))[window.due]}
    seen = np.minimum(np.arange(len(is_unusual)) + 1, _COUNTED_ROWS)
    unusual = bottleneck.move_sum(is_unusual.astype(float), seen[-1], min_count=1)
    surprise = np.log(_RARE_SHARE * seen / (unusual + _ASSUMED_ROWS))
    return {"rarity": (is_unusual * _WEIGHT * surprise.clip(min=0))[window.due]}


# From the column `picture` to the column `rarity`.
STAGES = (
    Stage(_find_unusual, 2 * _LAGS[-1], uses_up=("picture",), identity="unusual pictures"),
    Stage(_weigh_unusual, _COUNTED_ROWS, uses_up=("is_unusual",)),
)
