"""A piece of work that can run anywhere, and what it asks of whatever runs it."""

import threading
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from lap_core.errors import CancelledError, UnreadableVideoError
from lap_core.progress import Progress

# Loads what a run's tasks share, and returns how many of them this machine should run at once.
Preparation = Callable[[Progress], int]


@dataclass(frozen=True, eq=False)
class Task[T]:
    """`work` gets a folder laid out like the workspace, and must be a partial of a plain function.

    On this machine the folder is the workspace. On a cluster it holds copies of `files`, and the
    driver copies to the workspace whatever `work` adds to it.
    """

    name: str
    work: Callable[[Path, Progress], T]
    size: float  # its part of the progress bar
    files: Sequence[str] = ()  # relative to the workspace
    footage: Sequence[Path] = ()  # relative if inside the workspace; else it is read where it lies


type Finished[T] = tuple[Task[T], T | UnreadableVideoError]


class Executor(Protocol):
    def run[T](
        self,
        root: Path,
        stage: str,
        prepare: Preparation,
        tasks: Sequence[Task[T]],
        progress: Progress,
    ) -> Generator[Finished[T]]:
        """Yield each task as it ends. Closing, or any error but a bad video's, stops them all."""


def within(root: Path, path: Path) -> Path:
    """The path as `Task.footage` wants it."""
    return path.relative_to(root) if path.is_relative_to(root) else path.absolute()


class TaskProgress(Progress):
    """One task's part of the bar, which neither a wrong estimate nor a second try can overfill."""

    def __init__(self, whole: Progress, size: float, stopped: threading.Event) -> None:
        self._whole = whole
        self._left = size
        self._stopped = stopped

    def advance(self, amount: float = 1) -> None:
        if self._stopped.is_set():
            raise CancelledError
        amount = min(amount, self._left)
        self._left -= amount
        self._whole.advance(amount)

    def log(self, message: str) -> None:
        self._whole.log(message)

    def settle[T](self, task: Task[T], attempt: Callable[[], T]) -> Finished[T]:
        """The attempt's result or its bad video. Either fills this part of the bar."""
        outcome: T | UnreadableVideoError
        try:
            outcome = attempt()
        except UnreadableVideoError as error:
            outcome = error
        if self._left:
            self.advance(self._left)
        return task, outcome
