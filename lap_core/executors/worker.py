"""The process on a cluster's node. It never sees the workspace: each task gets a scratch folder."""

import os
import pickle
import shutil
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any

from lap_core.errors import CancelledError, LapError, UnreadableVideoError
from lap_core.executors.parcels import Piece
from lap_core.progress import SILENT, Progress


def lap_version() -> str:
    return metadata.version("lap-studio")


@dataclass(frozen=True)
class Reply:
    value: Any = None
    files: dict[str, bytes] = field(default_factory=dict)
    error: str | None = None
    is_videos_fault: bool = False


class Worker:
    """Ray calls these methods from several threads."""

    def __init__(self, identity: str) -> None:
        """One that replaces a dead worker has its `identity`, and removes what it left."""
        self._scratch = Path(gettempdir(), f"lap-worker-{identity}")
        self.close()
        self._scratch.mkdir(mode=0o700)
        self._received = self._scratch / "received"
        self._tallies: dict[str, _Tally] = defaultdict(_Tally)

    def version(self) -> str:
        return lap_version()

    def prepare(self, packed: bytes) -> Reply:
        return _replying(lambda: Reply(pickle.loads(packed)(SILENT)))

    def receive(self, parcel: list[Piece]) -> None:
        for name, offset, data in parcel:
            (path := self._received / name).parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab" if offset else "wb") as file:
                file.write(data)

    def perform(
        self, ticket: str, packed: bytes, files: Sequence[str], footage: Sequence[Path]
    ) -> Reply:
        return _replying(lambda: self._perform(self._tallies[ticket], packed, files, footage))

    def news(self, ticket: str) -> tuple[float, list[str]]:
        """How far the task has come in all, and what it has logged since the last call."""
        tally = self._tallies[ticket]
        return tally.done, [tally.messages.popleft() for _ in range(len(tally.messages))]

    def cancel(self, ticket: str) -> None:
        self._tallies[ticket].is_cancelled = True

    def close(self) -> None:
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _perform(
        self, progress: Progress, packed: bytes, files: Sequence[str], footage: Sequence[Path]
    ) -> Reply:
        if unseen := next((path for path in footage if not os.access(path, os.R_OK)), None):
            raise LapError(
                f"It cannot read {unseen}. Mount the footage at the same path on every node, "
                "readable by the account that runs Ray."
            )
        with TemporaryDirectory(dir=self._scratch) as folder:
            root = Path(folder)
            for name in files:
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                (root / name).hardlink_to(self._received / name)
            value = pickle.loads(packed)(root, progress)
            found = (path for path in root.rglob("[!.]*") if path.is_file())
            made = {path.relative_to(root).as_posix() for path in found} - set(files)
            return Reply(value, {name: (root / name).read_bytes() for name in sorted(made)})


def _replying(work: Callable[[], Reply]) -> Reply:
    """Ray would bury the message of a raised error in a traceback."""
    try:
        return work()
    except (LapError, OSError) as error:
        return Reply(error=str(error), is_videos_fault=isinstance(error, UnreadableVideoError))


class _Tally(Progress):
    def __init__(self) -> None:
        self.done = 0.0
        self.messages: deque[str] = deque()
        self.is_cancelled = False

    def advance(self, amount: float = 1) -> None:
        if self.is_cancelled:
            raise CancelledError
        self.done += amount

    def log(self, message: str) -> None:
        self.messages.append(message)
