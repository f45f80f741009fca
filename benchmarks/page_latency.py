"""How fast the pages answer in Chromium. `measure` browses one large run while another trains."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urlencode

import numpy as np
from playwright.sync_api import Page, sync_playwright

import gnnrai
from gnnrai.jobs import queue
from gnnrai.ui.navigation import ICONS

RUN = "browsed"
ROUNDS = 10
_CLICK_AND_WAIT = """title => new Promise(resolve => {
    const app = document.querySelector('[data-testid=stApp]');
    const start = performance.now();
    const links = [...document.querySelectorAll('[data-testid=stSidebarNav] a')];
    const heading = title === 'Home' ? 'gnnrai' : title;
    const shown = () => [...document.querySelectorAll('h1')].some(h1 => h1.textContent.includes(heading));
    const check = () => app.dataset.testScriptState === 'notRunning' && shown()
        ? resolve(performance.now() - start) : setTimeout(check, 5);
    links.find(link => link.textContent.endsWith(title)).click();
    check();
})"""


def _visit(page: Page, title: str) -> float:
    """Milliseconds from the click until the page's script has ended and its heading is there."""
    milliseconds = page.evaluate(_CLICK_AND_WAIT, title)
    page.wait_for_timeout(400)
    return milliseconds


def _visit_every_page(page: Page) -> dict[str, list[float]]:
    """Each page's milliseconds in each round. A round starts on Home, so it visits Home last."""
    titles = [title for title in ICONS if title != "Home"] + ["Home"]
    times: dict[str, list[float]] = {title: [] for title in titles}
    for _ in range(ROUNDS):
        for title in titles:
            times[title].append(_visit(page, title))
    return times


@contextmanager
def _home_page(**query: str) -> Iterator[tuple[Page, float]]:
    """A new server's Home, once it has settled, and the milliseconds until it first showed."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"]).new_page()
        token = secrets.token_hex(16)
        environment = os.environ | {"STREAMLIT_SERVER_HEADLESS": "true", "GNNRAI_TOKEN": token}
        start = time.perf_counter()
        server = subprocess.Popen(
            [sys.executable, "-m", "gnnrai", "--port", str(port)], env=environment, stdout=subprocess.DEVNULL
        )
        try:
            while server.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.02)
            page.goto(f"http://127.0.0.1:{port}/?{urlencode(query | {'token': token})}", wait_until="commit")
            page.wait_for_function("document.querySelector('h1')?.textContent.includes('gnnrai')")
            cold = 1000 * (time.perf_counter() - start)
            page.wait_for_timeout(5000)
            yield page, cold
        finally:
            server.terminate()
            server.wait()


def first_click() -> tuple[float, float]:
    """In a workspace without runs: the seconds from Home's button until the genes show, and until the verdict does."""
    with _home_page() as (page, _):
        page.set_default_timeout(300_000)
        start = time.perf_counter()
        page.get_by_role("button", name="Find Alzheimer's genes").click()
        page.locator(".st-key-first-genes a").first.wait_for()
        genes = time.perf_counter() - start
        page.get_by_text("Check how well it predicts").wait_for()
        return genes, time.perf_counter() - start


def projection(cohort: str) -> tuple[float, float]:
    """The seconds from choosing t-SNE until the page says that it is at work, and until the plot shows."""
    with _home_page(cohort=cohort) as (page, _):
        page.set_default_timeout(300_000)
        _visit(page, "Embeddings")
        page.locator(".js-plotly-plot").first.wait_for()
        page.get_by_role("combobox", name="Method").click()
        start = time.perf_counter()
        page.get_by_role("option", name="t-SNE").click()
        page.wait_for_function("document.body.innerText.includes('Placing the samples by t-SNE')")
        answer = time.perf_counter() - start
        page.wait_for_function("document.querySelector('.xtitle')?.textContent.includes('t-SNE')")
        return answer, time.perf_counter() - start


def measure() -> list[tuple[object, ...]]:
    """A row for each page, with the milliseconds of its first visit, their median and their 95th percentile."""
    study = gnnrai.simulate_alzheimers(full_size=True, name=RUN)
    # A briefly trained run has tables of the same size as any other.
    run = gnnrai.train(study.cohort, RUN, gene_sets=study.gene_sets, network=study.network, epochs=1, ensemble=1)
    other = queue.submit_new(run.spec.with_settings(epochs=100), "meanwhile")
    with _home_page(run=RUN) as (page, cold):
        times = _visit_every_page(page)
        if other.status().state != "training":
            raise RuntimeError("The other run was not training throughout.")
    gnnrai.delete_run(other)
    rows: list[tuple[object, ...]] = [("From a cold start", round(cold), "", "")]
    for title, visits in times.items():
        median, slow = np.percentile(visits, [50, 95])
        rows.append((title, round(visits[0]), round(median), round(slow)))
    return rows
