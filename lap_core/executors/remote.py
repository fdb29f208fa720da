"""The driver's hold on one worker: starts it, sends it tasks, and replaces it if it dies."""

import threading
import uuid
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import ActorUnschedulableError, GetTimeoutError, RayActorError, RayError
from ray.exceptions import OutOfMemoryError as KilledForMemoryError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from lap_core.errors import CancelledError, LapError, UnreadableVideoError
from lap_core.executors.parcels import pack, parcels
from lap_core.executors.tasks import Preparation, Task
from lap_core.executors.worker import Reply, Worker, lap_version
from lap_core.files import atomic
from lap_core.progress import Progress

POLL_S = 0.5

_TRIES = 3
_CALLS_AT_ONCE = 64  # well above the tasks at once, so that asking for news never waits
_DEATHS = (RayActorError, KilledForMemoryError)


class WorkerLostError(LapError):
    """No worker can be started there any more, so its tasks must go elsewhere."""


@dataclass
class _Life:
    """One process, and the files that it has been sent."""

    actor: Any
    is_checked: bool = False
    sent: set[str] = field(default_factory=set)
    sending: threading.Lock = field(default_factory=threading.Lock)


class RemoteWorker:
    def __init__(self, node: Mapping[str, Any], resources: Mapping[str, float]) -> None:
        self.name = f"{node['NodeManagerHostname']} ({node['NodeManagerAddress']})"
        actor_class = ray.remote(Worker).options(
            **resources,
            max_concurrency=_CALLS_AT_ONCE,
            scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=False),
        )
        self._start = partial(actor_class.remote, uuid.uuid4().hex)
        self._life = _Life(self._start())
        self._replacing, self._retrying = threading.Lock(), threading.Lock()

    def prepare(self, prepare: Preparation, progress: Progress) -> int:
        for _ in range(_TRIES):
            life = self._life
            try:
                self._check(life, progress)
                return int(self._value(_wait(life.actor.prepare.remote(pack(prepare)), progress)))
            except _DEATHS as error:
                self._replace(life)
                cause = _last_line(error)
        raise WorkerLostError(
            f"The worker on {self.name} cannot start: {cause}. Check that the node has LAP Studio "
            f"{lap_version()} and enough memory."
        )

    def perform[T](self, root: Path, task: Task[T], prepare: Preparation, progress: Progress) -> T:
        for earlier_tries in range(_TRIES):
            # Tasks that died together try again one by one, so only the culprit dies again.
            with self._retrying if earlier_tries else nullcontext():
                while not (life := self._life).is_checked:
                    self.prepare(prepare, progress)
                try:
                    value: T = self._attempt(life, root, task, progress)
                    return value
                except _DEATHS:
                    progress.log(f"The worker on {self.name} died while it had {task.name}.")
                    self._replace(life)
        raise UnreadableVideoError(
            f"{task.name} was left out: its worker died {_TRIES} times, perhaps for want of "
            "memory. Try it without the cluster to see the cause."
        )

    def begin_closing(self) -> Any:
        """A reference that is ready when the worker has removed its files; None if it has none."""
        return self._life.actor.close.remote() if self._life.is_checked else None

    def kill(self) -> None:
        ray.kill(self._life.actor)

    def _check(self, life: _Life, progress: Progress) -> None:
        try:
            theirs = _wait(life.actor.version.remote(), progress)
        except ActorUnschedulableError as error:
            raise WorkerLostError(f"The node {self.name} has left the cluster.") from error
        except ray.exceptions.RayTaskError as error:
            theirs = f"of no known version ({_last_line(error)})"
        if theirs != lap_version():
            raise LapError(
                f"The node {self.name} has LAP Studio {theirs}, and this machine has "
                f"{lap_version()}. Install the same version on every node."
            )
        life.is_checked = True

    def _replace(self, dead: _Life) -> None:
        with self._replacing:
            if self._life is dead:
                self.kill()  # one that is only out of reach still holds its GPU
                self._life = _Life(self._start())

    def _attempt[T](self, life: _Life, root: Path, task: Task[T], progress: Progress) -> Any:
        # What is missing here too is the task's to report, as it would be on this machine.
        outside = [path for path in task.footage if path.is_absolute() and path.exists()]
        files = _files_of(root, task)
        with life.sending:
            for parcel in parcels(root, [name for name in files if name not in life.sent]):
                _wait(life.actor.receive.remote(parcel), progress)
            life.sent.update(files)
        ticket, done, has_ended = uuid.uuid4().hex, 0.0, False
        pending = life.actor.perform.remote(ticket, pack(task.work), files, outside)
        try:
            while not has_ended:
                has_ended = bool(ray.wait([pending], timeout=POLL_S)[0])
                so_far, messages = _wait(life.actor.news.remote(ticket), progress)
                for message in messages:
                    progress.log(message)
                progress.advance(so_far - done)
                done = so_far
        except CancelledError:
            life.actor.cancel.remote(ticket)
            raise
        reply: Reply = ray.get(pending)
        for name, data in reply.files.items():
            with atomic(root / name) as unfinished:
                unfinished.write_bytes(data)
        return self._value(reply)

    def _value(self, reply: Reply) -> Any:
        if reply.is_videos_fault:
            raise UnreadableVideoError(reply.error)
        if reply.error is not None:
            raise LapError(f"The worker on {self.name} stopped. {reply.error}")
        return reply.value


def _files_of[T](root: Path, task: Task[T]) -> list[str]:
    """With the footage that lies in the workspace, which may be folders of images."""
    inside = [root / path for path in task.footage if not path.is_absolute()]
    paths = [root / name for name in task.files]
    paths += [each for path in inside for each in (path.iterdir() if path.is_dir() else [path])]
    return sorted({path.relative_to(root).as_posix() for path in paths if path.is_file()})


def _wait(pending: Any, progress: Progress) -> Any:
    while True:
        try:
            return ray.get(pending, timeout=POLL_S)
        except GetTimeoutError:
            progress.advance(0)  # raises once the work is cancelled


def _last_line(error: RayError) -> str:
    return str(error).strip().rpartition("\n")[2].rstrip(".")
