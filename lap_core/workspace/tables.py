"""The catalogue's tables. A change here needs a migration; a test compares the two.

A row lives only inside its transaction. What leaves the workspace is one of the `records`.
"""

from dataclasses import asdict, fields
from datetime import UTC, datetime, timedelta
from typing import Any, ClassVar, cast

from sqlalchemy import JSON, Dialect, ForeignKey, Index, TypeDecorator, UniqueConstraint, text
from sqlalchemy.ext.orderinglist import ordering_list
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from lap_core.datasets.annotation import Interval, Mark
from lap_core.workspace.records import (
    Captions,
    Dataset,
    Json,
    Origin,
    Stream,
    Video,
    on_cameras_clock,
)


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def freeze[R](row: object, record: type[R], **given: object) -> R:
    """Copy a row into a record of this type, field by field unless the field is `given`."""
    names = [each.name for each in fields(cast(Any, record)) if each.name not in given]
    return record(**{name: getattr(row, name) for name in names}, **given)


class _StreamsAsJson(TypeDecorator[dict[str, Stream]]):
    impl, cache_ok = JSON, True

    def process_bind_param(self, value: dict[str, Stream] | None, dialect: Dialect) -> Json:
        return {name: asdict(stream) for name, stream in (value or {}).items()}

    def process_result_value(self, value: Any, dialect: Dialect) -> dict[str, Stream]:
        return {name: Stream(**s | {"origin": Origin(s["origin"])}) for name, s in value.items()}


class _CaptionsAsJson(TypeDecorator[Captions]):
    impl, cache_ok = JSON, True

    def process_bind_param(self, value: Captions | None, dialect: Dialect) -> Json | None:
        return asdict(value) if value else None

    def process_result_value(self, value: Any, dialect: Dialect) -> Captions | None:
        return Captions(**value) if value else None


class Table(DeclarativeBase):
    type_annotation_map: ClassVar = {Json: JSON}
    # Ids appear in links and caches, so a removed row's id is never given out again.
    __table_args__: Any = {"sqlite_autoincrement": True}  # noqa: RUF012

    id: Mapped[int] = mapped_column(primary_key=True)


class DatasetRow(Table):
    __tablename__ = "datasets"

    name: Mapped[str] = mapped_column(unique=True)
    sentence_encoder: Mapped[str | None]
    model_id: Mapped[int | None] = mapped_column(ForeignKey("models.id", ondelete="SET NULL"))
    calibration: Mapped[Json | None]


class CameraRow(Table):
    __tablename__ = "cameras"
    __table_args__ = (UniqueConstraint("dataset_id", "name"), Table.__table_args__)

    dataset_id: Mapped[int] = mapped_column(ForeignKey("datasets.id", ondelete="CASCADE"))
    name: Mapped[str]


class MarkRow(Table):
    __tablename__ = "marks"

    video_id: Mapped[int] = mapped_column(ForeignKey("videos.id", ondelete="CASCADE"), index=True)
    place: Mapped[int]  # among its video's marks, of which the last overrules the others
    start_frame: Mapped[int]
    end_frame: Mapped[int]
    label: Mapped[str]
    note: Mapped[str]
    made_at: Mapped[datetime | None] = mapped_column(default=now)  # format 1 may not say


def as_mark(row: Any) -> Mark:
    return Mark(
        start_frame=row.start_frame, end_frame=row.end_frame, label=row.label, note=row.note
    )


class VideoRow(Table):
    __tablename__ = "videos"
    __table_args__ = (
        UniqueConstraint("dataset_id", "path"),
        Index("ix_videos_name", "dataset_id", "name"),
        Index("ix_videos_source", "dataset_id", "source"),
        Index("ix_videos_camera", "camera_id", "started_at"),
        Index("ix_videos_label", "label", "split", "duration_s"),
        Table.__table_args__,
    )

    dataset_id: Mapped[int] = mapped_column(ForeignKey("datasets.id", ondelete="CASCADE"))
    dataset: Mapped[DatasetRow] = relationship(lazy="joined")
    path: Mapped[str]
    name: Mapped[str]
    stem: Mapped[str]
    source: Mapped[str | None]
    is_overwritten: Mapped[bool] = mapped_column(default=False)

    label: Mapped[str | None]
    split: Mapped[str | None]
    events: Mapped[list[Interval]] = mapped_column(JSON, default=list)
    mark_rows: Mapped[list[MarkRow]] = relationship(
        order_by=MarkRow.place,
        collection_class=ordering_list("place"),
        cascade="all, delete-orphan",
        passive_deletes=True,
    )
    reviewed: Mapped[bool] = mapped_column(default=False)
    imported: Mapped[Json] = mapped_column(default=dict)  # what the files said at the last import

    camera_id: Mapped[int | None] = mapped_column(ForeignKey("cameras.id"))
    camera: Mapped[CameraRow | None] = relationship()
    started_at: Mapped[datetime | None]
    utc_offset_s: Mapped[int | None]

    content_key: Mapped[str]
    fps: Mapped[float | None]
    frames: Mapped[int]
    duration_s: Mapped[float]
    damage: Mapped[str | None]
    streams: Mapped[dict[str, Stream]] = mapped_column(_StreamsAsJson, default=dict)
    captions: Mapped[Captions | None] = mapped_column(_CaptionsAsJson)

    @property
    def marks(self) -> list[Mark]:
        return [as_mark(row) for row in self.mark_rows]

    @property
    def scene(self) -> str | None:
        return self.camera.name if self.camera else None

    @property
    def start_time(self) -> str | None:
        start = on_cameras_clock(self.started_at, self.utc_offset_s)
        return start.isoformat() if start else None

    @start_time.setter
    def start_time(self, text: str | None) -> None:
        start = datetime.fromisoformat(text) if text else None
        offset = start.utcoffset() if start else None
        self.started_at = start.replace(tzinfo=None) - (offset or timedelta()) if start else None
        self.utc_offset_s = None if offset is None else round(offset.total_seconds())

    def frozen(self) -> Video:
        return freeze(self, Video, dataset=freeze(self.dataset, Dataset))


class ChangeRow(Table):
    """One edit of what is said about a video."""

    __tablename__ = "changes"

    video_id: Mapped[int] = mapped_column(ForeignKey("videos.id", ondelete="CASCADE"), index=True)
    field: Mapped[str]
    before: Mapped[Any] = mapped_column(JSON, nullable=True)
    after: Mapped[Any] = mapped_column(JSON, nullable=True)
    made_at: Mapped[datetime] = mapped_column(default=now)


class SummaryRow(Table):
    """A video's scores. Every video has such a row from the start, and the worker fills it."""

    __tablename__ = "summaries"
    __table_args__ = (Index("ix_summaries_version", "dataset_id", "version"), Table.__table_args__)

    video_id: Mapped[int] = mapped_column(ForeignKey("videos.id", ondelete="CASCADE"), unique=True)
    dataset_id: Mapped[int]
    edition: Mapped[int] = mapped_column(
        default=0
    )  # rises whenever the video is to be scored again
    version: Mapped[str] = mapped_column(default="")  # of what scored it; empty after such a rise
    problem: Mapped[str | None]  # why it could not be scored
    is_fault: Mapped[bool | None] = mapped_column(index=True)
    threshold: Mapped[float | None]
    peak_score: Mapped[float | None]
    peak: Mapped[Json | None]
    event_count: Mapped[int | None]
    sparkline: Mapped[bytes | None]
    reasons: Mapped[list[list[str]] | None] = mapped_column(JSON)
    rows: Mapped[bytes | None]


class EventRow(Table):
    """A stretch above a threshold. Its frames and seconds count from its first video's start."""

    __tablename__ = "events"
    __table_args__ = (
        Index("ix_events_queue", "level", "state", "score"),
        Index("ix_events_prompt", "level", "prompt", "state", "score"),
        Index("ix_events_category", "level", "category"),
        Index("ix_events_video", "video_id", "level"),
        Index("ix_events_crossing", "dataset_id", sqlite_where=text("later_pieces IS NOT NULL")),
        Table.__table_args__,
    )

    level: Mapped[float]  # the threshold that was tried, or OWN_LEVEL for the dataset's own
    version: Mapped[str]  # of what scored it
    dataset_id: Mapped[int]
    video_id: Mapped[int] = mapped_column(ForeignKey("videos.id", ondelete="CASCADE"))
    start_frame: Mapped[int]
    end_frame: Mapped[int]
    start_s: Mapped[float]
    end_s: Mapped[float]
    peak_frame: Mapped[int]
    score: Mapped[float]
    prompt: Mapped[str]
    category: Mapped[str]
    or_category: Mapped[str | None]
    # If it runs on into the next videos: each one's id, and the frame at which it ends there.
    later_pieces: Mapped[list[list[int]] | None] = mapped_column(JSON(none_as_null=True))
    peak_video_id: Mapped[int]
    peak_at_frame: Mapped[int]  # in that video, as is `peak_at_s`
    peak_at_s: Mapped[float]
    doubt: Mapped[float]
    box: Mapped[list[float] | None] = mapped_column(JSON(none_as_null=True))
    started_at: Mapped[datetime | None]  # on the camera's own clock, as is `ended_at`
    ended_at: Mapped[datetime | None]
    state: Mapped[str]  # what the marks say of it, kept up to date with them
    note: Mapped[str]


class DictionaryRow(Table):
    """The latest row is the dictionary in use."""

    __tablename__ = "dictionary_versions"

    name: Mapped[str]
    text: Mapped[str]
    saved_at: Mapped[datetime] = mapped_column(default=now)


class ModelRow(Table):
    __tablename__ = "models"

    name: Mapped[str] = mapped_column(unique=True)
    file: Mapped[str]
    card: Mapped[Json]
    plugin_folders: Mapped[list[str] | None] = mapped_column(JSON)
    seconds: Mapped[float | None]
    created_at: Mapped[datetime] = mapped_column(default=now)


class EvaluationRow(Table):
    """The figures of an evaluation or an experiment, kept for the app to show."""

    __tablename__ = "evaluations"

    kind: Mapped[str] = mapped_column(index=True)
    title: Mapped[str]
    arguments: Mapped[Json]
    inputs: Mapped[Json | None]  # what it rests on; release 0.1 did not record that
    made_at: Mapped[datetime] = mapped_column(default=now)
    figures: Mapped[Json] = mapped_column(deferred=True)


class DerivedRow(Table):
    """A result that can be computed again. It holds while its `inputs` stay the same."""

    __tablename__ = "derived"

    subject: Mapped[str] = mapped_column(unique=True)
    inputs: Mapped[str]
    value: Mapped[Json]


class JobRow(Table):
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
    result: Mapped[Json | None] = mapped_column(deferred=True)  # what it shows while it runs
    created_at: Mapped[datetime] = mapped_column(default=now)
