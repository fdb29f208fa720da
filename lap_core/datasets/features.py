"""Reads features that other programs made, and says which frames each row covers."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from lap_core.datasets.json_file import read_json
from lap_core.errors import LapError
from lap_core.timeline import SNIPPET_FRAMES, Array, Spans, Timeline

Rows = Literal["snippets", "segments"]

_CROP_COUNTS = (5, 10)
_HALF_MAX = float(np.finfo(np.float16).max)


@dataclass(frozen=True)
class FeatureFiles:
    """One video's features in one stream: a file, or a file per crop."""

    files: tuple[Path, ...]
    rows: Rows = "snippets"
    encoder: str | None = None

    def read(self, frames: int | None = None) -> Array:
        """Half-precision rows, with crops averaged. Shape: (T, D)."""
        crops = [_without_crops(load_array(file), file, frames) for file in self.files]
        if len({crop.shape for crop in crops}) > 1:
            raise LapError(f"The crops of {self.files[0]} differ in shape. Extract them again.")
        features = crops[0] if len(crops) == 1 else np.mean(crops, axis=0)
        if not np.abs(features).max() <= _HALF_MAX:
            row = int((~(np.abs(features) <= _HALF_MAX)).any(axis=1).argmax())
            raise LapError(
                f"{self.files[0]} has NaN, infinite or huge values, first in row {row}. "
                "Extract its features again."
            )
        return features.astype(np.float16)


def load_array(path: Path) -> Array:
    """A memory-mapped array of numbers. Nothing is unpickled."""
    try:
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError) as error:
        raise LapError(
            f"{path} is pickled, cut off or not a .npy file. Pickles can run code and are never "
            "loaded: save a plain array with numpy.save(path, array.astype('float32'))."
        ) from error
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "fiub" or not array.size:
        raise LapError(f"{path} must hold one array of numbers that is not empty.")
    return array


def describe_stream(folder: Path, files: Sequence[Path]) -> tuple[Rows, str | None]:
    """What the rows are and which encoder made them, from `stream.json` or else from the shapes."""
    stated = read_json(path) if (path := folder / "stream.json").exists() else {}
    rows, encoder = stated.get("rows"), stated.get("encoder")
    if stated.keys() - {"rows", "encoder"} or rows not in ("snippets", "segments", None):
        raise LapError(
            f'{path} must be like {{"encoder": "I3D", "rows": "snippets" or "segments"}}.'
        )
    if rows is None:
        counts = set()
        for file in files:
            try:
                counts.add(load_array(file).shape[:-1])
            except LapError:
                continue  # it is reported when its video is read
        rows = "segments" if len(counts) == 1 else "snippets"
    return "segments" if rows == "segments" else "snippets", str(encoder) if encoder else None


def fits_snippets(row_count: int, frames: int) -> bool:
    """Extractors differ in whether the last, partial snippet gets a row."""
    return (frames - 1) // SNIPPET_FRAMES <= row_count <= frames // SNIPPET_FRAMES + 1


def spread_rows(values: Array, clock: Spans, rows: Rows) -> Timeline:
    """The rows over the whole video. Rows that cover no frame are dropped."""
    count = clock.frame_count
    if rows == "segments":
        starts = np.arange(len(values)) * count // len(values)
    else:
        starts = np.arange(len(values)) * SNIPPET_FRAMES
    edges = np.append(np.minimum(starts, count), count)
    if not (covers := edges[:-1] < edges[1:]).all():
        edges, values = edges[np.append(covers, True)], values[covers]
    return Timeline(Spans(edges, clock.time_of(edges)), values)


def _without_crops(array: Array, path: Path, frames: int | None) -> Array:
    if array.ndim == 2:
        return array
    axes = [axis for axis in (1, 0) if array.ndim == 3 and array.shape[axis] in (1, *_CROP_COUNTS)]
    if not axes:
        raise LapError(
            f"{path} has the shape {array.shape}. Features are (rows, width), or have one more "
            "axis of 5 or 10 crops."
        )
    fitting = [axis for axis in axes if frames and fits_snippets(array.shape[1 - axis], frames)]
    return np.asarray(array.mean(axis=(fitting or axes)[0], dtype=np.float32))
