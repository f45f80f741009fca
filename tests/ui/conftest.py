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
TOKEN = "the-secret-of-the-tests"
UNTIL_AT_REST = """async box => {
    const unfolding = box.closest("details")?.getAnimations() ?? [];
    await Promise.allSettled(unfolding.map(animation => animation.finished));
    box.scrollIntoView({block: "nearest"});
    await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
}"""
expect.set_options(timeout=180_000)


@pytest.fixture(scope="package")
def program():
    """Finds a program by any of its names. Without it the test is skipped, or fails if CI is set."""

    def find(*names):
        for name in names:
            if shutil.which(name):
                return shutil.which(name)
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"{names[0]} is not on the PATH.")

    return find


@pytest.fixture(scope="package")
def browser(program):
    executable = program("chromium", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=["--disable-gpu"])


@pytest.fixture
def free_port():
    def find():
        with socket.create_server(("127.0.0.1", 0)) as probe:
            return probe.getsockname()[1]

    return find


@pytest.fixture
def port(free_port):
    return free_port()


@pytest.fixture
def listen(tmp_path):
    """Starts a server, waits until its port is open, and returns its process. It is stopped when the test ends."""
    with ExitStack() as stack:

        def start(arguments, port, **environment):
            server = subprocess.Popen(arguments, cwd=tmp_path, env=os.environ | environment)
            stack.enter_context(server)
            stack.callback(server.terminate)
            while server.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    return server
                time.sleep(0.1)
            pytest.fail("The server did not start.")

        yield start


@pytest.fixture
def serve(listen, port):
    """Start a dashboard on this test's workspace, and return its port."""

    def start(command=("streamlit", "run", str(ROOT / "app.py"), "--server.port"), **environment):
        defaults = {"STREAMLIT_SERVER_HEADLESS": "true", "GNNRAI_TOKEN": TOKEN}
        listen([sys.executable, "-m", *command, str(port)], port, **(defaults | environment))
        return port

    return start


class Dashboard:
    """Drives the pages as a user does."""

    def __init__(self, page):
        self.page = page

    def open(self, port, path=""):
        self.page.goto(f"http://127.0.0.1:{port}/{path}")
        expect(self.page.get_by_role("combobox", name="Cohort", exact=True)).to_be_visible()
        self.settle()

    def new_tab(self):
        return Dashboard(self.page.context.new_page())

    def settle(self):
        self.page.wait_for_timeout(300)
        self.page.wait_for_selector("[data-testid=stApp][data-test-script-state=notRunning]")
        expect(self.page.get_by_test_id("stException")).to_have_count(0, timeout=1)
        expect(self.page.get_by_text("Something unexpected")).to_have_count(0, timeout=1)

    def see(self, text):
        expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()
        self.settle()

    def visit(self, title):
        self.page.get_by_test_id("stSidebarNavLink").get_by_text(title, exact=True).click()
        expect(self.page.get_by_role("heading", level=1)).to_contain_text("gnnrai" if title == "Home" else title)
        self.settle()

    def click(self, name, role="button"):
        self.page.get_by_role(role, name=name).last.click()
        self.settle()

    def pick(self, label, option):
        box = self.page.get_by_role("combobox", name=label, exact=True)
        # A list closes when the page moves under it, as it does while a section unfolds, even in the middle of a click.
        for _ in range(10):
            box.click(trial=True)
            box.evaluate(UNTIL_AT_REST)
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
def visitor(browser, port):
    """Opens a browser of its own at each call. None may ask another host for anything.

    It has the cookie that the secret of `serve` is traded for, unless it is a `stranger`.
    """
    contexts = []
    requested = []

    def arrive(stranger=False, **options):
        laptop = {"width": 1366, "height": 1000}
        context = browser.new_context(viewport=laptop, reduced_motion="reduce", **options)
        contexts.append(context)
        context.on("request", lambda request: requested.append(request.url))
        if not stranger:
            context.add_cookies([{"name": f"gnnrai-{port}", "value": TOKEN, "url": "http://127.0.0.1"}])
        return Dashboard(context.new_page())

    yield arrive
    for context in contexts:
        context.close()
    local = ("http://127.0.0.1:", "https://127.0.0.1:", "blob:", "data:", "file:")
    assert [url for url in requested if not url.startswith(local)] == []


@pytest.fixture
def dashboard(visitor):
    return visitor()
