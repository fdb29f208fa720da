"""Reads a video's stored files to the end, and finds those that are not as they were written."""

import hashlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from lap_core.encoders.vectors import row_lengths
from lap_core.errors import LapError
from lap_core.files import is_damage
from lap_core.workspace.records import Video
from lap_core.workspace.timelines import INDEX_FILE, THUMBNAILS_FILE, Timelines, content_folder

_CHUNK_ROWS = 16_384


def damaged_footage_files(root: Path, video: Video) -> list[Path]:
    """List the fast pass's files that can no longer be read."""
    if not video.source:
        return []
    folder, timelines = content_folder(root, video.content_key), Timelines(root, video)
    if not _passes(lambda: timelines.clock.frame_count == video.frames):
        return [folder / INDEX_FILE]
    checks: dict[Path, Callable[[], bool]] = {
        root / video.streams[name].file: partial(_has_sound_rows, timelines, name)
        for name in video.footage_streams
    }
    checks[folder / THUMBNAILS_FILE] = partial(_is_picture, folder / THUMBNAILS_FILE)
    return [path for path, check in checks.items() if not _passes(check)]


def damaged_imports(root: Path, video: Video) -> Iterator[Path]:
    files = [stream.file for name, stream in video.streams.items() if video.has_imported(name)]
    if video.captions and not video.captions.captioner:
        files.append(video.captions.file)
    return (root / file for file in files if not matches_its_name(root / file))


def has_damaged_captions(root: Path, video: Video) -> bool:
    """Say whether the captions that the caption pass wrote can no longer be read."""
    is_generated = video.captions is not None and video.captions.captioner is not None
    return is_generated and not _passes(lambda: Timelines(root, video).captions is not None)


def matches_its_name(path: Path) -> bool:
    """Say whether a file that is named by its hash still has that hash."""

    def check() -> bool:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest().startswith(path.stem)

    return _passes(check)


def _has_sound_rows(timelines: Timelines, name: str) -> bool:
    """Embeddings have unit length, so a stretch of zeros or noise shows."""
    rows = timelines.stream(name).values
    starts = range(0, len(rows), _CHUNK_ROWS)
    lengths = np.concatenate([row_lengths(rows[start : start + _CHUNK_ROWS]) for start in starts])
    return bool((abs(lengths - 1) < 0.01 if name != "motion" else np.isfinite(lengths)).all())


def _is_picture(path: Path) -> bool:
    with Image.open(path) as picture:
        return picture.load() is not None


def _passes(check: Callable[[], bool]) -> bool:
    try:
        return check()
    except (LapError, OSError) as error:
        if not is_damage(error):
            raise
        return False
