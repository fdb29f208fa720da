"""Work that is cut short loses nothing that a person typed, and running it again completes it."""

import hashlib
import random
import shutil
import sys

import pytest

import lap_core
from lap_core import Dictionary, Prompt, Workspace, add, list_videos
from lap_core.jobs import kinds
from lap_core.library.editing import edit_videos
from lap_core.library.marks import MarkChange, change_marks
from lap_core.workspace.dictionaries import dictionary_history, save_dictionary
from lap_core.workspace.models import list_models
from lap_core.workspace.videos import list_datasets
from tests import tiny_models
from tests.footage import clip
from tests.generated import QUICK, write_footage

if sys.platform == "win32":
    pytest.skip("needs SIGKILL and limits on file size", allow_module_level=True)

from tests import faults

pytestmark = pytest.mark.slow

MARK = {"start_frame": 3, "end_frame": 20, "label": "Fire", "note": "behind the gate"}
SETTINGS = [word for key, value in QUICK.items() for word in ("--set", f"{key}={value}")]


@pytest.fixture(scope="module")
def more(tmp_path_factory):
    folder = write_footage(tmp_path_factory.mktemp("more"))
    for number, path in enumerate(sorted(folder.rglob("*.mp4"))):
        clip(path.rename(path.with_stem(f"more{number}")), 500 + 50 * number)
    return folder


@pytest.fixture(scope="module")
def origin(tmp_path_factory, tiny_encoder, tiny_sentence_encoder):
    """A workspace with an analyst's work in it."""
    folder = tmp_path_factory.mktemp("origin")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LAP_ENCODER", tiny_encoder)
        patch.setenv("LAP_SENTENCE_ENCODER", tiny_sentence_encoder)
        patch.setenv("LAP_CAPTIONER", str(tiny_models.save_blip(folder / "captioner")))
        workspace = Workspace(folder / "workspace")
        save_dictionary(workspace, Dictionary("own", (Prompt("A gate is forced open"),)))
        videos = add(workspace, [write_footage(folder / "in")], "site").videos
        edit_videos(workspace, {videos[1].id: {"label": "Smoke", "scene": "gate"}})
        change_marks(workspace, [MarkChange(videos[1].id, None, MARK)])
        yield workspace


def typed(workspace):
    videos = [v for v in list_videos(workspace) if v.name.startswith("clip")]
    prompts = [dictionary.texts for _, dictionary in dictionary_history(workspace)]
    return [(v.name, v.label, v.split, v.scene, v.marks) for v in videos], prompts


def computed(workspace):
    def digest(file):
        return hashlib.sha256((workspace.root / file).read_bytes()).hexdigest()

    videos = {
        v.name: (
            v.label,
            v.split,
            [digest(s.file) for s in [*v.streams.values(), v.captions] if s],
        )
        for v in list_videos(workspace)
    }
    return videos, {digest(model.file) for model in list_models(workspace)}


def by_command(work, _workspace, more):
    return {
        "add": ["add", more, "--dataset", "site"],
        "caption": ["caption", "--dataset", "site"],
        "train": ["train", "--dataset", "site", "--name", "first", *SETTINGS],
    }[work]


def by_worker(work, workspace, more):
    """Queueing what is already queued, or was running, adds no job."""
    [dataset] = list_datasets(workspace)
    if work == "add":
        kinds.queue_add(workspace, [more], "site")
    elif work == "caption":
        kinds.caption_job(dataset, 20).submit(workspace)
    else:
        kinds.training_job(dataset, "first", settings=QUICK).submit(workspace)
    return faults.WORKER


@pytest.mark.parametrize("start", [by_command, by_worker])
@pytest.mark.parametrize("work", ["add", "caption", "train"])
def test_a_kill_or_a_full_disk_at_any_step(origin, more, tmp_path, work, start):
    def attempt(workspace, *fault):
        return faults.run(start(work, workspace, more), workspace.root, *fault)

    def copy(name):
        return Workspace(shutil.copytree(origin.root, tmp_path / name))

    attempt(copy("filling the caches"))
    whole = attempt(undisturbed := copy("undisturbed"))
    assert whole.error is None
    assert computed(undisturbed) != computed(origin)
    # Steps after the last commit only read, which a full disk does not stop.
    moments = random.Random(work).sample(range(whole.steps * 4 // 5), 6)

    for fault, step in zip([faults.KILL] * 4 + [faults.FULL_DISK] * 2, moments, strict=True):
        ending = attempt(workspace := copy(f"step {step}"), fault, step)

        if fault == faults.KILL:
            assert ending.was_killed
        else:
            assert (ending.error or "").startswith("Error: "), ending.error
        assert typed(Workspace(workspace.root)) == typed(origin)
        assert attempt(workspace).error is None
        assert computed(workspace) == computed(undisturbed)
        assert lap_core.doctor(workspace).findings == []
