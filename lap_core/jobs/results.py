"""What finished jobs found. A result is kept when its job's card is dismissed."""

from sqlalchemy import select

from lap_core.evaluation.tables import Figure, Row, Table
from lap_core.jobs.kinds import Kind
from lap_core.jobs.queue import INPUTS, State
from lap_core.learning.inputs import changed_since, evaluation_inputs, learning_inputs
from lap_core.workspace import Workspace
from lap_core.workspace.tables import Job, Json


def result_of(workspace: Workspace, job: Job) -> Json:
    """Partial while the job runs, and empty before it has shown anything."""
    with workspace.read() as session:
        return session.scalar(select(Job.result).where(Job.id == job.id)) or {}


def latest_evaluations(workspace: Workspace, dataset_id: int) -> dict[int | None, Job]:
    """By model id, with None for the dictionary alone."""
    jobs = _finished(workspace, Kind.EVALUATE)
    return {
        job.arguments["model_id"]: job for job in jobs if job.arguments["dataset_id"] == dataset_id
    }


def kept_experiments(workspace: Workspace, design: str, dataset_id: int | None) -> list[Job]:
    """Newest first; those of one dataset, or with None of any."""
    return [
        job
        for job in reversed(_finished(workspace, Kind.EXPERIMENT))
        if job.arguments["design"] == design and dataset_id in (None, *job.arguments["dataset_ids"])
    ]


def tables_of(workspace: Workspace, experiment: Job) -> dict[str, Table]:
    def row(labels: dict[str, str], figures: dict[str, Json]) -> Row:
        return Row(labels, {name: Figure(**figure) for name, figure in figures.items()})

    return {
        stem: Table(table["title"], [row(**each) for each in table["rows"]], table["notes"])
        for stem, table in result_of(workspace, experiment).items()
        if stem != INPUTS
    }


def outdated_by(workspace: Workspace, job: Job) -> list[str]:
    """What has changed since an evaluation or an experiment was run."""
    arguments = job.arguments
    if job.kind == Kind.EVALUATE:
        present = evaluation_inputs(workspace, arguments["dataset_id"], arguments["model_id"])
    else:
        present = learning_inputs(workspace, arguments["dataset_ids"])
    return changed_since(result_of(workspace, job).get(INPUTS), present)


def _finished(workspace: Workspace, kind: Kind) -> list[Job]:
    query = select(Job).filter_by(kind=kind, state=State.DONE).order_by(Job.id)
    with workspace.read() as session:
        return list(session.scalars(query))
