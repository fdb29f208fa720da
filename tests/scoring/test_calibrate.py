import shutil

import pytest

from lap_core import LapError, Workspace, add, calibrate, doctor, evaluate, list_videos, train
from lap_core.library.editing import edit_videos
from lap_core.library.events import false_alarms_per_hour
from lap_core.library.marks import Verdict, give_verdicts, undo_changes
from lap_core.library.ranking import bring_up_to_date
from lap_core.workspace.tables import ModelRow
from tests.footage import clip
from tests.generated import QUICK, scored_library

LABELS = """video,label,split,start_frame,end_frame
calm,normal,train,,
burning,Fire,train,,
quiet,normal,test,,
fire,Fire,test,10,30
"""


def site(folder, others=100):
    clip(folder / "calm.mp4", frames=80)
    for number, name in enumerate(("burning", "quiet", "fire", "unlabelled")):
        clip(folder / f"{name}.mp4", others + 50 * number)
    (folder / "labels.csv").write_text(LABELS)
    return folder


@pytest.fixture
def no_floor(monkeypatch):
    """Short footage cannot lower the threshold, which would hide what has gone into it."""
    monkeypatch.setattr("lap_core.scoring.factory.SHIPPED_THRESHOLD", 0)


def confirm(workspace, name, label="Fire"):
    [video] = [each for each in list_videos(workspace) if each.name == name]
    return give_verdicts(workspace, [Verdict(video.id, 5, 20, label)])


def test_only_normal_training_videos_decide_a_calibration(workspace, tmp_path, no_floor):
    others, more = Workspace(tmp_path / "others"), Workspace(tmp_path / "more")
    add(workspace, [site(tmp_path / "one")], "site")
    add(others, [site(tmp_path / "two", others=700)], "site")
    (site(tmp_path / "three") / "labels.csv").write_text(LABELS.replace("normal,test", "0,train"))
    add(more, [tmp_path / "three"], "site")
    report = calibrate(workspace, "site")

    assert (report.videos, report.duration_s) == (1, pytest.approx(3.2))
    assert report.threshold == calibrate(others, "site").threshold
    assert report.threshold != calibrate(more, "site").threshold
    assert evaluate(workspace, "site").calibration == report.name != "shipped"


def test_a_confirmed_incident_takes_its_video_out_until_that_is_undone(
    workspace, tmp_path, no_floor
):
    def threshold():
        return scored_library(workspace)[0].threshold

    (site(tmp_path / "one") / "labels.csv").write_text(f"{LABELS}unlabelled,normal,train,,\n")
    add(workspace, tmp_path / "one", "site")
    both = calibrate(workspace, "site")
    confirmed = confirm(workspace, "calm")
    without = threshold()
    undo_changes(workspace, confirmed)
    assert threshold() == both.threshold != without

    confirm(workspace, "calm")
    report = calibrate(workspace, "site")
    assert (report.videos, report.threshold) == (1, without)
    assert "with a confirmed mark, such as 'calm'" in " ".join(report.notes)


def test_a_confirmed_incident_is_no_false_alarm_unless_it_is_overruled(workspace, tmp_path):
    def rate():
        bring_up_to_date(workspace, threshold=0)
        return false_alarms_per_hour(workspace, 0)

    add(workspace, site(tmp_path / "one"), "site")
    before = rate()
    confirm(workspace, "calm"), confirm(workspace, "quiet")
    result = evaluate(workspace, "site").metrics
    assert (rate(), result.frames, result.videos_without_times) == (None, 40, 1)

    for video in list_videos(workspace):
        give_verdicts(workspace, [Verdict(video.id, 0, 30, "normal")])
    assert (rate(), evaluate(workspace, "site").metrics.frames) == (before, 80)


def test_each_cameras_only_normal_video_calibrates(workspace, tmp_path):
    clips = [clip(tmp_path / f"camera{n}.mp4", 100 * n) for n in range(3)]
    videos = add(workspace, clips, "site", pattern="{camera}").videos
    edit_videos(workspace, {video.id: {"label": "normal"} for video in videos})

    assert (calibrate(workspace, "site").videos, calibrate(workspace, "site").notes) == (3, [])


def test_a_camera_without_normal_footage_is_named_and_keeps_its_scores(workspace, tmp_path):
    def scored():
        found = scored_library(workspace)
        return {s.video.name: (s.threshold, s.scores.timeline.values.tolist()) for s in found}

    add(workspace, site(tmp_path / "one"), "site", pattern="{camera}")
    before, notes = scored(), calibrate(workspace, "site", 3600).notes

    assert [name for name, found in scored().items() if found != before[name]] == ["calm"]
    assert "Camera 'quiet' had no normal training video" in " ".join(notes)


def test_a_lost_sample_changes_no_score_and_is_repaired(workspace, tmp_path):
    add(workspace, site(tmp_path / "one"), "site")
    calibrate(workspace, "site")
    before = evaluate(workspace, "site")
    shutil.rmtree(workspace.root / "calibrations")

    assert evaluate(workspace, "site") == before
    assert [each.subject for each in doctor(workspace).findings] == ["dataset site"]
    assert doctor(workspace, repair=True).findings == []
    assert evaluate(workspace, "site") == before


def test_calibrating_needs_normal_training_footage(workspace, tmp_path):
    add(workspace, [clip(tmp_path / "a.mp4")], "site")

    with pytest.raises(LapError, match="no normal training video"):
        calibrate(workspace, "site")


def test_a_video_moved_to_the_test_split_leaves_the_calibration(workspace, tmp_path):
    folder = site(tmp_path / "one")
    (folder / "labels.csv").write_text(f"{LABELS}unlabelled,normal,train,,\n")
    add(workspace, [folder], "site")
    both = calibrate(workspace, "site")
    (folder / "labels.csv").write_text(f"{LABELS}unlabelled,normal,test,,\n")
    add(workspace, [folder], "site")

    assert evaluate(workspace, "site").calibration == "shipped" != both.name


def test_an_evaluation_says_what_it_left_out_and_what_leaked(workspace, tmp_path):
    folder = site(tmp_path / "one")
    shutil.copy(folder / "burning.mp4", folder / "fire.mp4")
    add(workspace, [folder], "site")
    result = evaluate(workspace, "site")

    assert (result.metrics.videos, result.metrics.frames) == (2, 80)
    assert (result.unlabelled_videos, result.in_both_splits) == (1, ["fire"])


def test_a_marked_copy_of_a_test_video_is_a_leak(workspace, tmp_path):
    shutil.copy(site(folder := tmp_path / "one") / "fire.mp4", folder / "unlabelled.mp4")
    add(workspace, folder, "site")
    assert evaluate(workspace, "site").in_both_splits == []

    confirm(workspace, "unlabelled")
    assert evaluate(workspace, "site").in_both_splits == ["fire"]


@pytest.mark.parametrize("lists_its_videos", [True, False], ids=["new model", "release 0.1"])
def test_a_video_moved_to_the_test_split_after_training_is_a_leak(
    workspace, tmp_path, lists_its_videos
):
    burning, *_ = add(workspace, site(tmp_path / "one"), "site").videos
    model = train(workspace, "site", "first", settings=QUICK)
    if not lists_its_videos:
        with workspace.write() as session:
            card = {key: value for key, value in model.card.items() if key != "trained_on"}
            session.get(ModelRow, model.id).card = card
    edit_videos(workspace, {burning.id: {"split": "test"}})

    assert evaluate(workspace, "site", model="first").in_both_splits == ["burning"]
    assert evaluate(workspace, "site").in_both_splits == []


def test_each_camera_is_calibrated_on_its_own_footage(workspace, tmp_path, no_floor):
    def calibrated(workspace, *numbers):
        clips = [clip(tmp_path / f"camera{n}.mp4", 300 * n, frames=80) for n in numbers]
        videos = add(workspace, clips, "site", pattern="{camera}").videos
        edit_videos(workspace, {video.id: {"label": "normal"} for video in videos})
        return calibrate(workspace, "site")

    both, alone = calibrated(workspace, 0, 1), calibrated(Workspace(tmp_path / "alone"), 1)

    assert both.cameras[1] == alone.cameras[0]
    assert both.cameras[0].threshold != both.cameras[1].threshold
    assert [each.threshold for each in scored_library(workspace)] == [
        c.threshold for c in both.cameras
    ]


def test_calibrating_shows_the_events_before_and_after(workspace, tmp_path, monkeypatch, cli):
    monkeypatch.setattr("lap_core.scoring.by_prompts.SHIPPED_THRESHOLD", 0)
    add(workspace, site(tmp_path / "one") / "calm.mp4", "site")
    edit_videos(workspace, {list_videos(workspace)[0].id: {"label": "normal"}})

    assert "There were 1, and there are 0." in cli("calibrate", "--dataset", "site").stdout
