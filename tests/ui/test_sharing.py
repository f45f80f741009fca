import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace

import pandas as pd
from playwright.sync_api import expect

import gnnrai
from gnnrai.data.cohort import About
from gnnrai.sources import library
from gnnrai.store import workspace

CHOSEN_RUN = "location.search.match(/run=([^&]*)/)?.[1]"


def test_ten_visitors_and_the_command_line_share_one_queue(tiny, serve, dashboard, wait_for):
    cohort, _ = tiny
    # With a fixed split, each of the eleven runs has one fold to train.
    samples = cohort.samples.assign(split=["train", "train", "test"] * 16)
    design = cohort.design.model_copy(update={"split": "split"})
    library.store(replace(cohort, samples=samples, design=design, about=About(simulated=True)))
    port = serve()
    # Each tab is a visit of its own to the server. They share only the browser's copy of the page's scripts.
    dashboard.open(port, "train?cohort=tiny")
    everyone = [dashboard, *(dashboard.new_tab() for _ in range(9))]
    for one in everyone[1:]:
        one.page.goto(f"http://127.0.0.1:{port}/train?cohort=tiny", wait_until="commit")
    buttons = [one.page.get_by_role("button", name="Start training") for one in everyone]
    for button in buttons:
        expect(button).to_be_enabled()
    # Training is held back until they have left, since ten browsers that draw its losses would take every core.
    with ExitStack() as stack:
        with workspace.lock("queue"):
            typed = subprocess.Popen([sys.executable, "-m", "gnnrai", "train", "tiny", "--name", "typed"])
            stack.callback(typed.kill)
            for button in buttons:
                button.dispatch_event("click")
            shown = set()
            for one in everyone:
                shown.add(one.page.wait_for_function(CHOSEN_RUN, polling=200, timeout=180_000).json_value())
                expect(one.page.get_by_test_id("stAlertContentError")).to_have_count(0, timeout=1)
                one.page.close()
            assert shown == {"tiny+run", *(f"tiny+run+{number}" for number in range(2, 11))}
        wait_for(lambda: typed.poll() is not None and not any(run.status().active for run in gnnrai.list_runs()))
    assert typed.returncode == 0
    new = gnnrai.list_runs()
    assert [run.status().state for run in new] == ["finished"] * 11
    for run in new:
        pd.testing.assert_frame_equal(run.predictions(), gnnrai.load_run("typed").predictions(), check_exact=True)


def test_what_a_visitor_is_viewing_is_deleted_by_another(released, serve, visitor):
    port, viewer, other = serve(), visitor(), visitor()
    viewer.open(port, "biomarkers?run=classes")
    other.open(port, "data?cohort=classes")
    other.click("Chosen cohort", "tab")
    other.click("Delete this cohort")
    other.click("Move to the bin")
    other.see("are not in this workspace")
    viewer.type("Search genes", "sim")
    viewer.see("The measured values cannot be shown")
    gnnrai.delete_run(released("classes"))
    viewer.see("Run 'classes' is gone")
