"""Datasets and videos in the catalogue: finding and editing them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from lap_core.datasets.annotation import NORMAL, TEST, TRAIN
from lap_core.datasets.splits import Member, assign_splits
from lap_core.errors import ConflictError, LapError, RemovedError
from lap_core.workspace.tables import Change, Dataset, Derived, Json, Video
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


def list_datasets(workspace: Workspace) -> list[Dataset]:
    with workspace.read() as session:
        return list(session.scalars(select(Dataset).order_by(Dataset.name)))


def find_dataset(session: Session, name: str) -> Dataset:
    if dataset := session.scalar(select(Dataset).where(Dataset.name == name)):
        return dataset
    known = ", ".join(f"'{each}'" for each in session.scalars(select(Dataset.name))) or "none"
    raise LapError(
        f"There is no dataset '{name}'. This workspace has: {known}. Add one with `lap add`."
    )


def id_of_dataset(workspace: Workspace, name: str) -> int | None:
    with workspace.read() as session:
        return session.scalar(select(Dataset.id).filter_by(name=name))


def get_dataset(workspace: Workspace, dataset_id: int) -> Dataset:
    with workspace.read() as session:
        return existing_dataset(session, dataset_id)


def existing_dataset(session: Session, dataset_id: int) -> Dataset:
    if dataset := session.get(Dataset, dataset_id):
        return dataset
    raise RemovedError("The dataset has been removed from the library.")


def videos_of(workspace: Workspace, dataset_id: int) -> list[Video]:
    """Like `list_videos`, for work during which the dataset may be renamed."""
    query = select(Video).filter_by(dataset_id=dataset_id).order_by(Video.name)
    with workspace.read() as session:
        return list(session.scalars(query))


def count_videos(workspace: Workspace) -> int:
    with workspace.read() as session:
        return session.scalar(select(func.count(Video.id))) or 0


def list_videos(workspace: Workspace, dataset: str | None = None) -> list[Video]:
    query = select(Video).order_by(Video.dataset_id, Video.name)
    with workspace.read() as session:
        if dataset is not None:
            query = query.where(Video.dataset_id == find_dataset(session, dataset).id)
        return list(session.scalars(query))


def embedded_video(workspace: Workspace, dataset: str) -> Video | None:
    """Any one video with footage. All of a dataset's have their pictures from the same encoder."""
    query = select(Video).join(Dataset).where(Dataset.name == dataset, Video.source.is_not(None))
    with workspace.read() as session:
        return session.scalar(query.limit(1))


def get_video(workspace: Workspace, video_id: int) -> Video:
    with workspace.read() as session:
        if 0 <= video_id < 2**63 and (video := session.get(Video, video_id)):
            return video
    raise LapError(f"This workspace has no video number {video_id}. Choose one in the library.")


def existing_video(session: Session, video_id: int) -> Video:
    if video := session.get(Video, video_id):
        return video
    raise ConflictError("This video has been removed from the library.")


def edit_videos(
    workspace: Workspace,
    edits: Mapping[int, Mapping[str, object]],
    seen: Mapping[int, Mapping[str, object]] | None = None,
) -> Edited:
    """Set label, split, scene or `reviewed`, by video id. `seen` is what the editor was shown."""
    with workspace.write() as session:
        last_change = session.scalar(select(func.max(Change.id))) or 0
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
            select(Change).where(Change.id > last_change).order_by(Change.id)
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
            usable = select(Video.id).filter_by(dataset_id=dataset_id, label=NORMAL, split=TRAIN)
            if set(calibration["videos"]) <= set(session.scalars(usable)):
                dataset = session.get_one(Dataset, dataset_id)
                dataset.calibration = dataset.calibration or calibration


def delete_videos(session: Session, videos: Collection[Video]) -> None:
    """Delete their rows, and the calibrations that were made from them."""
    for video in videos:
        if video.id in (video.dataset.calibration or {}).get("videos", ()):
            video.dataset.calibration = None
        session.execute(delete(Derived).filter_by(subject=f"summary/{video.id}"))
        session.delete(video)
    session.flush()


def fill_splits(workspace: Workspace, dataset_id: int) -> int:
    """Give each labelled video that has no split one. Returns how many got one."""
    with workspace.write() as session:
        return _fill_splits(session, existing_dataset(session, dataset_id))


def history(workspace: Workspace, video_id: int) -> list[Change]:
    with workspace.read() as session:
        return list(
            session.scalars(select(Change).filter_by(video_id=video_id).order_by(Change.id))
        )


def _refuse_if_changed(
    video: Video, seen: Mapping[str, object], wanted: Mapping[str, object]
) -> None:
    for field, value in seen.items():
        if (now := getattr(video, field)) not in (value, wanted.get(field, value)):
            raise ConflictError(
                f"The {field} of '{video.name}' was just changed elsewhere, to '{now}'. "
                "Make your change again if it still holds."
            )


def apply_edit(session: Session, video: Video, values: Mapping[str, object]) -> None:
    if not values.get("label", video.label):
        values = {**values, "split": None}
    for field, value in values.items():
        if value != getattr(video, field):
            if video.id is not None:
                before = getattr(video, field)
                session.add(Change(video_id=video.id, field=field, before=before, after=value))
            setattr(video, field, value)
    calibration = video.dataset.calibration
    if (
        calibration
        and video.id in calibration["videos"]
        and (video.label, video.split) != (NORMAL, TRAIN)
    ):
        video.dataset.calibration = None  # it would carry test or abnormal footage into every score


def _fill_splits(session: Session, dataset: Dataset) -> int:
    labelled = select(Video).filter_by(dataset=dataset).where(Video.label.is_not(None))
    if not session.scalar(labelled.where(Video.split.is_(None)).limit(1)):
        return 0
    videos = list(session.scalars(labelled.order_by(Video.path)))
    members = [Member(each.path, each.label == NORMAL, each.scene, each.split) for each in videos]
    watched = set(session.scalars(select(Video.scene).filter_by(dataset=dataset, label=None)))
    splits = assign_splits(members, {scene for scene in watched if scene})
    for video, split in zip(videos, splits, strict=True):
        apply_edit(session, video, {"split": split})
    return sum(member.split is None for member in members)
