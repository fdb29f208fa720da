"""Renames and removes videos, datasets and models. Footage is never deleted, not even uploads."""

import shutil
from collections.abc import Collection, Iterable
from pathlib import Path

from sqlalchemy import select

from lap_core.errors import LapError
from lap_core.workflows.add import check_name
from lap_core.workspace import Workspace
from lap_core.workspace.lookup import video_named
from lap_core.workspace.models import find_model
from lap_core.workspace.tables import Dataset, Model, Video
from lap_core.workspace.timelines import content_folder
from lap_core.workspace.videos import apply_edit, existing_video, find_dataset, list_videos


def find_video(workspace: Workspace, dataset: str, name: str) -> Video:
    return video_named(list_videos(workspace, dataset), name)


def rename_video(workspace: Workspace, video_id: int, name: str) -> None:
    """The file keeps its name, and adding it again keeps this one."""
    check_name(name, "video")
    with workspace.write() as session:
        video = existing_video(session, video_id)
        namesake = session.scalar(select(Video).filter_by(dataset_id=video.dataset_id, name=name))
        _refuse_if_taken(namesake, video, f"Dataset '{video.dataset.name}' has a video '{name}'")
        apply_edit(session, video, {"name": name})
        video.is_renamed = True


def rename_dataset(workspace: Workspace, dataset: str, name: str) -> None:
    check_name(name, "dataset")
    with workspace.write() as session:
        record = find_dataset(session, dataset)
        namesake = session.scalar(select(Dataset).filter_by(name=name))
        _refuse_if_taken(namesake, record, f"There is a dataset '{name}'")
        record.name = name
        for model in session.scalars(select(Model)):
            if model.card["dataset"] == dataset:
                model.card = model.card | {"dataset": name}


def rename_model(workspace: Workspace, model: str, name: str) -> None:
    check_name(name, "model")
    with workspace.write() as session:
        record = session.get_one(Model, find_model(workspace, model).id)
        namesake = session.scalar(select(Model).filter_by(name=name))
        _refuse_if_taken(namesake, record, f"There is a model '{name}'")
        record.name = name


def remove_videos(workspace: Workspace, video_ids: Collection[int]) -> None:
    """With their labels and marks. A dataset goes with its last video."""
    unwanted = set(video_ids)
    with workspace.write() as session:
        videos = list(session.scalars(select(Video)))
        removed = [video for video in videos if video.id in unwanted]
        kept = [video for video in videos if video.id not in unwanted]
        unused = _computed(workspace.root, removed) - _computed(workspace.root, kept)
        for video in removed:
            session.delete(video)
        session.flush()
        inhabited = {video.dataset_id for video in kept}
        for dataset in {video.dataset for video in removed}:
            if dataset.id not in inhabited:
                session.delete(dataset)
            elif dataset.calibration and unwanted.intersection(dataset.calibration["videos"]):
                dataset.calibration = None
    for path in unused:  # only now, so that a failure above leaves every video whole
        _delete(path)


def remove_dataset(workspace: Workspace, dataset: str) -> None:
    """Models that were trained on it stay."""
    remove_videos(workspace, [video.id for video in list_videos(workspace, dataset)])


def remove_model(workspace: Workspace, model: str) -> None:
    """Datasets that it ranked fall back to the dictionary alone."""
    with workspace.write() as session:
        session.delete(record := session.get_one(Model, find_model(workspace, model).id))
        is_shared = session.scalar(select(Model.id).filter_by(file=record.file)) is not None
    if not is_shared:
        _delete(workspace.root / record.file)


def _refuse_if_taken(namesake: object, renamed: object, fact: str) -> None:
    if namesake not in (None, renamed):
        raise LapError(f"{fact} already. Choose another name.")


def _computed(root: Path, videos: Iterable[Video]) -> set[Path]:
    """What the workspace holds for these videos. Videos with the same content share it."""
    paths: set[Path] = set()
    for video in videos:
        paths.update(root / stream["file"] for stream in video.streams.values())
        if video.source:
            paths.add(content_folder(root, video.content_key))
        if video.captions:
            paths.add(root / video.captions["file"])
    # A content folder goes whole or not at all: a video that shares it may yet use any file in it.
    return {path for path in paths if path.parent not in paths}


def _delete(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    elif path.suffix == ".json":  # captions, whose embeddings lie beside them
        for each in path.parent.glob(f"{path.stem}*"):
            each.unlink()
    else:
        path.unlink(missing_ok=True)
