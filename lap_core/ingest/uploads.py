"""Keeps uploaded files in the workspace, since they have no other place on this machine."""

import shutil
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import BinaryIO

from pathvalidate import sanitize_filename

from lap_core.errors import LapError
from lap_core.files import flush_to_disk
from lap_core.fingerprints import fingerprint
from lap_core.media.content import content_key
from lap_core.workspace import Workspace
from lap_core.workspace.folder import UPLOAD_PREFIX


def store_uploads(workspace: Workspace, files: Iterable[tuple[str, BinaryIO]]) -> Path:
    """Write (name, content) pairs to a folder named after them, so a second upload adds nothing.

    A name cannot lead out of that folder.
    """
    (footage := workspace.root / "footage").mkdir(exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=footage) as private:
        partial = Path(private)
        for name, content in files:
            given = PureWindowsPath(name)
            stem = sanitize_filename(given.stem, max_len=200).lstrip(".") or "video"
            safe_name = sanitize_filename(stem + given.suffix[:16])
            if (partial / safe_name).exists():
                raise LapError(f"Two of the files are called '{safe_name}'. Rename one of them.")
            with (partial / safe_name).open("wb") as file:
                shutil.copyfileobj(content, file)
            flush_to_disk(partial / safe_name)
        identity = fingerprint(sorted((file.name, content_key(file)) for file in partial.iterdir()))
        (folder := footage / f"{UPLOAD_PREFIX}{identity}").mkdir(mode=0o700, exist_ok=True)
        for stored in list(partial.iterdir()):
            stored.replace(folder / stored.name)
    return folder
