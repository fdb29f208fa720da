import re
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.app.server import PATIENCE_S, serving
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


@pytest.fixture
def complaints():
    """Console errors and requests to other hosts. A test that expects one takes it out."""
    return []


@pytest.fixture
def page(browser, server, complaints):
    """A signed-in tab on the module's `server`."""

    def check_request(request):
        address = urlsplit(request.url)
        if address.scheme not in {"data", "blob"} and address.netloc != f"127.0.0.1:{server.port}":
            complaints.append(f"request to {request.url}")

    def check_message(message):
        # On a deep link, Streamlit first tries whether the page's path is the server's root.
        if message.type == "error" and not re.search(r"/[a-z-]+/_stcore/", message.location["url"]):
            complaints.append(f"{message.text} {message.location['url']}")

    with browser.new_context(viewport={"width": 1440, "height": 1000}) as context:
        context.set_default_timeout(PATIENCE_S * 1000)
        context.request.get(server.link)
        page = context.new_page()
        page.on("request", check_request)
        page.on("console", check_message)
        page.on("pageerror", lambda error: complaints.append(str(error)))
        yield page
        assert complaints == []
        assert "Traceback" not in server.output


@pytest.fixture
def start(workspace):
    """Starts the app on the test's own workspace, and stops it afterwards."""
    with ExitStack() as stack:
        yield lambda *command, **options: stack.enter_context(
            serving(workspace.root, *command, **options)
        )
