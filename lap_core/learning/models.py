"""Moves models between workspaces, and chooses which one ranks a dataset."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from lap_core.errors import LapError
from lap_core.files import atomic
from lap_core.progress import SILENT, Progress
from lap_core.scoring.factory import open_scorer
from lap_core.scoring.model_files import read_model
from lap_core.workspace import Workspace
from lap_core.workspace.dictionaries import current_dictionary
from lap_core.workspace.lookup import check_name
from lap_core.workspace.models import find_model, list_models, record_model, set_dataset_model
from lap_core.workspace.records import Model
from lap_core.workspace.videos import list_datasets, list_videos


def export_model(workspace: Workspace, name: str, file: Path | str) -> None:
    model = find_model(workspace, name)
    if Path(file).exists():
        raise LapError(f"{file} exists already. Choose another name, or remove it first.")
    with atomic(Path(file)) as partial:
        shutil.copyfile(workspace.root / model.file, partial)


def import_model(
    workspace: Workspace, file: Path | str, name: str | None = None, *, trust: str | None = None
) -> Model:
    """Add a model file to the workspace.

    A head that is not built in is loaded only if `trust` repeats its `module:name`.
    """
    from lap_core.detection.model_file import stated_recipe
    from lap_core.detection.plugins import look_for_plugins_in

    path = Path(file)
    if not path.is_file():
        raise LapError(f"There is no file {file}.")
    check_name(name := name or path.stem, "model")
    folders = None
    if trust is not None and trust == stated_recipe(path).get("head"):
        look_for_plugins_in(Path.cwd())
        folders = [str(Path.cwd())]
    card = read_model(path, trust_plugins=folders is not None).card
    return record_model(workspace, name, path.read_bytes(), card.model_dump(mode="json"), folders)


def import_uploaded_model(workspace: Workspace, file_name: str, data: bytes) -> Model:
    """Add an uploaded model file, which is never trusted to bring code of its own."""
    with TemporaryDirectory() as folder:
        (file := Path(folder, "upload.safetensors")).write_bytes(data)
        try:
            return import_model(workspace, file, Path(file_name).stem)
        except LapError as error:
            raise LapError(str(error).replace(str(file), file_name)) from error


def still_ranked_by_namesake(workspace: Workspace, model: Model) -> list[str]:
    """A note for each dataset that an earlier model of this one's name goes on ranking."""
    earlier = {m.id: m.name for m in list_models(workspace) if m.name == f"{model.name}@{m.id}"}
    return [
        f"'{dataset.name}' is still ranked by the earlier model, now called "
        f"'{earlier[dataset.model_id]}'. `lap models use` changes that."
        for dataset in list_datasets(workspace)
        if dataset.model_id in earlier
    ]


def use_model(
    workspace: Workspace, dataset: str, name: str | None, progress: Progress = SILENT
) -> None:
    """Rank and review a dataset with this model; with None, by the dictionary alone."""
    videos = list_videos(workspace, dataset)
    model = find_model(workspace, name) if name else None
    if model:
        dictionary = current_dictionary(workspace)
        scorer = open_scorer(workspace, videos[0].dataset, dictionary, model, progress=progress)
        scorer.with_streams([video for video in videos if not video.is_overwritten])
    set_dataset_model(workspace, videos[0].dataset_id, model)
