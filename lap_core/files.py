"""Files that appear whole or not at all, and where LAP Studio keeps them."""

import os
import shutil
import unicodedata
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from lap_core.errors import LapError

APP_NAME = "lap-studio"


def cache_dir() -> Path:
    """The folder for what all workspaces share: converted models and sentence embeddings."""
    return Path(os.environ.get("LAP_CACHE") or platformdirs.user_cache_path(APP_NAME))


def data_dir() -> Path:
    """The folder that holds the default workspace and the demo's."""
    return platformdirs.user_data_path(APP_NAME)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden name to write a file or folder under; it becomes `path` on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        if partial.is_dir():
            shutil.rmtree(partial)
        partial.unlink(missing_ok=True)


def decode_text(data: bytes, source: str) -> str:
    """The text of a file that a person saved. `source` names the file in the error."""
    try:
        return unicodedata.normalize("NFC", data.decode("utf-8-sig"))  # macOS splits accents off
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise LapError(
            f"{source}, line {line}: the text is not UTF-8. Save the file again as UTF-8."
        ) from error
