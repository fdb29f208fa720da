"""What is said about footage stays with that footage, whatever happens to its file."""

import io
import json
import os
import shutil
import time

import pytest
from PIL import Image

from lap_core import LapError, Progress, Workspace, add, caption, doctor, list_videos, score
from lap_core.ingest.uploads import store_uploads
from lap_core.library import manage, playback
from lap_core.library.editing import edit_videos
from lap_core.library.marks import Verdict, give_verdicts
from lap_core.media import content
from tests.footage import clip, encode, numbered


def said(workspace):
    return {
        video.name: (video.label, video.reviewed, [mark["label"] for mark in video.marks])
        for video in list_videos(workspace)
    }


def judge(workspace, video):
    edit_videos(workspace, {video.id: {"label": "Fire", "reviewed": True}})
    give_verdicts(workspace, [Verdict(video.id, 0, 10, "normal")])


def upload(workspace, *paths):
    folder = store_uploads(
        workspace, [(each.name, io.BytesIO(each.read_bytes())) for each in paths]
    )
    return add(workspace, folder, "site")


JUDGED, UNSEEN = ("Fire", True, ["normal"]), (None, False, [])


def test_footage_that_overwrites_a_file_inherits_nothing(workspace, tmp_path):
    [old] = add(workspace, slot := clip(tmp_path / "in/slot0.mp4"), "site").videos
    judge(workspace, old)
    copy = shutil.copytree(slot.parent, tmp_path / "copy")
    report = add(workspace, clip(slot, first=200), "site")
    add(workspace, slot, "site")

    [new] = report.videos
    assert said(workspace) == {"slot0": JUDGED, new.name: UNSEEN}
    assert "stay with 'slot0'" in report.notes[0]
    assert doctor(workspace).findings == []
    with pytest.raises(LapError, match="was overwritten"):
        playback.still(workspace, list_videos(workspace)[0], 0)

    [found_again] = add(workspace, copy, "site").videos
    assert found_again.id == old.id
    assert playback.still(workspace, found_again, 0)


@pytest.mark.parametrize("is_exported", [True, False], ids=["exported", "typed"])
def test_nor_does_it_get_the_rows_of_the_earlier_footage(workspace, tmp_path, cli, is_exported):
    slot, labels = clip(tmp_path / "in/slot0.mp4"), tmp_path / "in/labels.csv"
    labels.write_text("video,label,camera,reviewed\nslot0,Fire,gate,yes\n")
    add(workspace, slot.parent, "site")
    if is_exported:
        cli("export", "labels", labels, "--dataset", "site", "--force")
    clip(slot, first=200)

    for _ in range(2):
        [new] = add(workspace, slot.parent, "site").videos
        assert (new.label, new.reviewed, new.scene) == (None, False, "gate")
    assert said(workspace)["slot0"] == ("Fire", True, [])


def test_a_frame_rate_that_is_given_later_keeps_the_video(workspace, tmp_path):
    [video] = add(workspace, clip(tmp_path / "in/a.mp4"), "site").videos
    judge(workspace, video)
    (tmp_path / "in/labels.csv").write_text("video,label,fps\na,,10\n")
    add(workspace, tmp_path / "in", "site")

    assert said(workspace) == {"a": JUDGED}


def write_start(path, recording, length):
    """As a recorder that sets a file's size first, and whose writes fall between the samples."""
    with path.open("r+b" if path.exists() else "wb") as file:
        file.truncate(48 * 2**20)
        file.write(recording[:length])


@pytest.fixture
def recording(tmp_path):
    data = encode(tmp_path / "whole.ts", numbers=range(900)).read_bytes()
    assert 70_000 < len(data) < 48 * 2**20 / 128  # where the second sample is taken
    return data


def test_a_preallocated_file_that_is_written_on_is_noticed(workspace, tmp_path, recording):
    write_start(path := tmp_path / "slot.ts", recording, 70_000)
    os.utime(path, (0, 0))
    [early] = add(workspace, path, "site").videos
    write_start(path, recording, len(recording))
    os.utime(path, (0, 0))

    assert [each.trouble for each in doctor(workspace).findings] == ["replaced"]
    add(workspace, path, "site")
    [whole] = list_videos(workspace)
    assert early.frames < 890 < whole.frames
    assert len(list((workspace.root / "arrays").iterdir())) == 1


def test_a_key_of_release_0_1_holds_until_its_file_changes(
    workspace, tmp_path, recording, monkeypatch, decoded
):
    write_start(path := tmp_path / "slot.ts", recording, 70_000)
    with monkeypatch.context() as patch:
        patch.setattr("lap_core.ingest.analyser.content_key", content.sampled_key)
        [video] = add(workspace, path, "site").videos
    judge(workspace, video)
    decoded.clear()
    add(workspace, path, "site")
    assert (decoded, playback.still(workspace, video, 0)[:2]) == ([], b"\xff\xd8")

    os.utime(path, (later := time.time() + 5, later))  # as a copy does
    assert doctor(workspace).findings == []
    shutil.copytree(workspace.root, tmp_path / "twin")
    assert [each.id for each in add(workspace, path, "site").videos] == [video.id]

    write_start(path, recording, len(recording))
    os.utime(path, (later, later))
    twin = Workspace(tmp_path / "twin")
    assert len(doctor(twin).findings) == 1
    [new] = add(twin, path, "site").videos
    assert (new.frames > 890, said(twin)) == (True, {"slot": JUDGED, new.name: UNSEEN})


def test_image_folders_that_differ_in_one_frame_differ(tmp_path):
    (one := tmp_path / "one").mkdir()
    for number in range(300):
        Image.fromarray(numbered(number, (20, 4))).save(one / f"{number}.bmp")
    other = shutil.copytree(one, tmp_path / "other")
    assert content.content_key(one) == content.content_key(other)

    shutil.copy(one / "0.bmp", other / "1.bmp")
    assert content.content_key(one) != content.content_key(other)


class TestTwoDaysWithTheSameNames:
    @pytest.fixture
    def daily(self, workspace, tmp_path, cli):
        for day in (1, 2):
            clip(tmp_path / f"daily/2026-10-0{day}/cam0/08.00.mp4", 100 * day)
            [video] = add(workspace, tmp_path / f"daily/2026-10-0{day}", "site").videos
            give_verdicts(workspace, [Verdict(video.id, 0, 10, f"Day {day}")])
        cli("export", "labels", tmp_path / "labels.csv", "--dataset", "site")
        return tmp_path / "daily"

    def read_back(self, folder, text):
        (folder / "labels.csv").write_text(text)
        report = add(Workspace(folder.parent / "fresh"), folder, "site")
        assert report.problems == []
        return [[mark["label"] for mark in video.marks] for video in report.videos]

    @pytest.mark.parametrize(
        ("folder", "marks"),
        [("", [["Day 1"], ["Day 2"]]), ("2026-10-01", [["Day 1"]]), ("2026-10-02", [["Day 2"]])],
    )
    def test_each_gets_its_own_marks(self, daily, tmp_path, folder, marks):
        assert self.read_back(daily / folder, (tmp_path / "labels.csv").read_text()) == marks

    def test_one_days_export_says_nothing_of_the_other(self, daily, tmp_path):
        lines = (tmp_path / "labels.csv").read_text().splitlines(keepends=True)
        first_day = "".join(line for line in lines if "2026-10-02" not in line)

        assert self.read_back(daily / "2026-10-02", first_day) == [[]]

    def test_paths_that_could_be_either_are_refused(self, daily):
        rows = "video,label\ncam0/08.00.mp4,Fire\n2026-10-02/cam0/08.00.mp4,Fall\n"

        with pytest.raises(LapError, match=r"lines 2 and 3.*could both be"):
            self.read_back(daily / "2026-10-02", rows)


class Interfering(Progress):
    """Does something once, as soon as `when` holds at a report."""

    def __init__(self, when, do):
        self.when, self.do = when, do

    def advance(self, amount=1):
        if self.do and self.when():
            do, self.do = self.do, None
            do()


class TestDuringAnAdd:
    @pytest.fixture
    def folder(self, workspace, tmp_path):
        add(workspace, clip(tmp_path / "first.mp4", 900), "site")
        for number in range(3):
            clip(tmp_path / f"in/{number}.mp4", 100 * number)
        return tmp_path / "in"

    def test_a_renamed_dataset_gets_every_video(self, workspace, folder):
        rename = Interfering(lambda: True, lambda: manage.rename_dataset(workspace, "site", "yard"))
        add(workspace, folder, "site", progress=rename)

        assert [video.dataset.name for video in list_videos(workspace)] == ["yard"] * 4

    def test_a_removed_dataset_stays_removed(self, workspace, folder):
        remove = Interfering(lambda: True, lambda: manage.remove_dataset(workspace, "site"))
        with pytest.raises(LapError, match="has been removed"):
            add(workspace, folder, "site", progress=remove)

        assert list_videos(workspace) == []


def test_captions_that_are_imported_during_the_caption_pass_stay(workspace, tmp_path, captioned):
    add(workspace, folder := clip(tmp_path / "in/a.mp4").parent, "site")
    (folder / "captions").mkdir()
    (folder / "captions/a.json").write_text(json.dumps({"0": "A fox"}))
    meanwhile = Interfering(lambda: captioned, lambda: add(workspace, folder, "site"))

    assert caption(workspace, "site", progress=meanwhile).videos == 0
    assert list_videos(workspace)[0].captions.captioner is None


def test_an_upload_is_one_video_however_often_it_comes(workspace, tmp_path):
    door, gate = clip(tmp_path / "door.mp4"), clip(tmp_path / "gate.mp4", 100)
    judge(workspace, upload(workspace, door).videos[0])
    upload(workspace, door)
    assert len(list(workspace.root.glob("footage/*/*"))) == 1

    upload(workspace, door, gate)
    [namesake] = upload(workspace, clip(door, 300)).videos
    assert said(workspace) == {"door": JUDGED, "gate": UNSEEN, namesake.name: UNSEEN}


def test_removing_a_video_leaves_no_picture_of_it(workspace, tmp_path):
    kept = add(workspace, clip(tmp_path / "kept.mp4", 500), "site").videos
    playback.fragment(workspace, kept[0], 0)
    (workspace.root / "captions/mine.json").touch()
    before = set(workspace.root.glob("*/**/*.*"))
    for first in (0, 100):
        [video] = add(workspace, clip(tmp_path / "a.mp4", first), "site").videos
        playback.fragment(workspace, video, 0)
    manage.remove_videos(workspace, [video.id])

    assert set(workspace.root.glob("*/**/*.*")) == before


def test_one_path_needs_no_list(workspace, tmp_path, monkeypatch):
    clip(tmp_path / "res/x.mp4")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("lap_core.datasets.folder.footage_under", None)  # no folder may be walked

    assert [video.name for video in score("res/x.mp4").videos] == ["x"]
    assert [video.name for video in add(workspace, "res/x.mp4", "site").videos] == ["x"]
    assert score("").problems == ["There is no file or folder without a name."]


@pytest.mark.parametrize(("start", "end"), [(1, 3), (1, 1), (2, 3)])
def test_a_clip_is_never_shorter_than_was_asked_for(workspace, tmp_path, cli, start, end):
    add(workspace, clip(tmp_path / "a.mp4"), "site")
    result = cli(
        "export", "clip", tmp_path / "out.mp4", "--video", "a", "--start", start, "--end", end
    )

    assert "runs from 0 to 1.6 s" in result.stderr
    assert not (tmp_path / "out.mp4").exists()
