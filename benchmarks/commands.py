"""The other commands, each through `lap` and in Python, on a small and a large workspace.

Small is 20 generated videos with 2,000 snippets of imported embeddings, and large is 380 with
86,000. For `export clip` they hold a second of footage, at 320 × 240 and at 1080p. `train` runs
20 steps, so it shows what surrounds them. The figures of one video are those of the longest.

Each figure is a time divided by its baseline's, so lower is better. In Python the baseline reads
what the job reads: the catalogue's videos with `sqlite3`, and if it scores or trains, every array
into fp32; for a clip, it is FFmpeg converting the footage. A command's baseline is a bare process
that imports the libraries that the job needs, plus that reading. Times are medians of 3 rounds,
taken in turns.
"""

import json
import sqlite3
import subprocess
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import lap_core
from benchmarks.common import Figures, scratch_workspace
from benchmarks.large_library import fill
from benchmarks.timing import medians_s, run_lap, run_python, write_clip
from lap_core import Workspace
from lap_core.export import clips, figures, records, reports
from lap_core.learning.models import use_model
from lap_core.library.events import EventQuery, list_events
from lap_core.library.explanation import explain
from lap_core.library.ranking import use_dictionary
from lap_core.scoring.saving import stored_scores
from lap_core.scoring.writing import write_events
from lap_core.workspace.folder import CATALOGUE
from lap_core.workspace.lookup import video_named
from lap_core.workspace.records import Video

_SIZES = {"small": (20, 2_000, "320x240"), "large": (380, 86_000, "1920x1080")}
_DATASET, _QUERY, _STEPS = "large", "A dog runs loose", 20
_IMPORTS = {
    "catalogue": "typer, numpy, sqlalchemy.orm",
    "figures": "typer, numpy, sqlalchemy.orm, matplotlib.figure",
    "video": "typer, numpy, sqlalchemy.orm, av",
    "model": "typer, numpy, sqlalchemy.orm, torch",
}


@dataclass(frozen=True)
class _Job:
    command: str  # `{n}` is a new number each time, for what would be refused or remembered
    in_python: Callable[[int], object]
    reads: str = "arrays"
    imports: str = "catalogue"


def measure() -> Figures:
    found: Figures = {}
    for size, (videos, snippets, picture) in _SIZES.items():
        with scratch_workspace() as workspace, TemporaryDirectory() as name:
            folder = Path(name)
            fill(workspace, folder / "in", with_events=True, videos=videos, snippets=snippets)
            lap_core.add(workspace, [write_clip(folder / "footage.mp4", picture, 1)], "footage")
            found |= {f"{size}: {k}": v for k, v in _measure_on(workspace, folder).items()}
    return found


def _measure_on(workspace: Workspace, folder: Path) -> Figures:
    numbers, jobs = count(1), _jobs(workspace, folder)

    def command(job: _Job) -> object:
        values = {"n": next(numbers), "out": folder, "query": _QUERY, "data": _DATASET}
        return run_lap(workspace.root, *(word.format(**values) for word in job.command.split()))

    def in_python(job: _Job) -> object:
        return job.in_python(next(numbers))

    baselines: dict[str, Callable[[], object]] = {
        "reading rows": partial(_read_rows, workspace),
        "reading arrays": partial(_read_arrays, workspace),
        "reading footage": partial(_convert, folder / "footage.mp4"),
        **{
            f"imports for {k}": partial(run_python, "-c", f"import {v}")
            for k, v in _IMPORTS.items()
        },
    }
    rivals = dict(baselines)
    for name, job in jobs.items():
        rivals |= {f"{name}, Python": partial(in_python, job), name: partial(command, job)}
    s = medians_s(rivals, rounds=3)
    found = {f"{name}_s": s[name] for name in baselines}
    for name, job in jobs.items():
        reading_s = s[f"reading {job.reads}"]
        found[f"{name}, command"] = s[name] / (s[f"imports for {job.imports}"] + reading_s)
        found[f"{name}, Python"] = s[f"{name}, Python"] / reading_s
    return found


def _jobs(workspace: Workspace, folder: Path) -> dict[str, _Job]:
    videos = partial(lap_core.list_videos, workspace, _DATASET)
    [footage] = lap_core.list_videos(workspace, "footage")

    def scored() -> list[Video]:
        write_events(workspace)
        return videos()

    lap_core.train(workspace, _DATASET, "first", settings={"steps": _STEPS})
    lap_core.search(workspace, _QUERY)
    return {
        "videos": _Job("videos", lambda _: videos(), "rows"),
        "search": _Job("search {query}", lambda _: lap_core.search(workspace, _QUERY)),
        "prompts use": _Job(
            "prompts use default", lambda _: use_dictionary(workspace, "default"), "rows"
        ),
        "calibrate": _Job(
            "calibrate --dataset {data} --false-alarms {n}",
            lambda n: lap_core.calibrate(workspace, _DATASET, n),
        ),
        "evaluate": _Job(
            "evaluate --dataset {data}", lambda _: lap_core.evaluate(workspace, _DATASET)
        ),
        "train": _Job(
            f"train --dataset {{data}} --name model-{{n}} --set steps={_STEPS}",
            lambda n: lap_core.train(workspace, _DATASET, f"model-{n}", settings={"steps": _STEPS}),
            imports="model",
        ),
        "models use": _Job(
            "models use --dataset {data}", lambda _: use_model(workspace, _DATASET, None), "rows"
        ),
        "models export": _Job(
            "models export first {out}/{n}.safetensors",
            lambda n: lap_core.export_model(workspace, "first", folder / f"{n}.safetensors"),
            "rows",
        ),
        "export events": _Job(
            "export events {out}/{n}.csv --dataset {data}",
            lambda _: records.events_csv(
                list_events(workspace, EventQuery(video_ids=[v.id for v in scored()]))
            ),
        ),
        "export scores": _Job(
            "export scores {out}/{n}.csv --dataset {data}",
            lambda _: list(records.scores_csv(workspace, stored_scores(workspace, scored()))),
        ),
        "export labels": _Job(
            "export labels {out}/{n}.csv --dataset {data}",
            lambda _: records.labels_csv(workspace, videos()),
            "rows",
        ),
        "export clip": _Job(
            "export clip {out}/{n}.mp4 --video footage --start 0 --end 1",
            lambda n: clips.write_clip(workspace, footage, 0, footage.frames, folder / f"{n}.mp4"),
            "footage",
            "video",
        ),
        "export figures": _Job(
            "export figures {out}/{n} --video video-0",
            lambda _: figures.video_figures(explain(workspace, video_named(videos(), "video-0"))),
            imports="figures",
        ),
        "export report": _Job(
            "export report {out}/{n}.html --dataset {data}",
            lambda _: reports.evaluation_report(
                workspace, lap_core.evaluate(workspace, _DATASET).to_json()
            ),
            imports="figures",
        ),
    }


def _read_rows(workspace: Workspace) -> list[str]:
    """Gives the files of their streams."""
    with closing(sqlite3.connect(workspace.root / CATALOGUE)) as catalogue:
        rows = catalogue.execute("SELECT streams, * FROM videos").fetchall()
    return [stream["file"] for row in rows for stream in json.loads(row[0]).values()]


def _read_arrays(workspace: Workspace) -> None:
    for file in _read_rows(workspace):
        np.load(workspace.root / file).astype(np.float32)


def _convert(footage: Path) -> None:
    output = "-preset", "veryfast", footage.with_stem("converted")
    subprocess.run(["ffmpeg", "-v", "error", "-y", "-i", footage, *output], check=True)
