import json
import shutil
import sys

import numpy as np
import pytest

from lap_core import (
    Dictionary,
    LapError,
    Prompt,
    Workspace,
    add,
    caption,
    evaluate,
    export_model,
    import_model,
    train,
)
from tests.generated import QUICK, model_scores, write_dataset, write_footage
from tests.support import REPOSITORY, Recorder


def trained(workspace, folder, steps=3, **options):
    assert not add(workspace, [folder], "site").problems
    model = train(workspace, "site", "m", settings=QUICK | {"steps": steps}, **options)
    return (workspace.root / model.file).read_bytes()


@pytest.mark.parametrize("captions", [False, True])
def test_five_videos_are_enough(workspace, tmp_path, captions):
    trained(workspace, write_dataset(tmp_path / "d", captions=captions), steps=40)

    assert evaluate(workspace, "site", model="m").metrics.auc > 0.95


@pytest.mark.parametrize("seed", [0, 3, 4])  # some start out scoring the event below the rest
def test_a_brief_event_in_a_long_video_is_found_and_the_ends_stay_quiet(workspace, tmp_path, seed):
    trained(workspace, write_dataset(tmp_path / "d", rows=700, captions=False), 120, seed=seed)
    scores = model_scores(workspace, "site", "m")

    for number in (2, 3, 4):
        found = scores[f"test{number}"]
        assert len(found) == 700 + number
        assert abs(found.argmax() - (100 * (number + 1) + 1)) <= 1
        assert found.max() > 0.5 > max(found[0], found[-1], scores["test0"].max())
    ends = np.mean([each[[0, -1]] for each in scores.values()])
    assert ends < np.quantile(scores["test0"], 0.99)


def test_prompts_stay_live_in_a_trained_model(workspace, tmp_path):
    trained(workspace, write_dataset(tmp_path / "d"))
    fire, fall = (
        model_scores(workspace, "site", "m", Dictionary("one", (Prompt(text),)))
        for text in ("Something is on fire", "A person falls down")
    )

    assert fire["test2"][9] / fall["test2"][9] > fire["test3"][12] / fall["test3"][12]


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_only_the_seed_and_the_train_split_decide_the_file(workspace, tmp_path, recipe):
    folder = write_dataset(tmp_path / "d")
    scrambled = write_dataset(tmp_path / "e", test=("Fall", "Fire", "normal", "normal", "Fall"))
    first = trained(workspace, folder, recipe=recipe)

    assert trained(workspace, folder, recipe=recipe) == first
    assert trained(Workspace(tmp_path / "other"), scrambled, recipe=recipe) == first
    assert trained(workspace, folder, recipe=recipe, seed=1) != first


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_an_exported_model_scores_alike_elsewhere(
    workspace, tmp_path, cli, monkeypatch, tiny_sentence_encoder, recipe
):
    here = shutil.copytree(tiny_sentence_encoder, tmp_path / "encoder")
    monkeypatch.setenv("LAP_SENTENCE_ENCODER", str(here))
    trained(workspace, folder := write_dataset(tmp_path / "d"), recipe=recipe)
    expected = model_scores(workspace, "site", "m")
    assert cli("models", "export", "m", file := tmp_path / "m.lap").returncode == 0
    # The other machine keeps its copy of the sentence encoder in another place.
    monkeypatch.setenv("LAP_SENTENCE_ENCODER", str(here.rename(tmp_path / "moved")))
    add(other := Workspace(tmp_path / "other"), [folder], "there")

    assert cli("models", "import", file, "--workspace", other.root).returncode == 0
    np.testing.assert_equal(model_scores(other, "there", "m"), expected)


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_scoring_a_file_equals_scoring_it_in_its_dataset(
    workspace, tmp_path, cli, captioned, recipe
):
    add(workspace, [folder := write_footage(tmp_path / "d")], "site")
    if recipe == "paper":
        caption(workspace, "site")
    done = cli("train", "--dataset", "site", "--name", "m", "--recipe", recipe, "--set", "steps=2")
    assert done.returncode == 0, done.stderr
    expected = model_scores(workspace, "site", "m")["clip3"]
    known = folder / "test/Fire/clip3.mp4"

    for file in (known, shutil.copy(known, tmp_path / "new.mp4")):
        (video,) = json.loads(cli("score", file, "--model", "m", "--json").stdout)
        assert [each["score"] for each in video["snippets"]] == pytest.approx(expected, abs=1e-3)


def test_a_model_file_never_imports_code_by_itself(workspace, tmp_path, cli, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    add(workspace, [write_dataset(tmp_path / "d", captions=False)], "site")
    recipe = REPOSITORY / "examples/my_recipe.yaml"
    card = train(workspace, "site", "m", recipe=recipe, settings={"precision": "fp32"}).card
    assert "my_head:smoothness" in card["curves"]
    assert evaluate(workspace, "site", model="m").metrics.auc > 0.9
    export_model(workspace, "m", file := tmp_path / "shared.lap")
    del sys.modules["my_head"]

    for trust in ([], ["--trust", "my_head:Other"]):
        refused = cli("models", "import", file, *trust)
        assert refused.returncode
        assert "--trust my_head:Gated" in " ".join(refused.stderr.split())
        assert "my_head" not in sys.modules
    assert import_model(workspace, file, trust="my_head:Gated").name == "shared"


@pytest.mark.parametrize(
    ("trained_on", "other", "message"),
    [
        ({"encoder": "I3D"}, {"encoder": "C3D"}, "from I3D.*from C3D"),
        ({}, {"character": 7}, "another encoder must have made them"),
        ({"encoder": "I3D"}, {"character": 7}, "another encoder must have made them"),
        ({}, {"width": 48}, "32 wide.*48 wide"),
        ({}, {"stream": "flow"}, "needs the stream 'rgb'.*has 'flow'"),
    ],
)
def test_features_from_another_encoder_are_refused(workspace, tmp_path, trained_on, other, message):
    trained(workspace, write_dataset(tmp_path / "d", captions=False, **trained_on))
    add(workspace, [write_dataset(tmp_path / "e", captions=False, **other)], "other")

    with pytest.raises(LapError, match=message):
        evaluate(workspace, "other", model="m")


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ({"train": ["Fire"]}, {}, "no normal training video"),
        ({"train": ["normal"]}, {}, "no abnormal training video"),
        ({}, {"prompts": "empty.txt"}, "is empty"),
        ({"captions": False}, {"recipe": "paper"}, "needs captions"),
        ({}, {"settings": {"streams": ["flow"]}}, "lacks 'flow'"),
        ({}, {"settings": {"head": "nowhere:Head"}}, "Cannot load 'nowhere:Head'"),
        ({}, {"settings": {"losses": {"nowhere:loss": 1}}}, "Cannot load 'nowhere:loss'"),
    ],
)
def test_mistakes_are_named_before_training(
    workspace, tmp_path, monkeypatch, data, options, message
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "empty.txt").write_text("\n")
    add(workspace, [write_dataset(tmp_path / "d", **data)], "site")

    with pytest.raises(LapError, match=message):
        train(workspace, "site", "m", progress=(progress := Recorder()), **options)
    assert "Training" not in [stage for stage, *_ in progress.stages]
