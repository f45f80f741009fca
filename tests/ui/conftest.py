import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
expect.set_options(timeout=180_000)


@pytest.fixture(scope="package")
def browser():
    executable = shutil.which("chromium") or shutil.which("google-chrome")
    if not executable:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=["--disable-gpu"])


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def serve(tmp_path, port):
    """Start a dashboard on this test's workspace, and return its port."""
    with ExitStack() as stack:

        def start(command=("streamlit", "run", str(ROOT / "app.py"), "--server.port"), **environment):
            environment = os.environ | {"STREAMLIT_SERVER_HEADLESS": "true"} | environment
            server = stack.enter_context(
                subprocess.Popen([sys.executable, "-m", *command, str(port)], cwd=tmp_path, env=environment)
            )
            stack.callback(server.terminate)
            while server.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    return port
                time.sleep(0.1)
            pytest.fail("The server did not start.")

        yield start


class Dashboard:
    """Drives the pages as a user does."""

    def __init__(self, page):
        self.page = page

    def open(self, port, path=""):
        self.page.goto(f"http://127.0.0.1:{port}/{path}")
        expect(self.page.get_by_role("combobox", name="Cohort", exact=True)).to_be_visible()
        self.settle()

    def settle(self):
        self.page.wait_for_timeout(300)
        self.page.wait_for_selector("[data-testid=stApp][data-test-script-state=notRunning]")
        expect(self.page.get_by_test_id("stException")).to_have_count(0, timeout=1)
        expect(self.page.get_by_text("Something unexpected")).to_have_count(0, timeout=1)

    def see(self, text):
        expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()
        self.settle()

    def visit(self, title):
        self.page.get_by_test_id("stSidebarNav").get_by_text(title, exact=True).click()
        expect(self.page.get_by_role("heading", level=1)).to_contain_text("gnnrai" if title == "Home" else title)
        self.settle()

    def click(self, name, role="button"):
        self.page.get_by_role(role, name=name).last.click()
        self.settle()

    def pick(self, label, option):
        box = self.page.get_by_role("combobox", name=label, exact=True)
        # A list closes when the page moves under it, as it does while a section unfolds.
        for _ in range(10):
            box.click()
            with suppress(PlaywrightTimeout):
                self.page.get_by_role("option", name=option, exact=True).click(timeout=2000)
                break
        else:
            pytest.fail(f"'{label}' does not offer '{option}'.")
        self.settle()
        self.page.keyboard.press("Escape")

    def type(self, label, text):
        self.page.get_by_label(label, exact=True).fill(text)
        self.page.keyboard.press("Enter")
        self.settle()

    def download(self, name):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=name).first.click()
        return download.value.path()


@pytest.fixture
def visitor(browser):
    """Opens a browser of its own at each call. None may ask another host for anything."""
    contexts, requested = [], []

    def arrive(**options):
        laptop = {"width": 1366, "height": 1000}
        contexts.append(browser.new_context(viewport=laptop, reduced_motion="reduce", **options))
        contexts[-1].on("request", lambda request: requested.append(request.url))
        return Dashboard(contexts[-1].new_page())

    yield arrive
    for context in contexts:
        context.close()
    assert [url for url in requested if not url.startswith(("http://127.0.0.1:", "blob:", "data:", "file:"))] == []


@pytest.fixture
def dashboard(visitor):
    return visitor()
