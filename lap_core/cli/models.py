"""Commands that manage trained models."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import lap_core
from lap_core.cli import options
from lap_core.cli.terminal import TerminalProgress, finish, print_json, print_table, say

if TYPE_CHECKING:
    from lap_core.workspace.records import Model

app = typer.Typer(help="List, choose, export and import trained models.", no_args_is_help=True)


@app.command("list")
def list_(workspace: options.WorkspaceDir = None, as_json: options.AsJson = False) -> None:
    """List models, newest first."""
    from lap_core.workspace.models import list_models

    models = list_models(lap_core.Workspace(workspace))
    if as_json:
        return print_json([describe_model(model) for model in models])
    rows = (
        (
            m.name,
            c["dataset"],
            c["recipe"]["base"],
            c["recipe"]["head"],
            c["seed"],
            ", ".join(c["streams"]),
        )
        for m, c in ((model, model.card) for model in models)
    )
    return print_table(("name", "dataset", "recipe", "head", "seed", "streams"), rows)


@app.command()
def use(
    dataset: options.DatasetName,
    model: Annotated[str | None, Argument(help="Without one, the dictionary alone ranks.")] = None,
    workspace: options.WorkspaceDir = None,
) -> None:
    """Rank and review a dataset with this model."""
    from lap_core.learning.models import use_model

    with TerminalProgress() as progress:
        use_model(lap_core.Workspace(workspace), dataset, model, progress)
    say(f"'{dataset}' is now scored by {repr(model) if model else 'the dictionary alone'}.")


@app.command()
def export(model: str, file: Path, workspace: options.WorkspaceDir = None) -> None:
    """Write a model to one file."""
    lap_core.export_model(lap_core.Workspace(workspace), model, file)
    say(f"Wrote {file}.")


@app.command("import")
def import_(
    file: Path,
    name: Annotated[str | None, Option(help="By default, the file's name.")] = None,
    trust: Annotated[
        str | None, Option(metavar="MODULE:NAME", help="Allow this head's code to be imported.")
    ] = None,
    workspace: options.WorkspaceDir = None,
    as_json: options.AsJson = False,
) -> None:
    """Take in a model file from another workspace."""
    from lap_core.learning.models import still_ranked_by_namesake

    model = lap_core.import_model(opened := lap_core.Workspace(workspace), file, name, trust=trust)
    print_json(describe_model(model)) if as_json else say(f"Imported '{model.name}'.")
    finish([], still_ranked_by_namesake(opened, model))


def describe_model(model: Model) -> dict[str, object]:
    card = {key: value for key, value in model.card.items() if key != "trained_on"}
    return {"name": model.name, "seconds": model.seconds, **card}
