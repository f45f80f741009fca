import importlib.util
import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="session")
def legibility():
    """The module beside this file. Test folders are not packages, so it cannot simply be imported."""
    spec = importlib.util.spec_from_file_location("legibility", Path(__file__).with_name("legibility.py"))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture
def faults(legibility):
    """Measures drawings in Chromium. Without it the test is skipped, or fails if CI is set."""
    executable = shutil.which("chromium") or shutil.which("google-chrome")
    if not executable:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("chromium is not on the PATH.")

    def measure(entries):
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=executable, args=["--disable-gpu"])
            return legibility.measure(browser.new_page(), entries)

    return measure
