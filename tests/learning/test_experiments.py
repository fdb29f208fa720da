import csv
import json
import shutil
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from lap_core import Compute, LapError, Workspace, add, experiment, list_videos
from lap_core.evaluation.tables import Figure, Row, Table
from lap_core.learning.experiments import paper, runs
from tests import tiny_models
from tests.generated import QUICK, write_dataset, write_footage
from tests.support import REPOSITORY


@pytest.fixture
def fitted(monkeypatch):
    """The card of each model that is trained."""
    cards, fit = [], runs.fit_detector

    def spy(*arguments, **options):
        cards.append((detector := fit(*arguments, **options)).card)
        return detector

    monkeypatch.setattr(runs, "fit_detector", spy)
    return cards


@pytest.fixture
def run(workspace, tmp_path):
    add(workspace, [write_dataset(tmp_path / "a")], "a")

    def run(kind, datasets=("a",), **options):
        options = {"seeds": 1, "settings": QUICK} | options
        return experiment(workspace, kind, datasets, **options)

    return run


def test_main_gives_mean_and_spread_in_four_formats(run):
    report = run("main", seeds=2)
    figure = report.tables["main"].rows[0].figures["auc"]
    with (report.folder / "main.csv").open() as file:
        line = next(csv.DictReader(file))

    assert figure.spread == pytest.approx(np.std(figure.values, ddof=1))
    assert float(line["mean"]) == figure.mean == pytest.approx(np.mean(figure.values))
    assert figure.paper is None
    assert [row.labels["Class"] for row in report.tables["per-class"].rows] == ["Fall", "Fire"]
    assert {file.name for file in report.folder.iterdir()} == {
        f"{stem}.{suffix}" for stem in report.tables for suffix in ("json", "csv", "md", "tex")
    }


def test_seeds_at_once_give_the_tables_of_seeds_in_turn(run, tmp_path, monkeypatch):
    in_turn = run("main", recipe="paper", seeds=3).tables
    monkeypatch.setattr(Compute, "tasks_at_once", lambda _: 3)
    add(other := Workspace(tmp_path / "other"), [tmp_path / "a"], "a")

    assert (
        experiment(other, "main", ["a"], recipe="paper", settings=QUICK, seeds=3).tables == in_turn
    )


def test_an_experiment_runs_on_the_device_that_it_is_given(run, cli):
    done = cli("experiment", "main", "--dataset", "a", "--device", "cuda:99")

    assert (done.returncode, "no device 'cuda:99'" in done.stderr) == (1, True)


def test_the_ablation_switches_one_thing_at_a_time(run, fitted):
    assert len(run("ablation").tables["ablation"].rows) == 6
    assert [
        ("text" in c.streams, c.recipe.mpl, c.recipe.pal and c.recipe.pal_threshold) for c in fitted
    ] == [
        (True, True, "dynamic"),
        (False, False, False),
        (True, False, False),
        (True, True, False),
        (True, True, "dynamic"),
        (True, True, 0.5),
    ]
    assert fitted[4].dictionary_version != fitted[0].dictionary_version


def test_hosts_train_each_head_with_and_without_the_prompts(run, fitted):
    assert len(run("hosts").tables["hosts"].rows) == 8
    assert {(c.recipe.head, c.recipe.mpl, c.recipe.pal) for c in fitted} == {
        (head, on, on) for head in ("arnet", "rtfm", "mcr", "mlp") for on in (False, True)
    }


def test_open_set_takes_a_category_out_of_training(run, fitted):
    closed, fire, _ = run("open-set").tables["open-set"].rows

    assert [card.videos["abnormal"] for card in fitted] == [3, 1, 2]
    assert fire.figures["fall"].mean == closed.figures["auc"].mean - fire.figures["auc"].mean
    assert fire.figures["class, prompts removed"].mean is not None


@pytest.mark.parametrize("spelling", [["a", "b"], ["a", "--dataset", "b"]])
def test_cross_dataset_uses_the_streams_that_both_have(run, workspace, tmp_path, cli, spelling):
    add(workspace, [write_dataset(tmp_path / "b", train=(), stream=None)], "b")
    options = "--seeds", 1, "--set", "steps=2", "--json"
    done = cli("experiment", "cross-dataset", "--dataset", *spelling, *options)
    rows = json.loads(done.stdout)["tables"]["cross-dataset"]["rows"]

    assert [list(row["labels"].values()) for row in rows] == [["a", "a", "rgb"], ["a", "b", "text"]]
    assert all(row["figures"]["auc"]["mean"] for row in rows)


def test_cross_dataset_reaches_a_target_without_captions(run, workspace, tmp_path):
    add(workspace, [write_dataset(tmp_path / "b", captions=False)], "b")
    add(workspace, [write_dataset(tmp_path / "c", captions=False, stream="flow")], "c")
    table = run("cross-dataset", ["a", "b"]).tables["cross-dataset"]

    assert [row.figures["auc"].mean is not None for row in table.rows] == [True] * 4
    assert "From 'a' to 'b' the head scores alone" in table.notes[-1]
    with pytest.raises(LapError, match="no stream in common"):
        run("cross-dataset", ["a", "c"])


def test_only_what_changed_is_trained_again(run, fitted, workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    plugin = shutil.copyfile(REPOSITORY / "examples/my_head.py", tmp_path / "edited_head.py")
    (recipe := tmp_path / "recipe.yaml").write_text("head: edited_head:Gated")

    def trainings(**options):
        fitted.clear()
        run("main", recipe=recipe, **options)
        return [card.seed for card in fitted]

    assert (trainings(), trainings(), trainings(seeds=2)) == ([0], [], [1])
    assert trainings(settings={"steps": 2}) == [0]
    add(workspace, [write_dataset(tmp_path / "a", character=3)], "a")
    assert trainings() == [0]
    monkeypatch.setenv("LAP_SENTENCE_ENCODER", str(tiny_models.save_bert(tmp_path / "bert", 1)))
    assert trainings() == [0]
    plugin.write_text(plugin.read_text() + "\nEDITED = True\n")
    assert trainings() == [0]
    assert sys.modules.pop("edited_head").EDITED


def test_paper_figures_stand_only_beside_the_whole_benchmark():
    def figure(count):
        stems = ["Abuse028_x264", *map(str, range(count - 1))]
        videos = [SimpleNamespace(stem=stem, split="test") for stem in stems]
        return paper.published(runs.Subject("any", videos), "main", "auc")

    assert (figure(290), figure(20)) == (0.877, None)


def test_paper_encoders_leave_the_dataset_as_it_was(
    workspace, tmp_path, monkeypatch, captioned, fitted
):
    clip, simcse = (
        tiny_models.save_clip(tmp_path / "c"),
        tiny_models.save_bert(tmp_path / "s", 2, None),
    )
    monkeypatch.setattr(paper, "ENCODER", str(clip))
    monkeypatch.setattr(paper, "SENTENCE_ENCODER", str(simcse))
    before = add(workspace, [write_footage(tmp_path / "d")], "d").videos
    for _ in range(2):
        experiment(
            workspace, "main", ["d"], recipe="paper", settings=QUICK, seeds=1, paper_encoders=True
        )
    (card,) = fitted

    assert {name: s.model for name, s in card.streams.items()} == {
        "visual": str(clip),
        "text": str(simcse),
    }
    assert len(captioned) == 4 * 3
    assert [
        (v.streams, v.captions, v.dataset.sentence_encoder) for v in list_videos(workspace, "d")
    ] == [(video.streams, None, None) for video in before]


def test_tables_escape_what_each_format_would_interpret():
    table = Table(
        "T", [Row({"Name": "=a_b & 5% | {c}"}, {"auc": Figure.over_seeds([0.5, 0.7], 0.877)})]
    )

    assert table.cells() == [
        ["Name", "auc", "auc (paper)"],
        ["=a_b & 5% | {c}", "60.0 ± 14.1", "87.7"],
    ]
    assert table.to_csv().splitlines()[1].startswith("'=a_b")
    assert r"| =a_b \& 5% \| {c} |" in table.to_markdown()
    assert r"=a\_b \& 5\% \textbar{} \{c\} & 60.0 $\pm$ 14.1 & 87.7 \\" in table.to_latex()
