import shutil

import pytest

from lap_core import LapError, Workspace, add, calibrate, evaluate
from tests.footage import clip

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


def test_only_normal_training_videos_decide_a_calibration(workspace, tmp_path):
    second = Workspace(tmp_path / "second")
    add(workspace, [site(tmp_path / "one")], "site")
    add(second, [site(tmp_path / "two", others=700)], "site")
    report = calibrate(workspace, "site")

    assert (report.videos, report.duration_s) == (1, pytest.approx(3.2))
    assert report.threshold == calibrate(second, "site").threshold
    assert evaluate(workspace, "site").calibration == report.name != "shipped"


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
