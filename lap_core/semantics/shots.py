"""Cuts a video where its picture changes most, so that one caption can stand for each piece."""

import heapq
from itertools import pairwise

import numpy as np

from lap_core.timeline import Array, Timeline

_MIN_GAIN = 0.02  # a cut that explains less squared distance than this separates only noise
_WINDOW_ROWS = 512  # bounds memory, and the time that a lopsided series of cuts can take


def choose_shots(visual: Timeline, budget: int) -> list[tuple[int, int]]:
    """At most `budget` pieces, each as its first row and its most typical row, in order.

    The piece whose best cut removes the most variance is cut next (binary segmentation).
    """
    rows = len(visual)
    windows = min(budget, -(-rows // _WINDOW_ROWS))
    edges = np.linspace(0, rows, windows + 1).round().astype(int).tolist()
    pieces = [_best_cut(visual.values, *pair) for pair in pairwise(edges)]
    heapq.heapify(pieces)
    while len(pieces) < budget and -pieces[0][0] > _MIN_GAIN:
        _, first, cut, end = heapq.heappop(pieces)
        heapq.heappush(pieces, _best_cut(visual.values, first, cut))
        heapq.heappush(pieces, _best_cut(visual.values, cut, end))
    return sorted((first, _most_typical(visual.values, first, end)) for _, first, _, end in pieces)


def _best_cut(embeddings: Array, first: int, end: int) -> tuple[float, int, int, int]:
    """Minus the gain, so that the heap's top is the best; then first row, cut and end."""
    count = end - first
    if count < 2:
        return 0, first, first, end
    rows = embeddings[first:end].astype(np.float32)
    sums = np.cumsum(rows - rows.mean(axis=0), axis=0)[:-1]
    before = np.arange(1, count)
    gains = np.square(sums).sum(axis=1) * count / (before * (count - before))
    return -float(gains.max()), first, first + 1 + int(gains.argmax()), end


def _most_typical(embeddings: Array, first: int, end: int) -> int:
    rows = embeddings[first:end].astype(np.float32)
    return first + int((rows @ rows.mean(axis=0)).argmax())
