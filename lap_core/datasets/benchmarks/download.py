"""The files of a downloaded benchmark, found by name wherever the archives put them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from lap_core.datasets.annotation import Interval
from lap_core.datasets.entries import Listing
from lap_core.datasets.folder import footage_under
from lap_core.datasets.names import without_suffix
from lap_core.datasets.side_files import feature_files
from lap_core.errors import LapError
from lap_core.files import decode_text

_TRUTH_FOLDERS = {"test_frame_mask", "test_pixel_mask"}


@dataclass(frozen=True)
class Line:
    """A line of a list: a video, then any further fields."""

    name: str
    written: str
    fields: list[str]
    place: str

    def numbers(self, skip: int = 0) -> list[int]:
        try:
            return [int(field) for field in self.fields[skip:]]
        except ValueError:
            raise self.error(
                f"expected whole numbers, got '{' '.join(self.fields[skip:])}'"
            ) from None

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


class Download:
    def __init__(self, root: Path, features: Path | None, listing: Listing) -> None:
        for folder in filter(None, (root, features)):
            if not folder.is_dir():
                raise LapError(f"There is no folder {folder}.")
        self.root = root.resolve()
        self.footage: dict[str, Path] = {}
        for source in footage_under(self.root, listing):
            self.footage.setdefault(without_suffix(source.name), source)
        self.features: dict[str, dict[str, tuple[Path, ...]]] = defaultdict(dict)
        for name, files in feature_files(features or self.root).items():
            if not _TRUTH_FOLDERS & set(PurePosixPath(name).parts):
                self._add_features(without_suffix(PurePosixPath(name).name), files)
        self.names = self.footage.keys() | self.features.keys()

    def find(self, *names: str) -> Path | None:
        found = (path for name in names for path in sorted(self.root.rglob(name)))
        return next(found, None)

    def lines(self, *names: str) -> Iterator[Line]:
        """The lines of the first of these lists that exists."""
        if not (path := self.find(*names)):
            raise LapError(
                f"{self.root} lacks {names[0]}. Put the benchmark's list in that folder."
            )
        for number, text in enumerate(decode_text(path.read_bytes(), str(path)).splitlines(), 1):
            if fields := re.findall(r'[^\s,;"]+', text):
                written = fields[0].replace("\\", "/").rstrip("/")
                name = without_suffix(PurePosixPath(written).name)
                yield Line(name, written, fields[1:], f"{path}, line {number}")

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
