"""What the workspace hands out: frozen copies of the catalogue's rows, safe to share and keep."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from enum import StrEnum
from typing import Any, Literal

from lap_core.datasets.annotation import NORMAL, TRAIN, Interval, Mark, standing_confirmations
from lap_core.datasets.features import Rows

Json = dict[str, Any]
FOOTAGE_STREAMS = ("visual", "motion", "whole_frame")  # rows by the snippet have no `whole_frame`


class Origin(StrEnum):
    FOOTAGE = "footage"  # computed by the fast pass
    IMPORT = "import"
    CAPTIONS = "captions"  # embedded when first needed, and not listed in the catalogue


@dataclass(frozen=True)
class Stream:
    """A video's feature stream, and what made it."""

    file: str  # relative to the workspace
    origin: Origin
    model: str
    revision: str
    preprocessing: str
    precision: str | None = None
    rows: Rows | Literal["seconds"] = "snippets"  # a stream of captions has a row per caption
    every_snippet: bool = False  # was embedded, even while the picture stood still
    skimmed: list[list[int]] = field(default_factory=list)  # half-open frame ranges


@dataclass(frozen=True)
class Captions:
    file: str
    captioner: str | None  # None if they were imported


@dataclass(frozen=True, eq=False)
class Dataset:
    id: int = 0
    name: str = ""
    sentence_encoder: str | None = None
    model_id: int | None = None
    calibration: Json | None = None  # the normal videos and the false alarm rate, if it has its own


@dataclass(frozen=True, eq=False, kw_only=True, slots=True)
class Video:
    """A video as it was when it was read."""

    id: int = 0
    dataset: Dataset = field(default_factory=Dataset)
    path: str = ""  # tells it from the dataset's other videos
    name: str = ""
    stem: str = ""
    source: str | None = None  # the footage: absolute, or relative if inside the workspace
    is_overwritten: bool = False  # other footage has taken its file's place

    label: str | None = None
    split: str | None = None
    events: Sequence[Interval] = ()  # the truth that was imported
    marks: Sequence[Mark] = ()  # in the order in which they overrule one another
    reviewed: bool = False

    scene: str | None = None  # its camera's name
    started_at: datetime | None = None  # in UTC
    utc_offset_s: int | None = None  # of the camera's clock; if unknown, that clock counts as UTC

    content_key: str = ""
    fps: float | None = None  # given by the user, for footage without timestamps
    frames: int = 0
    duration_s: float = 0
    damage: str | None = None
    streams: Mapping[str, Stream] = field(default_factory=dict)
    captions: Captions | None = None

    @property
    def dataset_id(self) -> int:
        return self.dataset.id

    @property
    def start_time(self) -> str | None:
        """The first frame's time on the camera's own clock, in ISO 8601."""
        start = self.clock_time(0)
        return start.isoformat() if start else None

    def clock_time(self, seconds: float) -> datetime | None:
        """What the camera's clock showed so far into the video, if its start is known."""
        start = on_cameras_clock(self.started_at, self.utc_offset_s)
        return start + timedelta(seconds=seconds) if start else None

    @property
    def has_footage(self) -> bool:
        return self.source is not None and not self.is_overwritten

    @property
    def is_normal(self) -> bool:
        """Whether it is labelled normal, and no confirmed mark says otherwise."""
        return self.label == NORMAL and not standing_confirmations(self.marks)

    @property
    def is_normal_training(self) -> bool:
        return self.split == TRAIN and self.is_normal

    @property
    def skimmed(self) -> list[list[int]]:
        """The half-open frame ranges in which only a few keyframes were seen."""
        return self.streams["visual"].skimmed if "visual" in self.streams else []

    @property
    def footage_streams(self) -> list[str]:
        """The names of the streams that the fast pass made."""
        return [name for name, stream in self.streams.items() if stream.origin == Origin.FOOTAGE]

    @property
    def stored_streams(self) -> dict[str, Stream]:
        """The streams that the catalogue lists, which leaves out embedded captions."""
        return {name: s for name, s in self.streams.items() if s.origin != Origin.CAPTIONS}

    def scored_content(self, *, with_captions: bool = True) -> object:
        """All that is stored about this video that its scores depend on, as plain data."""
        files = {name: stream.file for name, stream in self.stored_streams.items()}
        captions = self.captions.file if with_captions and self.captions else None
        return files, captions, self.frames, self.duration_s, self.scene, self.start_time

    def has_imported(self, stream: str) -> bool:
        return stream in self.streams and self.streams[stream].origin == Origin.IMPORT


@dataclass(frozen=True, eq=False)
class Model:
    id: int
    name: str
    file: str
    card: Json  # a copy of the file's, so that listing models reads no weights
    plugin_folders: list[str] | None  # set if its head is trusted
    seconds: float | None
    created_at: datetime

    @property
    def is_one_class(self) -> bool:
        """Whether it has learnt from normal footage alone, and so reads footage and no prompts."""
        return bool(self.card["recipe"]["base"] == "one-class")


@dataclass(frozen=True, eq=False)
class Job:
    id: int
    kind: str
    title: str
    lane: str
    arguments: Json
    state: str
    cancel_requested: bool
    crashes: int
    stage: str
    fraction: float | None
    seconds_left: float | None
    log: list[str]
    outcome: str


def on_cameras_clock(utc: datetime | None, offset_s: int | None) -> datetime | None:
    if utc is None or offset_s is None:
        return utc
    offset = timedelta(seconds=offset_s)
    return (utc + offset).replace(tzinfo=timezone(offset))
