"""Renames and removes videos, datasets and models. Footage is never deleted, not even uploads."""

import os
from collections.abc import Callable, Collection
from functools import partial

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from lap_core.errors import LapError, NotWritableError
from lap_core.workspace import Workspace
from lap_core.workspace.edits import apply_edit, delete_videos
from lap_core.workspace.folder import CATALOGUE, release_reserve
from lap_core.workspace.lookup import check_name, video_named
from lap_core.workspace.models import find_model, list_models
from lap_core.workspace.records import Video
from lap_core.workspace.tables import DatasetRow, JobRow, ModelRow, VideoRow
from lap_core.workspace.unused import delete_unused, stored_for
from lap_core.workspace.videos import existing_video, find_dataset, list_videos


def find_video(workspace: Workspace, dataset: str, name: str) -> Video:
    return video_named(list_videos(workspace, dataset), name)


def rename_video(workspace: Workspace, video_id: int, name: str) -> None:
    """The file keeps its name, and adding it again keeps this one."""
    check_name(name, "video")
    with workspace.write() as session:
        video = existing_video(session, video_id)
        namesake = session.scalar(
            select(VideoRow).filter_by(dataset_id=video.dataset_id, name=name)
        )
        _refuse_if_taken(namesake, video, f"Dataset '{video.dataset.name}' has a video '{name}'")
        apply_edit(session, video, {"name": name})


def rename_dataset(workspace: Workspace, dataset: str, name: str) -> None:
    check_name(name, "dataset")
    with workspace.write() as session:
        record = find_dataset(session, dataset)
        namesake = session.scalar(select(DatasetRow).filter_by(name=name))
        _refuse_if_taken(namesake, record, f"There is a dataset '{name}'")
        record.name = name
        for job in _waiting_adds(session, dataset):
            job.arguments = job.arguments | {"dataset": name}
        for model in session.scalars(select(ModelRow)):
            if model.card["dataset"] == dataset:
                model.card = model.card | {"dataset": name}


def rename_model(workspace: Workspace, model: str, name: str) -> None:
    check_name(name, "model")
    with workspace.write() as session:
        record = session.get_one(ModelRow, find_model(workspace, model).id)
        namesake = session.scalar(select(ModelRow).filter_by(name=name))
        _refuse_if_taken(namesake, record, f"There is a model '{name}'")
        record.name = name


def remove_videos(workspace: Workspace, video_ids: Collection[int]) -> None:
    """Remove videos with their labels and marks. A dataset goes with its last video."""
    unwanted = set(video_ids)
    released = stored_for(video for video in list_videos(workspace) if video.id in unwanted)

    def remove(session: Session) -> None:
        removed = list(filter(None, (session.get(VideoRow, video_id) for video_id in unwanted)))
        delete_videos(session, removed)
        for dataset in {video.dataset for video in removed}:
            if not session.scalar(select(VideoRow.id).filter_by(dataset_id=dataset.id).limit(1)):
                session.delete(dataset)
                for job in _waiting_adds(session, dataset.name):  # they would bring it back
                    job.cancel_requested = True

    _remove(workspace, remove, partial(delete_unused, workspace, released, unwanted))


def remove_dataset(workspace: Workspace, dataset: str) -> None:
    """Remove a dataset with its videos. Models that were trained on it stay."""
    remove_videos(workspace, [video.id for video in list_videos(workspace, dataset)])


def remove_model(workspace: Workspace, model: str) -> None:
    """Remove a model. Datasets that it ranked fall back to the dictionary alone."""
    record = find_model(workspace, model)

    def remove(session: Session) -> None:
        session.execute(delete(ModelRow).filter_by(id=record.id))

    def delete_file() -> None:
        if all(each.file != record.file for each in list_models(workspace) if each.id != record.id):
            (workspace.root / record.file).unlink(missing_ok=True)

    _remove(workspace, remove, delete_file)


def _remove(
    workspace: Workspace, delete_rows: Callable[[Session], None], delete_files: Callable[[], None]
) -> None:
    """Rows go first, so that a failure leaves everything whole, unless a full disk forbids that."""
    for make_room in (partial(release_reserve, workspace.root), delete_files, None):
        try:
            with workspace.write() as session:
                delete_rows(session)
            break
        except NotWritableError:
            if make_room is None or not os.access(workspace.root / CATALOGUE, os.W_OK):
                raise
            make_room()
    delete_files()


def _waiting_adds(session: Session, dataset: str) -> list[JobRow]:
    """The unfinished jobs that know a dataset by its name, since it may not have existed yet."""
    jobs = session.scalars(select(JobRow).where(JobRow.state.in_(("queued", "running"))))
    return [job for job in jobs if job.arguments.get("dataset") == dataset]


def _refuse_if_taken(namesake: object, renamed: object, fact: str) -> None:
    if namesake not in (None, renamed):
        raise LapError(f"{fact} already. Choose another name.")
