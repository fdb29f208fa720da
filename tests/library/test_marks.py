import numpy as np
import pytest

from lap_core import LapError, add, evaluate, list_videos, train
from lap_core.errors import ConflictError
from lap_core.learning.pseudo_labelled_frames import pseudo_labelled_frames
from lap_core.learning.pseudo_labels import pseudo_labels
from lap_core.library import marking
from lap_core.library.editing import edit_videos
from lap_core.library.marks import MarkChange, Verdict, change_marks, give_verdicts
from lap_core.workspace.dictionaries import current_dictionary
from lap_core.workspace.timelines import Timelines
from lap_core.workspace.videos import get_video, history
from tests.generated import QUICK, write_dataset


def mark(start, end, label="Fire", note=""):
    return {"start_frame": start, "end_frame": end, "label": label, "note": note}


@pytest.fixture
def videos(workspace, tmp_path):
    add(workspace, [write_dataset(tmp_path / "d")], "site")
    return {video.name: video for video in list_videos(workspace)}


@pytest.fixture
def video(videos):
    """A test video whose imported event is frames 128 to 176."""
    return videos["test2"]


def put(workspace, video, *marks):
    return change_marks(workspace, [MarkChange(video.id, None, each) for each in marks])


def marks_of(workspace, video):
    return get_video(workspace, video.id).marks


def trained_file(workspace, steps=3):
    model = train(workspace, "site", "m", settings=QUICK | {"steps": steps})
    return (workspace.root / model.file).read_bytes()


def test_changes_have_a_history_and_their_reverse_undoes_them(workspace, video):
    first, second = mark(10, 20), mark(10, 25, note="smoke")
    steps = [(None, first), (first, second), (second, None)]
    done = change_marks(workspace, [MarkChange(video.id, *step) for step in steps])

    assert [(each.before, each.after) for each in history(workspace, video.id)] == steps
    for change, expected in zip(reversed(done), [[second], [first], []], strict=True):
        change_marks(workspace, [change.reverse()])
        assert marks_of(workspace, video) == expected


def test_a_mark_is_tidied_and_stored_once(workspace, video):
    put(workspace, video, mark(5, 10**6, " Normal ", "two\n lines"))

    assert put(workspace, video, tidy := mark(5, video.frames, "normal", "two lines")) == []
    assert marks_of(workspace, video) == [tidy]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (mark(5, 5), "at least one of"),
        (mark(-1, 5), "at least one of"),
        (mark(10**6, 10**7), "at least one of"),
        (mark(0, 5, " "), "needs a label"),
        (mark(0, 5, "normal+Fire"), "both normal and 'Fire'"),
        (mark(0, 5, note="x" * 2001), "Shorten it"),
    ],
)
def test_one_bad_mark_refuses_the_whole_change(workspace, video, bad, message):
    with pytest.raises(LapError, match=message):
        put(workspace, video, mark(0, 9), bad)

    assert marks_of(workspace, video) == history(workspace, video.id) == []


def test_only_changes_to_the_same_mark_conflict(workspace, video):
    put(workspace, video, one := mark(0, 9), other := mark(20, 29))
    change_marks(workspace, [MarkChange(video.id, one, mark(0, 12))])
    change_marks(workspace, [MarkChange(video.id, other, mark(20, 32))])

    with pytest.raises(ConflictError, match="just changed elsewhere"):
        change_marks(workspace, [MarkChange(video.id, one, None)])
    assert marks_of(workspace, video) == [mark(0, 12), mark(20, 32)]


def test_a_change_of_mind_keeps_the_note(workspace, video):
    put(workspace, video, mark(0, 9, note="steam?"))
    give_verdicts(workspace, [Verdict(get_video(workspace, video.id).id, 0, 9, "normal")])

    assert marks_of(workspace, video) == [mark(0, 9, "normal", "steam?")]


def test_a_later_mark_overrules_an_earlier_one(workspace, video):
    put(workspace, video, mark(10, 40), mark(20, 30, "normal"))
    marks = Timelines(workspace.root, get_video(workspace, video.id)).marks()

    said = marks.values[marks.spans.index_of([9, 10, 20, 29, 30, 40])]
    np.testing.assert_equal(said, [np.nan, 1, 0, 0, 1, np.nan])


def test_marks_become_truth_only_once_the_video_is_reviewed(workspace, video):
    put(workspace, video, mark(10, 20), mark(160, 200, "normal"))
    assert marking.true_frames(workspace, get_video(workspace, video.id)) == [[128, 176]]

    edit_videos(workspace, {video.id: {"reviewed": True}})
    assert marking.true_frames(workspace, get_video(workspace, video.id)) == [[10, 20], [128, 160]]


def test_only_marks_on_training_videos_change_the_trained_file(workspace, videos):
    unmarked = trained_file(workspace)
    put(workspace, videos["test2"], mark(0, 64), mark(128, 176, "normal"))
    edit_videos(workspace, {videos["test2"].id: {"reviewed": True}})
    assert trained_file(workspace) == unmarked

    put(workspace, videos["train2"], mark(128, 176))
    assert trained_file(workspace) != unmarked


def test_marks_alone_are_enough_to_train(workspace, videos):
    edit_videos(workspace, {videos[f"train{n}"].id: {"label": None} for n in range(5)})
    put(workspace, videos["train2"], mark(128, 176))
    put(workspace, videos["train3"], mark(176, 224, "Fall"))
    with pytest.raises(LapError, match="dismiss an event"):
        trained_file(workspace)

    put(workspace, videos["train0"], mark(0, 300, "normal"))
    trained_file(workspace, steps=40)
    assert evaluate(workspace, "site", model="m").metrics.auc > 0.9


def test_labels_are_suggested_from_the_dictionary_the_videos_and_the_marks(workspace, videos):
    put(workspace, videos["train0"], mark(0, 9, "Fox+Badger"))
    labels = marking.suggested_labels(workspace, videos["test0"])

    assert labels[:2] == ["normal", "abnormal"]
    assert {"Fox", "Badger", "Fall", current_dictionary(workspace).prompts[0].category} < {*labels}


def test_pseudo_labels_are_computed_again_for_a_new_label_but_not_for_a_mark(
    workspace, videos, monkeypatch
):
    runs = []

    def recorded(*arguments):
        runs.append(pseudo_labels(*arguments))
        return runs[-1]

    monkeypatch.setattr("lap_core.learning.pseudo_labelled_frames.pseudo_labels", recorded)
    for video in (videos["train2"], videos["train3"]):
        ranges = pseudo_labelled_frames(workspace, video)
        labels = runs[0].of_video(video.id, runs[0].dynamic_threshold)
        assert sum(end - start for start, end in ranges) == labels.spans.lengths @ labels.values
        put(workspace, video, mark(0, 9))
    assert len(runs) == 1

    edit_videos(workspace, {videos["train4"].id: {"label": "normal"}})
    pseudo_labelled_frames(workspace, videos["train2"])
    assert len(runs) == 2
