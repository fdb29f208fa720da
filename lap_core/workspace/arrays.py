"""Half-precision arrays on disk: written row by row, read by mapping."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from lap_core.files import atomic
from lap_core.timeline import Array


class RowWriter:
    """Appends to a `.npy` file, whose header NumPy pads so that the row count can be rewritten."""

    def __init__(self, file: BinaryIO, width: int) -> None:
        self._file, self._count, self._width = file, 0, width

    def append(self, row: Array) -> None:
        self.extend(row[None])

    def extend(self, rows: Array) -> None:
        if not self._file.tell():
            self._width = rows.shape[1]
            self.write_header()
        self._count += len(rows)
        self._file.write(rows.astype("<f2").tobytes())

    def write_header(self) -> None:
        self._file.seek(0)
        header = {"descr": "<f2", "fortran_order": False, "shape": (self._count, self._width)}
        np.lib.format.write_array_header_1_0(self._file, header)


@contextmanager
def write_rows(path: Path, width: int = 0) -> Iterator[RowWriter]:
    """`width` matters only if no row comes."""
    with atomic(path) as partial, partial.open("wb") as file:
        writer = RowWriter(file, width)
        yield writer
        writer.write_header()


def store(root: Path, folder: str, data: bytes, suffix: str) -> str:
    """Keep bytes under the name of their hash, and return that path within the workspace."""
    path = root / folder / f"{hashlib.sha256(data).hexdigest()[:32]}{suffix}"
    if not path.exists() or path.stat().st_size != len(data):
        with atomic(path) as partial:
            partial.write_bytes(data)
    return path.relative_to(root).as_posix()


def as_npy(values: Array) -> bytes:
    file = io.BytesIO()
    np.save(file, values.astype(np.float16))
    return file.getvalue()


def map_rows(path: Path) -> Array:
    return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))


def is_whole(path: Path) -> bool:
    try:
        map_rows(path)
    except (OSError, ValueError, EOFError):
        return False
    return True
