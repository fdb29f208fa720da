"""Reads a benchmark's list: on each line a video, then any further fields."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from lap_core.datasets.annotation import Interval
from lap_core.datasets.names import without_suffix
from lap_core.datasets.numbers import parse_whole_number
from lap_core.errors import LapError
from lap_core.files import read_text

MAX_LIST_MB = 2

# Folders may hold spaces, but not what separates cells.
_FOLDERS = re.compile(r'^(?:[^,;\t]|, )*[/\\](?=[^\s,;"])')
_NAME = re.compile(r'"?([^\s,;"]*)"?\s*')


@dataclass(frozen=True)
class Line:
    name: str
    fields: list[str]
    place: str

    def numbers(self, skip: int = 0) -> list[int]:
        numbers = []
        for field in self.fields[skip:]:
            try:
                sign = -1 if field.startswith("-") else 1
                numbers.append(sign * parse_whole_number(field.removeprefix("-")))
            except ValueError as error:
                raise self.error(f"'{field}' must be {error}") from None
        return numbers

    def events(
        self, edges: Sequence[int], label: str, first_frame: int = 0, *, with_end: bool = False
    ) -> list[Interval]:
        """Pairs of start and end, counted from `first_frame`. -1 stands for no event."""
        if len(edges) % 2:
            raise self.error("an event has a start but no end")
        pairs = [pair for pair in zip(edges[::2], edges[1::2], strict=True) if pair != (-1, -1)]
        if any(not 0 <= start <= end for start, end in pairs):
            raise self.error("an event ends before it starts")
        shift = with_end - first_frame
        return [
            Interval(start=max(0, start - first_frame), end=end + shift, unit="frame", label=label)
            for start, end in pairs
        ]

    def error(self, problem: str) -> LapError:
        return LapError(f"{self.place}: {problem}.")


def read_list(path: Path, notes: list[str]) -> Iterator[Line]:
    """Every benchmark numbers its videos, so first lines that start with no number are headings."""
    headings, has_videos = [], False
    for number, text in enumerate(read_text(path, MAX_LIST_MB).split("\n"), 1):
        if not text.strip(' \t,;"') or text.lstrip().startswith("#"):
            continue
        try:
            name, *fields = _cells(_FOLDERS.sub("", text.strip()))
        except csv.Error as error:
            raise LapError(f"{path}, line {number}: {error}.") from error
        if re.search("[0-9]", name := without_suffix(name.rstrip("/\\"))):
            has_videos = True
            yield Line(name, fields, f"{path}, line {number}")
        elif has_videos or any(re.fullmatch("-?[0-9]+", field) for field in fields[-2:-1]):
            raise LapError(
                f"{path}, line {number}: '{name}' names no video. Start with its name, or with #."
            )
        else:
            headings.append(number)
    if not has_videos:
        raise LapError(f"{path} lists no video. Download it again.")
    if headings:
        lines = ", ".join(map(str, headings[:10])) + (" and more" if headings[10:] else "")
        notes.append(f"Read as a heading, since it names no video: {path.name}, line {lines}.")


def _cells(text: str) -> list[str]:
    """What follows the name separates all fields, so `1,275` among spaces is not two numbers."""
    name = _NAME.match(text)
    assert name
    rest = text[name.end() :]
    if rest.startswith((",", ";")):
        cells = next(csv.reader([rest[1:]], delimiter=rest[0], skipinitialspace=True))
    else:
        cells = rest.replace('"', "").split()
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:  # a spreadsheet pads rows; a gap within one is a missing value
        cells.pop()
    return [name[1], *cells]
