"""What the benchmarks share: the data, a stopwatch and a scratch workspace."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from lap_core import Workspace

T = TypeVar("T")
Figures = dict[str, float]

REPOSITORY = Path(__file__).parent.parent
SHARED = Path(os.environ.get("LAP_TEST_DATA") or REPOSITORY.parent / "shared")
FOOTAGE = SHARED / "data" / "footage"


def timed(work: Callable[[], T]) -> tuple[T, float]:
    began = time.perf_counter()
    return work(), time.perf_counter() - began


@contextmanager
def scratch_workspace() -> Iterator[Workspace]:
    with TemporaryDirectory() as folder:
        yield Workspace(folder)
