"""Where tasks run: on this machine, or on a Ray cluster."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, redirect_stdout

from lap_core.encoders.compute import Compute
from lap_core.executors.connection import connect
from lap_core.executors.local import LOCAL
from lap_core.executors.tasks import Executor, Task

__all__ = ["LOCAL", "Executor", "Task", "open_executor"]


@contextmanager
def open_executor(cluster: str | None, compute: Compute | None = None) -> Iterator[Executor]:
    """Give the executor for this machine, or for a cluster.

    `cluster` is the address of a Ray head node. Its workers last until the block ends.
    """
    if not cluster:
        yield LOCAL
        return
    connect(cluster)
    from lap_core.executors.cluster import Cluster

    # Ray prints a worker's death on standard output, where it would spoil a command's JSON.
    with redirect_stdout(sys.stderr), closing(Cluster(compute or Compute())) as executor:
        yield executor
