"""Clicks in Chromium, as multiples of the rerun of a Streamlit page that has only a button.

The library has 1,900 videos and 860,000 generated snippets without footage, and one video lasts
nine hours. A click is timed from the press until its script has finished, its data has arrived, and
the last change to the page has been painted. The empty page is timed in the same way, between the
clicks. Each figure is a ratio of medians over five rounds. A round before them fills the caches,
and its slowest click is given in seconds.
"""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser, Locator, Page, sync_playwright

import lap_core
from app.server.settings import STREAMLIT_OPTIONS
from benchmarks.common import Figures, scratch_workspace
from benchmarks.large_library import fill
from lap_core.jobs import queue
from lap_core.jobs.kinds import evaluation_order
from lap_core.workspace.videos import list_datasets

Click = tuple[str, Locator]

_ROUNDS, _CLICKS_PER_BASELINE, _PATIENCE_S = 5, 4, 240
_TOKEN, _EMPTY = "benchmark", "empty page"
_TIMER = Path(__file__).with_name("click_timer.js")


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
    evaluation_order(dataset, None).place(workspace)


def _time_clicks(workspace: lap_core.Workspace) -> dict[str, list[float]]:
    lap = ["lap_core.cli", "ui", "--workspace", str(workspace.root), "--no-browser", "--port"]
    with _serving(lap) as product, _serving_empty_page() as baseline, sync_playwright() as driver:
        _wait_until(lambda: all(j.state not in queue.ACTIVE for j in queue.visible_jobs(workspace)))
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page, empty = _open(browser, f"{product}/?token={_TOKEN}"), _open(browser, baseline)
        times: dict[str, list[float]] = defaultdict(list)
        for _ in range(1 + _ROUNDS):
            for number, (name, target) in enumerate(_analysts_round(page)):
                times[name].append(_time(target))
                print(f"{name}: {times[name][-1]:.0f} ms", file=sys.stderr)
                if number % _CLICKS_PER_BASELINE == 0:
                    times[_EMPTY].append(_time(empty.get_by_role("button", name="Go")))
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


def _time(target: Locator) -> float:
    page = target.page
    target.hover()
    page.evaluate("untilQuiet().then(awaitClick)")
    target.hover()  # the page may have moved under the pointer
    page.mouse.down()
    page.mouse.up()
    return float(page.evaluate("answerMs()"))


def _open(browser: Browser, address: str) -> Page:
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.set_default_timeout(_PATIENCE_S * 1000)
    page.add_init_script(path=_TIMER)
    page.goto(address)
    return page


@contextmanager
def _serving_empty_page() -> Iterator[str]:
    """With the product's own options, some of which make a rerun quicker."""
    own = ((name, value) for name, value in STREAMLIT_OPTIONS.items() if "theme" not in name)
    options = [f"--{name}={str(value).lower()}" for name, value in own]
    with TemporaryDirectory() as folder:
        (script := Path(folder, "empty.py")).write_text("import streamlit\nstreamlit.button('Go')")
        run = ["streamlit", "run", str(script), *options, "--server.address=127.0.0.1"]
        with _serving([*run, "--server.port"]) as address:
            yield address


@contextmanager
def _serving(arguments: list[str]) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    command = [sys.executable, "-m", *arguments, str(port)]
    with subprocess.Popen(command, env=os.environ | {"LAP_TOKEN": _TOKEN}) as process:
        try:
            _wait_until(lambda: process.poll() is not None or _answers(port))
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def _wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _PATIENCE_S
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"The servers were not ready within {_PATIENCE_S} s.")
        time.sleep(0.2)


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
