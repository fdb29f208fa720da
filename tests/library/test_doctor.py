import json
import os
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

import lap_core
from lap_core import LapError, Workspace, add, doctor, list_videos
from lap_core.workspace.folder import CATALOGUE
from lap_core.workspace.timelines import Timelines, content_folder
from tests.footage import clip
from tests.generated import QUICK, write_dataset, write_footage


@pytest.fixture
def folder(workspace, tmp_path):
    add(workspace, [write_footage(tmp_path / "in")], "site")
    return tmp_path / "in"


def troubles(workspace, **options):
    return {each.subject: each.trouble for each in doctor(workspace, **options).findings}


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-200])


def zero_the_end(path):
    path.write_bytes(path.read_bytes()[:-64] + bytes(64))


def test_a_sound_workspace_and_its_copy_are_reported_with_device_and_models(
    workspace, folder, cli, tiny_encoder, tmp_path
):
    copy = shutil.copytree(workspace.root, tmp_path / "copy")
    result = cli("doctor", "--workspace", copy, "--json")
    report = json.loads(result.stdout)

    assert (result.returncode, report["findings"], report["videos"]) == (0, [], 4)
    assert report["precision"] == list_videos(workspace)[0].streams["visual"].precision
    assert report["models"][0]["name"] == tiny_encoder
    assert f"Device            {report['device']}" in cli("doctor").stdout


def test_a_model_that_is_not_here_is_not_fetched(workspace, monkeypatch):
    monkeypatch.setenv("LAP_ENCODER", "nobody/nothing")
    monkeypatch.setattr("lap_core.encoders.checkpoints._download", None)
    checkup = doctor(workspace)

    assert (checkup.models[0].revision, checkup.precision) == (None, None)


def test_footage_that_moved_changed_or_grows_is_found_and_taken_up_again(
    workspace, folder, cli, decoded
):
    moved, replaced, growing, _ = (workspace.root / v.source for v in list_videos(workspace))
    moved.rename(moved.parent.parent / moved.name)
    os.utime(clip(replaced, first=500), (0, 0))
    with growing.open("ab") as file:
        file.write(bytes(100))

    expected = {"site/clip0": "moved", "site/clip1": "replaced", "site/clip2": "being written"}
    assert troubles(workspace) == expected
    assert cli("doctor").returncode == 1
    add(workspace, [folder], "site")
    assert (troubles(workspace), sorted(decoded)) == ({}, ["clip1.mp4", "clip2.mp4"])


@pytest.mark.parametrize(
    ("name", "harm"),
    [
        ("visual-*", cut_short),
        ("visual-*", zero_the_end),
        ("motion-*", os.remove),
        ("index.npz", cut_short),
        ("thumbnails.jpg", cut_short),
    ],
)
def test_a_damaged_array_is_found_and_rebuilt(workspace, folder, name, harm):
    video = list_videos(workspace)[0]
    before = np.array(Timelines(workspace.root, video).stream("visual").values)
    harm(next(content_folder(workspace.root, video.content_key).glob(name)))

    assert troubles(workspace) == {"site/clip0": "damaged"}
    assert troubles(workspace, repair=True) == {}
    assert (Timelines(workspace.root, video).stream("visual").values == before).all()


def test_evaluation_rebuilds_what_it_needs(workspace, folder):
    before = lap_core.evaluate(workspace, "site").metrics
    for path in workspace.root.rglob("visual-*"):
        cut_short(path)

    assert lap_core.evaluate(workspace, "site").metrics == before


def test_damaged_captions_are_written_again(workspace, folder, captioned):
    lap_core.caption(workspace, "site")
    (workspace.root / list_videos(workspace)[0].captions.file).write_text("{")

    assert troubles(workspace) == {"site/clip0": "damaged"}
    assert troubles(workspace, repair=True) == {}
    assert lap_core.caption(workspace, "site").videos == 1


def test_damaged_imports_and_models_name_their_remedy(workspace, tmp_path):
    videos = add(
        workspace, [folder := write_dataset(tmp_path / "in", captions=False)], "site"
    ).videos
    model = lap_core.train(workspace, "site", "first", settings=QUICK)
    zero_the_end(workspace.root / videos[0].streams["rgb"].file)
    cut_short(workspace.root / model.file)

    assert troubles(workspace, repair=True) == {"model first": "damaged", "site/test0": "damaged"}
    add(workspace, [folder], "site")
    assert troubles(workspace) == {"model first": "damaged"}


def test_a_damaged_catalogue_is_named(workspace, folder, tmp_path):
    (root := tmp_path / "copy").mkdir()
    with (
        closing(sqlite3.connect(workspace.root / CATALOGUE)) as original,
        closing(sqlite3.connect(root / CATALOGUE)) as copy,
    ):
        original.backup(copy)
        [page] = copy.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'videos'").fetchone()
    with (root / CATALOGUE).open("rb+") as file:
        file.seek(4096 * (page - 1))
        file.write(b"x" * 100)

    with pytest.raises(LapError, match=r"catalogue\.sqlite.*backup"):
        doctor(Workspace(root))
