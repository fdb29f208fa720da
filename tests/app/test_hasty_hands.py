"""Double clicks, held keys, open menus and reloads do only what the analyst saw and chose."""

import re

import pytest
from playwright.sync_api import expect

import lap_core
from lap_core import Dictionary, Prompt, add, list_videos
from lap_core.jobs import kinds
from lap_core.library.editing import edit_videos
from lap_core.semantics.revisions import sentences_of
from lap_core.workspace.dictionaries import current_dictionary, dictionary_history, save_dictionary
from lap_core.workspace.videos import list_datasets
from tests.app.footage import write_numbered
from tests.app.pages import Table, wait_until_idle
from tests.app.server import wait_for
from tests.app.test_library import type_into
from tests.app.test_workbench_pages import add_sentence, click
from tests.generated import CAPTIONS, QUICK, write_dataset

pytestmark = pytest.mark.slow

FIRE, FALL = Prompt(CAPTIONS["Fire"], "Fire"), Prompt(CAPTIONS["Fall"], "Fall")


@pytest.fixture
def sites(workspace, tmp_path):
    for name in ("depot", "site"):
        add(workspace, write_dataset(tmp_path / name), name)
    save_dictionary(workspace, Dictionary("site", (FIRE,), ("Cars are parked",), (FALL,)))


def choose(page, label, option):
    page.get_by_role("combobox", name=label).filter(visible=True).last.click()
    page.get_by_role("option", name=option, exact=True).click()
    wait_until_idle(page)


def test_a_bulk_edit_keeps_its_targets_and_is_undone(page, server, workspace, tmp_path):
    def said():
        return [(video.label, video.scene) for video in list_videos(workspace)]

    add(workspace, [write_numbered(tmp_path / f"clip{n}.mp4", 20 + n) for n in range(3)], "site")
    edit_videos(workspace, {list_videos(workspace)[2].id: {"label": "Fire"}})
    before = said()
    page.goto(server.url())
    Table(page).expect_rows(3)
    expect(page.get_by_role("button", name="Edit the")).to_have_count(0)
    choose(page, "Label", "unlabelled")
    page.keyboard.press("Escape")
    click(page, "Tick all 2 listed")
    click(page, "Edit the 2 chosen videos")
    expect(page.get_by_text("clip0, clip1", exact=True)).to_be_visible()

    type_into(page, "To", "normal.")
    click(page, "Apply")
    expect(page.get_by_text("No video fits these filters")).to_be_visible()
    page.get_by_role("radio", name="Camera").click()
    page.locator(".st-key-bulk-scene input").fill("gate")
    page.keyboard.press("Enter")
    click(page, "Apply")
    wait_for(lambda: said() == [("normal", "gate"), ("normal", "gate"), ("Fire", None)])

    page.keyboard.press("Escape")
    page.get_by_role("button", name="Undo the camera of 2 videos").dblclick(delay=150)
    click(page, "Undo the label of 2 videos")
    wait_for(lambda: said() == before)


def test_prompt_edits_outlast_a_reload_and_change_no_other_sentence(sites, page, server, workspace):
    before = sentences_of(current_dictionary(workspace))
    page.goto(server.url("prompts"))
    add_sentence(page, "A van stops")
    page.reload()
    expect(page.locator(".st-key-prompts-status")).to_contain_text("1 unsaved change")

    click(page, "Paste many")
    pasted = page.get_by_label("One sentence per line")
    pasted.fill(too_long := f"A fox\n{'very ' * 70}long")
    click(page, "Add them")
    expect(page.get_by_text("the limit is 300")).to_be_visible()
    expect(pasted).to_have_value(too_long)
    pasted.fill(f"A fox\ncars are parked\n{FALL.text}\n{FIRE.text}.")
    click(page, "Add them")
    expect(page.locator(".st-key-prompts-status")).to_contain_text("and 2 others")
    page.keyboard.press("Escape")
    page.locator(".st-key-prompts-save button").click()
    expect(page.get_by_text("with 3 prompts")).to_be_visible()
    assert set(before) < set(sentences_of(current_dictionary(workspace)))

    page.get_by_role("tab", name="Versions").click()
    page.get_by_role("button", name="Restore").dblclick(delay=200)
    wait_for(lambda: sentences_of(current_dictionary(workspace)) == before)
    expect(page.get_by_role("button", name="In use")).to_be_disabled()
    page.reload()
    expect(page.get_by_text("Saved and in use")).to_be_visible()
    assert len(dictionary_history(workspace)) == 4


def test_menus_stay_on_what_was_renamed_and_old_figures_are_not_shown(
    sites, page, server, workspace
):
    page.goto(server.url())
    click(page, "Datasets")
    choose(page, "Dataset", "site")
    expect(page.locator(f".st-key-remove-dataset-{list_datasets(workspace)[1].id}")).to_be_visible()
    click(page, "Rename")
    type_into(page, "New name", "yard")
    wait_for(lambda: list_datasets(workspace)[1].name == "yard")
    click(page, "Remove")
    expect(page.get_by_text("Remove yard and all its videos?")).to_be_visible()

    models = [lap_core.train(workspace, "yard", name, settings=QUICK) for name in ("old", "new")]
    for model in models:
        kinds.evaluation_job(list_datasets(workspace)[1], model).submit(workspace)
    page.goto(server.url("train?dataset=yard"))
    runs = page.locator(".st-key-runs")
    expect(runs.locator("tbody tr", has_text=re.compile(r"old\d"))).to_have_count(1)
    expect(runs.locator("tbody tr", has_text=re.compile(r"new\d"))).to_have_count(1)
    edit_videos(workspace, {list_videos(workspace, "yard")[2].id: {"label": "normal"}})
    choose(page, "Model", "old")
    expect(runs.locator("tbody tr", has_text="out of date")).to_have_count(2)
    expect(runs.locator("thead")).not_to_contain_text("AUC")

    expect(page.locator(f".st-key-remove-model-{models[0].id}")).to_be_visible()
    click(page, "Rename")
    type_into(page, "New name", "older")
    expect(runs).to_contain_text("older")
    click(page, "Remove")
    expect(page.get_by_text("Remove older?")).to_be_visible()
    page.keyboard.press("Escape")
    click(page, "Bring the figures up to date")
    expect(runs).not_to_contain_text("out of date")
