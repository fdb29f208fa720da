"""Queries the stored events, a page at a time, and turns verdicts on them into marks."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, extract, func, select
from sqlalchemy.orm import Session

from lap_core.datasets.annotation import NORMAL, TEST, TRAIN, anomaly_label, standing_confirmations
from lap_core.library.marks import MarkChange, Verdict, give_verdicts
from lap_core.scoring.saving import reading_events
from lap_core.semantics.events import Event
from lap_core.workspace import Workspace
from lap_core.workspace.events import OWN_LEVEL, Piece, State, pieces_of, touching
from lap_core.workspace.records import Video
from lap_core.workspace.tables import (
    CameraRow,
    DatasetRow,
    EventRow,
    MarkRow,
    SummaryRow,
    VideoRow,
    freeze,
)
from lap_core.workspace.videos import read_by_id, read_marks


class Peak(NamedTuple):
    """Where an event is highest. A change of threshold leaves that where it is."""

    video: Video
    frame: int
    time_s: float

    @property
    def place(self) -> tuple[int, int]:
        return self.video.id, self.frame


@dataclass(frozen=True)
class LibraryEvent:
    id: int
    video: Video  # in which it starts
    event: Event  # counted from that video's first frame, so it may end after that video's last
    pieces: Sequence[Piece]
    peak: Peak
    box: Sequence[float] | None  # left, top, right and bottom at its peak, from 0 to 1
    duration: timedelta | None  # on the camera's clock, if that is known
    state: State
    note: str

    @property
    def started_at(self) -> datetime | None:
        return self.video.clock_time(self.event.start_s)


@dataclass(frozen=True)
class EventQuery:
    """What is left empty lets everything through. Times are the camera's own."""

    datasets: Collection[str] = ()
    cameras: Collection[str] = ()
    categories: Collection[str] = ()
    days: Sequence[date] = ()  # the first and the last on which it may start
    hours: Collection[int] = ()
    state: State | None = None
    video_ids: Collection[int] | None = None
    prompt: str | None = None
    since: datetime | None = None  # with `until`, a time that it must overlap
    until: datetime | None = None
    threshold: float | None = None  # in place of each dataset's own
    order: str = "score"  # or "time", or "learning" for the most instructive first

    def admits_video(self, video: Video) -> bool:
        in_dataset = not self.datasets or video.dataset.name in self.datasets
        return in_dataset and (not self.cameras or video.scene in self.cameras)


class Facets(NamedTuple):
    """What events can be filtered by."""

    datasets: Sequence[str]
    cameras: Sequence[str]
    categories: Sequence[str]
    first_day: date | None
    lowest_threshold: float | None


def list_events(
    workspace: Workspace, query: EventQuery, offset: int = 0, limit: int | None = None
) -> list[LibraryEvent]:
    with reading_events(workspace, query.threshold) as session:
        chosen = select(EventRow.__table__).where(*_conditions(query))
        rows = session.execute(_ordered(session, chosen, query).offset(offset).limit(limit)).all()
        ids = {video_id for row in rows for video_id in (row.video_id, row.peak_video_id)}
        videos = read_by_id(session, ids)
    return [_as_event(row, videos) for row in rows]


def count_events(workspace: Workspace, query: EventQuery) -> int:
    with reading_events(workspace, query.threshold) as session:
        return session.scalar(select(func.count(EventRow.id)).where(*_conditions(query))) or 0


def place_of(workspace: Workspace, query: EventQuery, peak: tuple[int, int]) -> int | None:
    """How many events come before the one with this peak; None if that is not among them."""
    with reading_events(workspace, query.threshold) as session:
        chosen = select(EventRow.peak_video_id, EventRow.peak_at_frame).where(*_conditions(query))
        rows = session.execute(_ordered(session, chosen, query))
        return next((place for place, row in enumerate(rows) if row == peak), None)


def facets(workspace: Workspace) -> Facets:
    category = select(EventRow.category).filter_by(level=OWN_LEVEL).distinct()
    first_start = select(func.min(VideoRow.started_at)).where(VideoRow.camera_id == CameraRow.id)
    no_camera = select(func.min(VideoRow.started_at)).where(VideoRow.camera_id.is_(None))
    threshold = select(SummaryRow.threshold).where(SummaryRow.dataset_id == DatasetRow.id)
    threshold = threshold.where(SummaryRow.threshold.is_not(None)).limit(1)
    with workspace.read() as session:
        datasets = session.execute(select(DatasetRow.name, threshold.scalar_subquery())).all()
        cameras = session.execute(select(CameraRow.name, first_start.scalar_subquery())).all()
        starts = [*(start for _, start in cameras), session.scalar(no_camera)]
        return Facets(
            [name for name, _ in datasets],
            [name for name, _ in cameras],
            session.scalars(category).all(),
            min((start.date() for start in starts if start), default=None),
            min((own for _, own in datasets if own is not None), default=None),
        )


def false_alarms_per_hour(workspace: Workspace, threshold: float | None = None) -> float | None:
    """Count the events per hour of normal training footage; None if there is no such footage."""
    with reading_events(workspace, threshold) as session:
        is_chosen = _is_normal(session) & (VideoRow.split == TRAIN)
        unscored = select(SummaryRow.video_id).where(SummaryRow.is_fault.in_([True, False]))
        length = select(func.sum(VideoRow.duration_s)).where(
            is_chosen, VideoRow.id.not_in(unscored)
        )
        if not (seconds := session.scalar(length)):
            return None
        normal = EventRow.video_id.in_(select(VideoRow.id).where(is_chosen))
        alarms = session.scalar(select(func.count()).where(normal, _at_level(threshold))) or 0
    return alarms / seconds * 3600


def decide(
    workspace: Workspace, events: Sequence[LibraryEvent], *, confirmed: bool
) -> list[MarkChange]:
    """Mark each event with its category, or as normal. Reversing the result undoes that."""
    verdicts = (
        Verdict(*piece, anomaly_label(each.event.category) if confirmed else NORMAL)
        for each in events
        for piece in each.pieces
    )
    return give_verdicts(workspace, verdicts)


def _at_level(threshold: float | None) -> ColumnElement[bool]:
    return EventRow.level == (OWN_LEVEL if threshold is None else threshold)


def _conditions(query: EventQuery) -> list[ColumnElement[bool]]:
    conditions = [_at_level(query.threshold)]
    if query.datasets:
        named = select(DatasetRow.id).where(DatasetRow.name.in_(query.datasets))
        conditions.append(EventRow.dataset_id.in_(named))
    if query.cameras:
        filmed = select(VideoRow.id).join(CameraRow).where(CameraRow.name.in_(query.cameras))
        conditions.append(EventRow.video_id.in_(filmed))
    if query.categories:
        conditions.append(EventRow.category.in_(query.categories))
    if query.days:
        first, last = (datetime.combine(day, time()) for day in (query.days[0], query.days[-1]))
        conditions += [EventRow.started_at >= first, EventRow.started_at < last + timedelta(1)]
    if query.hours:
        conditions.append(extract("hour", EventRow.started_at).in_(query.hours))
    if query.state:
        conditions.append(EventRow.state == query.state)
    if query.video_ids is not None:
        conditions.append(touching(query.video_ids))
    if query.prompt is not None:
        conditions.append(EventRow.prompt == query.prompt)
    if query.since:
        conditions.append(EventRow.ended_at > query.since)
    if query.until:
        conditions.append(EventRow.started_at <= query.until)
    return conditions


def _ordered[S: Select[*tuple[Any, ...]]](session: Session, chosen: S, query: EventQuery) -> S:
    in_turn = EventRow.video_id, EventRow.start_frame
    if query.order == "time":
        return chosen.order_by(EventRow.started_at.nulls_last(), *in_turn)
    if query.order == "score":
        return chosen.order_by(EventRow.score.desc(), *in_turn)
    # Doubtful events come first, and one from each video before a second from any. A verdict
    # teaches nothing on a test video, and little on one that is labelled normal.
    turn = func.row_number().over(partition_by=EventRow.video_id, order_by=EventRow.doubt.desc())
    turns = select(EventRow.id, turn.label("turn")).where(_at_level(query.threshold)).subquery()
    joined = chosen.join(turns, turns.c.id == EventRow.id)
    return joined.join(VideoRow, VideoRow.id == EventRow.video_id).order_by(
        VideoRow.split.is_(TEST), _is_normal(session), turns.c.turn, EventRow.doubt.desc(), *in_turn
    )


def _is_normal(session: Session) -> ColumnElement[bool]:
    """`Video.is_normal`, as a condition."""
    confirming = select(MarkRow.video_id).join(VideoRow).where(MarkRow.label != NORMAL)
    doubtful = set(session.scalars(confirming.where(VideoRow.label == NORMAL)))
    marks = read_marks(session, VideoRow.id.in_(doubtful)) if doubtful else {}
    refuted = [video_id for video_id, own in marks.items() if standing_confirmations(own)]
    return VideoRow.label.is_(NORMAL) & VideoRow.id.not_in(refuted)


def _as_event(row: Any, videos: dict[int, Video]) -> LibraryEvent:
    video = videos[row.video_id]
    return LibraryEvent(
        row.id,
        video,
        freeze(row, Event),
        pieces_of(row, video.frames),
        Peak(videos[row.peak_video_id], row.peak_at_frame, row.peak_at_s),
        row.box,
        row.ended_at - row.started_at if row.started_at else None,
        State(row.state),
        row.note,
    )
