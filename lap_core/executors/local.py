"""Runs tasks in this process, straight on the workspace."""

import threading
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from lap_core.executors.tasks import Executor, Finished, Preparation, Task, TaskProgress
from lap_core.progress import Progress


class _Local:
    def run[T](
        self,
        root: Path,
        stage: str,
        prepare: Preparation,
        tasks: Sequence[Task[T]],
        progress: Progress,
    ) -> Generator[Finished[T]]:
        at_once, stopped = prepare(progress), threading.Event()

        def perform(task: Task[T]) -> Finished[T]:
            share = TaskProgress(progress, task.size, stopped)
            return share.settle(task, lambda: task.work(root, share))

        progress.begin(stage, sum(task.size for task in tasks))
        if at_once == 1:  # in the caller's thread, where Ctrl+C takes effect at once
            yield from map(perform, tasks)
            return
        has_failed = threading.Event()

        def unless_failed(task: Task[T]) -> Finished[T] | None:
            """A thread takes its next task before the caller has seen the error of its last."""
            try:
                return None if has_failed.is_set() else perform(task)
            except BaseException:
                has_failed.set()
                raise

        pool = ThreadPoolExecutor(at_once, "task")
        try:
            futures = [pool.submit(unless_failed, task) for task in tasks]
            yield from filter(None, (future.result() for future in as_completed(futures)))
        finally:
            stopped.set()
            pool.shutdown(cancel_futures=True)


LOCAL: Executor = _Local()
