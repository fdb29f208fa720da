"""What the benchmarks share: the data, a stopwatch and workspaces."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import lap_core
from lap_core import Workspace
from lap_core.evaluation.metrics import Metrics, VideoWithTruth, compute_metrics
from lap_core.workspace.videos import list_datasets

Figures = dict[str, float]

REPOSITORY = Path(__file__).parent.parent
SHARED = Path(os.environ.get("LAP_TEST_DATA") or REPOSITORY.parent / "shared")
FOOTAGE = SHARED / "data" / "footage"
KEPT = Path(os.environ.get("LAP_BENCH_WORKSPACE") or REPOSITORY / "build" / "bench")
SEEDS = 5


def timed[T](work: Callable[[], T]) -> tuple[T, float]:
    began = time.perf_counter()
    return work(), time.perf_counter() - began


@contextmanager
def scratch_workspace() -> Iterator[Workspace]:
    with TemporaryDirectory() as folder:
        yield Workspace(folder)


def tiny_encoder(folder: Path) -> str:
    """The tests' encoder, which costs next to nothing, for timing what surrounds the real one."""
    return str(import_module("tests.tiny_models").save_siglip(folder / "tiny-encoder"))


def workspace_with(*datasets: str) -> Workspace:
    """A workspace that is kept between runs, since filling it takes a quarter of an hour."""
    workspace = Workspace(KEPT)
    for name in set(datasets) - {dataset.name for dataset in list_datasets(workspace)}:
        folder = FOOTAGE / name
        if not folder.exists() and not (folder := workspace.root / "unpacked" / name).exists():
            subprocess.run([sys.executable, SHARED / "tools/unpack.py", folder.parent], check=True)
        lap_core.add(workspace, [folder], name)
    return workspace


def on_both_parts(title: str, scored: Sequence[VideoWithTruth], names: Sequence[str]) -> Figures:
    """The whole test split, and the half that no design was compared on. Videos sort by name."""
    parts = {"whole test split": scored, "untouched half": scored[1::2]}
    metrics = {part: compute_metrics(videos, resamples=0) for part, videos in parts.items()}
    return {f"{title}: {n}, {part}": figure(metrics[part], n) for n in names for part in parts}


def figure(metrics: Metrics, name: str) -> float:
    return float(getattr(metrics, name))
