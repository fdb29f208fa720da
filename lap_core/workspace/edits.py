"""Changes what is said about whole videos: label, split, camera and name. Each has a history."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import delete, exists, func, select
from sqlalchemy.orm import Session

from lap_core.datasets.annotation import NORMAL, TEST, TRAIN
from lap_core.datasets.splits import Member, assign_splits
from lap_core.errors import ConflictError, LapError
from lap_core.workspace.events import follow_marks
from lap_core.workspace.records import Json
from lap_core.workspace.summaries import forget_scores, outdate
from lap_core.workspace.tables import CameraRow, ChangeRow, DatasetRow, MarkRow, VideoRow
from lap_core.workspace.videos import existing_dataset, existing_video
from lap_core.workspace.workspace import Workspace


@dataclass(frozen=True)
class Edited:
    """All that one edit changed, by video id and field, with what followed from it."""

    before: dict[int, Json]
    after: dict[int, Json]
    lapsed: dict[int, Json]  # the calibrations that it ended, by dataset id

    @property
    def sent_to_test(self) -> int:
        return sum(values.get("split") == TEST for values in self.after.values())


def edit_videos(
    workspace: Workspace,
    edits: Mapping[int, Mapping[str, object]],
    seen: Mapping[int, Mapping[str, object]] | None = None,
) -> Edited:
    """Set label, split, scene or `reviewed`, by video id. `seen` is what the editor was shown."""
    with workspace.write() as session:
        last_change = session.scalar(select(func.max(ChangeRow.id))) or 0
        videos = [existing_video(session, video_id) for video_id in edits]
        calibrations = {video.dataset: video.dataset.calibration for video in videos}
        for video in videos:
            _refuse_if_changed(video, (seen or {}).get(video.id, {}), edits[video.id])
            if edits[video.id].get("split") and not edits[video.id].get("label", video.label):
                raise LapError(f"'{video.name}' is unlabelled, so it has no split. Label it first.")
            apply_edit(session, video, edits[video.id])
        for dataset in calibrations:
            _fill_splits(session, dataset)
        lapsed = {d.id: own for d, own in calibrations.items() if own and not d.calibration}
        edited = Edited({}, {}, lapsed)
        for each in session.scalars(
            select(ChangeRow).where(ChangeRow.id > last_change).order_by(ChangeRow.id)
        ):
            edited.before.setdefault(each.video_id, {}).setdefault(each.field, each.before)
            edited.after.setdefault(each.video_id, {})[each.field] = each.after
        return edited


def undo_edit(workspace: Workspace, edited: Edited) -> None:
    """Put back all that an edit changed, unless some of it has been changed again since."""
    with workspace.write() as session:
        for video_id, values in edited.before.items():
            video = existing_video(session, video_id)
            _refuse_if_changed(video, edited.after[video_id], values)
            apply_edit(session, video, values)
        for dataset_id, calibration in edited.lapsed.items():
            usable = select(VideoRow.id).filter_by(dataset_id=dataset_id, label=NORMAL, split=TRAIN)
            if set(calibration["videos"]) <= set(session.scalars(usable)):
                dataset = session.get_one(DatasetRow, dataset_id)
                dataset.calibration = dataset.calibration or calibration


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
    if is_stored and "marks" in changes:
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
        return _fill_splits(session, existing_dataset(session, dataset_id))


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


def _refuse_if_changed(
    video: VideoRow, seen: Mapping[str, object], wanted: Mapping[str, object]
) -> None:
    for field, value in seen.items():
        if (now := getattr(video, field)) not in (value, wanted.get(field, value)):
            raise ConflictError(
                f"The {field} of '{video.name}' was just changed elsewhere, to '{now}'. "
                "Make your change again if it still holds."
            )


def _fill_splits(session: Session, dataset: DatasetRow) -> int:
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
