"""Commands that take in and list footage."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import lap_core
from lap_core.cli import options
from lap_core.cli.terminal import TerminalProgress, finish, print_json, print_table, say
from lap_core.wording import clock_time, counted

if TYPE_CHECKING:
    from lap_core.library.adding import AddReport, FastPass
    from lap_core.workspace import Workspace
    from lap_core.workspace.records import Video

_SHOWN_AFTER_ADDING = 10


def score(
    videos: Annotated[list[Path], Argument(metavar="VIDEO...", help="Video files or folders.")],
    prompts: options.PromptsFile = None,
    model: options.ModelName = None,
    scene: Annotated[
        str | None, Option(metavar="NAME", help="The camera, for a one-class model.")
    ] = None,
    forecast: Annotated[
        bool, Option("--forecast", help="Add forecasts 0.5 to 3 s ahead to the JSON.")
    ] = False,
    encoder: options.EncoderName = None,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    every_snippet: options.EverySnippet = False,
    workspace: options.WorkspaceDir = None,
    as_json: options.AsJson = False,
) -> None:
    """Score files and print their events. Nothing is stored."""
    with TerminalProgress() as progress:
        report = lap_core.score(
            videos,
            prompts=prompts,
            model=model,
            scene=scene,
            forecast=forecast,
            workspace=lap_core.Workspace.if_present(workspace),
            encoder=encoder,
            compute=lap_core.Compute(device, precision),
            every_snippet=every_snippet,
            progress=progress,
        )
    if as_json:
        print_json([video.to_json() for video in report.videos])
    else:
        for video in sorted(report.videos, key=lambda video: -video.scores.peak().score):
            peak = video.scores.peak()
            quiet = f"no events (highest score {peak.score:.2f} at {clock_time(peak.start_s, 1)})"
            say(f"{video.name}: {counted(len(video.events), 'event') if video.events else quiet}")
            for event in video.events:
                span = f"{clock_time(event.start_s, 1)} – {clock_time(event.end_s, 1)}"
                say(f"  {span}  {event.score:.2f}  {event.reason}")
    damaged = [f"{video.name} is {video.damage}." for video in report.videos if video.damage]
    finish(report.problems, [*damaged, *report.notes])


def _fast_pass(
    encoder: options.EncoderName = None,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    every_snippet: options.EverySnippet = False,
    skim: Annotated[
        bool, Option("--skim", help="For archives: read keyframes, then only the best moments.")
    ] = False,
) -> FastPass:
    return lap_core.FastPass(encoder, lap_core.Compute(device, precision), every_snippet, skim)


@options.group("fast_pass", _fast_pass)
def add(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Videos or dataset folders.")],
    dataset: options.DatasetName,
    pattern: Annotated[
        str | None,
        Option(help="Camera and start in file names, as in '{camera}_%Y-%m-%d_%H-%M-%S'."),
    ] = None,
    preview: Annotated[
        bool, Option("--preview", help="Show the labels, cameras and times found; add nothing.")
    ] = False,
    *,
    fast_pass: FastPass,
    cluster: options.Cluster = None,
    workspace: options.WorkspaceDir = None,
    as_json: options.AsJson = False,
) -> None:
    """Add videos or a dataset folder, and run the fast pass."""
    if preview:
        return _preview(paths, pattern, as_json)
    opened = lap_core.Workspace(workspace)
    with TerminalProgress() as progress:
        report = lap_core.add(
            opened,
            paths,
            dataset,
            pattern=pattern,
            **vars(fast_pass),
            cluster=cluster,
            progress=progress,
        )
    return _report(opened, report, dataset, as_json)


@options.group("fast_pass", _fast_pass)
def import_(
    benchmark: Annotated[
        str,
        Argument(
            metavar="FORMAT",
            help="ucf-crime, xd-violence, tad, shanghaitech, shanghaitech-one-class, "
            "shanghaitech-sd, avenue, iitb-corridor, nwpu-campus or nwpu-campus-weak.",
        ),
    ],
    root: Annotated[Path, Argument(help="The folder with the benchmark's lists and files.")],
    dataset: options.DatasetName,
    features: Annotated[
        Path | None, Option(metavar="DIR", help="Published .npy features, if not under ROOT.")
    ] = None,
    stream: Annotated[str | None, Option(metavar="NAME", help="A name for those features.")] = None,
    features_encoder: Annotated[
        str | None, Option(metavar="NAME", help="The model that made them.")
    ] = None,
    *,
    fast_pass: FastPass,
    cluster: options.Cluster = None,
    workspace: options.WorkspaceDir = None,
    as_json: options.AsJson = False,
) -> None:
    """Add a benchmark in its own layout, with its videos, its published features or both."""
    opened = lap_core.Workspace(workspace)
    with TerminalProgress() as progress:
        report = lap_core.import_benchmark(
            opened,
            benchmark,
            root,
            dataset,
            features=features,
            stream=stream,
            features_encoder=features_encoder,
            fast_pass=fast_pass,
            cluster=cluster,
            progress=progress,
        )
    _report(opened, report, dataset, as_json)


def videos(
    dataset: Annotated[str | None, Option(metavar="NAME", help="Only this dataset.")] = None,
    workspace: options.WorkspaceDir = None,
    as_json: options.AsJson = False,
) -> None:
    """List videos."""
    rows = [
        _describe(each) for each in lap_core.list_videos(lap_core.Workspace(workspace), dataset)
    ]
    if as_json:
        print_json(rows)
    elif rows:
        shown = ("dataset", "name", "frames", "duration_s", "label", "split", "scene", "damage")
        print_table(shown, ([row[column] for column in shown] for row in rows))
    else:
        say("No videos yet. Add some with `lap add PATH --dataset NAME`.")


def _report(workspace: Workspace, report: AddReport, dataset: str, as_json: bool) -> None:
    from lap_core.library.ranking import bring_up_to_date, rank

    # Scoring captions would load a model, and importing them should not.
    with TerminalProgress() as progress:
        dataset_ids = {video.dataset_id for video in report.videos}
        bring_up_to_date(workspace, dataset_ids, progress, only_footage=True)
    ranked = rank(workspace, [video for video in report.videos if video.source])
    if as_json:
        added = [_describe(video) for video in report.videos]
        print_json({"videos": added, "problems": report.problems, "notes": report.notes})
    elif report.videos:
        say(f"Added {counted(len(report.videos), 'video')} to '{dataset}'. `lap ui` shows them.")
    if not as_json and (peaks := [(each, each.peak) for each in ranked if each.peak]):
        print_table(
            ("Highest scores", "Label", "Peak", "At", "Prompt"),
            (
                (
                    each.video.name,
                    each.video.label,
                    f"{peak.score:.2f}",
                    clock_time(peak.start_s),
                    each.reason or None,
                )
                for each, peak in peaks[:_SHOWN_AFTER_ADDING]
            ),
        )
    finish(
        report.problems, [*report.notes, *(str(each.unscored) for each in ranked if each.unscored)]
    )


def _describe(video: Video) -> dict[str, object]:
    columns = ("id", "name", "path", "frames", "label", "split", "scene", "start_time", "damage")
    about = {"dataset": video.dataset.name, "duration_s": round(video.duration_s, 6)}
    about |= {"streams": sorted(video.streams), "has_captions": bool(video.captions)}
    about |= {"skimmed": video.skimmed}
    return {column: getattr(video, column) for column in columns} | about


def _preview(paths: list[Path], pattern: str | None, as_json: bool) -> None:
    from lap_core.datasets.folder import find_videos

    listing = find_videos(paths, pattern)
    rows = [{"path": entry.path, **vars(entry.annotation)} for entry in listing.entries]
    if as_json:
        print_json(rows)
    else:
        shown = ("path", "label", "split", "scene", "start_time")
        print_table(shown, ([row[column] for column in shown] for row in rows))
    finish(listing.problems, listing.notes)
