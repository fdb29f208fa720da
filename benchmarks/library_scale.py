"""Ten times the library, twice: 86,000, 860,000 and 8.6 million snippets in half precision.

The smallest library is 190 generated videos of imported embeddings with planted events, and the
others are copies of its files, 13 GB in the end. The baseline of each is the library a tenth its
size, so sizes are timed one after another. Sentences are embedded beforehand.

- `command` is a whole process. Its rescoring is `lap prompts use` and then `lap export events`.
- `Python` is `lap_core.search` in a process that keeps nothing in memory, which is the default.
- `app` is the calls that the pages make, in a process that keeps 2 GB as the server does and has
  scored the library once. The largest library does not fit in that, and the others do. An edit is
  saved and ranks every video anew. The Library page is drawn after a video was edited, and the
  Events page's queries are for its first page.
- `1,000 prompts` is an edit of that many against an edit of 30, on the smallest library.
  The further prompts have random embeddings.

Times are medians of 3 rounds; a command's rescoring is timed once. Memory is a process's peak.
"""

import json
import os
import resource
import shutil
import sys
from collections.abc import Callable
from dataclasses import replace
from itertools import count, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

import lap_core
from benchmarks.common import Figures, scratch_workspace, timed
from benchmarks.large_library import WIDTH, fill, grow
from benchmarks.timing import medians_s, run_lap, run_python
from lap_core import Dictionary, Prompt, Workspace, memory
from lap_core.encoders.image_text import open_encoder
from lap_core.encoders.vectors import cached_embeddings
from lap_core.files import cache_dir
from lap_core.library.editing import edit_videos
from lap_core.library.events import EventQuery, count_events, false_alarms_per_hour, list_events
from lap_core.library.ranking import ranked_library
from lap_core.library.snapshot import library_snapshot
from lap_core.progress import SILENT
from lap_core.scoring.matching import picture_matcher
from lap_core.scoring.writing import write_events
from lap_core.workspace.dictionaries import save_dictionary
from lap_core.workspace.events import State

COSTS = {
    "app: search, 860,000 to 86,000": "Search in ten times the library",
    "app: edit, 860,000 to 86,000": "Prompt edit in ten times the library",
    "app: search, 8,600,000 to 860,000": "Search in ten times that, beyond the cache",
    "app: edit, 8,600,000 to 860,000": "Prompt edit in ten times that",
}

_VIDEOS, _SIZES = 190, (86_000, 860_000, 8_600_000)
_QUERY = "A dog runs loose"
_MORE_PROMPTS = [Prompt(f"Generated event number {number}") for number in range(1_000)]
_ROUNDS = 3


def measure() -> Figures:
    by_size = {}
    with scratch_workspace() as workspace:
        _in_own_process("prepare", workspace)  # a child's peak memory starts from its parent's
        with patch.dict(os.environ, LAP_CACHE=str(workspace.root / "cache")):
            figures = _in_own_process("prompts", workspace)
            for size in _SIZES:
                grow(workspace, _VIDEOS, _VIDEOS * size // _SIZES[0], own_files=True)
                by_size[size] = _in_own_process("commands", workspace)
                by_size[size] |= _in_own_process("app", workspace)
    for name in by_size[_SIZES[0]]:
        if name.endswith("_mb"):
            figures |= {f"{name}, {size:,}": by_size[size][name] for size in _SIZES}
            continue
        figures[f"{name}_s, {_SIZES[1]:,}"] = by_size[_SIZES[1]][name]
        for small, large in pairwise(_SIZES):
            figures[f"{name}, {large:,} to {small:,}"] = by_size[large][name] / by_size[small][name]
    return figures


def _prepare(workspace: Workspace) -> Figures:
    with TemporaryDirectory() as folder:
        fill(workspace, Path(folder), with_events=True, videos=_VIDEOS, snippets=_SIZES[0])
    _embed_sentences(workspace.root / "cache")
    return {}


def _embed_sentences(cache: Path) -> None:
    """Into a cache of its own, so that random embeddings never reach the user's."""
    encoder, default = open_encoder(), lap_core.load_dictionary("default")
    picture_matcher(encoder, replace(default, prompts=(*default.prompts, Prompt(_QUERY))))
    file = Path("sentences", f"{encoder.checkpoint.revision}.sqlite")
    (cache / file).parent.mkdir(parents=True)
    shutil.copyfile(cache_dir() / file, cache / file)
    texts = [prompt.text for prompt in _MORE_PROMPTS]
    rng = np.random.default_rng(0)
    cached_embeddings(
        cache / file, texts, lambda: lambda batch: rng.standard_normal((len(batch), WIDTH)), SILENT
    )


def _in_own_process(part: str, workspace: Workspace) -> Figures:
    return dict(json.loads(run_python("-m", __name__, part, workspace.root)))


def _commands(workspace: Workspace) -> Figures:
    root, file = workspace.root, workspace.root / "edited.yaml"
    file.write_text(_edited(30, 0).to_yaml(), "utf-8")
    exporting = "export", "events", root / "events.csv", "--force"
    _, rescoring_s = timed(
        lambda: (run_lap(root, "prompts", "use", file), run_lap(root, *exporting))
    )
    searches = {
        "command: search": lambda: run_lap(root, "search", _QUERY),
        "Python: search": lambda: lap_core.search(workspace, _QUERY),
    }
    return medians_s(searches, _ROUNDS) | {
        "command: rescoring": rescoring_s,
        "command: peak_mb": _peak_mb(resource.RUSAGE_CHILDREN),
    }


def _app(workspace: Workspace) -> Figures:
    memory.allow()
    write_events(workspace)
    first = library_snapshot(workspace).videos[0]
    scenes = count()

    def library_page() -> object:
        edit_videos(workspace, {first.id: {"scene": f"camera {next(scenes)}"}})
        return sorted(ranked_library(workspace), key=lambda summary: summary.video.name)

    def events_page() -> object:
        query = EventQuery(state=State.OPEN)
        listed = list_events(workspace, query, limit=21)
        return listed, count_events(workspace, query), false_alarms_per_hour(workspace)

    calls = {
        "app: edit": _editor(workspace, 30),
        "app: search": lambda: lap_core.search(
            workspace, _QUERY, library_snapshot(workspace).videos
        ),
        "app: Library page": library_page,
        "app: Events page": events_page,
    }
    return medians_s(calls, _ROUNDS) | {"app: peak_mb": _peak_mb(resource.RUSAGE_SELF)}


def _prompts(workspace: Workspace) -> Figures:
    memory.allow()
    write_events(workspace)
    s = medians_s({"few": _editor(workspace, 30), "many": _editor(workspace, 1_000)}, _ROUNDS)
    return {"1,000 prompts: edit_s": s["many"], "1,000 prompts to 30": s["many"] / s["few"]}


def _editor(workspace: Workspace, prompts: int) -> Callable[[], object]:
    versions = count(1)

    def edit() -> object:
        save_dictionary(workspace, _edited(prompts, next(versions)))
        write_events(workspace)
        return ranked_library(workspace)

    return edit


def _edited(prompts: int, version: int) -> Dictionary:
    """A dictionary of that size, whose last prompt differs by version."""
    default = lap_core.load_dictionary("default")
    kept = [*default.prompts, *_MORE_PROMPTS][: prompts - 1]
    return replace(default, prompts=(*kept, _MORE_PROMPTS[-1 - version]))


def _peak_mb(whose: int) -> float:
    return resource.getrusage(whose).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


if __name__ == "__main__":
    parts = {"prepare": _prepare, "commands": _commands, "app": _app, "prompts": _prompts}
    print(json.dumps(parts[sys.argv[1]](Workspace(sys.argv[2]))))
