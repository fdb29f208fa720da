"""Keeps a workspace's files from other accounts, and holds a little of its disk in reserve."""

import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

from lap_core.files import atomic

CATALOGUE = "catalogue.sqlite"
UPLOAD_PREFIX = "upload-"

_FOLDERS = (
    "arrays", "calibrations", "captions", "drafts", "experiments", "features", "models", "playback",
)  # fmt: skip
_RESERVE, _RESERVE_BYTES = ".reserve", 1_000_000


def make_private(root: Path) -> None:
    """Close what the workspace holds to other accounts. The folder itself may be the user's own.

    A group that may write to that folder shares the workspace, and keeps its access.
    """
    is_shared = root.stat().st_mode & stat.S_IWGRP
    closed = stat.S_IRWXO if is_shared else stat.S_IRWXO | stat.S_IRWXG
    for name in _FOLDERS:
        (root / name).mkdir(exist_ok=True)
    for path in (*root.glob("catalogue*.sqlite*"), *(root / name for name in _FOLDERS)):
        with suppress(FileNotFoundError, PermissionError):  # the log comes and goes; not ours
            if (mode := path.stat().st_mode) & closed:
                path.chmod(stat.S_IMODE(mode) & ~closed)


def is_upload(root: Path, source: Path) -> bool:
    return source.parent.parent == root / "footage" and source.parent.name.startswith(UPLOAD_PREFIX)


def keep_reserve(root: Path) -> None:
    """Set aside the room that removing a video needs on a full disk."""
    if not (root / _RESERVE).exists() and shutil.disk_usage(root).free > 2 * _RESERVE_BYTES:
        with atomic(root / _RESERVE) as partial:
            partial.write_bytes(os.urandom(_RESERVE_BYTES))  # zeros would be compressed away


def release_reserve(root: Path) -> None:
    (root / _RESERVE).unlink(missing_ok=True)
