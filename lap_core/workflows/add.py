"""Adds footage to a dataset."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from lap_core.datasets.annotation import frame_range
from lap_core.datasets.folder import Entry, find_videos
from lap_core.encoders.compute import Compute
from lap_core.encoders.image_text import ImageTextEncoder, open_encoder
from lap_core.errors import LapError
from lap_core.progress import SILENT, Progress
from lap_core.workflows.analyse import Analyser
from lap_core.workflows.batch import analyse_all
from lap_core.workflows.scorers import encoder_of, prompt_scorer
from lap_core.workspace import Workspace
from lap_core.workspace.dictionaries import current_dictionary
from lap_core.workspace.tables import Video
from lap_core.workspace.timelines import load_index
from lap_core.workspace.videos import Content, fill_splits, list_videos, record_video, sample_video


@dataclass
class AddReport:
    videos: list[Video] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # files and rows that were left out
    notes: list[str] = field(default_factory=list)


def add(
    workspace: Workspace,
    paths: Iterable[Path | str],
    dataset: str,
    *,
    pattern: str | None = None,
    encoder: str | None = None,
    compute: Compute | None = None,
    every_snippet: bool = False,
    assign_splits: bool = True,
    progress: Progress = SILENT,
) -> AddReport:
    """Add videos or dataset folders and run the fast pass. Each video is saved as it finishes.

    `pattern` reads camera and start from file names, as in `{camera}_%Y-%m-%d_%H-%M-%S`.
    """
    check_dataset_name(dataset)
    listing = find_videos(paths, pattern)
    report = AddReport(problems=listing.problems, notes=listing.notes)
    if not listing.entries:
        return report
    model = prepare_encoder(workspace, dataset, encoder, compute, progress)
    analyser = Analyser(workspace.root, model, every_snippet)
    with closing(analyse_all(analyser, listing.entries, progress)) as outcomes:
        for entry, content in outcomes:
            if isinstance(content, LapError):
                report.problems.append(str(content))
            elif misfit := _misfit(workspace, entry, content):
                report.problems.append(misfit)
            else:
                report.videos.append(record_video(workspace, dataset, entry, content))
                if content.damage:
                    report.notes.append(f"{entry.path} is {content.damage}.")
    if report.videos and assign_splits and (count := fill_splits(workspace, dataset)):
        report.notes.append(f"{count} labelled videos had no split and were given one.")
    # Names and splits may have changed as later videos arrived.
    added = {video.id for video in report.videos}
    report.videos = [v for v in list_videos(workspace, dataset) if v.id in added] if added else []
    return report


def check_dataset_name(name: str) -> None:
    if not (0 < len(name) <= 100 and name.isprintable() and name == name.strip()):
        raise LapError(
            f"'{name}' cannot name a dataset. Use 1 to 100 characters, with no space at either end."
        )


def prepare_encoder(
    workspace: Workspace,
    dataset: str,
    name: str | None = None,
    compute: Compute | None = None,
    progress: Progress = SILENT,
) -> ImageTextEncoder:
    """The dataset's encoder, with the prompts embedded so that each video is scored at once."""
    earlier = sample_video(workspace, dataset)
    if earlier:
        encoder = encoder_of(earlier, name, compute, progress)
    else:
        encoder = open_encoder(name, compute, progress)
    prompt_scorer(encoder, current_dictionary(workspace), progress)
    return encoder


def _misfit(workspace: Workspace, entry: Entry, content: Content) -> str | None:
    """An event may run past the end, but one that starts there belongs to another video."""
    for event in entry.annotation.events or []:
        start, _ = frame_range(event, load_index(workspace.root, content.key).clock)
        if start >= content.frames and not content.damage:
            return (
                f"{entry.path} was left out: it has {content.frames} frames "
                f"({content.duration_s:.1f} s), but an event starts at {event['start']:g} "
                f"({event['unit']}). Correct its row in labels.csv."
            )
    return None
