import json

import pytest

from lap_core import list_videos
from tests.footage import clip
from tests.support import python

pytestmark = pytest.mark.usefixtures("workspace")


def output(result):
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_awkward_videos_go_in_and_bad_ones_do_not_stop_them(cli, awkward_videos):
    expected = json.loads((awkward_videos / "expected.json").read_text("utf-8"))
    added = cli("add", awkward_videos, "--dataset", "awkward", "--json")
    listed = {video["path"]: video for video in output(cli("videos", "--json"))}

    assert added.returncode == 1
    assert len(json.loads(added.stdout)["problems"]) == 3
    for name, frames in expected.items():
        if isinstance(frames, list):
            assert (listed[name]["frames"], listed[name]["damage"]) == (len(frames), None)
            seconds = (frames[-1] - frames[0] + 1) / 25
            assert listed[name]["duration_s"] == pytest.approx(seconds, abs=1e-3)
        elif name == "cut_off.mp4":
            assert "cut off" in listed[name]["damage"]
        else:
            assert name in added.stderr
            assert name not in listed


def test_score_has_its_documented_keys_and_stores_nothing(cli, workspace, tmp_path):
    (prompts := tmp_path / "mine.txt").write_text("Something is on fire\n")
    (video,) = output(cli("score", clip(tmp_path / "007.mp4"), "--prompts", prompts, "--json"))
    snippets = video["snippets"]

    assert (video["name"], video["frames"]) == ("007", 40)
    assert [(s["start_frame"], s["end_frame"]) for s in snippets] == [(0, 25), (25, 40)]
    assert (snippets[-1]["start_s"], snippets[-1]["end_s"]) == (1, 1.6)
    assert all(0 <= s["score"] <= 1 and s["prompt"] == "Something is on fire" for s in snippets)
    assert all(set(event) >= {"start_s", "end_s", "score", "prompt"} for event in video["events"])
    assert not list_videos(workspace)
    assert not list(workspace.root.rglob("*.npy"))


def test_score_reports_a_bad_file_and_scores_the_rest(cli, tmp_path):
    (bad := tmp_path / "bad.mp4").write_text("not a video")
    result = cli("score", bad, clip(tmp_path / "good.mp4"), "--json")

    assert (result.returncode, [each["name"] for each in json.loads(result.stdout)]) == (
        1,
        ["good"],
    )
    assert "bad.mp4: it is not a video" in result.stderr


def test_a_labelled_folder_is_listed_calibrated_and_evaluated(cli, tmp_path):
    for number, name in enumerate("abc"):
        clip(tmp_path / f"in/{name}.mp4", 100 * number)
    rows = "video,label,split,start_s,end_s\na,normal,train\nb,normal,test\nc,Fire,test,0.5,1\n"
    (tmp_path / "in/labels.csv").write_text(rows)
    for command in (["add", tmp_path / "in"], ["videos"], ["calibrate"], ["evaluate"]):
        assert cli(*command, "--dataset", "site").stdout.strip()
    videos = output(cli("videos", "--dataset", "site", "--json"))
    figures = output(cli("evaluate", "--dataset", "site", "--json"))

    last = {"name": "c", "frames": 40, "duration_s": 1.6, "label": "Fire", "split": "test"}
    assert videos[-1].items() >= last.items()
    for name in ("auc", "ap", "auc_abn", "far", "far_abn", "auc_per_video", "video_auc"):
        assert 0 <= figures[name] <= 1
    assert (figures["per_class"], figures["anticipation"]) == ({"Fire": figures["auc"]}, [])


def test_a_pattern_is_previewed_and_then_applied(cli, workspace, tmp_path, decoded):
    path = clip(tmp_path / "north_gate_2026-03-14_08-15-00.mp4")
    command = [
        "add",
        path,
        "--dataset",
        "site",
        "--pattern",
        "{camera}_%Y-%m-%d_%H-%M-%S",
        "--json",
    ]
    read = {"scene": "north_gate", "start_time": "2026-03-14T08:15:00"}.items()

    assert output(cli(*command, "--preview"))[0].items() >= read
    assert (list_videos(workspace), decoded) == ([], [])
    assert output(cli(*command))["videos"][0].items() >= read


def test_a_dictionary_put_to_use_changes_scores_without_decoding(cli, tmp_path, decoded):
    cli("add", path := clip(tmp_path / "a.mp4"), "--dataset", "site")
    (mine := tmp_path / "mine.txt").write_text("A gate is open\n")
    version = output(cli("prompts", "use", mine, "--json"))["version"]
    (video,) = output(cli("score", path, "--json"))

    assert (video["snippets"][0]["prompt"], decoded) == ("A gate is open", ["a.mp4"])
    listed = output(cli("prompts", "list", "--json"))
    assert [each["version"] for each in listed if each["in_use"]] == [version]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("score missing.mp4", "no file or folder missing.mp4"),
        ("score a.mp4 --prompts missing.yaml", "one of campus, crime"),
        ("score a.mp4 --prompts a.mp4", "not UTF-8"),
        ("score a.mp4 --device gpu", "Use auto, cpu"),
        ("score a.mp4 --encoder ./missing", "no model folder"),
        ("add a.mp4", "--dataset"),
        ("add a.mp4 --dataset=", "cannot name a dataset"),
        ("add a.mp4 --dataset site --pattern %Q", "'%Q'"),
        ("add empty --dataset site", "holds no videos"),
        ("videos --dataset missing", "no dataset 'missing'"),
        ("videos --workspace a.mp4", "Cannot open the workspace"),
        ("evaluate --dataset missing", "lap add"),
        ("calibrate --dataset site --false-alarms nan", "0 to 3600"),
    ],
)
def test_a_mistake_ends_with_its_cause_and_no_traceback(
    cli, tmp_path, monkeypatch, command, message
):
    clip(tmp_path / "a.mp4", frames=1), (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path)
    result = cli(*command.split())

    assert result.returncode != 0
    assert message in result.stderr


def test_help_imports_no_heavy_library():
    code = """
import sys
from lap_core.cli import main
try:
    main()
finally:
    print(*sys.modules)
"""
    heavy = {"av", "cv2", "numpy", "openvino", "pandas", "sqlalchemy", "streamlit", "torch"}
    words = set(python(code, "--help").split())

    assert "Usage:" in words
    assert not heavy & words
