"""Attaches a dataset folder's `features/` and `captions/` to its videos."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from lap_core.datasets.entries import Entry
from lap_core.datasets.features import FeatureFiles, describe_stream
from lap_core.datasets.names import NameIndex
from lap_core.errors import LapError

# As published: RTFM's `_i3d`, TEVAD's `_emb`, and VadCLIP's file per crop.
_PUBLISHED_SUFFIX = re.compile(r"(_i3d|_emb|__[0-9])$")


def files_by_name(folder: Path, suffix: str) -> dict[str, Path]:
    """The files below a folder, by their relative path without the suffix."""
    visible = (path for path in sorted(folder.rglob("*")) if not path.name.startswith("."))
    found = (path for path in visible if path.suffix.lower() == suffix)
    return {path.relative_to(folder).with_suffix("").as_posix(): path for path in found}


def feature_files(folder: Path, videos: Iterable[str] = ()) -> dict[str, tuple[Path, ...]]:
    """A file named exactly as one of the `videos`, such as `gate__1`, is no other video's crop."""
    index = NameIndex(videos)
    grouped: dict[str, list[Path]] = defaultdict(list)
    for name, path in files_by_name(folder, ".npy").items():
        grouped[name if index.find(name) else _PUBLISHED_SUFFIX.sub("", name)].append(path)
    return {name: tuple(paths) for name, paths in grouped.items()}


def attach_side_files(root: Path, entries: dict[str, Entry]) -> dict[str, Entry]:
    """A file that belongs to none of the footage makes a video without footage."""
    entries = dict(entries)

    def owners(names: list[str], folder: Path) -> Iterator[Entry]:
        index = NameIndex(entries)
        for name in names:
            matches = index.find(name)
            if len(matches) > 1:
                raise LapError(
                    f"In {folder}, '{name}' could belong to {matches[0]} or {matches[1]}. Put it "
                    "in the same sub-folder as its video."
                )
            yield entries[matches[0]] if matches else Entry(name, None)

    for folder in sorted(path for path in root.glob("features/*") if path.is_dir()):
        files = feature_files(folder, entries)
        rows, encoder = describe_stream(folder, [crops[0] for crops in files.values()])
        for entry, crops in zip(owners(list(files), folder), files.values(), strict=True):
            features = entry.features | {folder.name: FeatureFiles(crops, rows, encoder)}
            entries[entry.path] = replace(entry, features=features)
    captions = files_by_name(root / "captions", ".json")
    for entry, file in zip(
        owners(list(captions), root / "captions"), captions.values(), strict=True
    ):
        entries[entry.path] = replace(entry, captions=file)
    return entries
