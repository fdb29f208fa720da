"""Finds the videos under the paths that a user gives, with all that is said about them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from lap_core.datasets.annotation import Annotation
from lap_core.datasets.labels_file import LabelRow, merge_rows, read_labels
from lap_core.datasets.names import NameIndex, NamePattern, labels_from_folders
from lap_core.errors import LapError
from lap_core.media.formats import VIDEO_SUFFIXES, numbered_images


@dataclass(frozen=True)
class Entry:
    path: str  # relative to the folder that was given, with forward slashes
    source: Path
    annotation: Annotation


@dataclass
class Listing:
    entries: list[Entry] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # what could not be taken in
    notes: list[str] = field(default_factory=list)  # what was inferred


def find_videos(
    paths: Iterable[Path | str], pattern: str | None = None, *, with_labels: bool = True
) -> Listing:
    """Nothing is decoded. Columns of `labels.csv` overrule the file-name `pattern`."""
    name_pattern = NamePattern(pattern) if pattern else None
    listing = Listing()
    entries: dict[Path, Entry] = {}
    for given in paths:
        path = Path(given).expanduser().absolute()
        if not path.exists():
            listing.problems.append(f"There is no file or folder {given}.")
            continue
        # A link to a video keeps its own name; only the folders above it are resolved.
        path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
        for entry in _entries(path, listing, with_labels):
            from_name = name_pattern.read(entry.source) if name_pattern else Annotation()
            annotation = entry.annotation.over(from_name)
            entries.setdefault(entry.source, Entry(entry.path, entry.source, annotation))
    listing.entries = list(entries.values())
    if name_pattern and (misses := [s for s in entries if not name_pattern.read(s).stated()]):
        listing.notes.append(f"The pattern does not fit {len(misses)} names, such as {misses[0]}.")
    return listing


def _entries(path: Path, listing: Listing, with_labels: bool) -> list[Entry]:
    if path.is_file() and path.name.casefold() == "labels.csv":
        path = path.parent
    sources = list(_footage(path, listing, set())) if path.is_dir() else [path]
    is_one_video = sources == [path]
    root = path.parent if is_one_video else path
    found = {source.relative_to(root).as_posix(): source for source in sources}
    if not found:
        listing.problems.append(f"The folder {path} holds no videos and no numbered images.")
    if not found or not with_labels:
        return [Entry(*item, Annotation()) for item in found.items()]
    if labels_file := next(root.glob("[Ll][Aa][Bb][Ee][Ll][Ss].[Cc][Ss][Vv]"), None):
        annotations = _from_labels_file(labels_file, list(found), listing, is_one_video)
        return [Entry(name, found[name], annotations.get(name, Annotation())) for name in found]
    guessed = labels_from_folders(list(found), root.name)
    if labels := sorted({each.label for each in guessed if each.label}):
        listing.notes.append(f"Labels come from the folder names: {', '.join(labels)}.")
    return [Entry(*item, each) for item, each in zip(found.items(), guessed, strict=True)]


def _footage(folder: Path, listing: Listing, seen: set[Path]) -> Iterator[Path]:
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
            inside = list(_footage(child, listing, seen))
        else:
            inside = [child] if child.suffix.lower() in VIDEO_SUFFIXES else []
        holds_videos |= bool(inside)
        yield from inside
    # Beside videos, numbered images are their snapshots.
    if not holds_videos and len(numbered_images(folder)) > 1:
        yield folder


def _from_labels_file(
    file: Path, paths: list[str], listing: Listing, is_one_video: bool
) -> dict[str, Annotation]:
    index = NameIndex(paths)
    rows_of: dict[str, list[LabelRow]] = defaultdict(list)
    for row in read_labels(file):
        matches = index.find(row.video)
        if len(matches) > 1:
            raise LapError(
                f"{file}, line {row.line}: '{row.video}' could be {matches[0]} or {matches[1]}. "
                "Write its path."
            )
        if matches:
            rows_of[matches[0]].append(row)
        elif not is_one_video:
            listing.problems.append(
                f"{file}, line {row.line}: the folder has no video '{row.video}'. Check its "
                "spelling; a spreadsheet may have dropped leading zeros."
            )
    if (unlisted := len(paths) - len(rows_of)) and not is_one_video:
        listing.notes.append(f"{unlisted} videos have no row in {file.name} and are unlabelled.")
    return {path: merge_rows(rows, file) for path, rows in rows_of.items()}
