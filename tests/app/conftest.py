import re
import shutil
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright
from sqlalchemy import delete, update

from lap_core import Workspace
from lap_core.jobs.queue import ACTIVE, Lane, visible_jobs
from lap_core.workspace.tables import JobRow, Table
from tests.app.server import PATIENCE_S, serving, wait_for
from tests.support import program


@pytest.fixture(scope="module")
def browser():
    path = program("chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=PATIENCE_S * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=path, args=["--disable-background-networking"]
        )
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def context(browser):
    """A module's tests share its cache, so that Streamlit's scripts are compiled once."""
    with browser.new_context(viewport={"width": 1440, "height": 1000}) as context:
        context.set_default_timeout(PATIENCE_S * 1000)
        yield context


@pytest.fixture(scope="session")
def common_app(tmp_path_factory, tiny_encoder, tiny_sentence_encoder):
    """One app for many tests, since its server and worker take seconds to load their models."""
    workspace = Workspace(tmp_path_factory.mktemp("common"))
    models = {"LAP_ENCODER": tiny_encoder, "LAP_SENTENCE_ENCODER": tiny_sentence_encoder}
    with serving(workspace.root, **models) as server:
        yield workspace, server


@pytest.fixture
def workspace(workspace, request):
    """For a test with a page, that of the common app, which is emptied afterwards."""
    if "page" not in request.fixturenames or "start" in request.fixturenames:
        yield workspace
        return
    common, _ = request.getfixturevalue("common_app")
    yield common
    with common.write() as session:
        session.execute(update(JobRow).values(cancel_requested=True))
    wait_for(
        lambda: not any(job.state in ACTIVE and job.lane in Lane for job in visible_jobs(common))
    )
    with common.write() as session:
        for table in reversed(Table.metadata.sorted_tables):
            session.execute(delete(table))
    for path in common.root.glob("*/*"):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


@pytest.fixture
def server(common_app, workspace):
    return common_app[1]


@pytest.fixture
def complaints():
    """Console errors and requests to other hosts. A test that expects one takes it out."""
    return []


@pytest.fixture
def page(context, server, complaints):
    """A signed-in tab on the `server`."""

    def check_request(request):
        address = urlsplit(request.url)
        if address.scheme not in {"data", "blob"} and address.netloc != f"127.0.0.1:{server.port}":
            complaints.append(f"request to {request.url}")

    def check_message(message):
        # On a deep link, Streamlit first tries whether the page's path is the server's root.
        if message.type == "error" and not re.search(r"/[a-z-]+/_stcore/", message.location["url"]):
            complaints.append(f"{message.text} {message.location['url']}")

    context.request.get(server.link)
    page, said_before = context.new_page(), len(server.output)
    page.on("request", check_request)
    page.on("console", check_message)
    page.on("pageerror", lambda error: complaints.append(str(error)))
    yield page
    origin = {"origin": server.url().rstrip("/"), "storageTypes": "local_storage"}
    context.new_cdp_session(page).send("Storage.clearDataForOrigin", origin)  # unsent marks
    for tab in context.pages:
        tab.close()
    assert complaints == []
    assert "Traceback" not in server.output[said_before:]


@pytest.fixture
def start(workspace):
    """Starts the app on the test's own workspace, and stops it afterwards."""
    with ExitStack() as stack:
        yield lambda *command, **options: stack.enter_context(
            serving(workspace.root, *command, **options)
        )
