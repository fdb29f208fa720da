"""Events, Prompts and Pseudo labels, in a browser."""

import json
import re

import pytest
from playwright.sync_api import expect

from lap_core import Dictionary, Prompt, add, list_videos
from lap_core.workspace.dictionaries import current_dictionary, dictionary_history, save_dictionary
from tests.app.pages import wait_until_idle
from tests.app.server import wait_for
from tests.generated import CAPTIONS, write_dataset

pytestmark = pytest.mark.slow

MARKUP = "**b** <img src=x onerror=alert(1)> ![i](x.png) $x$ :smile: www.foreign.test"
FIRE, FALL = CAPTIONS["Fire"], CAPTIONS["Fall"]


@pytest.fixture
def site(workspace, tmp_path):
    """Its one prompt is markup, and so are the captions of its events."""
    folder = write_dataset(tmp_path / "site")
    for file in folder.glob("captions/*.json"):
        file.write_text(file.read_text().replace(json.dumps(FIRE), json.dumps(MARKUP)))
    add(workspace, [folder], "site")
    save_dictionary(workspace, Dictionary("site", (Prompt(MARKUP, "Fire"),)))


def visit(page, title):
    page.get_by_role("link", name=title, exact=True).click()
    expect(page.get_by_role("heading", name=title, exact=True)).to_be_visible()
    wait_until_idle(page)


def click(page, name):
    page.get_by_role("button", name=name).first.click()


def add_sentence(page, text):
    page.get_by_label("Try a sentence").fill(text)
    page.locator(".st-key-prompts-add button").click()
    expect(page.locator(".st-key-prompts-status")).to_contain_text("1 unsaved change")


def ready_to_judge(page):
    """The button that dismisses the event on screen, once that has been shown for long enough."""
    button = page.locator(".st-key-current-event").get_by_role("button", name="Dismiss", exact=True)
    wait_until_idle(page)
    expect(button).to_be_enabled()
    return button


def marked(workspace):
    return sorted(mark["label"] for video in list_videos(workspace) for mark in video.marks)


def expect_only_text(page):
    main = page.get_by_test_id("stMain")
    expect(main.locator("q", has_text=MARKUP).first).to_be_visible()
    expect(main.locator("img, a[href*=foreign], .katex")).to_have_count(0)


def test_empty_pages_say_what_to_do(page, server):
    page.goto(server.url())
    for title, advice in [
        ("Events", "There is no footage yet"),
        ("Pseudo labels", "There is no footage yet"),
        ("Prompts", "Once there is footage"),
    ]:
        visit(page, title)
        expect(page.get_by_text(advice)).to_be_visible()


def test_keys_judge_events_and_a_search_becomes_a_prompt(site, page, server, workspace):
    page.goto(server.url())
    visit(page, "Events")
    page.get_by_role("slider", name="Threshold").press("Home")
    expect(page.get_by_text(re.compile(r"Event 1 of ([4-9]|\d\d)"))).to_be_visible()
    page.get_by_role("heading", name="Events").click()
    current = page.locator(".st-key-current-event")
    expect(current).to_contain_text("**b** <img src=x")
    ready_to_judge(page)
    first = current.aria_snapshot()

    def press(key):
        before = current.locator(".open").aria_snapshot()
        page.keyboard.press(key)
        wait_for(lambda: current.locator(".open").aria_snapshot() != before)
        ready_to_judge(page)

    for key, labels in [("x", ["normal"]), ("s", ["normal"]), ("y", ["Fire", "normal"])]:
        press(key)
        assert marked(workspace) == labels
    press("u")
    press("u")
    assert (current.aria_snapshot(), marked(workspace)) == (first, [])

    page.keyboard.press("m")
    expect(page.get_by_text("Moments like")).to_be_visible()
    wait_until_idle(page)
    box = page.get_by_placeholder("Search")
    box.fill(MARKUP)
    box.press("Enter")
    expect(page.get_by_text("is a prompt")).to_be_visible()
    expect_only_text(page)
    wait_until_idle(page)
    box.clear()
    box.press_sequentially(f"{FALL}\n")  # its letters are keys too
    click(page, "Make it a prompt")
    expect(page.get_by_text("is a prompt")).to_be_visible()
    assert (current_dictionary(workspace).texts, marked(workspace)) == ([MARKUP, FALL], [])
    page.locator(".st-key-hits li").first.click(position={"x": 20, "y": 20})
    page.wait_for_url("**/review?video=*")


def test_only_an_event_that_was_shown_is_judged(site, page, server, workspace):
    page.goto(server.url("events"))
    page.get_by_role("slider", name="Threshold").press("Home")
    expect(page.get_by_text(re.compile(r"Event 1 of ([4-9]|\d\d)"))).to_be_visible()

    def hold(key):
        for _ in range(25):  # all but the first are repeats
            page.keyboard.down(key)
            page.wait_for_timeout(40)
        page.keyboard.up(key)

    def press_twice():
        page.evaluate("""async () => {
          for (const key of "yx") {
            for (const type of ["keydown", "keyup"])
              document.body.dispatchEvent(new KeyboardEvent(type, { key, bubbles: true }));
            await new Promise((done) => setTimeout(done, 150));
          }
        }""")

    for act, labels in [
        (lambda: ready_to_judge(page).dblclick(delay=200), ["normal"]),
        (press_twice, ["Fire", "normal"]),
        (lambda: hold("x"), ["Fire", "normal", "normal"]),
        (lambda: hold("u"), ["Fire", "normal"]),
    ]:
        ready_to_judge(page)
        act()
        wait_for(lambda labels=labels: marked(workspace) == labels, 30)
        ready_to_judge(page)
        assert marked(workspace) == labels


def test_two_tabs_keep_each_others_prompts(site, page, server, workspace):
    other = page.context.new_page()
    for tab, text in [(page, "A van stops at the gate"), (other, FALL)]:
        tab.goto(server.url())
        visit(tab, "Prompts")
        add_sentence(tab, text)
    click(other, "Save")
    expect(other.get_by_text("with 2 prompts")).to_be_visible()

    visit(page, "Events")  # the draft outlasts the page
    visit(page, "Prompts")
    page.locator(".st-key-prompts-save button").click()
    expect(page.get_by_role("alert")).to_contain_text("Yours were saved on top")
    assert current_dictionary(workspace).texts == [MARKUP, FALL, "A van stops at the gate"]

    page.get_by_role("tab", name="Versions").click()
    click(page, "Evaluate both")
    latest, _ = dictionary_history(workspace)[0]
    expect(page.locator(".st-key-versions-evaluated")).to_contain_text(f"Version {latest.id}")
    click(page, "Restore")
    wait_for(lambda: current_dictionary(workspace).texts == [MARKUP, FALL])


def test_a_pseudo_label_is_rejected_and_that_is_undone(site, page, server, workspace):
    page.goto(server.url())
    visit(page, "Pseudo labels")
    expect_only_text(page)
    reject = page.locator(".st-key-above").get_by_role("button", name="Reject").first
    reject.click()
    expect(reject).to_have_text("Rejected")
    assert marked(workspace) == ["normal"]
    expect(page.locator(".st-key-pseudo-figures")).to_contain_text("Precision0%")
    page.keyboard.press("u")
    expect(reject).to_have_text("Reject")
    assert marked(workspace) == []
