"""Trained models in the catalogue."""

from sqlalchemy import select

from lap_core.errors import LapError
from lap_core.files import flush_to_disk
from lap_core.workspace.arrays import store
from lap_core.workspace.records import Json, Model
from lap_core.workspace.tables import ModelRow, freeze
from lap_core.workspace.videos import existing_dataset
from lap_core.workspace.workspace import Workspace

_LONGEST_STEM = 90  # leaves room for the number


def list_models(workspace: Workspace) -> list[Model]:
    """List the trained models, newest first."""
    with workspace.read() as session:
        rows = session.scalars(select(ModelRow).order_by(ModelRow.id.desc()))
        return [freeze(row, Model) for row in rows]


def find_model(workspace: Workspace, name_or_id: str | int) -> Model:
    models = list_models(workspace)
    if model := next((each for each in models if name_or_id in (each.name, each.id)), None):
        return model
    known = ", ".join(f"'{each.name}'" for each in models) or "none"
    raise LapError(
        f"There is no model '{name_or_id}'. This workspace has: {known}. Make one with `lap train`."
    )


def next_model_name(workspace: Workspace, dataset: str) -> str:
    """The dataset's name, and a number above those of its other models."""
    stem = f"{dataset[:_LONGEST_STEM]}-"
    endings = (each.name.removeprefix(stem) for each in list_models(workspace) if stem in each.name)
    return f"{stem}{1 + max((int(each) for each in endings if each.isdecimal()), default=0)}"


def record_model(
    workspace: Workspace,
    name: str,
    data: bytes,
    card: Json,
    plugin_folders: list[str] | None,
    seconds: float | None = None,
) -> Model:
    """Store a model's file, and list it in the catalogue.

    An earlier model of that name is kept as `name@id`, and goes on ranking its datasets.
    """
    file = store(workspace.root, "models", data, ".safetensors")
    flush_to_disk(workspace.root / file)
    with workspace.write() as session:
        if earlier := session.scalar(select(ModelRow).filter_by(name=name)):
            earlier.name = f"{name}@{earlier.id}"
            session.flush()
        model = ModelRow(
            name=name, file=file, card=card, plugin_folders=plugin_folders, seconds=seconds
        )
        session.add(model)
        session.flush()
        return freeze(model, Model)


def set_dataset_model(workspace: Workspace, dataset_id: int, model: Model | None) -> None:
    with workspace.write() as session:
        existing_dataset(session, dataset_id).model_id = model.id if model else None
