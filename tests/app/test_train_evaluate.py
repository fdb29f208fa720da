import re
import subprocess
import sys

import pytest
from lap_app.widgets.recipe_form import HEADS
from playwright.sync_api import expect

import lap_core
from lap_core.detection import heads
from lap_core.learning.teaching import changes_since, counts_of
from lap_core.library.editing import edit_videos
from lap_core.workspace.dictionaries import current_dictionary
from lap_core.workspace.models import list_models
from lap_core.workspace.videos import list_videos
from tests.app.pages import wait_until_idle
from tests.app.server import wait_for
from tests.generated import QUICK, write_dataset, write_footage


@pytest.fixture
def sites(workspace, tmp_path):
    for name in ("depot", "junction"):
        lap_core.add(workspace, [write_dataset(tmp_path / name)], name)


def press(page, name):
    wait_until_idle(page)
    page.get_by_role("button", name=re.compile(f"{name}$")).filter(visible=True).click()


def set_number(page, label, number):
    field = page.get_by_label(label, exact=True)
    field.fill(str(number))
    field.press("Enter")
    wait_until_idle(page)


def test_no_page_and_no_idle_worker_imports_torch():
    check = "import sys, lap_app.navigation, lap_core.jobs.worker; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0


def test_every_built_in_head_is_offered():
    assert list(HEADS) == list(heads.HEADS)


def test_a_model_is_outdated_by_labels_but_not_by_captions_it_never_read(
    workspace, tmp_path, captioned
):
    def changes():
        return changes_since(model, counts_of(workspace, "site"), current_dictionary(workspace))

    lap_core.add(workspace, [write_footage(tmp_path / "site")], "site")
    model = lap_core.train(workspace, "site", "first", settings=QUICK)
    lap_core.caption(workspace, "site")
    assert changes() == []
    edit_videos(workspace, {list_videos(workspace)[1].id: {"label": "Smoke"}})
    assert changes() == ["labels, marks or videos"]


@pytest.mark.slow
def test_training_survives_a_reload_and_can_be_cancelled(sites, page, server):
    jobs = page.locator(".st-key-jobs")
    page.goto(server.url("train"))
    page.get_by_role("button", name="Settings").click()
    set_number(page, "Steps", 100_000)
    press(page, "Train a model")
    expect(jobs).to_contain_text("Training on depot")
    page.reload()
    expect(jobs.locator(".js-plotly-plot")).to_be_visible()
    jobs.get_by_role("button", name="Cancel").click()
    expect(jobs).to_contain_text("Cancelled")


@pytest.mark.slow
def test_from_one_button_to_a_mistake_in_review(sites, page, server, workspace):
    page.goto(server.url("train?dataset=junction"))
    page.get_by_role("button", name="Settings").click()
    set_number(page, "Steps", 10)
    press(page, "Train a model")
    expect(page.locator(".st-key-in-use")).to_contain_text("ranked by junction-1")
    video = next(each for each in list_videos(workspace, "junction") if each.name == "train2")
    edit_videos(workspace, {video.id: {"label": "Smoke"}})
    page.reload()
    expect(page.get_by_text("have changed since")).to_be_visible()

    page.get_by_role("link", name="Evaluate").click()
    expect(page.locator(".st-key-metrics")).to_contain_text("AUC in abnormal videos")
    page.locator(".st-key-misses").get_by_role("button").first.click()
    expect(page).to_have_url(re.compile(r"/review\?video=\d+&t="))

    page.get_by_role("link", name="Train").click()
    page.get_by_role("button", name="Remove").click()
    press(page, "Yes, remove")
    expect(page.locator(".st-key-in-use")).to_contain_text("ranked by the prompts alone")
    wait_for(lambda: not list_models(workspace))


@pytest.mark.slow
def test_experiments_are_started_kept_and_downloaded(sites, page, server):
    table = page.locator(".st-key-experiment-table tbody")
    page.goto(server.url("evaluate"))
    page.get_by_role("tab", name="Cross-dataset").click()
    set_number(page, "Seeds", 1)
    press(page, "Run cross-dataset")
    expect(table.locator("tr")).to_have_count(4)
    expect(page.locator(".st-key-matrix")).to_contain_text("junction")
    press(page, "Dismiss")
    page.reload()
    page.get_by_role("tab", name="Cross-dataset").click()
    with page.expect_download() as download:
        press(page, "CSV")
    assert download.value.path().read_text("utf-8").startswith("Source,Target")
