import shutil

import pytest

import lap_core
from lap_core import LapError, list_videos
from lap_core.ingest.uploads import store_uploads
from lap_core.learning.models import import_uploaded_model, use_model
from lap_core.library import manage
from lap_core.workspace.models import list_models
from lap_core.workspace.videos import list_datasets
from tests.footage import clip
from tests.generated import QUICK, ranked, write_dataset, write_footage


def stored(workspace, *folders):
    return [path for name in folders for path in (workspace.root / name).rglob("*.*")]


@pytest.fixture
def site(workspace, tmp_path):
    lap_core.add(workspace, [write_dataset(tmp_path / "site")], "site")


def test_a_given_name_survives_adding_again_and_stays_unique(workspace, tmp_path):
    [video] = lap_core.add(workspace, [clip(tmp_path / "in/a.mp4", 0)], "site").videos
    manage.rename_video(workspace, video.id, "gate")
    clip(tmp_path / "in/gate.mp4", 100)
    lap_core.add(workspace, [tmp_path / "in"], "site")

    renamed, newcomer = list_videos(workspace)
    assert (renamed.id, renamed.name, newcomer.name) == (video.id, "gate", f"gate@{newcomer.id}")
    with pytest.raises(LapError, match="has a video 'gate' already"):
        manage.rename_video(workspace, newcomer.id, "gate")


def test_arrays_go_with_their_last_video_and_footage_stays(workspace, tmp_path):
    source = clip(tmp_path / "a.mp4", 0)
    with source.open("rb") as file:
        uploads = store_uploads(workspace, [("b.mp4", file)])
    first, second = lap_core.add(workspace, [source, uploads], "site").videos
    arrays = stored(workspace, "arrays")

    manage.remove_videos(workspace, [first.id])
    assert stored(workspace, "arrays") == arrays != []
    manage.remove_videos(workspace, [second.id])
    assert (stored(workspace, "arrays"), list_datasets(workspace)) == ([], [])
    assert source.exists()
    assert (uploads / "b.mp4").exists()


def test_removing_a_dataset_spares_the_features_that_another_shares(workspace, tmp_path, site):
    lap_core.add(workspace, [shutil.copytree(tmp_path / "site", tmp_path / "copy")], "copy")
    ranked(workspace)  # which embeds the captions

    manage.remove_dataset(workspace, "site")
    assert lap_core.evaluate(workspace, "copy").metrics.videos == 5
    manage.remove_dataset(workspace, "copy")
    assert stored(workspace, "features", "captions") == []


def test_a_calibration_lapses_only_with_a_video_that_it_used(workspace, tmp_path):
    lap_core.add(workspace, [write_footage(tmp_path / "site")], "site")
    lap_core.calibrate(workspace, "site")

    for name, holds in (("clip1", True), ("clip0", False)):
        manage.remove_videos(workspace, [manage.find_video(workspace, "site", name).id])
        assert bool(list_datasets(workspace)[0].calibration) == holds


def test_a_dataset_falls_back_when_its_model_is_removed(workspace, site):
    file = workspace.root / lap_core.train(workspace, "site", "first", settings=QUICK).file
    import_uploaded_model(workspace, "copy.safetensors", file.read_bytes())
    use_model(workspace, "site", "first")
    with pytest.raises(LapError, match="There is a model 'copy' already"):
        manage.rename_model(workspace, "first", "copy")

    manage.remove_model(workspace, "first")
    assert (list_datasets(workspace)[0].model_id, file.exists()) == (None, True)
    manage.remove_model(workspace, "copy")
    assert (list_models(workspace), file.exists()) == ([], False)


def test_an_upload_that_is_no_model_is_refused_by_its_own_name(workspace):
    with pytest.raises(LapError, match=r"notes\.safetensors"):
        import_uploaded_model(workspace, "notes.safetensors", b"not a model")


def test_the_commands_rename_and_remove(workspace, cli, site):
    assert "--dataset" in cli("rename", "video", "test0", "gate").stderr
    assert cli("rename", "dataset", "site", "depot").returncode == 0
    assert cli("rename", "video", "test0", "gate", "--dataset", "depot").returncode == 0
    assert cli("remove", "video", "gate", "--dataset", "depot", "--yes").returncode == 0
    assert len(list_videos(workspace, "depot")) == 9
