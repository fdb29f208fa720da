"""Multiplies embeddings with sentences, and remembers the products that an edit leaves alone."""

from collections.abc import Hashable, Iterator

import numpy as np

from lap_core import memory
from lap_core.encoders.vectors import as_float, row_lengths
from lap_core.timeline import Array

_CHUNK_ROWS, _BLAS_COLUMNS = 1024, 8
_MOST_REMEMBERED = 48  # sentences; more would take the room of the embeddings themselves


class Cosines:
    """Each row's cosine with each of some vectors, scaled by that vector's length."""

    def __init__(self, vectors: Array) -> None:
        """Shapes: (D, P)."""
        self._vectors = vectors
        self._names = [hash(column.tobytes()) for column in vectors.T]
        # BLAS multiplies 32 columns a quarter faster than 31.
        self._padded = np.pad(vectors, ((0, 0), (0, -len(self._names) % _BLAS_COLUMNS)))

    def in_chunks(self, rows: Array, key: Hashable = None) -> Iterator[Array]:
        """Shapes: (N, D) -> (n, P) each. If the rows have a `key`, only new vectors cost time."""
        count = len(self._names)
        if key is None or count > _MOST_REMEMBERED:
            return (each[:, :count] for each in _products(rows, self._padded))
        room = 4 * _MOST_REMEMBERED * len(rows)
        known: list[dict[int, Array]] = memory.keep(
            ("cosines", key), lambda: [{}], lambda k: (k, room)
        )
        columns = {name: known[0][name] for name in self._names if name in known[0]}
        if new := [number for number, name in enumerate(self._names) if name not in columns]:
            vectors = self._vectors[:, new] if columns else self._padded
            products = np.concatenate(list(_products(rows, vectors)))
            columns |= {self._names[n]: products[:, place].copy() for place, n in enumerate(new)}
        known[0] = columns
        return iter([np.array([columns[name] for name in self._names]).T])


def _products(rows: Array, vectors: Array) -> Iterator[Array]:
    """Imported rows may have any length. Scaling the product is cheaper than scaling them."""
    for start in range(0, len(rows), _CHUNK_ROWS):
        chunk = as_float(rows[start : start + _CHUNK_ROWS])
        yield chunk @ vectors / row_lengths(chunk)[:, None]
