import json
import subprocess
import sys

import numpy as np
import pytest

import lap_core
from lap_core import LapError, Workspace, list_videos, load_dictionary
from lap_core.learning.models import use_model
from lap_core.learning.teaching import changes_since, counts_of
from lap_core.library.editing import edit_videos
from lap_core.media.encode import write_video
from lap_core.scoring.factory import open_scorer
from lap_core.scoring.runs import timelines_of
from lap_core.timeline import HORIZONS_S
from lap_core.workspace.models import find_model
from tests.footage import encode
from tests.generated import QUICK, ranked, write_dataset

FPS = 10
GROUND = np.random.default_rng(0).integers(120, 150, (80, 128, 1), np.uint8).repeat(3, axis=2)
TINY = {"proposals": "motion", "crop_size": 16, "width": 4, "steps": 4, "batch_size": 4}
HEADS = {"local": {}, "forward-backward": TINY}


def street(speeds, first=0):
    """A figure that crosses the upper half again and again, by so many pixels a frame."""
    for x in first + np.cumsum(speeds):
        picture = GROUND.copy()
        picture[20:38, (x + np.arange(8)) % 128] = np.arange(20, 100, 10)[:, None]
        yield picture


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Rightwards is normal in `east` and leftwards in `west`. The test clips turn round midway."""
    folder = tmp_path_factory.mktemp("streets")
    clips = {
        "east-1": ("normal,train,east,,", [2] * 80),
        "east-2": ("normal,train,east,,", [2] * 80),
        "west-1": ("normal,train,west,,", [-2] * 80),
        "west-2": ("normal,train,west,,", [-2] * 80),
        "lane": ("normal,train,lane,,", [2] * 20),
        "fight": ("Fight,train,east,,", [-5] * 40),
        "east-test": ("Turn,test,east,40,80", [2] * 40 + [-2] * 40),
        "west-test": ("Turn,test,west,40,80", [-2] * 40 + [2] * 40),
    }
    rows = ["video,label,split,scene,start_frame,end_frame"]
    for number, (name, (said, speeds)) in enumerate(clips.items()):
        write_video(folder / f"{name}.mp4", street(speeds, 37 * number), FPS)
        rows.append(f"{name},{said}")
    (folder / "labels.csv").write_text("\n".join(rows))
    return folder


@pytest.fixture
def streets(workspace, folder):
    lap_core.add(workspace, [folder], "streets")
    return workspace


def train(workspace, name="m", **settings):
    return lap_core.train(workspace, "streets", name, recipe="one-class", settings=settings)


def score(workspace, path, **options):
    report = lap_core.score([path], model="m", workspace=workspace, forecast=True, **options)
    return report.videos[0], report.notes


def test_what_is_normal_depends_on_the_scene(streets):
    model = train(streets)
    train(streets, "pooled", scenes=False)

    own, pooled = (lap_core.evaluate(streets, "streets", model=n) for n in ("m", "pooled"))

    assert (model.card["scenes"], model.card["videos"]) == (["east", "west"], {"normal": 5})
    assert own.metrics.auc > 0.95
    assert pooled.metrics.auc < 0.8


def test_an_event_has_its_place_and_its_reason(streets, tmp_path):
    train(streets)
    write_video(tmp_path / "run.mp4", street([2] * 30 + [6] * 8 + [2] * 40), FPS)

    video, notes = score(streets, tmp_path / "run.mp4", scene="east")

    (event,) = video.to_json()["events"]
    left, top, right, bottom = np.multiply(event["region"], [128, 80, 128, 80])
    assert 2.5 < event["start_s"] < event["end_s"] < 5
    assert event["prompt"] in {"Faster than is usual here", "Jerkier than is usual here"}
    assert 10 < top < 29 < bottom < 48
    assert left < 64 + 6 * (event["peak_frame"] - 29) < right < left + 40
    assert not notes


@pytest.mark.parametrize("recipe", [*HEADS, "default"])
def test_changing_every_frame_after_t_leaves_the_forecast_at_t(streets, tmp_path, recipe):
    if recipe in HEADS:
        train(streets, head=recipe, **HEADS[recipe])
    else:
        lap_core.train(streets, "streets", "m", settings=QUICK)
    past, t = list(street([2] * 40 + [4] * 13)), 52
    futures = street([-7] * 30), np.random.default_rng(0).integers(255, size=(70, 80, 128, 3))
    outlooks = []
    for name, future in zip("ab", futures, strict=True):
        # Images, because a video encoder looks ahead and would change the earlier frames itself.
        write_images(tmp_path / name, [*past, *future])
        outlooks.append(score(streets, tmp_path / name, scene="east")[0].outlook)

    for part in ("present", "ahead"):
        a, b = (getattr(each, part).known_by(np.arange(80), before=0) for each in outlooks)
        a, b = np.log(a + 1e-12), np.log(b + 1e-12)  # a sure model's scores are all near 0
        assert np.ptp(a[16 : t + 1]) > 0
        np.testing.assert_allclose(a[: t + 1], b[: t + 1], atol=1e-4)
        assert not np.allclose(a[t + 1 :], b[t + 1 :], atol=1e-4)


def write_images(folder, pictures):
    from PIL import Image

    folder.mkdir()
    for number, picture in enumerate(pictures):
        Image.fromarray(picture.astype(np.uint8)).save(folder / f"{number:03}.png")


@pytest.mark.parametrize("head", HEADS)
def test_empty_and_very_short_videos_get_a_score(streets, tmp_path, head):
    train(streets, head=head, **HEADS[head])
    write_video(tmp_path / "empty.mp4", [GROUND] * 41, 30)
    write_video(tmp_path / "one.mp4", [GROUND], 30)
    write_video(tmp_path / "brief.mp4", street([2] * 5), FPS)

    empty, one, brief = (
        score(streets, tmp_path / f"{n}.mp4")[0] for n in ("empty", "one", "brief")
    )

    assert empty.scores.timeline.values.max() == one.scores.timeline.values.max() == 0
    assert (empty.events, empty.region_at(20)) == ([], None)
    assert 0 <= brief.outlook.ahead.values.min() <= brief.outlook.ahead.values.max() < 1
    assert json.dumps(brief.to_json(), allow_nan=False)


def test_new_and_thin_scenes_get_the_pooled_model_and_a_notice(streets, folder):
    train(streets)

    (new, told), (thin, warned), (own, _) = (
        score(streets, folder / "east-test.mp4", scene=name) for name in ("yard", "lane", "east")
    )

    assert "never seen scene 'yard', so its pooled model" in told[0]
    assert "Scene 'lane' has 2.0 s of normal footage" in warned[0]
    np.testing.assert_array_equal(new.scores.timeline.values, thin.scores.timeline.values)
    assert own.events
    assert not new.events


def test_where_nothing_ever_moves_any_movement_is_an_event(workspace, tmp_path):
    (tmp_path / "night/train/normal").mkdir(parents=True)
    write_video(tmp_path / "night/train/normal/still.mp4", [GROUND] * 80, FPS)
    write_video(tmp_path / "intruder.mp4", [GROUND] * 30 + list(street([2] * 20)), FPS)
    lap_core.add(workspace, [tmp_path / "night"], "streets")
    train(workspace)

    (event,) = score(workspace, tmp_path / "intruder.mp4")[0].events

    assert 2.8 < event.start_s < 4


def test_too_little_footage_and_features_alone_are_refused(workspace, tmp_path):
    (tmp_path / "few/train/normal").mkdir(parents=True)
    encode(tmp_path / "few/train/normal/a.mp4", numbers=range(50))
    lap_core.add(workspace, [tmp_path / "few"], "streets")
    lap_core.add(workspace, [write_dataset(tmp_path / "features")], "features")

    with pytest.raises(LapError, match=r"has 2.0 s of normal training footage.*at least 5 s"):
        train(workspace)
    with pytest.raises(LapError, match="came without footage"):
        lap_core.train(workspace, "features", "m", recipe="one-class")
    with pytest.raises(LapError, match="use the recipe 'one-class'"):
        lap_core.train(workspace, "streets", "m")


def test_only_normal_training_footage_is_read_and_only_once(streets, decoded):
    first = train(streets)
    assert sorted(decoded) == ["east-1.mp4", "east-2.mp4", "lane.mp4", "west-1.mp4", "west-2.mp4"]
    for array in streets.root.glob("arrays/*/patches-*"):
        array.write_bytes(array.read_bytes()[:200])  # a damaged one is rebuilt
    train(streets)

    assert train(streets).file == first.file
    assert len(decoded) == 10


def test_a_dismissed_stretch_of_any_training_video_is_learned_as_normal(streets):
    fight = next(video for video in list_videos(streets) if video.name == "fight")
    before = train(streets)
    mark = {"start_frame": 10, "end_frame": 40, "label": "normal", "note": ""}
    edit_videos(streets, {fight.id: {"marks": [mark]}})

    changes = changes_since(before, counts_of(streets, "streets"), load_dictionary("crime"))

    assert changes == ["labels, marks or videos"]
    assert train(streets).card["normal_s"]["east"] == before.card["normal_s"]["east"] + 3


def test_editing_a_scene_ranks_the_video_again(streets):
    train(streets)
    use_model(streets, "streets", "m")

    def peak():
        return next(each for each in ranked(streets) if each.video.name == "east-1")

    at_home = peak()
    edit_videos(streets, {at_home.video.id: {"scene": "west"}})

    assert at_home.peak.score < 0.5 < peak().peak.score


@pytest.mark.parametrize("head", HEADS)
def test_an_exported_model_scores_the_same_in_another_workspace(streets, folder, tmp_path, head):
    train(streets, head=head, **HEADS[head])
    lap_core.export_model(streets, "m", tmp_path / "m.safetensors")
    lap_core.import_model(other := Workspace(tmp_path / "other"), tmp_path / "m.safetensors")
    video = next(video for video in list_videos(streets) if video.name == "west-test")
    scorer = open_scorer(
        streets, video.dataset, load_dictionary("default"), find_model(streets, "m")
    )

    there, _ = score(other, folder / "west-test.mp4", scene="west")

    np.testing.assert_allclose(
        there.scores.timeline.values, timelines_of(scorer, [video])[0].values
    )


def test_the_commands_train_and_report_every_horizon_without_pytorch(streets):
    script = """if True:
        import sys
        from lap_core.cli import app
        train = "train --name m --recipe one-class"
        for line in (train, "evaluate --model m --anticipation --json"):
            app([*line.split(), "--dataset", "streets"], standalone_mode=False)
        assert "torch" not in sys.modules
    """
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)

    horizons = json.loads(ran.stdout.splitlines()[-1])["anticipation"]

    assert tuple(each["horizon_s"] for each in horizons) == HORIZONS_S
    assert all(each["auc"] > 0.6 and each["onsets"] == 2 for each in horizons)
    assert horizons[0].keys() >= {"onset_auc", "persistence_auc"}


def test_the_head_alone_chooses_the_recipe_and_a_cpu_gets_the_small_size(streets, cli):
    settings = [part for key, value in TINY.items() for part in ("--set", f"{key}={value}")]
    common = "train", "--dataset", "streets", "--name", "m", "--device", "cpu"

    recipe = json.loads(cli(*common, "--head", "forward-backward", *settings, "--json").stdout)
    wrong = cli(*common, "--recipe", "one-class", "--head", "rtfm")

    assert recipe["recipe"].items() >= {"base": "one-class", "size": "small", **TINY}.items()
    assert "has no head 'rtfm'. Use local or forward-backward" in wrong.stderr


@pytest.mark.slow
def test_ped1_is_detected_and_anticipated(workspace, shared):
    lap_core.add(workspace, [shared / "data/footage/ped1"], "streets")
    train(workspace)

    result = lap_core.evaluate(workspace, "streets", model="m", anticipation=True)

    assert result.metrics.auc >= 0.83
    assert all(each.auc >= each.persistence_auc - 0.005 for each in result.anticipation)
