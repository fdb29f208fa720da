"""Commands that manage the workspace's dictionary."""

from dataclasses import asdict
from typing import Annotated

import typer
from typer import Argument

import lap_core
from lap_core.cli import options
from lap_core.cli.terminal import TerminalProgress, print_json, print_table, say
from lap_core.wording import counted

app = typer.Typer(help="Manage prompt dictionaries.", no_args_is_help=True)

_SOURCE_HELP = "A file, a built-in dictionary, or a version from `lap prompts list`."


@app.command("list")
def list_(workspace: options.WorkspaceDir = None, as_json: options.AsJson = False) -> None:
    """List the workspace's versions, newest first, and the built-in dictionaries."""
    from lap_core.scoring.dictionaries import available_dictionaries

    rows = [asdict(each) for each in available_dictionaries(lap_core.Workspace(workspace))]
    if as_json:
        print_json(rows)
    else:
        print_table(list(rows[0]), (list(row.values()) for row in rows))


@app.command()
def show(
    source: Annotated[str | None, Argument(help=_SOURCE_HELP)] = None,
    workspace: options.WorkspaceDir = None,
    as_json: options.AsJson = False,
) -> None:
    """Print a dictionary as YAML, ready to edit. The default is the one in use."""
    from lap_core.scoring.dictionaries import choose_dictionary

    dictionary = choose_dictionary(lap_core.Workspace.if_present(workspace), source)
    if as_json:
        print_json(asdict(dictionary) | {"version": dictionary.version})
    else:
        typer.echo(dictionary.to_yaml().encode(), nl=False)


@app.command()
def use(
    source: Annotated[str, Argument(help=_SOURCE_HELP)],
    workspace: options.WorkspaceDir = None,
    as_json: options.AsJson = False,
) -> None:
    """Score the workspace with this dictionary from now on."""
    from lap_core.library.ranking import use_dictionary

    with TerminalProgress() as progress:
        dictionary = use_dictionary(lap_core.Workspace(workspace), source, progress)
    if as_json:
        print_json({"name": dictionary.name, "version": dictionary.version})
    else:
        size = counted(len(dictionary.prompts), "prompt")
        say(f"Now using '{dictionary.name}' ({size}, version {dictionary.version}).")
