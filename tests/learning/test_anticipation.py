import json

import numpy as np
import pytest

import lap_core
from lap_core import LapError
from tests.generated import QUICK, write_dataset

FRAMES = 200


@pytest.fixture
def scores(workspace, tmp_path):
    """One video at 10 frames a second, abnormal from frame 100 to 150, and a perfect detector."""
    (folder := tmp_path / "set").mkdir()
    (folder / "labels.csv").write_text(
        f"video,label,split,frames,fps,start_frame,end_frame\na,Fall,test,{FRAMES},10,100,150"
    )
    lap_core.add(workspace, [folder], "set")
    save(tmp_path / "scores", 100, 150)
    return tmp_path / "scores"


def save(folder, start, end, frames=FRAMES):
    folder.mkdir()
    np.save(folder / "a.npy", np.isin(np.arange(frames), range(start, end)).astype(float))


def test_forecasts_are_read_from_a_folder_per_horizon(scores, cli):
    save(scores / "0.5", 95, 149)
    save(scores / "3s", 70, 149, frames=FRAMES - 30)

    ran = cli("evaluate", "--dataset", "set", "--scores", scores, "--anticipation", "--json")

    result = json.loads(ran.stdout)
    assert result["auc"] == 1
    assert [each["auc"] for each in result["anticipation"]] == [1, None, None, None, None, 1]
    assert all(each["persistence_auc"] < 1 for each in result["anticipation"])
    assert all(each["persistence_onset_auc"] == 0.5 for each in result["anticipation"])


def test_scores_without_forecasts_are_their_own_forecast(scores, cli):
    ran = cli("evaluate", "--dataset", "set", "--scores", scores, "--anticipation")

    # At 0.5 s, 49 of 54 positives score 1, as does 1 of 141 negatives.
    auc = f"{0.5 + (49 / 54 - 1 / 141) / 2:.3f}"
    assert f"0.5 s  {auc}  {auc}" in ran.stdout
    assert "rest on 1 onset." in ran.stdout


def test_a_forecast_never_stands_in_for_a_missing_score(scores, workspace):
    save(scores / "1", 90, 149)
    (scores / "a.npy").unlink()

    with pytest.raises(LapError, match="no scores for 1 test video"):
        lap_core.evaluate(workspace, "set", scores=scores)


def test_captions_never_feed_a_forecast(workspace, tmp_path):
    folder = write_dataset(tmp_path / "set")
    lap_core.add(workspace, [folder], "set")
    lap_core.train(workspace, "set", "m", recipe="paper", settings=QUICK)
    before = lap_core.evaluate(workspace, "set", model="m", anticipation=True)
    for file in folder.glob("captions/test*.json"):
        file.write_text(json.dumps({0: "A person falls down", 160: "Something is on fire"}))
    lap_core.add(workspace, [folder], "set")

    after = lap_core.evaluate(workspace, "set", model="m", anticipation=True)

    assert after.metrics.far != before.metrics.far
    assert after.anticipation == before.anticipation
    with pytest.raises(LapError, match="cannot feed a forecast"):
        lap_core.evaluate(workspace, "set", anticipation=True)


def test_a_weakly_supervised_model_learns_the_sign_before_an_event(workspace, tmp_path):
    labels = ("normal", "Fire") * 12
    folder = write_dataset(tmp_path / "set", labels, labels[:12], rows=40, captions=False)
    for split, number in (
        (s, n) for s, count in (("train", 24), ("test", 12)) for n in range(count)
    ):
        values, start = (
            np.load(file := folder / f"features/rgb/{split}{number}.npy"),
            40 * (number % 5 + 1) // 7,
        )
        values[start - 3 : start, 16:20] += 0.6 * (number % 2)
        np.save(file, values)
    lap_core.add(workspace, [folder], "set")
    lap_core.train(workspace, "set", "m", settings={"steps": 60, "precision": "fp32"})

    at_1_s = lap_core.evaluate(workspace, "set", model="m", anticipation=True).anticipation[1]

    assert at_1_s.onset_auc > max(0.8, at_1_s.persistence_onset_auc)
