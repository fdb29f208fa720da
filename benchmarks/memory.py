"""Peak memory of a whole `lap add` process, for a minute and an hour of the same footage.

The footage is a generated 640 × 360 clip at 25 frames a second, repeated. The 4K file is four
seconds of the same clip, enlarged.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import Figures
from lap_core.datasets.synthetic import plan_clips, write_clip


def measure() -> Figures:
    with TemporaryDirectory() as name:
        folder = Path(name)
        clip = write_clip(plan_clips()[1], folder)
        _peak_megabytes(clip)  # any one-off conversion happens here
        options = {
            "minute": "-t 60 -c copy",
            "hour": "-t 3600 -c copy",
            "4k": "-t 4 -s 3840x2160 -preset ultrafast",
        }
        figures = {}
        for length, option in options.items():
            video = folder / f"{length}.mp4"
            source = ["ffmpeg", "-v", "error", "-stream_loop", "-1", "-i", str(clip)]
            subprocess.run([*source, *option.split(), str(video)], check=True)
            figures[f"{length}_mb"] = _peak_megabytes(video)
    return figures | {"hour_to_minute": figures["hour_mb"] / figures["minute_mb"]}


def _peak_megabytes(video: Path) -> float:
    options = ["--dataset", "memory", "--workspace", str(video.with_suffix(".workspace"))]
    command = [sys.executable, "-m", "lap_core.cli", "add", str(video), *options]
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    if status:
        raise RuntimeError(f"`lap add {video}` failed.")
    return usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
