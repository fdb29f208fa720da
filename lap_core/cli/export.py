"""Commands that write results to files. None of them replaces a file unless it is told to."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import lap_core
from lap_core.cli import options
from lap_core.cli.events import up_to_date
from lap_core.cli.terminal import TerminalProgress, say
from lap_core.errors import LapError
from lap_core.files import atomic

if TYPE_CHECKING:
    from lap_core.workspace import Workspace
    from lap_core.workspace.records import Json, Video

app = typer.Typer(
    help="Write events, scores, labels, clips, figures and reports.", no_args_is_help=True
)

Records = Annotated[Path, Argument(metavar="FILE", help="A .csv or .json file.")]
AnyDataset = Annotated[str | None, Option("--dataset", metavar="NAME", help="Only this dataset.")]
AnyVideo = Annotated[str | None, Option("--video", metavar="NAME", help="Only this video.")]
Force = Annotated[bool, Option("--force", help="Replace a file that exists.")]


@app.command()
def events(
    file: Records,
    dataset: AnyDataset = None,
    video: AnyVideo = None,
    threshold: Annotated[
        float | None, Option(min=0, max=1, help="In place of the dataset's.")
    ] = None,
    force: Force = False,
    workspace: options.WorkspaceDir = None,
) -> None:
    """Events, highest first, with whether each was confirmed or dismissed."""
    from lap_core.export.records import events_csv, events_json
    from lap_core.library.events import EventQuery, list_events

    write = events_json if _is_json(file, force) else events_csv
    opened = lap_core.Workspace(workspace)
    videos = _videos(opened, dataset, video)
    with up_to_date(opened, videos, threshold):
        query = EventQuery(video_ids=[each.id for each in videos], threshold=threshold)
        _write(file, [write(list_events(opened, query))])


@app.command()
def scores(
    file: Records,
    dataset: AnyDataset = None,
    video: AnyVideo = None,
    force: Force = False,
    workspace: options.WorkspaceDir = None,
) -> None:
    """Every frame's time and score."""
    from lap_core.export.records import scores_csv, scores_json
    from lap_core.scoring.saving import stored_scores

    write = scores_json if _is_json(file, force) else scores_csv
    opened = lap_core.Workspace(workspace)
    videos = _videos(opened, dataset, video)
    with up_to_date(opened, videos):
        _write(file, write(opened, stored_scores(opened, videos)))


@app.command()
def labels(
    file: Path,
    dataset: options.DatasetName,
    force: Force = False,
    workspace: options.WorkspaceDir = None,
) -> None:
    """Labels, truth and marks, as a labels.csv that `lap add` reads back."""
    from lap_core.export.records import labels_csv

    _check_free(file, force)
    opened = lap_core.Workspace(workspace)
    _write(file, [labels_csv(opened, lap_core.list_videos(opened, dataset))])


@app.command()
def clip(
    file: Annotated[Path, Argument(metavar="FILE.mp4")],
    video: Annotated[str, Option(metavar="NAME")],
    start: Annotated[float, Option(min=0, help="In seconds.")],
    end: Annotated[float, Option(min=0, help="In seconds.")],
    dataset: AnyDataset = None,
    force: Force = False,
    workspace: options.WorkspaceDir = None,
) -> None:
    """A stretch of footage, and beside it a record of its source, times and checksums."""
    from lap_core.export.clips import frames_between, record_path, write_clip

    opened = lap_core.Workspace(workspace)
    [found] = _videos(opened, dataset, video)
    if any(
        file.resolve() == (opened.root / v.source).resolve() for v in _videos(opened) if v.source
    ):
        raise LapError(f"{file} is footage in the library, which is never changed.")
    for path in (file, record_path(file)):
        _check_free(path, force)
    write_clip(opened, found, *frames_between(opened, found, start, end), file)
    say(f"Wrote {file} and {record_path(file)}.")


@app.command()
def figures(
    folder: Path,
    dataset: AnyDataset = None,
    video: AnyVideo = None,
    model: options.ModelName = None,
    force: Force = False,
    workspace: options.WorkspaceDir = None,
) -> None:
    """SVG: a video's score curve and Ψ, or a dataset's ROC, precision-recall and classes."""
    from lap_core.export.figures import evaluation_figures, video_figures
    from lap_core.library.explanation import explain

    opened = lap_core.Workspace(workspace)
    subject = _subject(opened, dataset, video, model)
    drawn = (
        evaluation_figures(subject)
        if isinstance(subject, dict)
        else video_figures(explain(opened, subject))
    )
    for name in drawn:
        _check_free(folder / f"{name}.svg", force)
    for name, svg in drawn.items():
        _write(folder / f"{name}.svg", [svg])


@app.command()
def report(
    file: Annotated[Path, Argument(metavar="FILE.html")],
    dataset: AnyDataset = None,
    video: AnyVideo = None,
    model: options.ModelName = None,
    force: Force = False,
    workspace: options.WorkspaceDir = None,
) -> None:
    """One HTML file about a video, or about a dataset's evaluation."""
    from lap_core.export.reports import evaluation_report, video_report

    _check_free(file, force)
    opened = lap_core.Workspace(workspace)
    subject = _subject(opened, dataset, video, model)
    html = (
        evaluation_report(opened, subject)
        if isinstance(subject, dict)
        else video_report(opened, subject)
    )
    _write(file, [html])


def _subject(
    workspace: Workspace, dataset: str | None, video: str | None, model: str | None
) -> Video | Json:
    if video and model:
        raise LapError(
            "A video is shown as its dataset is scored. Choose that with `lap models use`."
        )
    if video:
        [found] = _videos(workspace, dataset, video)
        with up_to_date(workspace, [found]):  # a one-class model may have yet to watch it
            return found
    if not dataset:
        raise LapError("Say what it is about: --video NAME, or --dataset NAME for an evaluation.")
    with TerminalProgress() as progress:
        return lap_core.evaluate(workspace, dataset, model=model, progress=progress).to_json()


def _videos(
    workspace: Workspace, dataset: str | None = None, name: str | None = None
) -> list[Video]:
    from lap_core.workspace.lookup import video_named

    videos = lap_core.list_videos(workspace, dataset)
    return [video_named(videos, name)] if name else videos


def _is_json(file: Path, force: bool) -> bool:
    if file.suffix.lower() not in {".csv", ".json"}:
        raise LapError(f"{file} must end in .csv or .json.")
    _check_free(file, force)
    return file.suffix.lower() == ".json"


def _check_free(file: Path, force: bool) -> None:
    if file.exists() and not force:
        raise LapError(f"{file} exists already. Choose another name, or replace it with --force.")


def _write(file: Path, pieces: Iterable[str]) -> None:
    with atomic(file) as partial, partial.open("w", encoding="utf-8", newline="") as opened:
        opened.writelines(pieces)
    say(f"Wrote {file}.")
