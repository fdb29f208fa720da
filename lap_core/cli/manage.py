"""Commands that rename and remove."""

from enum import StrEnum
from typing import Annotated

import typer
from typer import Option

import lap_core
from lap_core.cli import options
from lap_core.cli.terminal import say
from lap_core.errors import LapError


class Thing(StrEnum):
    VIDEO = "video"
    DATASET = "dataset"
    MODEL = "model"


VideoDataset = Annotated[
    str | None, Option("--dataset", metavar="NAME", help="The dataset that has the video.")
]


def rename(
    thing: Thing,
    name: str,
    new_name: str,
    dataset: VideoDataset = None,
    workspace: options.WorkspaceDir = None,
) -> None:
    """Rename a video, a dataset or a model. Files keep their names."""
    from lap_core.library import manage

    opened = lap_core.Workspace(workspace)
    match thing:
        case Thing.VIDEO:
            manage.rename_video(opened, _video_id(opened, dataset, name), new_name)
        case Thing.DATASET:
            manage.rename_dataset(opened, name, new_name)
        case Thing.MODEL:
            manage.rename_model(opened, name, new_name)
    say(f"Renamed the {thing} '{name}' to '{new_name}'.")


def remove(
    thing: Thing,
    name: str,
    dataset: VideoDataset = None,
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
    workspace: options.WorkspaceDir = None,
) -> None:
    """Remove a video, a dataset or a model from the workspace. Footage is never deleted."""
    from lap_core.library import manage

    opened = lap_core.Workspace(workspace)
    if not yes:
        losses = "" if thing is Thing.MODEL else ", with its labels and marks"
        typer.confirm(f"Remove the {thing} '{name}'{losses}?", abort=True, err=True)
    match thing:
        case Thing.VIDEO:
            manage.remove_videos(opened, [_video_id(opened, dataset, name)])
        case Thing.DATASET:
            manage.remove_dataset(opened, name)
        case Thing.MODEL:
            manage.remove_model(opened, name)
    say(f"Removed the {thing} '{name}'.")


def _video_id(workspace: lap_core.Workspace, dataset: str | None, name: str) -> int:
    from lap_core.library.manage import find_video

    if dataset is None:
        raise LapError(f"Say with --dataset which dataset has the video '{name}'.")
    return find_video(workspace, dataset, name).id
