"""A video that cannot be scored says so, and takes no other with it."""

import json

import pytest

import lap_core
from lap_core import add
from lap_core.learning.models import use_model
from lap_core.learning.pseudo_labels import pseudo_labels
from lap_core.library.curation import prompt_health
from lap_core.library.ranking import unscored_videos
from lap_core.workspace.dictionaries import current_dictionary
from tests.footage import clip
from tests.generated import QUICK, ranked, scored_library, write_footage


@pytest.fixture
def videos(workspace, tmp_path):
    return add(workspace, write_footage(tmp_path / "in"), "site").videos


def test_a_new_video_without_the_captions_that_the_model_reads(
    workspace, videos, tmp_path, captioned, cli
):
    lap_core.caption(workspace, "site")
    lap_core.train(workspace, "site", "first", recipe="paper", settings=QUICK)
    use_model(workspace, "site", "first")
    added = cli("add", clip(tmp_path / "new.mp4", 700), "--dataset", "site")

    assert len(scored_library(workspace)) == 4
    assert [each.video.name for each in unscored_videos(workspace)[0]] == ["new"]
    assert ("0.00" in added.stdout, "lap caption" in added.stderr) == (False, True)
    assert ranked(workspace)[-1].title.endswith("not scored")


@pytest.mark.parametrize("is_calibrated", [False, True])
def test_a_damaged_array_stops_nothing_else_and_is_scored_once_repaired(
    workspace, videos, tmp_path, cli, is_calibrated
):
    if is_calibrated:
        lap_core.calibrate(workspace, "site")
    (workspace.root / videos[0].streams["visual"].file).write_bytes(b"")
    cli("prompts", "use", "traffic")
    exported = cli("export", "scores", tmp_path / "scores.json")
    dictionary = current_dictionary(workspace)

    assert (exported.returncode, "'clip0' could not be scored" in exported.stderr) == (1, True)
    assert len(json.loads((tmp_path / "scores.json").read_text())) == 3
    assert [each.peak is None for each in ranked(workspace)] == [False] * 3 + [True]
    assert {hit.video.name for hit in lap_core.search(workspace, "a van")} == {
        "clip1",
        "clip2",
        "clip3",
    }
    assert prompt_health(workspace, videos, dictionary)
    assert pseudo_labels(workspace, videos, dictionary)

    lap_core.doctor(workspace, repair=True)
    assert all(each.peak for each in ranked(workspace))
