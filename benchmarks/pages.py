"""Clicks in Chromium, as multiples of the rerun of a Streamlit page that has only a button.

The library has 1,900 videos and 860,000 generated snippets without footage, and one video lasts
nine hours. A click is timed from the press until its script has finished, its data has arrived, and
the last change to the page has been painted. The empty page is timed in the same way, between the
clicks. Each figure is a ratio of medians over five rounds. A round before them fills the caches,
and its slowest click is given in seconds.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Locator, Page

import lap_core
from benchmarks.browser import app_and_empty_page, time_click
from benchmarks.common import Figures, scratch_workspace
from benchmarks.large_library import fill
from lap_core.jobs.kinds import evaluation_job
from lap_core.workspace.videos import list_datasets

Click = tuple[str, Locator]

_ROUNDS, _CLICKS_PER_BASELINE = 5, 4
_EMPTY = "empty page"


def measure() -> Figures:
    with scratch_workspace() as workspace, TemporaryDirectory() as folder:
        _prepare(workspace, Path(folder))
        times = _time_clicks(workspace)
    warm = {name: median(ms[len(ms) // (1 + _ROUNDS) :]) for name, ms in times.items()}
    empty_ms, first_s = warm.pop(_EMPTY), max(ms[0] for ms in times.values()) / 1000
    ratios = {name: ms / empty_ms for name, ms in warm.items()}
    return {"empty_rerun_ms": empty_ms, "slowest_first_click_s": first_s} | ratios


def _prepare(workspace: lap_core.Workspace, folder: Path) -> None:
    """With a model and an evaluation, so that no page is empty."""
    fill(workspace, folder, with_events=True)
    [dataset] = list_datasets(workspace)
    lap_core.train(workspace, dataset.name, "brief", settings={"steps": 20})
    evaluation_job(dataset, None).submit(workspace)


def _time_clicks(workspace: lap_core.Workspace) -> dict[str, list[float]]:
    with app_and_empty_page(workspace) as (page, empty):
        times: dict[str, list[float]] = defaultdict(list)
        for _ in range(1 + _ROUNDS):
            for number, (name, target) in enumerate(_analysts_round(page)):
                times[name].append(time_click(target))
                print(f"{name}: {times[name][-1]:.0f} ms", file=sys.stderr)
                if number % _CLICKS_PER_BASELINE == 0:
                    times[_EMPTY].append(time_click(empty))
    return times


def _analysts_round(page: Page) -> Iterator[Click]:
    """The steps between the clicks are not timed."""

    def link(title: str) -> Click:
        return f"{title}: open", page.get_by_role("link", name=title, exact=True)

    def button(name: str) -> Locator:
        return page.get_by_role("button", name=name).filter(visible=True).first

    def choice(name: str) -> Locator:
        return page.get_by_role("radio", name=name)

    def tab(name: str) -> Locator:
        return page.get_by_role("tab", name=name)

    def option(box: str, name: str) -> Locator:
        page.get_by_role("combobox", name=box).fill(name)
        return page.get_by_role("option", name=name).first

    yield link("Review")
    yield "Review: open nine hours", option("Video", "video-0 ")
    yield "Review: zoom nine hours", page.locator("[data-do=zoomIn]")
    yield "Review: redraw nine hours", page.locator("[data-do=fit]")
    yield "Review: seek in nine hours", page.locator(".timeline > canvas")
    page.locator("[data-do=markIn]").click()
    yield "Review: save a mark", page.locator("[data-do=markOut]")
    yield "Review: undo a mark", page.locator("[data-do=undo]")
    yield "Review: next video", page.get_by_role("button", name="Next", exact=True)

    yield link("Events")
    yield "Events: confirm", button("Confirm")
    yield "Events: undo", button("Undo")
    yield "Events: dismiss", button("Dismiss")
    yield "Events: skip", button("Skip")
    yield "Events: change the order", choice("Most to learn from")
    yield "Events: change the order", choice("Highest score")
    yield "Events: filter", choice("All")
    yield "Events: filter", choice("To review")
    yield "Events: more like this", button("More like this")
    yield "Events: back from a search", button("Back to events")

    yield link("Prompts")
    for title in ("Health", "Versions", "Sentences"):
        yield f"Prompts: {title} tab", tab(title)

    yield link("Pseudo labels")
    yield "Pseudo labels: reject", button("Reject")
    yield "Pseudo labels: undo", button("Undo")
    yield "Pseudo labels: next page", button("Next page")
    yield "Pseudo labels: change the threshold", choice("Fixed")
    yield "Pseudo labels: change the threshold", choice("Dynamic")

    yield link("Train")
    yield "Train: settings", button("Settings")
    yield "Train: change the recipe", choice("As in the LAP paper")
    page.keyboard.press("Escape")

    yield link("Evaluate")
    for title in ("Ablation", "Results"):
        yield f"Evaluate: {title} tab", tab(title)
    yield "Evaluate: open a mistake", page.locator(".st-key-misses button").first

    yield link("Library")
    yield "Library: next page", button("Next page")
    yield "Library: sort", option("Order", "By name")
    yield "Library: sort", option("Order", "Worst first")
    yield "Library: filter", option("Split", "test")
    page.keyboard.press("Escape")
    yield "Library: filter", button("Clear all")
    page.keyboard.press("Escape")
    yield "Library: Export menu", button("Export")
    page.keyboard.press("Escape")
