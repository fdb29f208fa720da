"""Evidence from a video's own pictures: the one thing that happens in an hour is worth a look."""

import numpy as np

from lap_core.encoders.vectors import as_float, row_lengths, unit
from lap_core.timeline import Array

_SAMPLED_ROWS, _CHUNK_ROWS = 64, 4096
_NOISE = 0.08  # in cosine distance
_RARE_SHARE, _ASSUMED_ROWS = 0.02, 4
_WEIGHT = 1.5  # log-odds
_WEAK_EVENT = 0.52

LEAST_ROWS = round((1 + _ASSUMED_ROWS) / _RARE_SHARE)  # nothing is rare in so few


def lifted(scores: Array, with_rarity: Array) -> Array:
    """Rarity makes at most a weak event, so that a lone cat outranks no fire on another camera."""
    return np.asarray(np.maximum(scores, np.minimum(with_rarity, _WEAK_EVENT + scores / 5)))


def rarity(embeddings: Array) -> Array:
    """Log-odds for rows far from the usual picture, the more the fewer they are. (N, D) -> (N,)."""
    usual = unit(np.median(unit(embeddings[:: -(-len(embeddings) // _SAMPLED_ROWS)]), axis=0))
    starts = range(0, len(embeddings), _CHUNK_ROWS)
    chunks = (as_float(embeddings[start : start + _CHUNK_ROWS]) for start in starts)
    distances = 1 - np.concatenate([rows @ usual / row_lengths(rows) for rows in chunks])
    is_unusual = distances > _NOISE + 3 * np.median(distances)
    surprise = np.log(_RARE_SHARE * len(embeddings) / (is_unusual.sum() + _ASSUMED_ROWS))
    return np.asarray(is_unusual * _WEIGHT * max(surprise, 0), np.float32)
