"""Finds the videos under the paths that a user gives, with all that is said about them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path, PurePosixPath

from lap_core.datasets.annotation import Annotation
from lap_core.datasets.entries import Entry, Listing
from lap_core.datasets.labels_file import LabelRow, merge_rows, read_labels
from lap_core.datasets.names import (
    NameIndex,
    NamePattern,
    folders_in_common,
    labels_from_folders,
    split_of_folders,
)
from lap_core.datasets.side_files import attach_side_files
from lap_core.errors import LapError
from lap_core.media.formats import VIDEO_SUFFIXES, numbered_images
from lap_core.wording import counted

type Paths = Path | str | Iterable[Path | str]


def find_videos(paths: Paths, pattern: str | None = None, *, footage_only: bool = False) -> Listing:
    """Nothing is decoded. Columns of `labels.csv` overrule the file-name `pattern`."""
    listing = Listing()
    entries: dict[Path, Entry] = {}
    for given in [paths] if isinstance(paths, str | PathLike) else paths:
        path = Path(given).expanduser().absolute()
        if not (str(given) and path.exists()):  # an empty name would mean the current folder
            listing.problems.append(f"There is no file or folder {given or 'without a name'}.")
            continue
        if path.name.casefold() == "labels.csv":
            path = path.parent
        # A link to a video keeps its own name; only the folders above it are resolved.
        path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
        found = _entries(path, listing, footage_only)
        if not found:
            listing.problems.append(f"The folder {path} holds no videos and no numbered images.")
        for entry in found:
            place = entry.source or path / entry.path
            if (readable := str(place).encode(errors="replace").decode()) == str(place):
                entries.setdefault(place, entry)
            else:
                listing.problems.append(f"The name {readable} is not UTF-8. Rename it.")
    if pattern:
        entries = _with_pattern(entries, NamePattern(pattern), listing)
    listing.entries = list(entries.values())
    return listing


def footage_under(folder: Path, listing: Listing, seen: set[Path] | None = None) -> Iterator[Path]:
    """Video files and folders of numbered images."""
    seen = set() if seen is None else seen
    if folder.resolve() in seen:  # a link that leads back up
        return
    seen.add(folder.resolve())
    try:
        children = sorted(child for child in folder.iterdir() if not child.name.startswith("."))
    except OSError as error:
        listing.problems.append(f"Cannot read the folder {folder}: {error.strerror}.")
        return
    holds_videos = False
    for child in children:
        if child.is_dir():
            inside = list(footage_under(child, listing, seen))
        else:
            inside = [child] if child.suffix.lower() in VIDEO_SUFFIXES else []
        holds_videos |= bool(inside)
        yield from inside
    # Beside videos, numbered images are their snapshots.
    if not holds_videos and len(numbered_images(folder)) > 1:
        yield folder


def _entries(path: Path, listing: Listing, footage_only: bool) -> list[Entry]:
    sources = list(footage_under(path, listing)) if path.is_dir() else [path]
    is_one_video = sources == [path]
    root = path.parent if is_one_video else path
    names = (source.relative_to(root).as_posix() for source in sources)
    entries = {name: Entry(name, source) for name, source in zip(names, sources, strict=True)}
    if footage_only:
        return list(entries.values())
    if not is_one_video:
        entries = attach_side_files(root, entries)
    if labels_file := next(root.glob("[Ll][Aa][Bb][Ee][Ll][Ss].[Cc][Ss][Vv]"), None):
        annotations = _from_labels_file(labels_file, entries, listing, is_one_video)
    else:
        annotations = dict(zip(entries, labels_from_folders(list(entries), root.name), strict=True))
        if labels := sorted({each.label for each in annotations.values() if each.label}):
            listing.notes.append(f"Labels come from the folder names: {', '.join(labels)}.")
    for name, annotation in annotations.items():
        entry = entries.get(name, Entry(name, None))
        without_rows = Annotation() if labels_file else None
        entries[name] = replace(entry, annotation=annotation, without_rows=without_rows)
    return list(entries.values())


def _from_labels_file(
    file: Path, entries: dict[str, Entry], listing: Listing, is_one_video: bool
) -> dict[str, Annotation]:
    index = NameIndex(entries)
    rows_of: dict[str, list[LabelRow]] = defaultdict(list)
    elsewhere: set[str] = set()
    # A spreadsheet turns 007 into 7, which must not become a second video without footage.
    numbered = {entry.stem.lstrip("0") for entry in entries.values() if entry.stem.isdecimal()}
    for row in read_labels(file, listing.notes):
        matches = _videos_of(row, index)
        if len(matches) > 1:
            raise LapError(
                f"{file}, line {row.line}: '{row.video}' could be {matches[0]} or {matches[1]}. "
                "Write its path."
            )
        if matches:
            rows_of[matches[0]].append(row)
        elif is_one_video:
            continue
        elif row.annotation.content:  # it was exported, so it is no slip of the pen
            elsewhere.add(row.video)
        elif row.video.lstrip("0") not in numbered and (
            row.annotation.frames or row.video in rows_of or not entries
        ):
            rows_of[row.video].append(row)  # truth alone, to evaluate another method's scores
        else:
            listing.problems.append(
                f"{file}, line {row.line}: the folder has no video '{row.video}'. Check its "
                "spelling; a spreadsheet may have dropped leading zeros."
            )
    for path in rows_of.keys() & entries.keys():
        own = _own_rows(rows_of[path], entries[path], file)
        elsewhere |= {row.video for row in rows_of[path]} - {row.video for row in own}
        rows_of[path] = own
    if elsewhere and not is_one_video:
        listing.notes.append(
            f"{file.name} also describes {counted(len(elsewhere), 'video')} from elsewhere, such "
            f"as {min(elsewhere)}. Those rows are not used."
        )
    if (unlisted := entries.keys() - rows_of.keys()) and not is_one_video:
        listing.notes.append(f"{file.name} has no row for {counted(len(unlisted), 'video')}.")
    return {path: merge_rows(rows, file) for path, rows in rows_of.items()}


def _own_rows(rows: list[LabelRow], entry: Entry, file: Path) -> list[LabelRow]:
    """Of the rows that end in a video's path, those that are not about a namesake elsewhere."""
    outer = [row for row in rows if row.video.removeprefix("./").count("/") > entry.path.count("/")]
    if not outer or len({row.video.rpartition("/")[0] for row in rows}) == 1:
        return rows
    place = entry.source or file.parent / entry.path
    fits = {row.video: folders_in_common(row.video, place) for row in rows}
    own = [row for row in rows if fits[row.video] == row.video.removeprefix("./").count("/")]
    rivals = {row.video.rpartition("/")[0].casefold(): row for row in own or rows}
    if len(rivals) > 1:
        first, other, *_ = rivals.values()
        raise LapError(
            f"{file}, lines {first.line} and {other.line}: '{first.video}' and '{other.video}' "
            f"could both be {entry.path}. Write each path from the folder of this file."
        )
    return own or rows


def _videos_of(row: LabelRow, index: NameIndex) -> list[str]:
    """A name that occurs in both splits means the video in the folder of the row's split."""
    matches = index.find(row.video)
    splits = {path: split_of_folders(PurePosixPath(path).parents) for path in matches}
    in_split = [path for path in matches if splits[path] == row.annotation.split]
    return in_split if in_split and None not in splits.values() else matches


def _with_pattern(
    entries: dict[Path, Entry], pattern: NamePattern, listing: Listing
) -> dict[Path, Entry]:
    read = {path: pattern.read(path) for path in entries}
    if misses := [path for path, annotation in read.items() if not annotation.stated()]:
        listing.notes.append(
            f"The pattern does not fit {counted(len(misses), 'name')}, such as {misses[0].name}."
        )
    return {
        path: replace(
            entry,
            annotation=entry.annotation.over(read[path]),
            without_rows=entry.without_rows and read[path],
        )
        for path, entry in entries.items()
    }
