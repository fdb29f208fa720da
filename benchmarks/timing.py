"""What the speed benchmarks share: timing in turns, whole processes and a clip to time them on."""

import os
import statistics
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from benchmarks.common import timed


def medians_s(rivals: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """In turns, so that a busy moment of the machine falls on all rivals alike."""
    times = [{name: timed(work)[1] for name, work in rivals.items()} for _ in range(rounds)]
    return {name: statistics.median(each[name] for each in times) for name in rivals}


def run_python(*arguments: object) -> str:
    """A whole process, with its bytecode cached as an installed package's is. Gives its output."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stderr}")
    return done.stdout


def run_lap(workspace: Path, *arguments: object) -> str:
    return run_python("-m", "lap_core.cli", *arguments, "--workspace", workspace)


def write_clip(path: Path, size: str, seconds: int) -> Path:
    source = f"testsrc2=size={size}:rate=30:duration={seconds}"
    encoding = "-pix_fmt", "yuv420p", "-preset", "veryfast"
    subprocess.run(
        ["ffmpeg", "-v", "error", "-f", "lavfi", "-i", source, *encoding, path], check=True
    )
    return path
