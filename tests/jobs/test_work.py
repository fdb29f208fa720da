import pytest

import lap_core
from lap_core.detection.recipe import BUILT_IN
from lap_core.errors import LapError
from lap_core.jobs import kinds, queue, work
from lap_core.jobs.kinds import Kind
from lap_core.jobs.queue import Lane, State
from lap_core.jobs.worker import run_next
from lap_core.learning.evaluations import figures_of
from lap_core.learning.kept import kept_experiments, latest_evaluations, outdated_by, tables_of
from lap_core.learning.models import use_model
from lap_core.library.adding import AddReport
from lap_core.library.editing import edit_videos
from lap_core.library.manage import remove_dataset, rename_dataset, rename_model
from lap_core.library.marks import Verdict, give_verdicts
from lap_core.library.ranking import use_dictionary
from lap_core.workspace.models import list_models
from lap_core.workspace.videos import list_datasets
from tests.footage import clip
from tests.generated import QUICK, write_dataset, write_footage


@pytest.fixture
def site(workspace, tmp_path):
    lap_core.add(workspace, [write_dataset(tmp_path / "site")], "site")
    return list_datasets(workspace)[0]


@pytest.fixture
def quick_recipes(monkeypatch):
    for name, recipe in BUILT_IN.items():
        monkeypatch.setitem(BUILT_IN, name, recipe.with_settings(**QUICK))


def drain(workspace):
    while any(run_next(workspace, lane) for lane in Lane):
        pass
    return queue.visible_jobs(workspace)


def test_a_trained_model_ranks_its_dataset_and_is_evaluated(workspace, site):
    kinds.training_job(site, settings=QUICK).submit(workspace)
    training, _, _ = drain(workspace)

    [model] = list_models(workspace)
    assert (model.name, list_datasets(workspace)[0].model_id) == ("site-1", model.id)
    assert queue.shown_by(workspace, training) == {"curves": model.card["curves"]}
    expected = lap_core.evaluate(workspace, "site", model="site-1").metrics.auc
    assert (
        figures_of(workspace, latest_evaluations(workspace, site.id)[model.id])["auc"] == expected
    )


def test_results_outlast_dismissing_and_renaming(workspace, site):
    kinds.training_job(site, "first", settings=QUICK, then_use=False).submit(workspace)
    queue.dismiss(workspace, *(job.id for job in drain(workspace)))
    rename_model(workspace, "first", "best")
    rename_dataset(workspace, "site", "depot")

    assert queue.visible_jobs(workspace) == []
    assert list(latest_evaluations(workspace, site.id)) == [None, list_models(workspace)[0].id]
    assert list_datasets(workspace)[0].model_id is None


def test_an_experiment_has_its_own_lane_and_keeps_its_table(workspace, site, quick_recipes):
    kinds.caption_job(site, 1).submit(workspace)
    kinds.experiment_job("open-set", [site], 1, categories=["Fall"]).submit(workspace)
    run_next(workspace, Lane.EXPERIMENTS)

    assert [job.state for job in queue.visible_jobs(workspace)] == [State.QUEUED, State.DONE]
    [job] = kept_experiments(workspace, "open-set", site.id)
    rows = tables_of(workspace, job)["open-set"].rows
    assert [row.labels["Left out"] for row in rows] == ["nothing", "Fall"]


def test_captions_are_written_by_a_job(workspace, tmp_path, captioned):
    lap_core.add(workspace, [write_footage(tmp_path / "site")], "site")
    kinds.caption_job(list_datasets(workspace)[0], 1).submit(workspace)

    assert drain(workspace)[0].outcome == "Wrote 4 captions for 4 videos."


def test_a_bad_order_is_refused_at_once_and_a_removed_dataset_is_named(workspace, site):
    with pytest.raises(LapError, match="steps"):
        kinds.training_job(site, settings={"steps": 0})
    kinds.evaluation_job(site, None).submit(workspace)
    remove_dataset(workspace, "site")

    [job] = drain(workspace)
    assert (job.state, "removed" in job.outcome) == (State.FAILED, True)


def test_the_demo_fills_every_page_once_even_without_a_captioner(
    workspace, tmp_path, monkeypatch, quick_recipes
):
    def add_two_sites(workspace, _):
        reports = (lap_core.add(workspace, [write_dataset(tmp_path / n)], n) for n in "ab")
        return AddReport([video for report in reports for video in report.videos])

    def refuse(*_, **__):
        raise LapError("Cannot download the captioner.")

    monkeypatch.setattr(work, "add_synthetic_demo", add_two_sites)
    monkeypatch.setattr(lap_core, "caption", refuse)
    kinds.demo_job(real=False).submit(workspace, once=True)
    jobs = drain(workspace)
    kinds.demo_job(real=False).submit(workspace, once=True)

    assert len(queue.visible_jobs(workspace)) == len(jobs)
    assert {job.kind for job in jobs if job.state != State.DONE} == {Kind.CAPTION}
    for dataset in list_datasets(workspace):
        assert len(latest_evaluations(workspace, dataset.id)) == 2
        assert kept_experiments(workspace, "open-set", dataset.id)
        assert kept_experiments(workspace, "cross-dataset", dataset.id)


def test_a_model_is_put_to_use_by_a_job(workspace, tmp_path):
    [video, *_] = lap_core.add(workspace, [write_dataset(tmp_path / "in")], "site").videos
    model = lap_core.train(workspace, "site", "first", settings=QUICK)
    run_next(workspace, kinds.ranking_job(video.dataset, model).submit(workspace).lane)

    assert lap_core.list_videos(workspace)[0].dataset.model_id == model.id


def test_a_name_in_use_changes_what_ranks_no_dataset(workspace, site, tmp_path):
    lap_core.add(workspace, [write_dataset(tmp_path / "depot")], "depot")
    earlier = lap_core.train(workspace, "site", "best", settings=QUICK)
    for name in ("site", "depot"):
        use_model(workspace, name, "best")
    kinds.training_job(site, "best", settings=QUICK, then_use=False).submit(workspace)
    drain(workspace)
    lap_core.import_model(workspace, workspace.root / earlier.file, "best")

    assert [dataset.model_id for dataset in list_datasets(workspace)] == [earlier.id] * 2


def test_training_again_while_it_runs_waits_its_turn_if_a_mark_is_newer(workspace, site):
    request = kinds.training_job(site, settings=QUICK)
    running = request.submit(workspace)
    queue.claim(workspace, running.lane)
    assert request.submit(workspace).id == running.id

    give_verdicts(workspace, [Verdict(lap_core.list_videos(workspace)[-1].id, 0, 9, "Fire")])
    assert running.id != request.submit(workspace).id == request.submit(workspace).id


def test_a_waiting_add_follows_its_dataset(workspace, site, tmp_path):
    kinds.queue_add(workspace, [clip(tmp_path / "a.mp4")], "site")
    rename_dataset(workspace, "site", "depot")
    drain(workspace)
    assert [dataset.name for dataset in list_datasets(workspace)] == ["depot"]

    kinds.queue_add(workspace, [clip(tmp_path / "b.mp4")], "depot")
    remove_dataset(workspace, "depot")
    assert (drain(workspace)[-1].state, list_datasets(workspace)) == (State.CANCELLED, [])


def edit(name, **values):
    def change(workspace):
        [video] = [each for each in lap_core.list_videos(workspace) if each.name == name]
        edit_videos(workspace, {video.id: values})

    return change


@pytest.mark.parametrize(
    ("change", "of_prompts", "of_model", "of_experiment"),
    [
        (edit("test2", label="normal"), *[["test labels"]] * 3),
        (edit("train2", label="Smoke"), [], [], ["training videos or their marks"]),
        (lambda workspace: lap_core.calibrate(workspace, "site"), ["calibration"], [], []),
        (lambda workspace: use_dictionary(workspace, "crime"), *[["prompts"]] * 3),
        (lambda workspace: rename_dataset(workspace, "site", "depot"), [], [], []),
    ],
)
def test_a_kept_result_knows_what_has_changed_since(
    workspace, site, quick_recipes, change, of_prompts, of_model, of_experiment
):
    kinds.training_job(site).submit(workspace)
    kinds.experiment_job("main", [site], 1).submit(workspace)
    drain(workspace)
    kept = [
        *latest_evaluations(workspace, site.id).values(),
        *kept_experiments(workspace, "main", site.id),
    ]
    change(workspace)

    assert [outdated_by(workspace, job) for job in kept] == [of_prompts, of_model, of_experiment]
