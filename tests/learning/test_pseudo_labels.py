import pytest

from lap_core import Dictionary, Prompt, add
from lap_core.learning.pseudo_labels import override, pseudo_labels
from lap_core.library.snapshot import Snapshots
from lap_core.workspace.videos import get_video
from tests.generated import CAPTIONS, write_dataset

DICTIONARY = Dictionary("site", (Prompt(CAPTIONS["Fire"]), Prompt(CAPTIONS["Fall"])))
THRESHOLD = 0.999  # of raw cosines: only a prompt's own words pass it


@pytest.fixture
def snapshots(workspace, tmp_path):
    add(workspace, [write_dataset(tmp_path / "d")], "site")
    return Snapshots(workspace)


@pytest.fixture
def labels(workspace, snapshots):
    return pseudo_labels(workspace, snapshots.latest().videos, DICTIONARY, as_in_paper=True)


def test_only_abnormal_training_videos_get_labels(workspace, snapshots, labels):
    videos = {video.name: video for video in snapshots.latest().videos}

    assert [video.name for video in labels.videos] == ["train2", "train3", "train4"]
    assert labels.of_video(videos["train3"].id, THRESHOLD).values.tolist() == [False, True, False]
    assert labels.of_video(videos["test3"].id, THRESHOLD) is None
    assert pseudo_labels(workspace, [videos["train0"], videos["test2"]], DICTIONARY) is None


def test_videos_take_turns_on_either_side_of_the_threshold(workspace, labels):
    marks = labels.marks(workspace)
    below = labels.nearest(marks, THRESHOLD, above=False, limit=3)
    [fall] = labels.nearest(marks, THRESHOLD, above=True, prompt=CAPTIONS["Fall"])

    assert {row.video.name for row in below} == {"train2", "train3", "train4"}
    assert (fall.video.name, fall.start_frame, fall.end_frame) == ("train3", 176, 224)
    assert labels.nearest(marks, 2, above=True) == []


def test_overrides_are_marks_and_give_precision_and_recall(workspace, snapshots, labels):
    marks = labels.marks(workspace)
    assert labels.agreement(marks, THRESHOLD) == (None, None)
    above, below = (labels.nearest(marks, THRESHOLD, above=side) for side in (True, False))
    for row, is_abnormal in [
        (above[0], True),
        (above[1], False),
        (below[0], True),
        (below[1], True),
    ]:
        override(workspace, row, is_abnormal=is_abnormal)
    marks = labels.marks(workspace)

    assert labels.agreement(marks, THRESHOLD) == pytest.approx((1 / 2, 1 / 3))
    given = [row.marked_abnormal for row in labels.nearest(marks, THRESHOLD, above=True)]
    assert given == [True, False, None]
    assert get_video(workspace, above[0].video.id).marks[0]["label"] == above[0].video.label
