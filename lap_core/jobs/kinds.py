"""The kinds of job: how each is queued, and the workflow that it runs."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

from lap_core.datasets.folder import find_videos
from lap_core.errors import LapError
from lap_core.jobs.queue import Lane, submit
from lap_core.progress import Progress
from lap_core.wording import counted
from lap_core.workflows.add import AddReport, add, check_name
from lap_core.workflows.demo import add_real_samples, add_synthetic_demo
from lap_core.workspace import Workspace
from lap_core.workspace.tables import Job, Json

_SHORT_ADD_BYTES = 50_000_000


def queue_add(
    workspace: Workspace, paths: Sequence[Path], dataset: str, pattern: str | None = None
) -> Job:
    check_name(dataset, "dataset")
    sources = [entry.source for entry in find_videos(paths, pattern).entries]
    sizes = (each.stat().st_size if each and each.is_file() else math.inf for each in sources)
    is_short = sum(sizes) < _SHORT_ADD_BYTES
    absolute = [str(path.expanduser().absolute()) for path in paths]
    arguments = {"paths": absolute, "dataset": dataset, "pattern": pattern}
    title = f"Adding {counted(len(sources), 'video')} to {dataset}"
    return submit(workspace, "add", title, Lane.SHORT if is_short else Lane.LONG, arguments)


def queue_demo(workspace: Workspace, *, real: bool) -> Job:
    if real:
        return submit(workspace, "real-samples", "Fetching the real sample clips", Lane.LONG, {})
    return submit(workspace, "synthetic-demo", "Making the synthetic demo", Lane.LONG, {})


def run_job(workspace: Workspace, job: Job, progress: Progress) -> str:
    """Do the job's work, and say how it ended. Running one again redoes nothing."""
    report = _WORKFLOWS[job.kind](workspace, job.arguments, progress)
    for line in (*report.problems, *report.notes):
        progress.log(line)
    outcome = f"Added {counted(len(report.videos), 'video')}."
    if report.problems:
        raise LapError(f"{outcome} {counted(len(report.problems), 'problem')}: see below.")
    return outcome


_WORKFLOWS: dict[str, Callable[[Workspace, Json, Progress], AddReport]] = {
    "add": lambda workspace, arguments, progress: add(workspace, **arguments, progress=progress),
    "synthetic-demo": lambda workspace, _, progress: add_synthetic_demo(workspace, progress),
    "real-samples": lambda workspace, _, progress: add_real_samples(workspace, progress=progress),
}
