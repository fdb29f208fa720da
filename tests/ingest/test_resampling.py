"""Models get the footage sampled as they were trained on it, whatever the dataset holds."""

import numpy as np
import pytest

from lap_core import add, list_videos, score, train
from lap_core.errors import NotReadyError
from lap_core.library.editing import edit_videos
from lap_core.library.explanation import scores_by
from tests.footage import clip
from tests.generated import QUICK


@pytest.fixture
def folder(tmp_path):
    for number, label in enumerate(["normal", "Fire"]):
        clip(tmp_path / f"in/train/{label}/clip{number}.mp4", 300 * number, frames=64)
    return tmp_path / "in"


def preprocessing(model):
    streams = model.card["streams"]
    return (streams.get("whole_frame") or streams["visual"])["preprocessing"]


def test_a_model_of_snippets_scores_footage_that_was_added_by_the_second(
    workspace, folder, decoded
):
    add(workspace, folder, "old", every_snippet=True)
    model = train(workspace, "old", "old", settings=QUICK)
    [video] = add(workspace, clip(folder.parent / "new.mp4", 700, frames=64), "new").videos
    with pytest.raises(NotReadyError):
        scores_by(workspace, video, model.id)

    decoded.clear()
    found = scores_by(workspace, video, model.id, may_read_footage=True).scores.timeline.values
    np.testing.assert_array_equal(
        scores_by(workspace, video, model.id).scores.timeline.values, found
    )
    assert (len(found), decoded) == (4, ["new.mp4"])
    assert list_videos(workspace, "new")[0].streams["visual"].rows == "seconds"
    [loose] = score(folder.parent / "new.mp4", model="old", workspace=workspace).videos
    np.testing.assert_allclose(loose.scores.timeline.values, found, atol=1e-6)


def test_the_recipe_paper_keeps_its_sixteen_frames(workspace, folder):
    video, _ = add(workspace, folder, "site").videos
    plain = QUICK | {"synthesis": False, "mpl": False, "pal": False}
    paper = train(workspace, "site", "paper", recipe="paper", settings=plain)

    assert "middle frame" in preprocessing(paper)
    assert "second" in preprocessing(train(workspace, "site", "default", settings=QUICK))
    assert len(scores_by(workspace, video, paper.id).scores.timeline) == 4


@pytest.mark.parametrize("is_gone", [False, True])
def test_a_mixed_dataset_trains_by_the_second_unless_old_footage_is_gone(
    workspace, folder, is_gone
):
    add(workspace, old := folder / "train/normal/clip0.mp4", "site", every_snippet=True)
    add(workspace, folder / "train/Fire/clip1.mp4", "site")
    if is_gone:
        old.unlink()
    labels = {
        v.id: {"label": "normal" if v.name == "clip0" else "Fire", "split": "train"}
        for v in list_videos(workspace)
    }
    edit_videos(workspace, labels)

    assert ("second" in preprocessing(train(workspace, "site", "m", settings=QUICK))) != is_gone
