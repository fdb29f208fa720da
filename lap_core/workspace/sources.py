"""Finds a stored video's footage, and notices when it has moved or changed."""

from functools import lru_cache
from pathlib import Path

from lap_core.errors import LapError
from lap_core.files import is_damage
from lap_core.media.content import Stamp, content_key, has_content, sample_in
from lap_core.workspace.records import Video
from lap_core.workspace.timelines import INDEX_FILE, content_folder


def source_of(root: Path, video: Video) -> Path:
    """The video's file, if it still holds the footage that was scored."""
    if video.source is None:
        raise LapError(f"'{video.name}' came without footage. Add its file to the same dataset.")
    source = root / video.source
    if video.is_overwritten:
        raise LapError(
            f"The footage of '{video.name}' was overwritten at {source}. If you have a copy, add "
            "it to the same dataset under the same file name."
        )
    try:
        is_unchanged = _holds(source, video.fps, video.content_key, Stamp.of(source))
    except OSError as error:
        if not is_damage(error):
            raise LapError(f"Cannot read {source}: {error.strerror}.") from error
        raise LapError(
            f"The footage is no longer at {source} ({error.strerror}). If it moved, add its new "
            "folder to the same dataset; nothing is computed again."
        ) from error
    if not is_unchanged:
        raise changed_error(source)
    return source


def changed_error(source: Path) -> LapError:
    return LapError(f"{source} has changed since it was added. Add it again to score it anew.")


def has_its_source(root: Path, video: Video) -> bool:
    try:
        source_of(root, video)
    except LapError as error:
        return not is_damage(error)  # a file that cannot be read just now has not gone
    return True


def may_differ_unseen(root: Path, video: Video, source: Path) -> bool:
    """Whether the video's key is a mere sample of a file that was written to after its analysis."""
    index = content_folder(root, key := video.content_key) / INDEX_FILE
    if key != sample_in(key) or not index.exists():
        return False
    is_later = Stamp.of(source).modified_ns > index.stat().st_mtime_ns
    return is_later and content_key(source, video.fps) != key


@lru_cache(maxsize=256)
def _holds(source: Path, fps: float | None, key: str, _stamp: Stamp) -> bool:
    return has_content(source, fps, key)
