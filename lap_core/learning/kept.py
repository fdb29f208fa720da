"""Runs evaluations and experiments whose results the app keeps, and finds those results again."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from lap_core.evaluation.tables import Figure, Row, Table
from lap_core.fingerprints import changed_since
from lap_core.learning.evaluations import KeptResult, figures_of, keep_result, kept_results
from lap_core.learning.inputs import evaluation_inputs, learning_inputs
from lap_core.progress import Progress
from lap_core.workspace import Workspace
from lap_core.workspace.models import find_model
from lap_core.workspace.records import Dataset, Json
from lap_core.workspace.videos import get_dataset

_EVALUATION, _EXPERIMENT = "evaluate", "experiment"


def evaluate_and_keep(
    workspace: Workspace, dataset_id: int, model_id: int | None, progress: Progress
) -> int:
    """Evaluate a dataset and keep the result. Returns the number of test videos."""
    from lap_core.learning.evaluating import evaluate

    dataset = get_dataset(workspace, dataset_id)
    model = find_model(workspace, model_id).name if model_id else None
    inputs = evaluation_inputs(workspace, dataset_id, model_id)
    found = evaluate(
        workspace, dataset.name, model=model, anticipation="if possible", progress=progress
    )
    arguments = {"dataset_id": dataset_id, "model_id": model_id}
    figures = found.to_json() | {"notes": found.notes()}
    keep_result(workspace, _EVALUATION, found.scored_by, arguments, inputs, figures)
    return found.metrics.videos


def experiment_and_keep(
    workspace: Workspace,
    design: str,
    dataset_ids: Sequence[int],
    progress: Progress,
    cluster: str | None = None,
    **options: Any,
) -> None:
    from lap_core.learning.experiments import experiment

    datasets = [get_dataset(workspace, dataset_id) for dataset_id in dataset_ids]
    inputs, names = learning_inputs(workspace, dataset_ids), [each.name for each in datasets]
    report = experiment(workspace, design, names, **options, cluster=cluster, progress=progress)
    arguments = {"design": design, "dataset_ids": list(dataset_ids), **options}
    tables = {stem: asdict(table) for stem, table in report.tables.items()}
    keep_result(
        workspace, _EXPERIMENT, experiment_title(design, datasets), arguments, inputs, tables
    )


def experiment_title(design: str, datasets: Sequence[Dataset]) -> str:
    return f"{design.capitalize()} on {', '.join(dataset.name for dataset in datasets)}"


def latest_evaluations(workspace: Workspace, dataset_id: int) -> dict[int | None, KeptResult]:
    """Find a dataset's latest evaluation by each model's id, with None for the dictionary."""
    own = (
        e for e in kept_results(workspace, _EVALUATION) if e.arguments["dataset_id"] == dataset_id
    )
    return {each.arguments["model_id"]: each for each in own}


def kept_experiments(workspace: Workspace, design: str, dataset_id: int | None) -> list[KeptResult]:
    """List the kept runs of an experiment on one dataset, or with None on any, newest first."""
    return [
        each
        for each in reversed(kept_results(workspace, _EXPERIMENT))
        if each.arguments["design"] == design
        and dataset_id in (None, *each.arguments["dataset_ids"])
    ]


def tables_of(workspace: Workspace, experiment: KeptResult) -> dict[str, Table]:
    def row(labels: dict[str, str], figures: dict[str, Json]) -> Row:
        return Row(labels, {name: Figure(**figure) for name, figure in figures.items()})

    return {
        stem: Table(table["title"], [row(**each) for each in table["rows"]], table["notes"])
        for stem, table in figures_of(workspace, experiment).items()
    }


def outdated_by(workspace: Workspace, kept: KeptResult) -> list[str]:
    """What has changed since an evaluation or an experiment was run."""
    arguments = kept.arguments
    if kept.kind == _EVALUATION:
        present = evaluation_inputs(workspace, arguments["dataset_id"], arguments["model_id"])
    else:
        present = learning_inputs(workspace, arguments["dataset_ids"])
    return changed_since(kept.inputs, present)
