"""Keeps uploaded files in the workspace, since they have no other place on this machine."""

import shutil
import uuid
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from typing import BinaryIO

from pathvalidate import sanitize_filename

from lap_core.errors import LapError
from lap_core.files import atomic, flush_to_disk
from lap_core.workspace import Workspace
from lap_core.workspace.tables import now


def store_uploads(workspace: Workspace, files: Iterable[tuple[str, BinaryIO]]) -> Path:
    """Write (name, content) pairs to a new folder. A name cannot lead out of it."""
    folder = workspace.root / "footage" / f"upload-{now():%Y%m%d}-{uuid.uuid4().hex[:6]}"
    with atomic(folder) as partial:
        partial.mkdir()
        for name, content in files:
            given = PureWindowsPath(name)
            stem = sanitize_filename(given.stem, max_len=200).lstrip(".") or "video"
            safe_name = sanitize_filename(stem + given.suffix[:16])
            if (partial / safe_name).exists():
                raise LapError(f"Two of the files are called '{safe_name}'. Rename one of them.")
            with (partial / safe_name).open("wb") as file:
                shutil.copyfileobj(content, file)
            flush_to_disk(partial / safe_name)
    return folder
