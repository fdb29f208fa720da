"""Reads datasets and videos from the catalogue."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from itertools import batched
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, func, select, tuple_
from sqlalchemy.orm import Session

from lap_core.datasets.annotation import Mark
from lap_core.errors import ConflictError, LapError, RemovedError
from lap_core.workspace.records import Dataset, Video
from lap_core.workspace.runs import is_timed
from lap_core.workspace.tables import (
    CameraRow,
    ChangeRow,
    DatasetRow,
    MarkRow,
    VideoRow,
    as_mark,
    freeze,
)
from lap_core.workspace.workspace import Workspace

IDS_PER_QUERY = 10_000  # SQLite limits a query's parameters

_OWN_COLUMNS = [c for c in VideoRow.__table__.columns if c.name in Video.__slots__]
# Built once and run without the ORM, since that took longer than a page's few rows do.
_DATASETS = select(DatasetRow.__table__)
_MARKS = select(MarkRow.__table__).join(VideoRow.__table__).order_by(MarkRow.place)
_VIDEOS = (
    select(VideoRow.dataset_id, CameraRow.name, *_OWN_COLUMNS)
    .outerjoin(VideoRow.camera)
    .order_by(VideoRow.dataset_id, VideoRow.name)
)


class Change(NamedTuple):
    field: str
    before: Any
    after: Any
    made_at: datetime


def list_datasets(workspace: Workspace) -> list[Dataset]:
    with workspace.read() as session:
        rows = session.scalars(select(DatasetRow).order_by(DatasetRow.name))
        return [freeze(row, Dataset) for row in rows]


def find_dataset(session: Session, name: str) -> DatasetRow:
    if dataset := session.scalar(select(DatasetRow).filter_by(name=name)):
        return dataset
    known = ", ".join(f"'{each}'" for each in session.scalars(select(DatasetRow.name))) or "none"
    raise LapError(
        f"There is no dataset '{name}'. This workspace has: {known}. Add one with `lap add`."
    )


def id_of_dataset(workspace: Workspace, name: str) -> int | None:
    with workspace.read() as session:
        return session.scalar(select(DatasetRow.id).filter_by(name=name))


def get_dataset(workspace: Workspace, dataset_id: int) -> Dataset:
    with workspace.read() as session:
        return freeze(existing_dataset(session, dataset_id), Dataset)


def existing_dataset(session: Session, dataset_id: int) -> DatasetRow:
    if dataset := session.get(DatasetRow, dataset_id):
        return dataset
    raise RemovedError("The dataset has been removed from the library.")


def read_videos(session: Session, *conditions: ColumnElement[bool]) -> list[Video]:
    """The videos that meet the conditions, by dataset and name, each with its marks."""
    datasets = {row.id: freeze(row, Dataset) for row in session.connection().execute(_DATASETS)}
    marks = read_marks(session, *conditions)
    rows = session.connection().execute(_VIDEOS.where(*conditions))
    names, videos = [column.name for column in _OWN_COLUMNS], []
    for dataset_id, scene, *values in rows:
        own = dict(zip(names, values, strict=True))
        said = marks.get(own["id"], [])
        videos.append(Video(**own, dataset=datasets[dataset_id], marks=said, scene=scene))
    return videos


def read_marks(session: Session, *conditions: ColumnElement[bool]) -> dict[int, list[Mark]]:
    """By id, the marks of each video that meets the conditions and has any."""
    marks: dict[int, list[Mark]] = defaultdict(list)
    for row in session.connection().execute(_MARKS.where(*conditions)):
        marks[row.video_id].append(as_mark(row))
    return dict(marks)


def read_by_id(session: Session, video_ids: Collection[int]) -> dict[int, Video]:
    """Those of these videos that still exist."""
    chunks = batched(video_ids, IDS_PER_QUERY, strict=False)
    return {v.id: v for ids in chunks for v in read_videos(session, VideoRow.id.in_(ids))}


def list_videos(workspace: Workspace, dataset: str | None = None) -> list[Video]:
    with workspace.read() as session:
        if dataset is None:
            return read_videos(session)
        return read_videos(session, VideoRow.dataset_id == find_dataset(session, dataset).id)


def videos_of(workspace: Workspace, dataset_id: int) -> list[Video]:
    """Like `list_videos`, for work during which the dataset may be renamed."""
    with workspace.read() as session:
        return read_videos(session, VideoRow.dataset_id == dataset_id)


def get_videos(workspace: Workspace, video_ids: Collection[int]) -> dict[int, Video]:
    with workspace.read() as session:
        return read_by_id(session, video_ids)


def get_video(workspace: Workspace, video_id: int) -> Video:
    if 0 <= video_id < 2**63 and (found := get_videos(workspace, [video_id])):
        return found[video_id]
    raise LapError(f"This workspace has no video number {video_id}. Choose one in the library.")


def same_cameras(workspace: Workspace, videos: Collection[Video]) -> list[Video]:
    """Every video that could share a run with one of these."""
    cameras = {(video.dataset_id, video.scene) for video in videos if is_timed(video)}
    if not cameras:
        return []
    named = select(CameraRow.id).where(tuple_(CameraRow.dataset_id, CameraRow.name).in_(cameras))
    with workspace.read() as session:
        ids = list(session.scalars(named))
        return read_videos(session, VideoRow.camera_id.in_(ids), VideoRow.started_at.is_not(None))


def existing_video(session: Session, video_id: int) -> VideoRow:
    if video := session.get(VideoRow, video_id):
        return video
    raise ConflictError("This video has been removed from the library.")


def count_videos(workspace: Workspace) -> int:
    with workspace.read() as session:
        return session.scalar(select(func.count(VideoRow.id))) or 0


def embedded_video(workspace: Workspace, dataset: str) -> Video | None:
    """Any one video with footage. All of a dataset's have their pictures from the same encoder."""
    query = select(VideoRow).join(DatasetRow).where(DatasetRow.name == dataset)
    with workspace.read() as session:
        row = session.scalar(query.where(VideoRow.source.is_not(None)).limit(1))
        return row.frozen() if row else None


def history(workspace: Workspace, video_id: int) -> list[Change]:
    query = select(ChangeRow).filter_by(video_id=video_id).order_by(ChangeRow.id)
    with workspace.read() as session:
        return [Change(c.field, c.before, c.after, c.made_at) for c in session.scalars(query)]
