"""Finds a stored video's footage, and notices when it has moved or changed."""

from functools import lru_cache
from pathlib import Path

from lap_core.errors import LapError
from lap_core.media.formats import content_key
from lap_core.workspace.tables import Video


def source_of(root: Path, video: Video) -> Path:
    """The video's file, if it still holds the footage that was scored."""
    if video.source is None:
        raise LapError(f"'{video.name}' came without footage. Add its file to the same dataset.")
    source = root / video.source
    try:
        stat = source.stat()
        key = _current_key(source, video.fps, (stat.st_size, stat.st_mtime_ns))
    except OSError as error:
        raise LapError(
            f"The footage is no longer at {source} ({error.strerror}). If it moved, add its new "
            "folder to the same dataset; nothing is computed again."
        ) from error
    if key != video.content_key:
        raise LapError(f"{source} has changed since it was added. Add it again to score it anew.")
    return source


@lru_cache(maxsize=256)
def _current_key(source: Path, fps: float | None, _stamp: tuple[int, int]) -> str:
    return content_key(source, fps)
