"""Commands that caption, train and experiment."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import lap_core
from lap_core.cli import options
from lap_core.cli.models import describe_model
from lap_core.cli.terminal import TerminalProgress, finish, print_json, print_table, say
from lap_core.wording import counted

Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting of the recipe.")
]


def caption(
    dataset: options.DatasetName,
    budget: Annotated[float, Option(help="At most this many captions per minute of footage.")] = 20,
    every_snippet: Annotated[
        bool, Option("--every-snippet", help="Caption every snippet.")
    ] = False,
    captioner: Annotated[
        str | None, Option(metavar="NAME", help="An image-text-to-text model (LAP_CAPTIONER).")
    ] = None,
    sentence_encoder: Annotated[
        str | None, Option(metavar="NAME", help="The model that embeds this dataset's captions.")
    ] = None,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    cluster: options.Cluster = None,
    workspace: options.WorkspaceDir = None,
    as_json: options.AsJson = False,
) -> None:
    """Describe the footage in sentences, where its picture changes."""
    settings = lap_core.CaptionPass(
        captioner, budget, every_snippet, lap_core.Compute(device, precision)
    )
    with TerminalProgress() as progress:
        report = lap_core.caption(
            lap_core.Workspace(workspace),
            dataset,
            settings,
            sentence_encoder=sentence_encoder,
            cluster=cluster,
            progress=progress,
        )
    if as_json:
        print_json(asdict(report))
    else:
        say(f"Wrote {counted(report.captions, 'caption')} for {counted(report.videos, 'video')}.")
    finish(report.problems)


def train(
    dataset: options.DatasetName,
    name: Annotated[str, Option(metavar="MODEL", help="The new model's name.")],
    recipe: Annotated[str, Option(help="default, paper, one-class or a YAML file.")] = "default",
    head: Annotated[
        str | None, Option(help="Another head for the recipe, such as rtfm or forward-backward.")
    ] = None,
    settings: Settings = None,
    seed: Annotated[int, Option(help="On a CPU, the same seed gives the same model.")] = 0,
    prompts: options.PromptsFile = None,
    device: options.Device = "auto",
    workspace: options.WorkspaceDir = None,
    as_json: options.AsJson = False,
) -> None:
    """Train on the train split."""
    from lap_core.learning.models import still_ranked_by_namesake
    from lap_core.learning.recipes import parse_settings

    opened = lap_core.Workspace(workspace)
    with TerminalProgress() as progress:
        model = lap_core.train(
            opened,
            dataset,
            name,
            recipe=recipe,
            settings=parse_settings(settings or []) | ({"head": head} if head else {}),
            seed=seed,
            prompts=prompts,
            compute=lap_core.Compute(device, "auto"),
            progress=progress,
        )
    if as_json:
        print_json(describe_model(model))
    else:
        videos = " and ".join(f"{count:,} {kind}" for kind, count in model.card["videos"].items())
        streams = ", ".join(model.card["streams"])
        say(f"Trained '{name}' on {videos} videos ({streams}) in {model.seconds:.0f} s.")
        say("Measure it with `lap evaluate --model`, and rank with it through `lap models use`.")
    finish([], still_ranked_by_namesake(opened, model))


def experiment(
    kind: Annotated[str, Argument(help="main, ablation, open-set, cross-dataset or hosts.")],
    datasets: Annotated[list[str], Option("--dataset", metavar="NAME...", help="One or more.")],
    more_datasets: Annotated[list[str] | None, Argument(hidden=True, metavar="")] = None,
    recipe: Annotated[str | None, Option(help="default, paper or a YAML file.")] = None,
    settings: Settings = None,
    seeds: Annotated[int, Option(help="Runs per row.")] = 5,
    prompts: options.PromptsFile = None,
    categories: Annotated[
        list[str] | None, Option("--category", help="For open-set: a category to leave out.")
    ] = None,
    paper_encoders: Annotated[
        bool, Option("--paper-encoders", help="Use CLIP, SimCSE and a caption per snippet.")
    ] = False,
    output: Annotated[Path | None, Option(metavar="DIR", help="Where the tables go.")] = None,
    device: options.Device = "auto",
    cluster: options.Cluster = None,
    workspace: options.WorkspaceDir = None,
    as_json: options.AsJson = False,
) -> None:
    """Run a table of the paper. If it is interrupted, the same command goes on from there."""
    from lap_core.learning.recipes import parse_settings

    with TerminalProgress() as progress:
        report = lap_core.experiment(
            lap_core.Workspace(workspace),
            kind,
            [*datasets, *(more_datasets or [])],
            recipe=recipe,
            settings=parse_settings(settings or []),
            seeds=seeds,
            prompts=prompts,
            categories=categories or (),
            paper_encoders=paper_encoders,
            output=output,
            compute=lap_core.Compute(device),
            cluster=cluster,
            progress=progress,
        )
    if as_json:
        return print_json(asdict(report) | {"folder": str(report.folder)})
    for table in report.tables.values():
        header, *rows = table.cells()
        say(table.title)
        print_table(header, rows)
        say("")
    for note in dict.fromkeys(note for table in report.tables.values() for note in table.notes):
        say(note)
    return say(f"JSON, CSV, Markdown and LaTeX are in {report.folder}")
