"""`python -m benchmarks [NAME...]` writes `results/NAME.json`, and from those `docs/results.md`."""

import json
import os
import platform
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import cv2

from benchmarks.chart import draw
from benchmarks.common import REPOSITORY
from lap_core import Compute
from lap_core.encoders.openvino_runtime import ov
from lap_core.wording import counted

BENCHMARKS = {
    "score_fit": "Incidents found, on cameras left out",
    "frame_rates": "Fewer frames a second",
    "dictionary": "The dictionary alone",
    "training": "Trained models",
    "experiments": "Open set and cross-dataset",
    "ablation": "Ablation",
    "corrections": "What corrections are worth",
    "one_class": "Normal footage only",
    "forward_backward": "The forward-backward head",
    "small_events": "Small events before a still camera",
    "fast_pass": "Fast pass: speed and its cost",
    "quiet_hour": "An hour from a quiet camera",
    "footage_kinds": "Large frames, and many clips",
    "captions": "Caption pass: speed and its cost",
    "start_up": "Starting a command",
    "commands": "The other commands",
    "training_speed": "Training time",
    "one_class_speed": "Scoring with a one-class model",
    "evaluation_speed": "Computing the metrics",
    "library_speed": "A large library: prompt edits and search",
    "library_scale": "Ten times the library",
    "pages": "Clicks in the browser",
    "events": "Events after a label edit",
    "namesakes": "Files that share a name",
    "memory": "Memory",
    "seek": "Seeking in converted video",
    "gpu": "On a GPU",
}
_AVX_512 = 13  # OpenCV's number for it
_RESULTS = Path(__file__).with_name("results")
_INTRODUCTION = """# Measured results

`make bench` measures all of this and writes this page. It needs FFmpeg, and the datasets in the
folder that `LAP_TEST_DATA` names. A figure holds for the machine that is named with it: the encoder
is several times slower on a processor without AVX-512. No figure here was measured on a GPU.

The timings of adding and scoring footage, with the ranks in the quiet hour, and the experiments on
`fights` are for rows of 16 frames. They have yet to be measured for rows by the second, which embed
1.15 times as many pictures on `cameras`. The figure for one frame a second counts agitation, which
the score leaves out at that rate.

The headline ratios, on a logarithmic scale:

![Speed-ups and costs against their baselines](speed.svg)
"""


def run(name: str) -> None:
    figures = import_module(f"benchmarks.{name}").measure()
    processor = ov.Core().get_property("CPU", "FULL_DEVICE_NAME")
    if platform.machine() == "x86_64" and not cv2.checkHardwareSupport(_AVX_512):
        processor += " without AVX-512"
    machine = f"{processor}, {counted(cv2.getNumberOfCPUs(), 'core')}, {platform.system()}"
    if threads := os.environ.get("OMP_NUM_THREADS"):
        machine += f", with OMP_NUM_THREADS={threads}"
    rounded = {key: round(float(value), 6) for key, value in figures.items()}
    text = json.dumps({"machine": machine, "figures": rounded}, indent=1, ensure_ascii=False)
    (_RESULTS / f"{name}.json").write_text(f"{text}\n", "utf-8")
    print(text)


def section(name: str) -> str:
    result = _recorded(name)
    rows = "".join(f"| {key} | {value:.4g} |\n" for key, value in result["figures"].items())
    return (
        f"## {BENCHMARKS[name]}\n\n{import_module(f'benchmarks.{name}').__doc__}\n"
        f"`python -m benchmarks {name}` on {result['machine']}:\n\n"
        f"| Figure | Value |\n|---|---|\n{rows}"
    )


def write_page() -> None:
    measured = [name for name in BENCHMARKS if (_RESULTS / f"{name}.json").exists()]
    page = "\n".join([_INTRODUCTION, *map(section, measured)])
    (REPOSITORY / "docs" / "results.md").write_text(page, "utf-8")
    chart = draw({name: _recorded(name)["figures"] for name in measured})
    (REPOSITORY / "docs" / "speed.svg").write_text(chart, "utf-8")


def _recorded(name: str) -> Any:
    return json.loads((_RESULTS / f"{name}.json").read_text("utf-8"))


def main(names: list[str]) -> None:
    if len(names) == 1:
        run(names[0])
    else:  # a process each, so that none inherits another's memory or threads
        has_gpu = Compute().resolve_device().startswith("cuda")
        for name in names or (name for name in BENCHMARKS if name != "gpu" or has_gpu):
            subprocess.run([sys.executable, "-m", "benchmarks", name], check=True)
    write_page()


if __name__ == "__main__":
    main(sys.argv[1:])
