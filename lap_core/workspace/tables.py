"""The catalogue's tables. A change here needs a migration; a test compares the two."""

from datetime import UTC, datetime
from typing import Any, ClassVar, NotRequired, TypedDict

from sqlalchemy import JSON, ForeignKey, UniqueConstraint
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from lap_core.datasets.annotation import NORMAL, TRAIN, Interval, Mark, standing_confirmations
from lap_core.datasets.features import Rows

Json = dict[str, Any]


class Stream(TypedDict):
    """A video's feature stream, and what made it."""

    file: str  # relative to the workspace
    model: str
    revision: str
    preprocessing: str
    precision: NotRequired[str]
    rows: NotRequired[Rows]  # set for imported streams; computed ones have a row per snippet
    skimmed: NotRequired[list[list[int]]]  # first and end frames of what was only skimmed


class Captions(TypedDict):
    file: str
    captioner: str | None  # None if they were imported


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


class Table(DeclarativeBase):
    type_annotation_map: ClassVar = {Json: JSON}
    # Ids appear in links and caches, so a removed row's id is never given out again.
    __table_args__: Any = {"sqlite_autoincrement": True}  # noqa: RUF012

    id: Mapped[int] = mapped_column(primary_key=True)


class Dataset(Table):
    __tablename__ = "datasets"

    name: Mapped[str] = mapped_column(unique=True)
    sentence_encoder: Mapped[str | None]
    model_id: Mapped[int | None] = mapped_column(ForeignKey("models.id", ondelete="SET NULL"))
    calibration: Mapped[
        Json | None
    ]  # the normal videos and the false alarm rate, if it has its own


class Video(Table):
    __tablename__ = "videos"
    __table_args__ = (UniqueConstraint("dataset_id", "path"), Table.__table_args__)

    dataset_id: Mapped[int] = mapped_column(ForeignKey("datasets.id", ondelete="CASCADE"))
    dataset: Mapped[Dataset] = relationship(lazy="joined")
    path: Mapped[str]
    name: Mapped[str]
    is_renamed: Mapped[bool] = mapped_column(default=False)
    stem: Mapped[str] = mapped_column(index=True)
    source: Mapped[str | None]  # the footage: absolute, or relative if inside the workspace

    label: Mapped[str | None]
    split: Mapped[str | None]
    scene: Mapped[str | None]
    start_time: Mapped[str | None]
    events: Mapped[list[Interval]] = mapped_column(JSON, default=list)
    marks: Mapped[list[Mark]] = mapped_column(JSON, default=list)
    reviewed: Mapped[bool] = mapped_column(default=False)
    imported: Mapped[Json] = mapped_column(default=dict)  # what the files said at the last import

    content_key: Mapped[str]
    fps: Mapped[float | None]  # given by the user, for footage without timestamps
    frames: Mapped[int]
    duration_s: Mapped[float]
    damage: Mapped[str | None]
    streams: Mapped[dict[str, Stream]] = mapped_column(JSON, default=dict)
    captions: Mapped[Captions | None] = mapped_column(JSON)

    @property
    def is_overwritten(self) -> bool:
        """Whether other footage has taken its file's place, and with that its path."""
        return self.source is not None and self.id is not None and self.path.endswith(f"@{self.id}")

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
        return self.streams["visual"].get("skimmed", []) if "visual" in self.streams else []


class Change(Table):
    """One edit of what is said about a video."""

    __tablename__ = "changes"

    video_id: Mapped[int] = mapped_column(ForeignKey("videos.id", ondelete="CASCADE"), index=True)
    field: Mapped[str]
    before: Mapped[Any] = mapped_column(JSON, nullable=True)
    after: Mapped[Any] = mapped_column(JSON, nullable=True)
    made_at: Mapped[datetime] = mapped_column(default=now)


class DictionaryVersion(Table):
    """The latest row is the dictionary in use."""

    __tablename__ = "dictionary_versions"

    name: Mapped[str]
    text: Mapped[str]
    saved_at: Mapped[datetime] = mapped_column(default=now)


class Model(Table):
    __tablename__ = "models"

    name: Mapped[str] = mapped_column(unique=True)
    file: Mapped[str]
    card: Mapped[Json]  # a copy of the file's, so that listing models reads no weights
    plugin_folders: Mapped[list[str] | None] = mapped_column(JSON)  # set if its head is trusted
    seconds: Mapped[float | None]
    created_at: Mapped[datetime] = mapped_column(default=now)


class Derived(Table):
    """A result that can be computed again. It holds while its `inputs` stay the same."""

    __tablename__ = "derived"

    subject: Mapped[str] = mapped_column(unique=True)
    inputs: Mapped[str]
    value: Mapped[Json]


class Job(Table):
    __tablename__ = "jobs"

    kind: Mapped[str]
    title: Mapped[str]
    lane: Mapped[str]
    arguments: Mapped[Json]
    state: Mapped[str] = mapped_column(index=True)
    cancel_requested: Mapped[bool] = mapped_column(default=False)
    dismissed: Mapped[bool] = mapped_column(default=False)
    crashes: Mapped[int] = mapped_column(default=0)
    stage: Mapped[str] = mapped_column(default="")
    fraction: Mapped[float | None]
    seconds_left: Mapped[float | None]
    log: Mapped[list[str]] = mapped_column(JSON, default=list)
    outcome: Mapped[str] = mapped_column(default="")
    result: Mapped[Json | None] = mapped_column(deferred=True)  # partial while it runs
    created_at: Mapped[datetime] = mapped_column(default=now)
