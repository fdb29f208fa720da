"""Keeps streams and scores in memory, for a process that goes over the library again and again.

It is off until `allow` is called, so that a command that reads each video once stays small.
"""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from cachetools import RRCache

T = TypeVar("T")

_lock = threading.Lock()
_kept: RRCache[Hashable, tuple[Any, int]] | None = None


def allow(max_bytes: int) -> None:
    """Eviction is random: dropping the oldest would keep nothing of a library that is too large."""
    global _kept
    _kept = RRCache(max_bytes, getsizeof=lambda entry: entry[1]) if max_bytes else None


def keep(key: Hashable, compute: Callable[[], T], weigh: Callable[[T], tuple[T, int]]) -> T:
    """`weigh` gives the value in the form to keep, with its size in bytes."""
    if (kept := _kept) is None:
        return compute()
    with _lock:
        entry = kept.get(key)
    if entry is None:
        entry = weigh(compute())
        if entry[1] <= kept.maxsize:
            with _lock:
                kept[key] = entry
    value: T = entry[0]
    return value
