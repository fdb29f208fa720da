import os
import shutil
import sys

import pytest
from PIL import Image

from lap_core import LapError, add, list_videos
from lap_core.encoders.image_text import ImageTextEncoder
from lap_core.library.editing import edit_videos
from lap_core.workspace.videos import history
from tests import tiny_models
from tests.footage import clip, numbered


@pytest.fixture
def folder(tmp_path):
    clip(tmp_path / "in/a.mp4"), clip(tmp_path / "in/b.mp4", first=100)
    return tmp_path / "in"


def column(workspace, name):
    return {video.name: getattr(video, name) for video in list_videos(workspace)}


def test_adding_the_same_content_again_runs_no_decoder_and_no_model(workspace, folder, monkeypatch):
    add(workspace, [folder], "site")
    before = column(workspace, "id")
    monkeypatch.setattr("av.open", None)
    monkeypatch.setattr(ImageTextEncoder, "pictures", None)
    monkeypatch.setattr(ImageTextEncoder, "_load", None)

    assert len(add(workspace, [folder], "site").videos) == 2
    assert column(workspace, "id") == before
    assert len(add(workspace, [folder], "other").videos) == 2


def test_the_same_content_twice_is_two_videos_and_one_decode(workspace, folder, decoded):
    shutil.copy(folder / "a.mp4", folder / "copy.mp4")
    add(workspace, [folder], "site")

    assert list(column(workspace, "id")) == ["a", "b", "copy"]
    assert len(decoded) == 2


@pytest.mark.parametrize("first", [0, 7], ids=["same content", "other content"])
def test_the_same_name_in_two_folders_is_two_videos(workspace, tmp_path, first):
    add(workspace, [clip(tmp_path / "gate/a.mp4").parent], "site")
    add(workspace, [clip(tmp_path / "yard/a.mp4", first).parent], "site")

    assert list(column(workspace, "id")) == ["a", "yard/a"]


def test_a_moved_folder_keeps_its_videos_and_their_labels(workspace, folder, decoded):
    first, _ = add(workspace, [folder], "site").videos
    edit_videos(workspace, {first.id: {"label": "Fire"}})
    add(workspace, [folder.rename(folder.with_name("moved"))], "site")

    assert column(workspace, "label") == {"a": "Fire", "b": None}
    assert (column(workspace, "id")["a"], len(decoded)) == (first.id, 2)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow only Unicode names")
def test_a_name_in_an_old_encoding_does_not_stop_the_others(workspace, folder):
    shutil.copy(folder / "a.mp4", folder / os.fsdecode(b"Cam\xe9ra.mp4"))
    report = add(workspace, [folder], "site")

    assert {"a", "b"} <= {video.name for video in report.videos}
    assert len(report.videos) + len(report.problems) == 3


def test_a_changed_file_is_analysed_anew(workspace, folder):
    add(workspace, [folder], "site")
    add(workspace, [clip(folder / "a.mp4", frames=17)], "site")

    assert column(workspace, "frames") == {"a": 17, "b": 40}


def test_adding_again_keeps_edits_and_takes_in_what_the_file_says_anew(workspace, folder):
    (folder / "labels.csv").write_text("video,label,split\na,normal,test\nb,normal,test\n")
    first, _ = add(workspace, [folder], "site").videos
    edit_videos(workspace, {first.id: {"label": "Fire"}})
    (folder / "labels.csv").write_text("video,label,split\na,normal,test\nb,Fall,test\n")
    add(workspace, [folder], "site")

    assert column(workspace, "label") == {"a": "Fire", "b": "Fall"}
    changes = [(each.field, each.before, each.after) for each in history(workspace, first.id)]
    assert changes == [("label", "normal", "Fire")]


def test_only_labelled_videos_have_a_split(workspace, folder):
    first, second = add(workspace, [folder], "site").videos
    edit_videos(workspace, {first.id: {"label": "Fire"}})
    assert column(workspace, "split") == {"a": "train", "b": None}

    edit_videos(workspace, {first.id: {"label": None}})
    assert column(workspace, "split") == {"a": None, "b": None}
    with pytest.raises(LapError, match="Label it first"):
        edit_videos(workspace, {second.id: {"split": "test"}})


def test_folder_names_give_labels_and_image_folders_are_videos(workspace, tmp_path):
    clip(tmp_path / "in/test/Fighting/a.mp4")
    (images := tmp_path / "in/train/normal/b.mp4").mkdir(parents=True)
    for number in range(3):
        Image.fromarray(numbered(number)).save(images / f"{number}.jpg")
    report = add(workspace, [tmp_path / "in"], "site")

    found = [(video.name, video.frames, video.label, video.split) for video in report.videos]
    assert found == [("a", 40, "Fighting", "test"), ("b", 3, "normal", "train")]
    assert "Fighting, normal" in " ".join(report.notes)


def test_rows_that_fit_no_footage_are_reported(workspace, folder):
    rows = "video,label,start_frame,end_frame\na,Fire,30,90\nb,Fire,40,50\nc,normal,,\n"
    (folder / "labels.csv").write_text(rows)
    report = add(workspace, [folder], "site")

    assert [video.name for video in report.videos] == ["a"]
    assert "line 4: the folder has no video 'c'" in report.problems[0]
    assert "it has 40 frames" in report.problems[1]


def test_an_event_timed_after_the_end_is_reported(workspace, folder):
    (folder / "labels.csv").write_text("video,label,start_s,end_s\na,Fire,1:00,1:05\nb,0,,\n")

    assert "a.mp4 was left out" in add(workspace, [folder], "site").problems[0]


def test_another_encoder_is_an_error_that_names_both(workspace, folder, tiny_encoder, tmp_path):
    add(workspace, [folder], "site")
    other = str(tiny_models.save_siglip(tmp_path / "other", seed=1))

    with pytest.raises(LapError, match="new dataset") as error:
        add(workspace, [folder], "site", encoder=other)
    assert tiny_encoder in str(error.value)
    assert other in str(error.value)


def test_adding_again_rebuilds_damaged_arrays(workspace, folder, decoded):
    add(workspace, [folder / "a.mp4"], "site")
    for path in workspace.root.rglob("*.npy"):
        path.write_bytes(path.read_bytes()[:-10])

    assert not add(workspace, [folder / "a.mp4"], "site").problems
    assert decoded == ["a.mp4", "a.mp4"]
