"""Writes files whole or not at all, and reads those that people save, within limits."""

import os
import shutil
import unicodedata
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

import platformdirs
import webencodings
import yaml

from lap_core.errors import LapError

APP_NAME = "lap-studio"
MAX_YAML_VALUES = 20_000
MAX_YAML_DEPTH = 20

_CHARACTERS_PER_VALUE = 100  # a longer value counts as several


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


def is_damage(error: Exception) -> bool:
    """Whether a failed read means that the file is missing or corrupt.

    Any other error of the system, such as too many open files, says nothing about the file.
    """
    if isinstance(error, LapError) and isinstance(error.__cause__, OSError):
        error = error.__cause__
    is_missing = isinstance(error, FileNotFoundError | NotADirectoryError | IsADirectoryError)
    # Readers raise OSError without a number for content that they cannot parse.
    return is_missing or not (isinstance(error, OSError) and error.errno)


def flush_to_disk(path: Path) -> None:
    """For a file that cannot be made again, before the catalogue says that it is there."""
    with path.open("rb+") as file:
        os.fsync(file)


def read_text(path: Path, limit_mb: int = 1) -> str:
    """The text of a file that a person saved. No more of it is read than the limit allows."""
    try:
        with path.open("rb") as file:
            return decode_text(file.read(limit_mb * 10**6 + 1), str(path), limit_mb)
    except OSError as error:
        raise LapError(f"Cannot read {path}: {error.strerror}.") from error


def decode_text(data: bytes, source: str, limit_mb: int = 1) -> str:
    """UTF-8, or UTF-16 with its byte-order mark, as plain lines. `source` names the file."""
    if len(data) > limit_mb * 10**6:
        raise LapError(
            f"{source} is over {limit_mb} MB, the limit for such a file. Check that it is the "
            "right one, or split it."
        )
    remedy = "Save the file again as UTF-8."
    try:
        text: str = webencodings.decode(data, "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise LapError(f"{source}, line {line}: the text is not UTF-8. {remedy}") from error
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if (position := text.find("\0")) >= 0:
        line = text.count("\n", 0, position) + 1
        raise LapError(f"{source}, line {line}: a zero byte is not text. {remedy}")
    return as_it_looks(text)


def as_it_looks(text: str) -> str:
    """Without the unseen differences that joined files, web pages and macOS's accents bring."""
    plain = text.replace("\ufeff", "").replace("\u200b", "").replace("\xa0", " ")
    return unicodedata.normalize("NFC", plain)


def compose_yaml(text: str, source: str) -> list[yaml.Node]:
    """Each document as nodes, which keep their lines and their text: `007` and `No` stay so."""
    try:
        return list(yaml.compose_all(text, _BoundedLoader))
    except _RefusedError as error:
        raise yaml_error(source, error.problem_mark, str(error.problem)) from error
    except yaml.MarkedYAMLError as error:
        remedy = "Indent with spaces, close every quote, and start a title with #"
        raise yaml_error(source, error.problem_mark, f"{error.problem}. {remedy}") from error
    except (yaml.YAMLError, ValueError, OverflowError) as error:  # the last two: a bad \U escape
        raise LapError(f"{source} is not a YAML file: {error}") from error


def yaml_error(source: str, mark: yaml.Mark | None, problem: str) -> LapError:
    return LapError(f"{source}, line {mark.line + 1 if mark else 1}: {problem}.")


def is_null(node: yaml.ScalarNode) -> bool:
    return not node.style and node.value in {"", "~", "null", "Null", "NULL"}


class _RefusedError(yaml.MarkedYAMLError):
    """The text is valid YAML, so advice on its syntax would mislead."""


class _BoundedLoader(yaml.BaseLoader):
    """Counts an alias as all that it stands for, since a few lines of them can mean billions."""

    def __init__(self, stream: str) -> None:
        super().__init__(stream)
        self._total = self._depth = 0
        self._sizes: dict[yaml.Node, int] = {}

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        event, before = self.peek_event(), self._total  # type: ignore[no-untyped-call]

        def refuse(problem: str) -> NoReturn:
            raise _RefusedError(problem=problem, problem_mark=event.start_mark)

        if self._depth == MAX_YAML_DEPTH:
            refuse(f"the nesting passes the limit of {MAX_YAML_DEPTH} levels. Flatten it")
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        if isinstance(event, yaml.AliasEvent):  # one inside its own anchor has no size, and no end
            self._total += self._sizes.get(node, MAX_YAML_VALUES + 1)
        else:
            self._total += 1 + len(getattr(event, "value", "")) // _CHARACTERS_PER_VALUE
            self._sizes[node] = self._total - before
        if self._total > MAX_YAML_VALUES:
            refuse(
                f"the file passes the limit of {MAX_YAML_VALUES:,} values, counting what aliases "
                "repeat. Shorten it"
            )
        is_key = isinstance(parent, yaml.MappingNode) and index is None
        if is_key and not isinstance(node, yaml.ScalarNode):
            refuse("expected a name before the colon. Put one that has brackets in quotes")
        return node
