import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lap_core import LapError, Spans, add, evaluate
from lap_core.datasets.features import FeatureFiles, spread_rows
from lap_core.datasets.held_values import hold, read_scores
from tests.footage import clip
from tests.generated import write_dataset
from tests.support import python


def per_frame(timeline):
    return np.repeat(timeline.values, timeline.spans.lengths).tolist()


@given(st.integers(1, 300), st.integers(1, 70))
def test_spread_rows_cover_every_frame_in_order(frames, count):
    clock, rows = Spans.at_rate(frames, 25), np.arange(count)
    segments = spread_rows(rows, clock, "segments")

    assert per_frame(spread_rows(rows, clock, "snippets")) == [
        min(frame // 16, count - 1) for frame in range(frames)
    ]
    assert (len(segments), segments.spans.frame_count) == (min(frames, count), frames)
    assert np.ptp(segments.spans.lengths) <= 1
    assert (np.diff(segments.values) > 0).all()


@given(st.integers(1, 100), st.sets(st.integers(0, 120), min_size=1).map(sorted))
def test_a_value_holds_until_the_next(frames, firsts):
    expected = [max((f for f in firsts if f <= n), default=firsts[0]) for n in range(frames)]

    assert per_frame(hold(firsts, np.array(firsts), Spans.at_rate(frames, 25))) == expected


@pytest.mark.parametrize(("crops", "axis"), [(5, 0), (5, 1), (10, 0), (10, 1)])
@pytest.mark.parametrize("count", [7, 10])
def test_crops_are_averaged_on_either_axis(tmp_path, crops, axis, count):
    if (crops, axis) == (count, 0):
        axis = 1  # a square array is read as it is published
    rows = np.arange(count * 3.0).reshape(count, 3)
    np.save(file := tmp_path / "a.npy", np.stack([rows + n for n in range(crops)], axis))

    assert FeatureFiles((file,)).read(16 * count).tolist() == (rows + (crops - 1) / 2).tolist()


@pytest.mark.parametrize("count", [630, 10_000])
def test_scores_of_concatenated_crops_are_refused(tmp_path, count):
    np.save(file := tmp_path / "a.npy", np.zeros(count))

    with pytest.raises(LapError, match="10 times too many"):
        read_scores(file, Spans.at_rate(1000, 30))


def evaluated(workspace, folder, rows, scores):
    (folder / "scores").mkdir(parents=True)
    (folder / "labels.csv").write_text(f"video,label,split,frames,start_frame,end_frame\n{rows}")
    (folder / "scores/a.json").write_text(json.dumps(scores))
    assert not add(workspace, [folder], "site").problems
    return evaluate(workspace, "site", scores=folder / "scores").to_json()


def test_two_events_of_which_one_ends_after_the_last_frame(workspace, tmp_path):
    rows = "a,Fire,test,100,10,20\na,Fire,test,100,90,130\n"
    found = evaluated(workspace, tmp_path / "d", rows, {0: 0, 10: 1, 20: 0, 90: 1})

    assert (found["frames"], found["auc"], found["ap"], found["far"]) == (100, 1, 1, 0)


def test_an_undefined_metric_is_null_with_the_reason(workspace, tmp_path):
    found = evaluated(workspace, tmp_path / "d", "a,normal,test,100,,\n", {0: 0.9, 25: 0})

    assert (found["auc"], found["far"]) == (None, 0.25)
    assert "both normal and abnormal" in found["undefined"]["auc"]


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.full((20, 32), np.nan), "NaN"),
        (np.ones((20, 31)), "31 wide"),
        (np.ones((200, 32)), "200 rows"),
        (np.ones((20, 3, 32)), "5 or 10 crops"),
        (np.array([{"a": 1}]), "pickled"),
    ],
)
def test_a_bad_array_is_reported_and_the_others_go_in(workspace, tmp_path, array, message):
    folder = write_dataset(tmp_path / "d")
    np.save(folder / "features/rgb/test0.npy", array)
    report = add(workspace, [folder], "site")

    assert len(report.videos) == 9
    assert [message in each and "test0" in each for each in report.problems] == [True]


@pytest.mark.parametrize(("row", "message"), [("400,,", "truth is for 400"), (",50,60", "at 50")])
def test_truth_that_does_not_fit_is_reported(workspace, tmp_path, row, message):
    (tmp_path / "d").mkdir()
    clip(tmp_path / "d/a.mp4")
    (tmp_path / "d/labels.csv").write_text(
        f"video,label,frames,start_frame,end_frame\na,Fire,{row}"
    )

    assert message in add(workspace, [tmp_path / "d"], "site").problems[0]


def test_videos_named_like_crops_keep_their_own_features(workspace, tmp_path):
    (features := tmp_path / "d/features/rgb").mkdir(parents=True)
    for number in (1, 2):
        clip(tmp_path / f"d/gate__{number}.mp4", 100 * number)
        np.save(features / f"gate__{number}.npy", np.full((3, 4), number))
    videos = add(workspace, [tmp_path / "d"], "site").videos

    assert {v.name: "rgb" in v.streams for v in videos} == {"gate__1": True, "gate__2": True}


def test_importing_captions_loads_no_model(tmp_path):
    code = """
import sys
from lap_core.cli import main
try:
    main()
except SystemExit as ended:
    print(ended.code or 0, {"torch", "transformers"} & sys.modules.keys())
"""
    arguments = "add", write_dataset(tmp_path / "d"), "--dataset", "site"

    assert python(code, *arguments, LAP_WORKSPACE=tmp_path / "w").endswith("0 set()")
