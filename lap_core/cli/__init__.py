"""The `lap` command. Each command imports the engine when it runs, so that help is instant."""

import gc
import sys

import typer

from lap_core.cli import (
    doctor,
    events,
    export,
    footage,
    learning,
    manage,
    models,
    prompts,
    quality,
    search,
    serve,
)
from lap_core.errors import LapError

app = typer.Typer(
    help="Find anomalies in video from sentences that describe them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    serve.demo,
    serve.ui,
    footage.score,
    footage.add,
    footage.import_,
    footage.videos,
    events.events,
    search.search,
    quality.calibrate,
    learning.caption,
    learning.train,
    quality.evaluate,
    learning.experiment,
    manage.rename,
    manage.remove,
    doctor.doctor,
):
    app.command(command.__name__.rstrip("_"))(command)
app.add_typer(export.app, name="export")
app.add_typer(models.app, name="models")
app.add_typer(prompts.app, name="prompts")


def main() -> None:
    # Imports and records make objects that last, and searching them for garbage frees nothing.
    gc.set_threshold(10_000)
    try:
        app(prog_name="lap")
    except (LapError, OSError) as error:
        sys.exit(f"Error: {error}")
