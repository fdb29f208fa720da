"""The queue of jobs. It lives in the catalogue, so it outlasts pages and processes."""

import threading
import time
from collections.abc import Mapping
from enum import StrEnum

from sqlalchemy import select, update

from lap_core.errors import CancelledError
from lap_core.progress import Progress
from lap_core.workspace import Workspace
from lap_core.workspace.records import Job, Json
from lap_core.workspace.tables import JobRow, freeze

INPUTS = "inputs"  # among a job's arguments: the state of what it reads, when it was asked for
_MAX_CRASHES = 3
_REPORT_EVERY_S = 0.4


class Lane(StrEnum):
    """Each lane runs one job at a time, so short work never waits behind long work."""

    SHORT = "short"
    LONG = "long"
    EXPERIMENTS = "experiments"


class State(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE = (State.QUEUED, State.RUNNING)


def submit(
    workspace: Workspace,
    kind: str,
    title: str,
    lane: Lane,
    arguments: Json,
    *,
    inputs: Mapping[str, str] | None = None,
    once: bool = False,
) -> Job:
    """Queue a job, unless the same one is waiting or running, or with `once` has been done.

    One that runs has read its `inputs` already, so it is the same only if they have not changed.
    """
    states = (*ACTIVE, State.DONE) if once else ACTIVE
    arguments = arguments | ({INPUTS: dict(inputs)} if inputs else {})

    def is_same(job: JobRow) -> bool:
        if job.state == State.RUNNING and not once:
            return job.arguments == arguments
        return job.arguments | {INPUTS: None} == arguments | {INPUTS: None}

    with workspace.write() as session:
        alike = select(JobRow).where(
            JobRow.state.in_(states), JobRow.kind == kind, ~JobRow.cancel_requested
        )
        if (job := next(filter(is_same, session.scalars(alike)), None)) is None:
            job = JobRow(kind=kind, title=title, lane=lane, arguments=arguments, state=State.QUEUED)
            session.add(job)
            session.flush()
        return freeze(job, Job)


def visible_jobs(workspace: Workspace) -> list[Job]:
    with workspace.read() as session:
        rows = session.scalars(select(JobRow).where(~JobRow.dismissed).order_by(JobRow.id))
        return [freeze(row, Job) for row in rows]


def shown_by(workspace: Workspace, job: Job) -> Json:
    """What a job has shown so far, such as the curves of a training run."""
    with workspace.read() as session:
        return session.scalar(select(JobRow.result).filter_by(id=job.id)) or {}


def cancel(workspace: Workspace, job_id: int) -> None:
    with workspace.write() as session:
        job = session.get_one(JobRow, job_id)
        job.cancel_requested = True
        if job.state == State.QUEUED:
            job.state = State.CANCELLED


def dismiss(workspace: Workspace, *job_ids: int) -> None:
    with workspace.write() as session:
        session.execute(update(JobRow).where(JobRow.id.in_(job_ids)).values(dismissed=True))


def claim(workspace: Workspace, lane: Lane) -> Job | None:
    waiting = select(JobRow).filter_by(lane=lane, state=State.QUEUED).order_by(JobRow.id).limit(1)
    with workspace.read() as session:  # an idle worker takes no write lock
        if not session.scalar(waiting):
            return None
    with workspace.write() as session:
        if job := session.scalar(waiting):
            job.state = State.RUNNING
        return freeze(job, Job) if job else None


def finish(workspace: Workspace, job_id: int, state: State, outcome: str) -> None:
    with workspace.write() as session:
        job = session.get_one(JobRow, job_id)
        job.state, job.outcome = state, outcome


def requeue(workspace: Workspace, lane: Lane, *, crashed: bool) -> None:
    """Put back what a worker left unfinished. Only the holder of the lane may call this."""
    with workspace.write() as session:
        for job in session.scalars(select(JobRow).filter_by(lane=lane, state=State.RUNNING)):
            job.crashes += crashed
            job.state = State.CANCELLED if job.cancel_requested else State.QUEUED
            if job.crashes >= _MAX_CRASHES:
                job.state = State.FAILED
                job.outcome = f"The worker crashed {job.crashes} times, last at '{job.stage}'."


class JobProgress(Progress):
    """Writes progress to the job's record, and stops the work when it is cancelled there."""

    def __init__(self, workspace: Workspace, job_id: int) -> None:
        self._workspace = workspace
        self._job_id = job_id
        self._lock = threading.Lock()
        self._stage = ""
        self._total: float | None = None
        self._done = self._began = self._reported = 0.0

    def begin(self, stage: str, total: float | None = None) -> None:
        with self._lock:
            self._stage, self._total, self._done, self._began = stage, total, 0, time.monotonic()
            self._report()

    def advance(self, amount: float = 1) -> None:
        with self._lock:
            self._done += amount
            if time.monotonic() - self._reported > _REPORT_EVERY_S:
                self._report()

    def show(self, partial_result: Json) -> None:
        with self._workspace.write() as session:
            session.execute(update(JobRow).filter_by(id=self._job_id).values(result=partial_result))

    def log(self, message: str) -> None:
        with self._workspace.write() as session:
            job = session.get_one(JobRow, self._job_id)
            job.log = [*job.log, message]

    def _report(self) -> None:
        self._reported = time.monotonic()
        fraction = min(1, self._done / self._total) if self._total else None
        elapsed_s = self._reported - self._began
        with self._workspace.write() as session:
            job = session.get_one(JobRow, self._job_id)
            job.stage, job.fraction = self._stage, fraction
            job.seconds_left = elapsed_s * (1 - fraction) / fraction if fraction else None
        if job.cancel_requested:
            raise CancelledError
