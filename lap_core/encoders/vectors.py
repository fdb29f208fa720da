"""Unit vectors, and a cache that embeds each distinct sentence once."""

import hashlib
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import batched
from pathlib import Path

import numpy as np

from lap_core.errors import LapError
from lap_core.progress import Progress
from lap_core.timeline import Array

_BATCH = 32
# Two pages can ask at once, and transformers fails when two threads import it together.
_loading = threading.Lock()


def unit(vectors: Array) -> Array:
    vectors = as_float(vectors)
    lengths = np.sqrt(np.einsum("...d,...d->...", vectors, vectors))
    return np.asarray(vectors / lengths.clip(1e-12)[..., None])


def row_lengths(rows: Array) -> Array:
    """Never zero, so that they can divide. Shapes: (N, D) -> (N,)."""
    rows = as_float(rows)
    return np.asarray(np.maximum(np.sqrt(np.vecdot(rows, rows)), 1e-12))


def as_float(values: Array) -> Array:
    if values.dtype != np.float16 or values.ndim != 2 or min(values.shape) <= 4:
        return np.asarray(values, np.float32)
    import cv2  # it widens half precision with vector instructions, five times faster than NumPy

    return np.asarray(cv2.add(values, 0, dtype=cv2.CV_32F))


def cached_embeddings(
    path: Path,
    sentences: Sequence[str],
    load_model: Callable[[], Callable[[list[str]], Array]],
    progress: Progress,
) -> Array:
    """Unit vectors, (len(sentences), D). The cache holds hashes, never the sentences."""
    keys = {sentence: hashlib.sha256(sentence.encode()).digest() for sentence in sentences}
    with _opened(path) as cache:
        found = _look_up(cache, keys.values())
        # Sentences of like length share a batch, so that little of it is padding.
        if missing := sorted((each for each, key in keys.items() if key not in found), key=len):
            with _loading:
                embed = load_model()
            progress.begin(f"Embedding {len(missing):,} sentences (once)", len(missing))
            for batch in batched(missing, _BATCH, strict=False):
                rows = zip(map(keys.get, batch), map(bytes, unit(embed(list(batch)))), strict=True)
                with cache:
                    cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
                progress.advance(len(batch))
            found |= _look_up(cache, map(keys.__getitem__, missing))  # the first to store one wins
    stored = b"".join(found[keys[sentence]] for sentence in sentences)
    return np.frombuffer(stored, np.float32).reshape(len(sentences), -1)


def _look_up(cache: sqlite3.Connection, keys: Iterable[bytes]) -> dict[bytes, bytes]:
    found: dict[bytes, bytes] = {}
    for batch in batched(keys, cache.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER), strict=False):
        places = ",".join("?" * len(batch))
        found.update(
            cache.execute(f"SELECT key, vector FROM vectors WHERE key IN ({places})", batch)
        )
    return found


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=60)) as cache:
            cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
            yield cache
    except sqlite3.DatabaseError as error:
        raise LapError(
            f"Cannot use the cache {path}: {error}. Make room on its disk, or delete the file."
        ) from error
