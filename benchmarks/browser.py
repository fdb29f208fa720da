"""Serves the app beside an empty Streamlit page, and times clicks on both in Chromium."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser, Locator, Page, sync_playwright

import lap_core
from app.server.settings import STREAMLIT_OPTIONS
from lap_core.jobs import queue
from lap_core.scoring.writing import count_unwritten

_PATIENCE_S = 240
_TOKEN = "benchmark"
_TIMER = Path(__file__).with_name("click_timer.js")


@contextmanager
def app_and_empty_page(workspace: lap_core.Workspace) -> Iterator[tuple[Page, Locator]]:
    """The app with no work left to do, and the only button of an empty page."""
    lap = ["lap_core.cli", "ui", "--workspace", str(workspace.root), "--no-browser", "--port"]
    with _serving(lap) as product, _serving_empty_page() as baseline, sync_playwright() as driver:
        _wait_until(lambda: all(j.state not in queue.ACTIVE for j in queue.visible_jobs(workspace)))
        _wait_until(lambda: not count_unwritten(workspace))
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page, empty = _open(browser, f"{product}/?token={_TOKEN}"), _open(browser, baseline)
        yield page, empty.get_by_role("button", name="Go")


def time_click(target: Locator) -> float:
    """Milliseconds from the press until the answer has been painted."""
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
