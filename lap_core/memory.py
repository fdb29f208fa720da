"""Keeps streams and scores in memory, for a process that goes over the library again and again.

It is off until `allow` is called, so that a command that reads each video once stays small.
"""

import random
import threading
from collections.abc import Callable, Hashable
from typing import Any

from cachetools import RRCache

_RESULTS_SHARE = 0.15
_FULL, _ADMITTED_WHEN_FULL = 0.98, 0.02


class _Store:
    """Eviction is random: dropping the oldest would keep nothing of a library that is too large."""

    def __init__(self, max_bytes: float) -> None:
        self._lock = threading.Lock()
        self._kept: RRCache[Hashable, tuple[Any, int]] = RRCache(
            max_bytes, getsizeof=lambda entry: entry[1]
        )

    def keep[T](
        self, key: Hashable, compute: Callable[[], T], weigh: Callable[[T], tuple[T, int]]
    ) -> T:
        with self._lock:
            entry = self._kept.get(key)
        if entry is None:
            if not self._admits_more():
                return compute()
            entry = weigh(compute())
            if entry[1] <= self._kept.maxsize:
                with self._lock:
                    self._kept[key] = entry
        value: T = entry[0]
        return value

    def _admits_more(self) -> bool:
        """Trading one entry for another costs a copy, so it is done only to wash out old ones."""
        has_room = self._kept.currsize < _FULL * self._kept.maxsize
        return has_room or (self._kept.maxsize > 0 and random.random() < _ADMITTED_WHEN_FULL)


_streams = _results = _Store(0)


def allow(max_bytes: int = 2_000_000_000) -> None:
    global _streams, _results
    _streams = _Store((1 - _RESULTS_SHARE) * max_bytes)
    _results = _Store(_RESULTS_SHARE * max_bytes)


def keep[T](key: Hashable, read: Callable[[], T], weigh: Callable[[T], tuple[T, int]]) -> T:
    """For what is read from disk. `weigh` gives the form to keep, with its size in bytes."""
    return _streams.keep(key, read, weigh)


def keep_result[T](key: Hashable, compute: Callable[[], T], size: Callable[[T], int]) -> T:
    """For what is small and slow to compute, which streams must not push out."""
    return _results.keep(key, compute, lambda value: (value, size(value)))
