"""Reads `labels.csv` as people and spreadsheets save it. What is ambiguous stops with its line."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from pathlib import Path

from lap_core.datasets.annotation import (
    NORMAL,
    SPLIT_WORDS,
    Annotation,
    Interval,
    Mark,
    join_labels,
    parse_label,
)
from lap_core.datasets.numbers import parse_decimal, parse_whole_number
from lap_core.errors import LapError
from lap_core.files import read_text

MAX_LABELS_MB = 20
MAX_LABEL_ROWS = 200_000
MAX_LABEL_COLUMNS = 1_000
MIN_FPS, MAX_FPS = 0.001, 10_000

_ROWS_ABOVE_HEADER = 100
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


def read_labels(path: Path, notes: list[str] | None = None) -> list[LabelRow]:
    """`notes` is told of columns that are not read, since one may be misspelt."""
    rows = []
    spellings: dict[str, str] = {}
    header, table = _below_header(read_text(path, MAX_LABELS_MB), path)
    known = {*_COLUMNS, *_EVENT_COLUMNS, "note", "content", ""}
    if notes is not None and (unread := [name for name in header if name not in known]):
        notes.append(f"These columns of {path.name} are not read: {', '.join(unread)}.")
    for line, cells in _rows(table, header, path):
        try:
            if not cells["video"]:
                raise LapError("the row names no video. Fill in the column 'video'")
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
        merged = Annotation(label).over(row.annotation.over(merged))
    events = [event for row in rows for event in row.annotation.events or []]
    marks = [mark for row in rows for mark in row.annotation.marks or []]
    return replace(merged, events=events or merged.events, marks=marks or None)


def _below_header(text: str, path: Path) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header, which is the first line that names both required columns, and the rest."""
    for delimiter in ",;\t|":
        table = _table(text, delimiter, path)
        for line, cells in islice(table, _ROWS_ABOVE_HEADER + 1):
            header = [_column_name(cell) for cell in cells]
            if {"video", "label"} <= set(header):
                _check_header(header, f"{path}, line {line}")
                return header, list(table)
    raise LapError(f"{path} has no header line with the columns 'video' and 'label'. Add one.")


def _table(text: str, delimiter: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with its line."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for count, row in enumerate((row for row in reader if "".join(row).strip()), 1):
            if count > MAX_LABEL_ROWS or len(row) > MAX_LABEL_COLUMNS:
                raise LapError(
                    f"{path}, line {reader.line_num}: the file passes the limit of "
                    f"{MAX_LABEL_ROWS:,} rows or {MAX_LABEL_COLUMNS:,} columns. Split it."
                )
            yield reader.line_num, [_cell(cell) for cell in row]
    except csv.Error as error:
        raise LapError(f"{path}, line {reader.line_num}: {error}. Close every quote.") from error


def _rows(
    table: list[tuple[int, list[str]]], header: list[str], path: Path
) -> Iterator[tuple[int, dict[str, str]]]:
    for line, cells in table:
        row = dict(zip(header, cells + [""] * len(header), strict=False))
        if _column_name(row["video"]) == "video" and _column_name(row["label"]) == "label":
            if [_column_name(cell) for cell in cells] != header:
                raise LapError(f"{path}, line {line}: a second header differs. Use one for all.")
            continue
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
    def read[T](column: str, parse: Callable[[str], T]) -> T | None:
        text = cells.get(column, "")
        try:
            return None if text.casefold() in _BLANKS else parse(text)
        except ValueError as error:
            raise LapError(f"{column} is '{text}', but must be {error}") from error

    in_frames = read("start_frame", parse_whole_number), read("end_frame", parse_whole_number)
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
    fps, frames = read("fps", parse_decimal), read("frames", parse_whole_number)
    if 0 in (fps, frames):
        raise LapError("fps and frames must be above 0")
    if fps and not MIN_FPS <= fps <= MAX_FPS:
        raise LapError(f"fps is '{cells['fps']}', but must be from {MIN_FPS} to {MAX_FPS}")
    split, start_time = read("split", _split), read("start_time", parse_start_time)
    scene, reviewed = read("scene", str), read("reviewed", _yes_or_no)
    content = read("content", _content_key)
    # A file without event columns says nothing about events, so it erases none from before.
    stated = events if _EVENT_COLUMNS & cells.keys() else None
    return Annotation(
        label, split, scene, start_time, fps, frames, stated, marks, reviewed, content
    )


def parse_seconds(text: str) -> float:
    if ":" not in text:
        return parse_decimal(text)
    clock = re.fullmatch(
        r"(?:([0-9]{1,6}):(?=[0-5]?[0-9]:))?([0-9]{1,8}):([0-5]?[0-9](?:[.,][0-9]+)?)", text
    )
    if not clock:
        raise ValueError("seconds, mm:ss or hh:mm:ss")
    hours, minutes, seconds = clock.groups("0")
    return 3600 * int(hours) + 60 * int(minutes) + float(seconds.replace(",", "."))


def parse_start_time(text: str) -> str:
    year_first = re.sub(r"^([0-9]{4})[/.]([0-9]{2})[/.]", r"\1-\2-", text)
    # With dots the day always comes first; with slashes it depends on the country.
    year_first = re.sub(r"^([0-9]{2})\.([0-9]{2})\.([0-9]{4})", r"\3-\2-\1", year_first)
    try:
        return datetime.fromisoformat(re.sub(r" ([0-9]):", r" 0\1:", year_first)).isoformat()
    except ValueError:
        raise ValueError("a date and time with the year first: 2026-03-14 08:15:00") from None


def _content_key(text: str) -> str | None:
    """Other text in a column of this name is the file's own business."""
    return text if re.fullmatch(r"[0-9a-f]{32}(-[0-9a-f]{16})?", text) else None


def _yes_or_no(text: str) -> bool:
    if text.casefold() not in {"yes", "true", "1", "no", "false", "0"}:
        raise ValueError("yes, no or empty")
    return text.casefold() in {"yes", "true", "1"}


def _split(text: str) -> str:
    if split := SPLIT_WORDS.get(text.casefold()):
        return split
    raise ValueError("train, test or empty")
