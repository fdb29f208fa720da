from datetime import datetime
from pathlib import PurePosixPath

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from lap_core.datasets.names import NameIndex, NamePattern, labels_from_folders, shortest_names
from lap_core.errors import LapError

folders = st.lists(st.sampled_from(["a/", "b/"]), max_size=2).map("".join)
files = st.sampled_from(["x.mp4", "x.avi", "X.mp4", "y.mp4", "007.mp4", "7.mp4", "v1.2.mp4"])
paths = st.tuples(folders, files).map("".join)


@given(st.lists(paths, min_size=1, unique=True))
@example(["a/x.mp4", "a/x.avi"])
@example(["x.mp4", "x.avi", "a/x.mp4"])
def test_each_short_name_is_unique_and_finds_its_own_video(paths):
    index = NameIndex(paths)

    assert [index.find(name) for name in shortest_names(paths)] == [[path] for path in paths]


def test_names_take_only_as_much_path_as_they_need():
    assert shortest_names(["r/a/x.mp4", "r/b/x.mp4", "r/a/y.mp4"]) == ["a/x", "b/x", "y"]


@pytest.mark.parametrize(
    ("written", "found"),
    [
        ("CAFE\u0301.MP4", ["day/café.mp4"]),
        ("C:\\Users\\me\\day\\café.avi", ["day/café.mp4"]),
        ("./a/007", ["a/007.mp4"]),
        ("007", ["a/007.mp4", "b/007.mp4"]),
        ("7", []),
        ("night/café", []),
    ],
)
def test_videos_are_found_as_people_write_them(written, found):
    assert NameIndex(["day/café.mp4", "a/007.mp4", "b/007.mp4"]).find(written) == found


@pytest.mark.parametrize(
    "expected",
    [
        {"test/Fighting/a": ("Fighting", "test"), "Training/normal/b": ("normal", "train")},
        {"Normal_Videos/a": ("normal", None), "Arson/b": ("Arson", None), "cam2/c": (None, None)},
        {"lobby/a": (None, None), "Normal Street/b": (None, None), "test/c": (None, None)},
        {"abnormal/Fall/a": ("Fall", None), "abnormal/2026-03-14/b": ("abnormal", None)},
    ],
)
def test_folders_give_labels_but_places_and_dates_do_not(expected):
    found = labels_from_folders(list(expected), "footage")

    assert [(each.label, each.split) for each in found] == list(expected.values())


@given(
    st.lists(st.sampled_from(["videos", "cam 2", "2026-03-14"]), max_size=2),
    st.sampled_from([("Train", "train"), ("testing", "test")]),
    st.sampled_from([("Normal_Videos", "normal"), ("Fall", "Fall"), ("anomalies", "abnormal")]),
    st.lists(st.sampled_from(["frames", "cam 2", "2026-03-14"]), max_size=2),
)
def test_other_folders_change_neither_split_nor_label(above, split, label, below):
    [found] = labels_from_folders(["/".join([*above, split[0], label[0], *below, "a"])], "site")

    assert (found.split, found.label) == (split[1], label[1])


@given(
    st.text("ab1_- .", min_size=1),
    st.datetimes(datetime(1970, 1, 1), datetime(2060, 1, 1)),
    st.sampled_from(
        ["{camera}_%Y-%m-%d_%H-%M-%S", "%y%m%d%H%M%S ({camera})", "{camera}x/%d.%m.%Y/%H%M%S"]
    ),
)
def test_a_pattern_reads_back_what_it_describes(camera, start, pattern):
    name = start.strftime(pattern).format(camera=camera)
    found = NamePattern(pattern).read(PurePosixPath(f"/footage/{name}.mp4"))

    assert (found.scene, found.start_time) == (camera, start.isoformat(timespec="seconds"))


@pytest.mark.parametrize("name", ["gate.mp4", "gate_20261345.mp4"])
def test_a_name_that_does_not_fit_says_nothing(name):
    assert not NamePattern("{camera}_%Y%m%d").read(PurePosixPath(name)).stated()


def test_a_recorders_end_time_is_passed_over():
    pattern = NamePattern("{camera}_%Y%m%d%H%M%S_%Y%m%d%H%M%S")
    found = pattern.read(PurePosixPath("ch01_20260314081500_20260314091500.mp4"))

    assert (found.scene, found.start_time) == ("ch01", "2026-03-14T08:15:00")


@pytest.mark.parametrize("pattern", ["{cam}_%Y%m%d", "%H%M%S", "plain", "%Y%m%d%f"])
def test_a_bad_pattern_is_explained(pattern):
    with pytest.raises(LapError, match=r"\{camera\}"):
        NamePattern(pattern)
