"""Reads `labels.csv` as people and spreadsheets save it. What is ambiguous stops with its line."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from lap_core.datasets.annotation import (
    NORMAL,
    SPLIT_WORDS,
    Annotation,
    Interval,
    Mark,
    join_labels,
    parse_label,
)
from lap_core.errors import LapError
from lap_core.files import decode_text

T = TypeVar("T")

_SYNONYMS = {"camera": "scene", "start_seconds": "start_s", "end_seconds": "end_s"}
_COLUMNS = {"video", "label", "split", "scene", "start_time", "frames", "fps", "mark", "reviewed"}
_EVENT_COLUMNS = {"start_frame", "end_frame", "start_s", "end_s"}
_UNITLESS_COLUMNS = {"start", "end", "end_time"}
_BLANKS = {"", "-", "-1", "n/a", "na", "nan", "none", "null"}


@dataclass(frozen=True)
class LabelRow:
    line: int
    video: str  # as written, with forward slashes
    annotation: Annotation


def read_labels(path: Path) -> list[LabelRow]:
    rows = []
    spellings: dict[str, str] = {}
    for line, cells in _records(decode_text(path.read_bytes(), str(path)), path):
        try:
            if not cells["video"]:
                raise LapError("the row names no video. Fill in the column 'video'")
            if cells["label"].casefold() in {"none", "-1"}:
                raise LapError(
                    f"the label '{cells['label']}' may mean normal or unlabelled. Write 'normal', "
                    "or leave the cell empty"
                )
            # `fire` and `Fire` are one category, spelt as it first appears.
            parts = (part.strip() for part in cells["label"].split("+"))
            label = parse_label("+".join(spellings.setdefault(p.casefold(), p) for p in parts))
            rows.append(
                LabelRow(line, cells["video"].replace("\\", "/"), _annotation(label, cells))
            )
        except LapError as error:
            raise LapError(f"{path}, line {line}: {error}.") from error
    return rows


def merge_rows(rows: list[LabelRow], path: Path) -> Annotation:
    """One video's rows as one annotation. They may add labels and events, but not disagree."""
    merged = Annotation()
    for row in rows:
        new, old = row.annotation.stated(), merged.stated()
        try:
            for name in sorted(new.keys() & old.keys() - {"label", "events", "marks"}):
                if new[name] != old[name]:
                    raise LapError(f"its {name} is '{new[name]}' here and '{old[name]}' above")
            label = join_labels(filter(None, (merged.label, row.annotation.label)))
        except LapError as error:
            raise LapError(f"{path}, line {row.line}, video '{row.video}': {error}.") from error
        events = [*(merged.events or []), *(row.annotation.events or [])]
        marks = [*(merged.marks or []), *(row.annotation.marks or [])]
        merged = Annotation(label, events=events or None, marks=marks or None).over(
            row.annotation.over(merged)
        )
    return merged


def _records(text: str, path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows below the header, which is the first line that names both required columns."""
    for delimiter in ",;\t|":
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True
        )
        try:
            table = [(reader.line_num, [_cell(cell) for cell in row]) for row in reader]
        except csv.Error as error:
            raise LapError(f"{path}, line {reader.line_num}: {error}.") from error
        for position, (line, cells) in enumerate(table):
            header = [_column_name(cell) for cell in cells]
            if {"video", "label"} <= set(header):
                _check_header(header, f"{path}, line {line}")
                return _rows(table[position + 1 :], header, path)
    raise LapError(f"{path} has no header line with the columns 'video' and 'label'. Add one.")


def _rows(
    table: list[tuple[int, list[str]]], header: list[str], path: Path
) -> Iterator[tuple[int, dict[str, str]]]:
    for line, cells in table:
        if not any(cells) or [_column_name(cell) for cell in cells] == header:
            continue
        row = dict(zip(header, cells + [""] * len(header), strict=False))
        if any(cells[len(header) :]):
            raise LapError(
                f"{path}, line {line}: the row has more cells than the header. Put a value that "
                "holds the separator in quotes."
            )
        if any("\n" in row[name] for name in row.keys() & (_COLUMNS | _EVENT_COLUMNS)):
            raise LapError(f"{path}, line {line}: a cell runs over several lines. Close its quote.")
        yield line, row


def _cell(text: str) -> str:
    """Exports put an apostrophe before what a spreadsheet would take for a formula."""
    return re.sub(r"^'(?=[\s']*[=+\-@])", "", text.strip())


def _column_name(cell: str) -> str:
    name = re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", cell)).strip("_").casefold()
    return _SYNONYMS.get(name, name)


def _check_header(header: list[str], place: str) -> None:
    if repeated := [name for name in _COLUMNS | _EVENT_COLUMNS if header.count(name) > 1]:
        raise LapError(f"{place}: the column '{repeated[0]}' appears twice. Remove one.")
    if (unitless := _UNITLESS_COLUMNS & set(header)) and not _EVENT_COLUMNS & set(header):
        raise LapError(
            f"{place}: the column '{min(unitless)}' has no unit. Give events as "
            "start_frame,end_frame or as start_s,end_s."
        )


def _annotation(label: str | None, cells: dict[str, str]) -> Annotation:
    def read(column: str, parse: Callable[[str], T]) -> T | None:
        text = cells.get(column, "")
        try:
            return None if text.casefold() in _BLANKS else parse(text)
        except ValueError as error:
            raise LapError(f"{column} is '{text}', but must be {error}") from error

    in_frames = read("start_frame", _whole_number), read("end_frame", _whole_number)
    in_seconds = read("start_s", parse_seconds), read("end_s", parse_seconds)
    has_frames = in_frames != (None, None)
    start, end = in_frames if has_frames else in_seconds
    events, marks = [], None
    if marked := parse_label(cells.get("mark", "")):
        if start is None or end is None or end <= start or not has_frames:
            raise LapError("a mark needs a start_frame, and an end_frame that comes after it")
        note = " ".join(cells.get("note", "").split())
        marks = [Mark(start_frame=int(start), end_frame=int(end), label=marked, note=note)]
    elif (start, end) != (None, None) and not (label == NORMAL and start == end == 0):
        if start is None or end is None or end <= start:
            raise LapError("an event needs a start, and an end that comes after it")
        if label in {None, NORMAL}:
            raise LapError("the row has an event but no category. Label it, or clear its times")
        unit = "frame" if has_frames else "s"
        events.append(Interval(start=start, end=end, unit=unit, label=str(label)))  # type: ignore[typeddict-item]
    fps, frames = read("fps", _decimal), read("frames", _whole_number)
    if 0 in (fps, frames):
        raise LapError("fps and frames must be above 0")
    split, start_time = read("split", _split), read("start_time", parse_start_time)
    scene, reviewed = read("scene", str), read("reviewed", _yes_or_no)
    # A file without event columns says nothing about events, so it erases none from before.
    stated = events if _EVENT_COLUMNS & cells.keys() else None
    return Annotation(label, split, scene, start_time, fps, frames, stated, marks, reviewed)


def _whole_number(text: str) -> int:
    if re.fullmatch(r"[0-9]{1,12}([.,]0{1,2})?", text):
        return int(re.split("[.,]", text)[0])
    raise ValueError("a whole number with no separators, such as 1250")


def _decimal(text: str) -> float:
    if re.fullmatch(r"[1-9][0-9]{0,2},[0-9]{3}", text):
        raise ValueError("written with a decimal point, since this comma may separate thousands")
    if re.fullmatch(r"[0-9]{1,12}([.,][0-9]*)?|[.,][0-9]+", text):
        return float(text.replace(",", "."))
    raise ValueError("a number such as 12.5")


def parse_seconds(text: str) -> float:
    if ":" not in text:
        return _decimal(text)
    clock = re.fullmatch(
        r"(?:([0-9]+):(?=[0-5]?[0-9]:))?([0-9]+):([0-5]?[0-9](?:[.,][0-9]+)?)", text
    )
    if not clock:
        raise ValueError("seconds, mm:ss or hh:mm:ss")
    hours, minutes, seconds = clock.groups("0")
    return 3600 * int(hours) + 60 * int(minutes) + float(seconds.replace(",", "."))


def parse_start_time(text: str) -> str:
    year_first = re.sub(r"^([0-9]{4})[/.]([0-9]{2})[/.]", r"\1-\2-", text)
    try:
        return datetime.fromisoformat(re.sub(r" ([0-9]):", r" 0\1:", year_first)).isoformat()
    except ValueError:
        raise ValueError("a date and time with the year first: 2026-03-14 08:15:00") from None


def _yes_or_no(text: str) -> bool:
    if text.casefold() not in {"yes", "true", "1", "no", "false", "0"}:
        raise ValueError("yes, no or empty")
    return text.casefold() in {"yes", "true", "1"}


def _split(text: str) -> str:
    if split := SPLIT_WORDS.get(text.casefold()):
        return split
    raise ValueError("train, test or empty")
