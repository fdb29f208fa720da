"""Half-precision arrays on disk: written row by row, read by mapping."""

import hashlib
import io
import math
import mmap
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from lap_core.files import atomic, is_damage
from lap_core.timeline import Array

_PREAMBLE_BYTES = 10  # of a `.npy` file, whose last two give the header's length
# Training maps every video's file, and a process may hold as few as 256 descriptors.
_WITHOUT_DESCRIPTOR: dict[str, Any] = {} if sys.platform == "win32" else {"trackfd": False}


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
    """Open a new array file to append rows to. `width` matters only if no row comes."""
    with atomic(path) as partial, partial.open("wb") as file:
        writer = RowWriter(file, width)
        yield writer
        writer.write_header()


def store(root: Path, folder: str, data: bytes, suffix: str) -> str:
    """Keep bytes under the name of their hash, and return that path within the workspace."""
    path = root / folder / f"{hashlib.sha256(data).hexdigest()[:32]}{suffix}"
    if not path.exists() or path.read_bytes() != data:
        with atomic(path) as partial:
            partial.write_bytes(data)
    return path.relative_to(root).as_posix()


def as_npy(values: Array) -> bytes:
    file = io.BytesIO()
    np.save(file, values.astype(np.float16))
    return file.getvalue()


def map_rows(path: Path) -> Array:
    """Map a stored array into memory.

    `np.load` would take longer to open a video's file than a search takes to read it.
    """
    with path.open("rb", buffering=0) as file:
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ, **_WITHOUT_DESCRIPTOR)
    start = _PREAMBLE_BYTES + int.from_bytes(
        mapped[_PREAMBLE_BYTES - 2 : _PREAMBLE_BYTES], "little"
    )
    shape, is_fortran, dtype = _parse_header(mapped[:start])
    values = np.frombuffer(mapped, dtype, math.prod(shape), start)  # it refuses Python objects
    return values.reshape(shape, order="F" if is_fortran else "C")


@lru_cache(maxsize=16_384)
def _parse_header(header: bytes) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    file = io.BytesIO(header)
    np.lib.format.read_magic(file)
    return np.lib.format.read_array_header_1_0(file)


def is_whole(path: Path) -> bool:
    try:
        map_rows(path)
    except (OSError, ValueError, EOFError) as error:
        if not is_damage(error):
            raise
        return False
    return True
