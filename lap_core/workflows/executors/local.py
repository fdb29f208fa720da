"""Runs tasks in this process, straight on the workspace."""

import threading
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from lap_core.progress import Progress
from lap_core.workflows.executors.tasks import Executor, Finished, Preparation, Share, T, Task


class _Local:
    def run(
        self,
        root: Path,
        stage: str,
        prepare: Preparation,
        tasks: Sequence[Task[T]],
        progress: Progress,
    ) -> Generator[Finished[T]]:
        at_once, stopped = prepare(progress), threading.Event()

        def perform(task: Task[T]) -> Finished[T]:
            share = Share(progress, task.size, stopped)
            return share.settle(task, lambda: task.work(root, share))

        progress.begin(stage, sum(task.size for task in tasks))
        if at_once == 1:  # in the caller's thread, where Ctrl+C takes effect at once
            yield from map(perform, tasks)
            return
        pool = ThreadPoolExecutor(at_once, "task")
        try:
            for future in as_completed([pool.submit(perform, task) for task in tasks]):
                yield future.result()
        finally:
            stopped.set()
            pool.shutdown(cancel_futures=True)


LOCAL: Executor = _Local()
