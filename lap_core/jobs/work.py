"""What the worker does for each kind of job."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import lap_core
from lap_core.anticipation.recipe import ONE_CLASS
from lap_core.errors import LapError
from lap_core.jobs import kinds
from lap_core.jobs.kinds import JobRequest, Kind
from lap_core.jobs.queue import INPUTS, Lane
from lap_core.learning.kept import (
    evaluate_and_keep,
    experiment_and_keep,
    latest_evaluations,
    outdated_by,
)
from lap_core.learning.models import use_model
from lap_core.learning.teaching import counts_of
from lap_core.library.adding import AddReport
from lap_core.library.demo import add_real_samples, add_synthetic_demo
from lap_core.library.explanation import scores_by
from lap_core.progress import Progress
from lap_core.scoring.writing import write_events
from lap_core.wording import counted
from lap_core.workspace import Workspace
from lap_core.workspace.models import find_model, next_model_name
from lap_core.workspace.records import Dataset, Job
from lap_core.workspace.videos import embedded_video, get_dataset, get_video

_DEMO_SEEDS, _DEMO_CAPTIONS_PER_MINUTE = 1, 8.0
# The demo has seconds of normal footage, on which the usual rate allows no false alarm at all.
_DEMO_ONE_CLASS = {"false_alarms_per_hour": 300}
_SPREAD = (Kind.ADD, Kind.CAPTION, Kind.EXPERIMENT)  # over the cluster, if there is one


def run_job(workspace: Workspace, job: Job, progress: Progress) -> str:
    """Do the job's work, and say how it ended. After a crash, finished parts are not redone."""
    # Short work stays here: it would wait for the workers that long work holds.
    is_spread = job.kind in _SPREAD and job.lane != Lane.SHORT
    where = {"cluster": os.environ.get("LAP_CLUSTER")} if is_spread else {}
    arguments = {name: value for name, value in job.arguments.items() if name != INPUTS}
    return _WORK[Kind(job.kind)](workspace, progress, **arguments, **where)


def _add(workspace: Workspace, progress: Progress, **arguments: Any) -> str:
    report = lap_core.add(workspace, **arguments, progress=progress)
    return _added(report, progress)


def _synthetic_demo(workspace: Workspace, progress: Progress) -> str:
    return _demo(workspace, add_synthetic_demo(workspace, progress), progress)


def _real_samples(workspace: Workspace, progress: Progress) -> str:
    return _demo(workspace, add_real_samples(workspace, progress=progress), progress)


def _demo(workspace: Workspace, report: AddReport, progress: Progress) -> str:
    datasets = {video.dataset_id: video.dataset for video in report.videos}
    for request in _tour(workspace, list(datasets.values())):
        # One after another, which leaves the other lanes free for what the user starts.
        request._replace(lane=Lane.LONG).submit(workspace, once=True)
    return _added(report, progress)


def _tour(workspace: Workspace, datasets: Sequence[Dataset]) -> Iterator[JobRequest]:
    """The jobs that fill every page. Each stands alone, so one that fails stops no other."""
    counts_by_dataset = {dataset: counts_of(workspace, dataset.name) for dataset in datasets}
    testable = [dataset for dataset in datasets if counts_by_dataset[dataset].test_videos]
    trainable = [dataset for dataset in testable if not counts_by_dataset[dataset].lacks]
    yield from (kinds.evaluation_job(dataset, None) for dataset in testable)
    # Scores must not change under someone who is watching them, so these models rank nothing.
    yield from (kinds.training_job(dataset, then_use=False) for dataset in trainable)
    for dataset in testable:
        if counts_by_dataset[dataset].normal_videos and embedded_video(workspace, dataset.name):
            name = f"{dataset.name}-normal-only"
            yield kinds.training_job(dataset, name, ONE_CLASS, _DEMO_ONE_CLASS, then_use=False)
    for dataset in trainable:
        if categories := counts_by_dataset[dataset].open_categories[:1]:
            yield kinds.experiment_job("open-set", [dataset], _DEMO_SEEDS, None, categories)
    if len(trainable) > 1:
        yield kinds.experiment_job("cross-dataset", trainable, _DEMO_SEEDS)
    yield from (kinds.caption_job(dataset, _DEMO_CAPTIONS_PER_MINUTE) for dataset in datasets)


def _caption(
    workspace: Workspace,
    progress: Progress,
    dataset_id: int,
    per_minute: float,
    cluster: str | None = None,
) -> str:
    dataset, options = get_dataset(workspace, dataset_id), lap_core.CaptionPass(None, per_minute)
    report = lap_core.caption(workspace, dataset.name, options, cluster=cluster, progress=progress)
    outcome = f"Wrote {counted(report.captions, 'caption')} for {counted(report.videos, 'video')}."
    return _with_problems(outcome, report.problems, progress)


def _train(
    workspace: Workspace,
    progress: Progress,
    dataset_id: int,
    name: str | None,
    then_use: bool,
    **options: Any,
) -> str:
    dataset = get_dataset(workspace, dataset_id)
    name = name or next_model_name(workspace, dataset.name)
    model = lap_core.train(workspace, dataset.name, name, **options, progress=progress)
    dataset = get_dataset(workspace, dataset_id)  # it may have been renamed meanwhile
    if counts_of(workspace, dataset.name).test_videos:
        if model.card["blended"]:  # the prompts can score these videos, and are the mark to beat
            kinds.evaluation_job(dataset, None).submit(workspace)
        in_use = latest_evaluations(workspace, dataset_id).get(dataset.model_id or 0)
        if dataset.model_id and in_use and outdated_by(workspace, in_use):  # and so is this one
            kinds.evaluation_job(dataset, find_model(workspace, dataset.model_id)).submit(workspace)
        kinds.evaluation_job(dataset, model).submit(workspace)
    if not then_use:
        return f"Trained '{name}'."
    _rank(workspace, progress, dataset_id, model.id)
    return f"Trained '{name}', which now ranks this dataset."


def _rank(workspace: Workspace, progress: Progress, dataset_id: int, model_id: int) -> str:
    dataset, model = get_dataset(workspace, dataset_id), find_model(workspace, model_id)
    use_model(workspace, dataset.name, model.name, progress)
    write_events(workspace, [dataset_id], progress)  # so that what this job says is true
    return "It now ranks this dataset."


def _examine(workspace: Workspace, progress: Progress, video_id: int, model_id: int) -> str:
    scores_by(workspace, get_video(workspace, video_id), model_id, may_read_footage=True)
    return "Review can now draw its scores."


def _calibrate(
    workspace: Workspace, progress: Progress, dataset_id: int, false_alarms_per_hour: float
) -> str:
    dataset = get_dataset(workspace, dataset_id)
    report = lap_core.calibrate(workspace, dataset.name, false_alarms_per_hour, progress)
    for note in report.notes:
        progress.log(note)
    return report.outcome


def _evaluate(
    workspace: Workspace, progress: Progress, dataset_id: int, model_id: int | None
) -> str:
    tested = evaluate_and_keep(workspace, dataset_id, model_id, progress)
    return f"Evaluated {counted(tested, 'test video')}."


def _experiment(
    workspace: Workspace, progress: Progress, design: str, dataset_ids: list[int], **options: Any
) -> str:
    experiment_and_keep(workspace, design, dataset_ids, progress, **options)
    return "Its table is ready."


def _added(report: AddReport, progress: Progress) -> str:
    try:
        outcome = f"Added {counted(len(report.videos), 'video')}."
        return _with_problems(outcome, report.problems, progress)
    finally:
        for note in report.notes:
            progress.log(note)


def _with_problems(outcome: str, problems: Sequence[str], progress: Progress) -> str:
    for problem in problems:
        progress.log(problem)
    if problems:
        raise LapError(f"{outcome} {counted(len(problems), 'problem')}: see below.")
    return outcome


_WORK: dict[Kind, Callable[..., str]] = {
    Kind.ADD: _add,
    Kind.SYNTHETIC_DEMO: _synthetic_demo,
    Kind.REAL_SAMPLES: _real_samples,
    Kind.CAPTION: _caption,
    Kind.TRAIN: _train,
    Kind.RANK: _rank,
    Kind.EXAMINE: _examine,
    Kind.CALIBRATE: _calibrate,
    Kind.EVALUATE: _evaluate,
    Kind.EXPERIMENT: _experiment,
}
