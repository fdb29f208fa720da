"""The kinds of job, and how each is queued.

Jobs name datasets and models by id, so that their results outlast a renaming.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from lap_core.anticipation.recipe import FORWARD_BACKWARD
from lap_core.datasets.folder import find_videos
from lap_core.fingerprints import Inputs, fingerprint
from lap_core.jobs.queue import Lane, submit
from lap_core.learning.inputs import evaluation_inputs, learning_inputs
from lap_core.learning.kept import experiment_title
from lap_core.learning.recipes import load_recipe
from lap_core.library.snapshot import library_snapshot
from lap_core.wording import counted
from lap_core.workspace import Workspace
from lap_core.workspace.lookup import check_name
from lap_core.workspace.records import Dataset, Job, Json, Model, Video
from lap_core.workspace.sources import source_of

_SHORT_ADD_BYTES = 50_000_000


class Kind(StrEnum):
    ADD = "add"
    SYNTHETIC_DEMO = "synthetic-demo"
    REAL_SAMPLES = "real-samples"
    CAPTION = "caption"
    TRAIN = "train"
    RANK = "rank"
    EXAMINE = "examine"
    CALIBRATE = "calibrate"
    EVALUATE = "evaluate"
    EXPERIMENT = "experiment"


DEMOS = (Kind.SYNTHETIC_DEMO, Kind.REAL_SAMPLES)
ADDING = (Kind.ADD, *DEMOS)


class JobRequest(NamedTuple):
    """A job before it is queued."""

    kind: Kind
    title: str
    lane: Lane
    arguments: Json

    def submit(self, workspace: Workspace, *, once: bool = False) -> Job:
        return submit(workspace, *self, inputs=self._inputs(workspace), once=once)

    def _inputs(self, workspace: Workspace) -> Inputs | None:
        if self.kind in (*DEMOS, Kind.EXAMINE):
            return None
        dataset_ids = self.arguments.get("dataset_ids") or [self.arguments["dataset_id"]]
        if self.kind == Kind.EVALUATE:
            return evaluation_inputs(workspace, dataset_ids[0], self.arguments["model_id"])
        videos = [v.id for v in library_snapshot(workspace).videos if v.dataset_id in dataset_ids]
        return {**learning_inputs(workspace, dataset_ids), "videos": fingerprint(videos)}


def queue_add(
    workspace: Workspace,
    paths: Sequence[Path],
    dataset: str,
    pattern: str | None = None,
    *,
    skim: bool = False,
) -> Job:
    check_name(dataset, "dataset")
    entries = find_videos(paths, pattern).entries
    files = [each.source for each in entries if each.source and each.source.is_file()]
    stats = [(stat.st_size, stat.st_mtime_ns) for stat in map(Path.stat, files)]
    is_short = len(files) == len(entries) and sum(size for size, _ in stats) < _SHORT_ADD_BYTES
    lane = Lane.SHORT if is_short else Lane.LONG
    absolute = [str(path.expanduser().absolute()) for path in paths]
    arguments = {"paths": absolute, "dataset": dataset, "pattern": pattern, "skim": skim}
    title = f"Adding {counted(len(entries), 'video')} to {dataset}"
    inputs = {"files": fingerprint([vars(each.annotation) for each in entries], stats)}
    return submit(workspace, Kind.ADD, title, lane, arguments, inputs=inputs)


def queue_full_analysis(workspace: Workspace, videos: Sequence[Video]) -> None:
    """Queue these skimmed videos to be added again in full, which keeps their labels and marks."""
    sources: dict[str, list[Path]] = defaultdict(list)
    for video in videos:
        if video.skimmed:
            sources[video.dataset.name].append(source_of(workspace.root, video))
    for dataset, paths in sources.items():
        queue_add(workspace, paths, dataset)


def demo_job(*, real: bool) -> JobRequest:
    if real:
        return JobRequest(Kind.REAL_SAMPLES, "Fetching the real sample clips", Lane.LONG, {})
    return JobRequest(Kind.SYNTHETIC_DEMO, "Making the synthetic demo", Lane.LONG, {})


def caption_job(dataset: Dataset, per_minute: float) -> JobRequest:
    arguments = {"dataset_id": dataset.id, "per_minute": per_minute}
    return JobRequest(Kind.CAPTION, f"Captioning {dataset.name}", Lane.LONG, arguments)


def training_job(
    dataset: Dataset,
    name: str | None = None,
    recipe: str = "default",
    settings: Mapping[str, object] | None = None,
    *,
    seed: int = 0,
    then_use: bool = True,
) -> JobRequest:
    """Ask for a model to be trained. Without a name, it gets the dataset's and a number."""
    if name is not None:
        check_name(name, "model")
    chosen = load_recipe(recipe, settings)  # a bad setting is better refused now than later
    arguments = {
        "dataset_id": dataset.id,
        "name": name,
        "recipe": recipe,
        "settings": dict(settings or {}),
        "seed": seed,
        "then_use": then_use,
    }
    return JobRequest(Kind.TRAIN, f"Training on {dataset.name}", _lane_for(chosen.head), arguments)


def ranking_job(dataset: Dataset, model: Model) -> JobRequest:
    arguments = {"dataset_id": dataset.id, "model_id": model.id}
    title = f"Ranking {dataset.name} with {model.name}"
    return JobRequest(Kind.RANK, title, _lane_for(model.card["recipe"]["head"]), arguments)


def examining_job(video: Video, model: Model) -> JobRequest:
    """Have a one-class model watch a video of a dataset that it does not rank."""
    arguments, lane = (
        {"video_id": video.id, "model_id": model.id},
        _lane_for(model.card["recipe"]["head"]),
    )
    return JobRequest(Kind.EXAMINE, f"Scoring {video.name} with {model.name}", lane, arguments)


def calibration_job(dataset: Dataset, false_alarms_per_hour: float) -> JobRequest:
    arguments = {"dataset_id": dataset.id, "false_alarms_per_hour": false_alarms_per_hour}
    return JobRequest(Kind.CALIBRATE, f"Calibrating {dataset.name}", Lane.SHORT, arguments)


def evaluation_job(dataset: Dataset, model: Model | None) -> JobRequest:
    title = f"Evaluating {model.name if model else 'the prompts alone'} on {dataset.name}"
    arguments = {"dataset_id": dataset.id, "model_id": model.id if model else None}
    lane = _lane_for(model.card["recipe"]["head"]) if model else Lane.SHORT
    return JobRequest(Kind.EVALUATE, title, lane, arguments)


def experiment_job(
    design: str,
    datasets: Sequence[Dataset],
    seeds: int,
    recipe: str | None = None,
    categories: Sequence[str] = (),
) -> JobRequest:
    arguments = {
        "design": design,
        "dataset_ids": [dataset.id for dataset in datasets],
        "seeds": seeds,
        "recipe": recipe,
        "categories": list(categories),
    }
    return JobRequest(
        Kind.EXPERIMENT, experiment_title(design, datasets), Lane.EXPERIMENTS, arguments
    )


def _lane_for(head: str) -> Lane:
    return Lane.EXPERIMENTS if head == FORWARD_BACKWARD else Lane.SHORT  # it takes minutes
