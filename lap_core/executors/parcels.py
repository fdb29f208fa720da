"""How work and files travel to a cluster's worker. Models travel by name, never as weights."""

import io
import pickle
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from lap_core.encoders.checkpoints import Checkpoint, locate
from lap_core.encoders.compute import Compute
from lap_core.encoders.image_text import ImageTextEncoder, open_encoder
from lap_core.errors import LapError

Piece = tuple[str, int, bytes]  # a file's name, an offset in it, and what is there

_PARCEL_BYTES = 32_000_000


def pack(work: object) -> bytes:
    _Packer(file := io.BytesIO()).dump(work)
    return file.getvalue()


def parcels(root: Path, names: Iterable[str]) -> Iterator[list[Piece]]:
    """Small files go together, and a large one in pieces."""
    parcel: list[Piece] = []
    room = _PARCEL_BYTES
    for name in names:
        with (root / name).open("rb") as file:
            while True:
                parcel.append((name, file.tell(), data := file.read(room)))
                if room := room - len(data):
                    break
                yield parcel
                parcel, room = [], _PARCEL_BYTES
    if parcel:
        yield parcel


class _Packer(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Checkpoint):
            return _own_copy, (value.name, value.revision)
        if isinstance(value, ImageTextEncoder):
            return _own_encoder, (value.checkpoint, value.compute)
        return NotImplemented


@lru_cache(maxsize=4)
def _own_copy(name: str, revision: str) -> Checkpoint:
    checkpoint = locate(name)
    if checkpoint.revision != revision:
        raise LapError(
            f"Its copy of {name} has the weights {checkpoint.revision}, but the driver's has "
            f"{revision}. Give every node the same files."
        )
    return checkpoint


def _own_encoder(checkpoint: Checkpoint, compute: Compute) -> ImageTextEncoder:
    return open_encoder(checkpoint.name, compute)
