"""Clicks in Chromium, as multiples of the rerun of a Streamlit page that has only a button.

The library has 1,900 videos and 860,000 generated snippets, and one video lasts nine hours. A click
is timed until its script has finished and the page is painted; in Review, until the timeline is.
Each figure is the median of five, after a first time that fills the caches.
"""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Locator, Page, sync_playwright

from benchmarks.common import Figures, scratch_workspace
from benchmarks.large_library import fill

_PAGES = ["Events", "Prompts", "Pseudo labels", "Train", "Evaluate", "Library"]
_CLICK = """async (element, [watched, attribute]) => {
  const changed = new Promise((resolve) => {
    if (!attribute) return resolve();
    const isSettled = () => /^(notRunning|\\d+)$/.test(watched.getAttribute(attribute));
    const observer = new MutationObserver(() => isSettled() && resolve());
    observer.observe(watched, { attributeFilter: [attribute] });
  });
  const began = performance.now();
  element.click();
  await changed;
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return performance.now() - began;
}"""


def measure() -> Figures:
    with (
        scratch_workspace() as workspace,
        TemporaryDirectory() as name,
        sync_playwright() as driver,
    ):
        fill(workspace, Path(name))
        (empty := Path(name, "empty.py")).write_text("import streamlit\nstreamlit.button('Go')")
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(300_000)
        quiet = "--server.address=127.0.0.1 --server.headless=true --browser.gatherUsageStats=false"
        with _serving(["streamlit", "run", str(empty), *quiet.split(), "--server.port"]) as address:
            page.goto(address)
            [empty_ms] = _medians(page, [page.get_by_role("button", name="Go")])
        lap = ["lap_core.cli", "ui", "--workspace", str(workspace.root), "--no-browser", "--port"]
        with _serving(lap) as address:
            times = _clicks(page, address)
    return {"empty_rerun_ms": empty_ms} | {name: ms / empty_ms for name, ms in times.items()}


def _clicks(page: Page, address: str) -> Figures:
    page.goto(f"{address}/?token=benchmark")
    links = [page.get_by_role("link", name=title, exact=True) for title in _PAGES]
    times = dict(zip((f"open {title}" for title in _PAGES), _medians(page, links), strict=True))
    links[0].click()
    page.get_by_role("slider", name="Threshold").press("Home")
    for action in ("confirm", "dismiss"):
        button = page.locator(f".st-key-events-{action} button").first
        [times[f"Events: {action}"]] = _medians(page, [button])
    page.goto(f"{address}/review?video=1")
    page.locator(".viewer[data-video]").wait_for()
    zoom = [page.locator(f"[data-do={name}]") for name in ("zoomIn", "fit")]
    times["Review: redraw nine hours"] = _medians(page, zoom, None)[1]
    steps = [page.get_by_role("button", name=name, exact=True) for name in ("Next", "Previous")]
    times["Review: open a video"], times["Review: open nine hours"] = _medians(
        page, steps, "data-video"
    )
    return times


def _medians(
    page: Page, targets: Sequence[Locator], sign: str | None = "data-test-script-state"
) -> list[float]:
    """Click the targets in turn. A click has been answered when the attribute `sign` settles."""
    times: list[list[float]] = [[] for _ in targets]
    for _ in range(6):
        for target, taken in zip(targets, times, strict=True):
            target.wait_for()
            page.locator("[data-test-script-state=notRunning]").wait_for()
            page.wait_for_timeout(300)
            watched = page.locator(f"[{sign}]" if sign else "body").element_handle()
            taken.append(target.evaluate(_CLICK, [watched, sign]))
    return [median(taken[1:]) for taken in times]


@contextmanager
def _serving(arguments: list[str]) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    command = [sys.executable, "-m", *arguments, str(port)]
    with subprocess.Popen(command, env=os.environ | {"LAP_TOKEN": "benchmark"}) as process:
        try:
            while process.poll() is None and not _answers(port):
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
