"""`python -m benchmarks [NAME...]` writes `results/NAME.json`, and from those `docs/results.md`."""

import json
import os
import platform
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.common import REPOSITORY
from lap_core.encoders.openvino_runtime import ov

BENCHMARKS = {
    "fast_pass": "Fast pass: speed and its cost",
    "dictionary": "The dictionary alone",
    "training": "Trained models",
    "training_speed": "Training time",
    "experiments": "Open set and cross-dataset",
    "ablation": "Ablation",
    "corrections": "What corrections are worth",
    "library_speed": "A large library: prompt edits and search",
    "pages": "Clicks in the browser",
    "captions": "Caption pass: speed and its cost",
    "memory": "Memory",
    "seek": "Seeking in converted video",
}
_RESULTS = Path(__file__).with_name("results")
_INTRODUCTION = """# Measured results

`make bench` measures all of this and writes this page. It needs FFmpeg, and the datasets in the
folder that `LAP_TEST_DATA` names. No figure here was measured on a GPU.
"""


def run(name: str) -> None:
    figures = import_module(f"benchmarks.{name}").measure()
    processor = ov.Core().get_property("CPU", "FULL_DEVICE_NAME")
    machine = f"{processor}, {os.cpu_count()} cores, {platform.system()}"
    if threads := os.environ.get("OMP_NUM_THREADS"):
        machine += f", with OMP_NUM_THREADS={threads}"
    rounded = {key: round(float(value), 6) for key, value in figures.items()}
    text = json.dumps({"machine": machine, "figures": rounded}, indent=1, ensure_ascii=False)
    (_RESULTS / f"{name}.json").write_text(f"{text}\n", "utf-8")
    print(text)


def section(name: str) -> str:
    result = json.loads((_RESULTS / f"{name}.json").read_text("utf-8"))
    rows = "".join(f"| {key} | {value:.4g} |\n" for key, value in result["figures"].items())
    return (
        f"## {BENCHMARKS[name]}\n\n{import_module(f'benchmarks.{name}').__doc__}\n"
        f"`python -m benchmarks {name}` on {result['machine']}:\n\n"
        f"| Figure | Value |\n|---|---|\n{rows}"
    )


def main(names: list[str]) -> None:
    if len(names) == 1:
        run(names[0])
    else:  # a process each, so that none inherits another's memory or threads
        for name in names or BENCHMARKS:
            subprocess.run([sys.executable, "-m", "benchmarks", name], check=True)
    measured = (name for name in BENCHMARKS if (_RESULTS / f"{name}.json").exists())
    page = "\n".join([_INTRODUCTION, *map(section, measured)])
    (REPOSITORY / "docs" / "results.md").write_text(page, "utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
