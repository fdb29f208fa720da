"""An analyst's whole loop on the demo, with the real encoders."""

import json
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from lap_core import Prompt, Workspace
from lap_core.datasets.synthetic import plan_clips
from lap_core.jobs.queue import ACTIVE, State, visible_jobs
from lap_core.library.ranking import use_dictionary
from lap_core.workspace.dictionaries import current_dictionary
from lap_core.workspace.models import list_models
from tests.app.pages import wait_until_idle
from tests.app.server import serving, wait_for
from tests.app.test_train_evaluate import press, set_number
from tests.app.test_workbench_pages import add_sentence, marked, ready_to_judge, visit

pytestmark = pytest.mark.slow

SENTENCE = "A car is burning in the street"
OUTDOOR_FALLS = [
    Prompt(f"A person is lying {place}", "Fall") for place in ("in the street", "on the pavement")
]


@pytest.fixture
def demo(tmp_path):
    return Workspace(tmp_path / "demo")


@pytest.fixture
def server(demo, drawn, tiny_captioner):
    for clip in plan_clips():  # the demo draws only those that it lacks
        (folder := demo.root / f"footage/demo-{clip.scene.partition('-')[0]}").mkdir(
            parents=True, exist_ok=True
        )
        shutil.copy(drawn(clip), folder)
    with serving(demo.root, "demo", LAP_CAPTIONER=tiny_captioner) as running:
        yield running


def wait_for_jobs(workspace):
    """Patience starts anew whenever a job moves on."""

    def snapshot():
        return [(job.state, job.stage, job.fraction) for job in visible_jobs(workspace)]

    while (seen := snapshot()) and any(state in ACTIVE for state, *_ in seen):
        wait_for(lambda seen=seen: snapshot() != seen, patience_s=900)  # a batch of captions
    assert not [job.outcome for job in visible_jobs(workspace) if job.state != State.DONE]


def in_viewer(page):
    """The prompts and scores that the viewer has."""
    expect(page.locator(".viewer[data-video]")).to_be_visible()
    script = "root => [root.viewer.review.prompts.map(p => p.text), [...root.viewer.review.scores]]"
    return page.locator(".viewer").evaluate(script)


def test_from_the_top_event_to_a_better_model_and_its_export(page, server, demo):
    page.goto(server.link)
    wait_for_jobs(demo)
    expect(page.locator(".events .event").first).to_contain_text("fire")
    page.reload()
    review, (prompts, scores) = page.url, in_viewer(page)
    expect(page.locator(".viewer .caption")).not_to_be_empty()

    for key in ("i", "Shift+ArrowRight", "o"):
        page.keyboard.press(key)
    expect(page.locator(".save-state")).to_have_text("Saved")
    assert marked(demo) == ["Fire"]

    visit(page, "Events")
    ready_to_judge(page).click()
    wait_for(lambda: marked(demo) == ["Fire", "normal"])

    visit(page, "Prompts")
    add_sentence(page, SENTENCE)
    page.locator(".st-key-prompts-save button").click()
    expect(page.get_by_text(f"with {len(prompts) + 1} prompts")).to_be_visible()
    page.goto(review)
    new_prompts, new_scores = in_viewer(page)
    assert SENTENCE in new_prompts[:3]
    assert max(new_scores) > max(scores)

    visit(page, "Pseudo labels")
    page.locator(".st-key-above").get_by_role("button", name="Reject").first.click()
    wait_for(lambda: marked(demo).count("normal") == 2)

    visit(page, "Train")
    expect(page.get_by_text("have changed since")).to_be_visible()
    models = len(list_models(demo))
    page.get_by_role("button", name="Settings").click()
    set_number(page, "Steps", 1_000)  # long enough to reload meanwhile
    press(page, "Train a model")
    expect(page.locator(".st-key-jobs")).to_contain_text("Training on")
    page.reload()
    expect(page.locator(".st-key-jobs .js-plotly-plot").first).to_be_visible()
    wait_for(lambda: len(list_models(demo)) > models)
    assert "Marks" in list_models(demo)[0].card["curves"]
    wait_for_jobs(demo)

    visit(page, "Evaluate")
    for tab in ("Open set", "Cross-dataset"):
        jobs = len(visible_jobs(demo))
        page.get_by_role("tab", name=tab).click()
        wait_until_idle(page)
        set_number(page, "Seeds", 2)
        press(page, f"Run {tab.lower().replace(' ', '-')}")
        wait_for(lambda seen=jobs: len(visible_jobs(demo)) > seen)
        wait_for_jobs(demo)
        expect(page.get_by_text("over 2 seeds")).to_be_visible()

    # The default sentences leave the junction's fall just below the threshold.
    in_use = current_dictionary(demo)
    use_dictionary(demo, replace(in_use, prompts=(*in_use.prompts, *OUTDOOR_FALLS)))
    visit(page, "Events")
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        press(page, r"Events \(JSON\)")
    events = json.loads(download.value.path().read_text("utf-8"))
    assert {"Crash", "Fall"} <= {event["category"] for event in events}
    assert {event["state"] for event in events} == {"open"}
