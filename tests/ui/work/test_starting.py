"""Every button that starts, stops or resumes work acts once, and the pages tell the truth about that work."""

import shutil

import torch
from playwright.sync_api import expect

import gnnrai
from gnnrai.jobs import queue
from gnnrai.names import ALL
from gnnrai.store.status import Record, write_status


def run_names():
    return sorted(run.name for run in gnnrai.list_runs())


def cancel_all():
    for run in gnnrai.list_runs():
        queue.cancel(run)


def test_a_double_click_starts_one_run_with_all_that_was_typed(released, dashboard, hands, serve):
    dashboard.open(serve(), "train?run=classes")
    dashboard.pick("Adjust for", "age")
    dashboard.page.get_by_text("Samples", exact=True).click()
    dashboard.page.get_by_text("Drop outliers").hover()  # This waits until the section has unfolded.
    dashboard.pick("Drop samples by", "site")
    dashboard.pick("Drop where site is", "north")
    dashboard.page.get_by_text("Advanced settings", exact=True).click()
    dashboard.type("Epochs", "7")
    dashboard.pick("Model", "Multilevel-GNN: one GNN over all pathways")
    hands.expect_chosen("Adjust for", "age")
    dashboard.pick("Model", "GNNRAI: a GNN for each gene set")
    dashboard.page.get_by_label("Name of the run", exact=True).fill("kept")
    dashboard.click("Runs", "tab")
    dashboard.visit("Report")
    dashboard.visit("Train")
    dashboard.see("Changed under Advanced settings: epochs.")
    dashboard.see("Chosen by site:")
    hands.double_click("Start training")
    dashboard.see("waiting for its turn")
    assert run_names() == ["classes", "kept", "survival"]
    spec = released("kept").spec
    assert (spec.adjust_for, spec.drop, spec.settings.epochs) == (("age",), {"site": ("north",)}, 7)

    # A second run on purpose. These clicks go past the browser's filter, so the server alone must tell them apart.
    hands.button("Start training").evaluate("button => { button.click(); setTimeout(() => button.click(), 20) }")
    dashboard.see("classes run: waiting")
    assert run_names() == ["classes", "classes run", "kept", "survival"]
    assert released("classes run").spec == spec

    # The next run's Cancel takes the place of the first.
    hands.double_click("Cancel", gap=400)
    expect(dashboard.page.get_by_role("button", name="Cancel")).to_have_count(1)
    assert [released(name).status().state for name in ("kept", "classes run")] == ["cancelled", "queued"]
    dashboard.pick("Run", "kept")
    dashboard.see("Run 'kept' stopped: cancelled at 0%")
    hands.double_click("Resume", gap=400)
    dashboard.see("kept: waiting")
    assert [released(name).status().state for name in ("kept", "classes run")] == ["queued", "queued"]

    dashboard.pick("Run", "classes")
    dashboard.click("Runs", "tab")
    hands.double_click("Retrain with changes")
    dashboard.see("A new run on classes")
    hands.expect_absent("Chosen by site")
    dashboard.page.get_by_role("combobox", name="Gene sets", exact=True).fill("Alzheimer's biodomains")
    dashboard.page.get_by_role("option").click()
    hands.double_click("Download the sets now")
    hands.expect_on_top("To supply it by hand")
    assert run_names() == ["classes", "classes run", "kept", "survival"]


def test_a_stopped_run_says_so_on_every_page_and_is_resumed_from_there(released, dashboard, hands, serve, tmp_path):
    run = released("classes")
    for folder in (run.results(ALL), run.results(run.separate_sets[1])):
        shutil.rmtree(folder)
    for folder in ("significance", "permutations", "peers"):
        shutil.rmtree(run.path / folder)
    write_status(run.path, Record(state="interrupted", progress=0.5))
    # To a PyTorch that was built for the CPU, this program is the sign of a GPU.
    (tmp_path / "nvidia-smi").touch(0o700)
    dashboard.open(serve(PATH=str(tmp_path)), "?run=classes")
    for title in ("Performance", "Survival", "Biomarkers", "Interactions", "Predict", "Report", "Home"):
        dashboard.visit(title)
        dashboard.see("Run 'classes' stopped: interrupted at 50%. 1 of 2 gene sets are finished.")
        expect(hands.button("Resume")).to_be_visible()
        hands.expect_absent("comes last")
    hands.double_click("Resume")
    dashboard.see("The result over all of them comes last")
    assert run.status().state == "queued"

    shutil.rmtree(run.results(run.separate_sets[0]))
    write_status(run.path, Record(state="failed", message="There is not enough memory."))
    dashboard.see("stopped: failed at 0%. There is not enough memory. It has no results so far.")
    hands.double_click("Resume with one worker")
    dashboard.see("Run 'classes' is queued")
    assert run.status().workers == 1

    write_status(run.path, Record(state="interrupted", scheduler="tcp://cluster.test:8786"))
    hands.double_click("Resume on this machine")
    dashboard.see("Run 'classes' is queued")
    assert run.status().scheduler is None

    if torch.__version__.endswith("+cpu"):
        dashboard.visit("Train")
        dashboard.see("This PyTorch was built for the CPU alone")


def test_extra_jobs_start_once_and_have_a_status_of_their_own(run, released, dashboard, hands, serve):
    dashboard.open(serve(), "?run=first")
    hands.double_click("Train a run adjusted for age")
    dashboard.see("Run 'first adjusted' is queued")
    assert run_names() == ["classes", "first", "first adjusted", "survival"]
    cancel_all()

    dashboard.pick("Run", "first")
    dashboard.visit("Biomarkers")
    dashboard.see("own test retrains the model")
    hands.expect_absent("The permutation test finds")
    hands.double_click("Test significance")
    dashboard.see("A test with 20 permutations is waiting")
    dashboard.visit("Train")
    hands.double_click("Cancel the permutation test")
    dashboard.see("The permutation test of 'first' stopped: cancelled")
    dashboard.see("Run 'first' is finished")
    dashboard.visit("Interactions")
    dashboard.see("The permutation test of 'first' stopped: cancelled")
    hands.expect_absent("No interaction is significant")
    hands.double_click("Resume")
    dashboard.see("A test with 20 permutations is waiting")

    dashboard.visit("Performance")
    dashboard.click("Other methods", "tab")
    dashboard.see("once this run's permutation test is done")
    cancel_all()
    hands.double_click("Train these methods")
    dashboard.see("Other methods: waiting for its turn")
    cancel_all()
    dashboard.see("The comparison with other methods of 'first' stopped")
    hands.double_click("Resume")
    dashboard.see("Other methods: waiting for its turn")
    dashboard.visit("Biomarkers")
    dashboard.see("A test can start once this run's other job is done")

    dashboard.pick("Cohort", "classes")
    hands.double_click("Add permutations")
    hands.double_click("Add them")
    dashboard.see("A test with 6 permutations is waiting")
    dashboard.visit("Performance")
    dashboard.click("Experiments", "tab")
    before = run_names()
    hands.double_click("Train 1 run", gap=400)
    dashboard.see("Queued")
    (variant,) = set(run_names()) - set(before)
    cancel_all()
    dashboard.see(f"Run '{variant}' stopped: cancelled")
    hands.double_click("Resume 1 run")
    dashboard.see("Queued")
    assert run_names() == sorted([*before, variant])
