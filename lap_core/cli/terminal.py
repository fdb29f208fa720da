"""Results on standard output; progress and problems on standard error."""

import json
import sys
import time
from collections.abc import Iterable, Sequence
from types import TracebackType
from typing import Self

import typer

from lap_core.progress import Progress
from lap_core.wording import clock_time

_LOG_EVERY_S = 10


class TerminalProgress(Progress):
    """A bar with the time left in a terminal, and an occasional line in a log file."""

    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console

        console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
        self._bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeRemainingColumn(),
            console=console,
            transient=True,
            disable=not console.is_terminal,
        )
        self._task = self._bar.add_task("", visible=False)
        self._logged = time.monotonic()

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: type[BaseException] | BaseException | TracebackType | None) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def begin(self, stage: str, total: float | None = None) -> None:
        self._bar.remove_task(self._task)
        self._task = self._bar.add_task(printable(stage), total=total)
        if self._bar.disable:
            self.log(f"{stage}…")

    def advance(self, amount: float = 1) -> None:
        self._bar.advance(self._task, amount)
        if self._bar.disable and time.monotonic() - self._logged > _LOG_EVERY_S:
            task = self._bar.tasks[0]
            self.log(f"  {task.percentage:.0f}%, {clock_time(task.time_remaining or 0)} left")

    def log(self, message: str) -> None:
        self._logged = time.monotonic()
        self._bar.console.print(printable(message))


def printable(text: str) -> str:
    """A name must not be able to send commands to the terminal."""
    return "".join(each if each.isprintable() else "\N{REPLACEMENT CHARACTER}" for each in text)


def say(text: str) -> None:
    typer.echo(printable(text))


def print_json(document: object) -> None:
    typer.echo(json.dumps(document, allow_nan=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Plain columns that are never cut short, so that they can be piped and searched."""
    table = [header, *(["–" if cell is None else str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table:
        say("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())


def finish(problems: Sequence[str], notes: Sequence[str] = ()) -> None:
    """Print what needs saying, and fail if anything was left out."""
    for line in (*(f"Note: {note}" for note in notes), *(f"Error: {each}" for each in problems)):
        typer.echo(printable(line), err=True)
    if problems:
        sys.exit(1)
