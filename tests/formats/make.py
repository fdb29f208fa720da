"""`python -m tests.formats.make` writes this format's sample. A sample is never written twice.

It holds a workspace with both kinds of model, its encoder, and what it should all read as.
"""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import lap_core
from lap_core import Dictionary, Prompt, Workspace
from lap_core.jobs import kinds
from lap_core.learning.kept import evaluate_and_keep
from lap_core.learning.models import use_model
from lap_core.library.editing import edit_videos
from lap_core.library.marks import MarkChange, change_marks
from lap_core.progress import SILENT
from lap_core.scoring.writing import write_events
from lap_core.workspace.dictionaries import save_dictionary
from lap_core.workspace.folder import CATALOGUE
from lap_core.workspace.models import find_model
from lap_core.workspace.workspace import FORMAT_VERSION
from tests import tiny_models
from tests.footage import clip
from tests.formats.contents import MODELS, contents
from tests.generated import QUICK, write_dataset


def fill(workspace, scratch):
    footage = workspace.root / "footage"
    for number, place in enumerate(["train/normal"] * 3 + ["test/Fire"]):
        clip(footage / place / f"clip{number}.mp4", 100 * number, frames=100)
    save_dictionary(workspace, Dictionary("own", (Prompt("A gate is forced open", "Break-in"),)))
    *_, video = lap_core.add(workspace, [footage], "yard").videos
    edit_videos(
        workspace,
        {video.id: {"scene": "gate", "start_time": "2026-03-14T08:15:00+01:00", "reviewed": True}},
    )
    mark = {"start_frame": 3, "end_frame": 20, "label": "Fire", "note": "Rauch über dem Tor"}
    later = {"start_frame": 0, "end_frame": 9, "label": "normal", "note": ""}
    change_marks(workspace, [MarkChange(video.id, None, each) for each in (mark, later)])
    lap_core.calibrate(workspace, "yard")
    lap_core.add(workspace, [write_dataset(scratch / "in", width=8, captions=False)], "features")
    lap_core.add(workspace, [write_dataset(scratch / "said", stream=None)], "captions")
    weak = lap_core.train(workspace, "features", "weak", settings=QUICK)
    use_model(workspace, "features", weak.name)
    lap_core.train(workspace, "yard", "normal-only", recipe="one-class")
    evaluate_and_keep(workspace, video.dataset_id, None, SILENT)
    write_events(workspace, [video.dataset_id])
    kinds.evaluation_job(video.dataset, None).submit(workspace)


def main():
    archive = Path(__file__).with_name(f"format-{FORMAT_VERSION}.zip")
    assert not archive.exists(), "Users' workspaces of this format do not change either."
    with TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        sample = scratch / "sample"
        os.environ["LAP_ENCODER"] = encoder = str(tiny_models.save_siglip(sample / "encoder"))
        os.environ["LAP_PRECISION"] = "fp32"
        fill(workspace := Workspace(scratch / "workspace"), scratch)
        files = {model: find_model(workspace, model).file for model in MODELS}
        expected = json.dumps(contents(workspace) | {"files": files})
        (sample / "expected.json").write_text(expected.replace(encoder, "encoder"), "utf-8")
        ignore = shutil.ignore_patterns(".*", f"{CATALOGUE}*")
        shutil.copytree(workspace.root, sample / "workspace", ignore=ignore)
        with closing(sqlite3.connect(workspace.root / CATALOGUE, isolation_level=None)) as database:
            database.execute(
                "UPDATE videos SET streams = replace(streams, ?, 'encoder')", [encoder]
            )
            database.execute("VACUUM INTO ?", [str(sample / "workspace" / CATALOGUE)])
        shutil.make_archive(str(archive.with_suffix("")), "zip", sample)


if __name__ == "__main__":
    main()
