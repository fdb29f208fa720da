"""Deletes the stored files that no video or calibration refers to any more."""

import re
import shutil
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from lap_core.workspace.records import Video
from lap_core.workspace.videos import list_videos
from lap_core.workspace.workspace import Workspace

# A file is known by the hash that its name starts with. The folders may hold a user's files too.
_HASH, _KEY = r"[0-9a-f]{32}", r"[0-9a-f]{32}(?:-[0-9a-f]{16})?"
_NAMES = {
    "arrays": re.compile(rf"({_KEY})"),
    "playback": re.compile(rf"({_KEY})-[0-9]+\.mp4"),
    "features": re.compile(rf"({_HASH})\.npy"),
    "captions": re.compile(rf"({_HASH})(?:\.json|-[0-9a-f]{{16}}\.npy)"),
    "calibrations": re.compile(rf"({_HASH})\.npy"),
}
_IN_PROGRESS_S = 24 * 3600  # for which an unknown file may belong to an add that is running


def stored_for(videos: Iterable[Video]) -> set[str]:
    """The hashes of what the workspace holds for these videos. Videos may share them."""
    hashes = set()
    for video in videos:
        files = [stream.file for stream in video.streams.values()]
        files += [video.captions.file] if video.captions else []
        files += (video.dataset.calibration or {}).get("samples", {}).values()
        hashes |= {Path(file).stem for file in files if not file.startswith("arrays/")}
        hashes |= {video.content_key} if video.source else set()
    return hashes


def delete_unused(
    workspace: Workspace, released: Collection[str], without: Collection[int] = ()
) -> None:
    """Delete what was `released` unless a video still needs it, and what has long been left over.

    The videos in `without` count as gone already.
    """
    used = stored_for(video for video in list_videos(workspace) if video.id not in without)
    for name, path in _stored(workspace.root):
        with suppress(FileNotFoundError):  # another process is deleting too
            if name not in used and (name in released or _is_left_over(path)):
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def _stored(root: Path) -> Iterator[tuple[str, Path]]:
    for folder, pattern in _NAMES.items():
        for path in list((root / folder).glob("*")):
            if named := pattern.fullmatch(path.name):
                yield named[1], path


def _is_left_over(path: Path) -> bool:
    times = (each.stat().st_mtime for each in (path, *path.glob("*")))
    return time.time() - max(times) > _IN_PROGRESS_S
