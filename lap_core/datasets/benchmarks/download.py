"""The files of a downloaded benchmark, found by name wherever the archives put them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path, PurePosixPath

from lap_core.datasets.benchmarks.lists import Line, read_list
from lap_core.datasets.entries import Listing
from lap_core.datasets.folder import footage_under
from lap_core.datasets.names import split_of_folders, without_suffix
from lap_core.datasets.side_files import feature_files
from lap_core.errors import LapError
from lap_core.wording import counted

_TRUTH_FOLDERS = {"test_frame_mask", "test_pixel_mask", "test_annotation"}
_NEAR_FOLDERS = 3  # those further above a file say nothing about its split


class Download:
    """Footage and features by video name.

    Where a name can occur in both splits, `places` has each split's published path, such as
    `Test/{0}`. That path is then the video's name, wherever its files lie.
    """

    def __init__(
        self, root: Path, features: Path | None, listing: Listing, places: Mapping[str, str]
    ) -> None:
        for folder in filter(None, (root, features)):
            if not folder.is_dir():
                raise LapError(f"There is no folder {folder}.")
        self.root, self.listing, self._places = root.resolve(), listing, places
        self.footage: dict[str, Path] = {}
        self.features: dict[str, dict[str, tuple[Path, ...]]] = defaultdict(dict)
        self._add_footage()
        for name, files in feature_files(features or self.root).items():
            if not _is_truth(name):
                self._add_features(self._name_of(files[0], PurePosixPath(name).name), files)
        self.names = self.footage.keys() | self.features.keys()
        self._spellings = {name.casefold(): name for name in self.names}
        self._listed: dict[str, tuple[Path, Line]] = {}

    def name_in(self, split: str, stem: str) -> str:
        """The name of the video `stem` in a split's folder."""
        return self._places[split].format(stem)

    def stems_in(self, split: str) -> list[str]:
        """The videos in a split's folder."""
        stems = {PurePosixPath(name).name for name in self.names}
        return sorted(stem for stem in stems if self.name_in(split, stem) in self.names)

    def folder_split(self, file: Path) -> str | None:
        near = file.parents[:_NEAR_FOLDERS]
        return split_of_folders(folder for folder in near if folder not in self.root.parents)

    def find(self, pattern: str) -> Path | None:
        """The first file or folder with such a name, in any letter case."""
        fitting = (path for path in self._paths if fnmatch(path.name.lower(), pattern.lower()))
        return next(fitting, None)

    def need(self, pattern: str, what: str) -> Path:
        if path := self.find(pattern):
            return path
        raise LapError(f"{self.root} lacks {pattern}. Put {what} in that folder.")

    def lines(self, pattern: str, folder: str | None = None) -> Iterator[Line]:
        """A list's videos, named as their files are. `folder` is the split that has those."""
        path = self.need(pattern, "the benchmark's list")
        for written in read_list(path, self.listing.notes):
            name = self.name_in(folder, written.name) if folder else written.name
            if name not in self.names:
                name = self._spellings.get(name.casefold(), name)
            line = replace(written, name=name)
            first_list, first = self._listed.setdefault(name, (path, line))
            if (first_list, first.fields) != (path, line.fields):
                raise line.error(f"'{name}' is also in {first.place}. Keep one of the lines")
            yield line

    @cached_property
    def _paths(self) -> list[Path]:
        return sorted(self.root.rglob("*"))

    def _name_of(self, file: Path, file_name: str) -> str:
        split, stem = self.folder_split(file), without_suffix(file_name)
        return self.name_in(split, stem) if split and self._places else stem

    def _add_footage(self) -> None:
        copies = []
        for source in footage_under(self.root, self.listing):
            if not _is_truth(source.relative_to(self.root).as_posix()):
                first = self.footage.setdefault(self._name_of(source, source.name), source)
                copies += [(first, source)] if first != source else []
        if copies:
            used, copy = (path.relative_to(self.root) for path in copies[0])
            self.listing.notes.append(
                f"Left out, since the name is taken: {counted(len(copies), 'video')}, such as "
                f"{copy} beside {used}."
            )

    def _add_features(self, name: str, files: tuple[Path, ...]) -> None:
        kinds: dict[str, list[Path]] = defaultdict(list)
        for file in files:
            suffix = re.search(r"(_i3d|_emb|__[0-9])?$", file.stem)
            ending = suffix.group() if suffix else ""
            kinds[{"_i3d": "i3d", "_emb": "text"}.get(ending, "features")].append(file)
        for kind, crops in kinds.items():
            if kind in self.features[name]:
                raise LapError(
                    f"{self.features[name][kind][0]} and {crops[0]} are both features of '{name}'. "
                    "Import one folder at a time, with --features DIR --stream NAME."
                )
            self.features[name][kind] = tuple(crops)


def _is_truth(relative_path: str) -> bool:
    return not _TRUTH_FOLDERS.isdisjoint(relative_path.casefold().split("/"))
