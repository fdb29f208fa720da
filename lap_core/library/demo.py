"""Fills a workspace with sample footage, through the same steps as a user's own."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from lap_core.datasets.samples import (
    CREDITS,
    Sample,
    download_sample,
    sample_clips,
    write_sample_notes,
)
from lap_core.errors import LapError, RemovedError
from lap_core.library.adding import AddReport, add, prepare_encoder
from lap_core.progress import SILENT, Progress
from lap_core.workspace import Workspace
from lap_core.workspace.edits import fill_splits
from lap_core.workspace.videos import get_dataset, list_datasets

SYNTHETIC_DATASETS = ("demo-junction", "demo-depot")  # one per site, to cross between
REAL_DATASET = "real-samples"

Maker = tuple[str, Callable[[], Path]]  # a dataset, and what makes one of its clips


def add_synthetic_demo(workspace: Workspace, progress: Progress = SILENT) -> AddReport:
    from lap_core.datasets.synthetic import Clip, plan_clips, write_clip, write_labels

    footage, clips = workspace.root / "footage", plan_clips()

    def dataset_of(clip: Clip) -> str:
        return f"demo-{clip.scene.partition('-')[0]}"

    def draw(clip: Clip) -> Path:
        path = footage / dataset_of(clip) / f"{clip.name}.mp4"
        return path if path.exists() else write_clip(clip, path.parent)

    for dataset in SYNTHETIC_DATASETS:
        write_labels((clip for clip in clips if dataset_of(clip) == dataset), footage / dataset)
    makers = [(dataset_of(clip), partial(draw, clip)) for clip in clips]
    return _add_each(workspace, makers, "Drawing and analysing clips", progress)


def add_real_samples(
    workspace: Workspace, samples: Sequence[Sample] | None = None, progress: Progress = SILENT
) -> AddReport:
    folder, samples = workspace.root / "footage" / REAL_DATASET, samples or sample_clips()
    write_sample_notes(samples, folder)
    stage = f"Downloading ({sum(each.size_bytes for each in samples) / 1e6:.0f} MB) and analysing"
    makers = [(REAL_DATASET, partial(download_sample, sample, folder)) for sample in samples]
    report = _add_each(workspace, makers, stage, progress)
    report.notes.append(CREDITS)
    return report


def _add_each(
    workspace: Workspace, makers: Sequence[Maker], stage: str, progress: Progress
) -> AddReport:
    """One clip at a time, so that the library fills while the rest are still being made."""
    prepare_encoder(workspace, makers[0][0], progress=progress).pictures(progress)
    progress.begin(stage, len(makers))
    report = AddReport()
    ids: dict[str, int] = {}  # the user may rename or remove a dataset while it is being filled
    for dataset, make in makers:
        try:
            clip = make()
            name = get_dataset(workspace, ids[dataset]).name if dataset in ids else dataset
            added = add(workspace, clip, name, assign_splits=False)
        except RemovedError:
            added = AddReport()
        except LapError as error:
            added = AddReport(problems=[str(error)])
        if added.videos:
            ids[dataset] = added.videos[0].dataset_id
        report.videos += added.videos
        report.problems += added.problems
        progress.advance()
    remaining = {dataset.id for dataset in list_datasets(workspace)} & set(ids.values())
    for dataset_id in remaining:
        fill_splits(workspace, dataset_id)
    report.videos = [video for video in report.videos if video.dataset_id in remaining]
    return report
