"""Changes what is said about whole videos: label, split, camera and name. Each has a history."""

from collections.abc import Collection, Mapping
from typing import Any

from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session

from lap_core.datasets.annotation import NORMAL, TRAIN
from lap_core.datasets.splits import Member, assign_splits
from lap_core.workspace.events import follow_marks
from lap_core.workspace.summaries import (
    forget_scores,
    outdate,
    outdate_after_marking,
    outdate_if_dismissing,
)
from lap_core.workspace.tables import CameraRow, ChangeRow, DatasetRow, MarkRow, VideoRow
from lap_core.workspace.videos import existing_dataset
from lap_core.workspace.workspace import Workspace


def apply_edit(session: Session, video: VideoRow, values: Mapping[str, Any]) -> None:
    """Set these fields, and for a video that is stored already, note each change in its history."""
    if not values.get("label", video.label):
        values = {**values, "split": None}
    changes = {field: value for field, value in values.items() if value != getattr(video, field)}
    is_stored = video.id is not None
    if moves := is_stored and changes.keys() & {"scene", "start_time"}:
        outdate(session, video)  # its neighbours where it was
    for field, value in changes.items():
        if is_stored:
            before = getattr(video, field)
            session.add(ChangeRow(video_id=video.id, field=field, before=before, after=value))
        _set(session, video, field, value)
    if moves:
        outdate(session, video)
    elif is_stored and "split" in changes:
        outdate_if_dismissing(session, video)
    if is_stored and "marks" in changes:
        outdate_after_marking(session, video, was_normal=False)
        follow_marks(session, [video.id])
    calibration = video.dataset.calibration
    is_usable = (video.label, video.split) == (NORMAL, TRAIN)
    if calibration and not is_usable and video.id in calibration["videos"]:
        video.dataset.calibration = None  # it would carry test or abnormal footage into every score


def delete_videos(session: Session, videos: Collection[VideoRow]) -> None:
    """Delete their rows, and the calibrations that were made from them."""
    cameras = {video.camera_id for video in videos}
    for video in videos:
        if video.id in (video.dataset.calibration or {}).get("videos", ()):
            video.dataset.calibration = None
        forget_scores(session, video)
        session.delete(video)
    session.flush()
    for camera_id in cameras:
        _delete_if_unused(session, camera_id)


def fill_splits(workspace: Workspace, dataset_id: int) -> int:
    """Give each labelled video that has no split one. Returns how many got one."""
    with workspace.write() as session:
        return assign_missing_splits(session, existing_dataset(session, dataset_id))


def _set(session: Session, video: VideoRow, field: str, value: Any) -> None:
    if field == "scene":
        earlier = video.camera
        video.camera = _camera_named(session, video.dataset, value) if value else None
        if earlier and video.id is not None:
            session.flush()
            _delete_if_unused(session, earlier.id)
    elif field == "marks":  # a file's marks only ever join those that are there
        video.mark_rows.extend(MarkRow(**mark) for mark in value[len(video.mark_rows) :])
    else:
        setattr(video, field, value)


def _camera_named(session: Session, dataset: DatasetRow, name: str) -> CameraRow:
    if not (
        camera := session.scalar(select(CameraRow).filter_by(dataset_id=dataset.id, name=name))
    ):
        session.add(camera := CameraRow(dataset_id=dataset.id, name=name))
        session.flush()
    return camera


def _delete_if_unused(session: Session, camera_id: int | None) -> None:
    is_used = exists().where(VideoRow.camera_id == camera_id)
    session.execute(delete(CameraRow).where(CameraRow.id == camera_id, ~is_used))


def assign_missing_splits(session: Session, dataset: DatasetRow) -> int:
    labelled = select(VideoRow).filter_by(dataset=dataset).where(VideoRow.label.is_not(None))
    if not session.scalar(labelled.where(VideoRow.split.is_(None)).limit(1)):
        return 0
    videos = list(session.scalars(labelled.order_by(VideoRow.path)))
    members = [Member(each.path, each.label == NORMAL, each.scene, each.split) for each in videos]
    unlabelled = (
        select(CameraRow.name)
        .filter_by(dataset_id=dataset.id)
        .join(VideoRow)
        .where(VideoRow.label.is_(None))
    )
    splits = assign_splits(members, set(session.scalars(unlabelled)))
    for video, split in zip(videos, splits, strict=True):
        apply_edit(session, video, {"split": split})
    return sum(member.split is None for member in members)
