"""Spreads tasks over a Ray cluster. A worker takes the next task when it has room for one."""

import threading
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import ray

from lap_core.encoders.compute import Compute
from lap_core.errors import LapError
from lap_core.executors.remote import POLL_S, RemoteWorker, WorkerLostError
from lap_core.executors.tasks import Finished, Preparation, Task, TaskProgress
from lap_core.progress import Progress
from lap_core.wording import counted

_TIDYING_S = 5


class Cluster:
    def __init__(self, compute: Compute) -> None:
        if compute.device not in ("auto", "cpu"):
            raise LapError(
                f"A cluster chooses each worker's device, so '{compute.device}' does not apply. "
                "Use auto for a worker on every GPU, or cpu."
            )
        self._uses_gpus = compute.device == "auto" and compute.precision != "int8"

    def run[T](
        self,
        root: Path,
        stage: str,
        prepare: Preparation,
        tasks: Sequence[Task[T]],
        progress: Progress,
    ) -> Generator[Finished[T]]:
        title = f"{stage}, on {counted(len(self._workers), 'worker')}"
        progress.begin(title, sum(task.size for task in tasks))
        return _Run(root, prepare, tasks, progress).on(self._workers)

    def close(self) -> None:
        workers: list[RemoteWorker] = vars(self).pop("_workers", [])
        if tidying := [each for worker in workers if (each := worker.begin_closing())]:
            ray.wait(tidying, num_returns=len(tidying), timeout=_TIDYING_S)
        for worker in workers:
            worker.kill()

    @cached_property
    def _workers(self) -> list[RemoteWorker]:
        nodes = (node for node in ray.nodes() if node["Alive"])  # type: ignore[no-untyped-call]
        workers = [
            RemoteWorker(node, resources)
            for node in nodes
            for resources in divide(node["Resources"], uses_gpus=self._uses_gpus)
        ]
        if not workers:
            raise LapError(
                "No node of the cluster offers a processor. Add one with `ray start --address`."
            )
        return workers


def divide(offered: Mapping[str, float], *, uses_gpus: bool) -> list[dict[str, float]]:
    """What each of a node's workers takes: one GPU each, or else one worker has all the cores."""
    cores, gpus = int(offered.get("CPU", 0)), int(offered.get("GPU", 0)) * uses_gpus
    if gpus:
        return [{"num_cpus": cores // gpus, "num_gpus": 1}] * gpus
    return [{"num_cpus": cores}] if cores else []


class _Run[T]:
    """A thread for each task that a worker has room for, so no more than those are in flight."""

    def __init__(
        self, root: Path, prepare: Preparation, tasks: Sequence[Task[T]], progress: Progress
    ) -> None:
        self._root, self._prepare, self._progress = root, prepare, progress
        self._count, self._stopped = len(tasks), threading.Event()
        self._waiting: SimpleQueue[tuple[Task[T], TaskProgress]] = SimpleQueue()
        self._ended: SimpleQueue[Finished[T] | tuple[RemoteWorker, BaseException]] = SimpleQueue()
        self._threads: list[threading.Thread] = []
        for task in tasks:
            self._waiting.put((task, TaskProgress(progress, task.size, self._stopped)))

    def on(self, workers: Sequence[RemoteWorker]) -> Generator[Finished[T]]:
        living = set(workers)
        try:
            for worker in workers:
                self._start(self._employ, worker)
            while self._count:
                try:
                    ended: Any = self._ended.get(timeout=POLL_S)
                except Empty:
                    self._progress.advance(0)  # raises once the work is cancelled
                    continue
                if isinstance(ended[0], Task):
                    self._count -= 1
                    yield ended
                else:
                    self._handle_loss(living, *ended)
        finally:
            self._stopped.set()
            for thread in self._threads:  # the list may still grow
                thread.join()

    def _handle_loss(
        self, living: set[RemoteWorker], worker: RemoteWorker, error: BaseException
    ) -> None:
        if not isinstance(error, WorkerLostError):
            raise error
        if living == {worker}:
            raise LapError(f"{error} No other worker is left. What was finished is kept.")
        if worker in living:
            living.remove(worker)
            self._progress.log(f"{error} The other workers go on.")

    def _start(self, duty: Callable[[RemoteWorker], None], worker: RemoteWorker) -> None:
        def guarded() -> None:
            try:
                duty(worker)
            except BaseException as error:  # raised again in the caller's thread
                self._ended.put((worker, error))

        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        self._threads.append(thread)

    def _employ(self, worker: RemoteWorker) -> None:
        at_once = worker.prepare(self._prepare, TaskProgress(self._progress, 0, self._stopped))
        for _ in range(at_once):
            self._start(self._feed, worker)

    def _feed(self, worker: RemoteWorker) -> None:
        for task, share in self._next_tasks():
            attempt = partial(worker.perform, self._root, task, self._prepare, share)
            try:
                self._ended.put(share.settle(task, attempt))
            except WorkerLostError:
                self._waiting.put((task, share))
                raise

    def _next_tasks(self) -> Iterator[tuple[Task[T], TaskProgress]]:
        """An empty queue is not the end, since a lost worker's tasks return to it."""
        while not self._stopped.is_set():
            with suppress(Empty):
                yield self._waiting.get(timeout=POLL_S / 10)
