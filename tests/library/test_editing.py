import pytest

from lap_core import add, calibrate, evaluate, list_videos
from lap_core.errors import ConflictError
from lap_core.library.editing import edit_videos, undo_edit
from tests.generated import write_footage


@pytest.fixture
def videos(workspace, tmp_path):
    return add(workspace, write_footage(tmp_path / "in"), "site").videos


def test_undo_brings_back_labels_with_the_splits_and_calibration_that_went_with_them(
    workspace, videos
):
    calibration = calibrate(workspace, "site").name
    edited = edit_videos(workspace, {video.id: {"label": None} for video in videos})
    assert {(video.label, video.split) for video in list_videos(workspace)} == {(None, None)}

    undo_edit(workspace, edited)
    assert [(v.label, v.split) for v in list_videos(workspace)] == [
        (v.label, v.split) for v in videos
    ]
    assert evaluate(workspace, "site").calibration == calibration


def test_undo_overwrites_no_later_edit(workspace, videos):
    edited = edit_videos(workspace, {video.id: {"scene": "gate"} for video in videos})
    edit_videos(workspace, {videos[-1].id: {"scene": "yard"}})

    with pytest.raises(ConflictError, match="just changed elsewhere"):
        undo_edit(workspace, edited)
    assert [video.scene for video in list_videos(workspace)] == ["gate", "gate", "gate", "yard"]
