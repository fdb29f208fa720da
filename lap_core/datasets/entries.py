"""What a reader finds: videos, each with its files and with what is said about it."""

from dataclasses import dataclass, field
from pathlib import Path

from lap_core.datasets.annotation import Annotation
from lap_core.datasets.features import FeatureFiles
from lap_core.datasets.names import without_suffix


@dataclass(frozen=True)
class Entry:
    path: str  # relative to the folder that was given, with forward slashes
    source: Path | None  # None for a video without footage
    annotation: Annotation = field(default_factory=Annotation)
    features: dict[str, FeatureFiles] = field(default_factory=dict)
    captions: Path | None = None
    content_key: str | None = None  # if it is known without reading the footage
    # For a video with rows in `labels.csv`: what would be known of it without them.
    without_rows: Annotation | None = None

    @property
    def footage(self) -> Path:
        assert self.source, f"{self.path} has no footage"
        return self.source

    def apart_from_rows(self) -> Annotation:
        """What holds for any footage at this place, if its rows were written for other footage."""
        of_camera = Annotation(scene=self.annotation.scene, fps=self.annotation.fps)
        return self.annotation if self.without_rows is None else of_camera.over(self.without_rows)

    @property
    def stem(self) -> str:
        return without_suffix(self.path.rpartition("/")[2])


@dataclass
class Listing:
    entries: list[Entry] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # what could not be taken in
    notes: list[str] = field(default_factory=list)  # what was inferred
