from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import networkx as nx
import pandas as pd
from PIL import Image
from playwright.sync_api import expect
from pypdf import PdfReader

import gnnrai
from gnnrai.ui.navigation import ICONS


def test_the_demo_is_marked_and_can_be_browsed_cancelled_and_deleted(dashboard, serve):
    dashboard.open(serve())
    dashboard.click("Try the simulated demo")
    dashboard.see("Simulated data: the genes")
    dashboard.see("Follow these up first")
    dashboard.visit("Performance")
    dashboard.see("of 16 biodomains are finished")
    dashboard.visit("Train")
    dashboard.see("Fits training now")
    dashboard.see("Device: ")
    dashboard.click("Cancel")
    dashboard.see("cancelled at")
    for title in ICONS:
        dashboard.visit(title)
    dashboard.visit("Interactions")
    dashboard.see("once all biodomains are finished")
    dashboard.visit("Train")
    dashboard.click("Runs", "tab")
    dashboard.click("Delete")
    assert len(gnnrai.list_runs()) == 1
    dashboard.click("Move to the bin")
    dashboard.see("There are no runs yet")
    for title in ("Home", "Performance", "Biomarkers"):
        dashboard.visit(title)
        dashboard.see("Go to Train")
    dashboard.visit("Data")
    dashboard.click("Download uw-brain")
    dashboard.see("To supply it by hand")


def test_a_finished_run_is_browsed_from_a_deep_link_and_downloaded(run, visitor, serve):
    dashboard = visitor(color_scheme="dark")
    dashboard.open(serve(), "biomarkers?run=first&biodomain=Synapse")
    dashboard.see("Click a gene to open it")
    expected = run.biomarkers("Synapse")
    assert list(pd.read_csv(dashboard.download("Download CSV"))["gene"]) == list(expected["gene"])
    dashboard.type("Search genes", expected["gene"][9].lower())
    assert set(pd.read_csv(dashboard.download("Download CSV"))["gene"]) == {expected["gene"][9]}
    dashboard.type("Search genes", "(nothing")
    dashboard.see("No gene of that name")
    dashboard.page.get_by_text("Top 20").click()
    dashboard.see("Top genes: Synapse")
    dashboard.click("Save figure")
    dashboard.page.get_by_text("One column").click()
    dashboard.settle()
    assert Image.open(dashboard.download("PNG")).width == round(89 / 25.4 * 300)
    assert expected["gene"][0] in PdfReader(dashboard.download("PDF")).pages[0].extract_text()
    assert 'width="89mm"' in dashboard.download("SVG").read_text()
    assert list(pd.read_csv(dashboard.download("Its data"))["gene"]) == list(expected["gene"][:20])
    dashboard.page.keyboard.press("Escape")

    dashboard.pick("Biodomain", "Myelination")
    dashboard.visit("Performance")
    dashboard.see("cannot reliably tell AD from control")
    dashboard.pick("Layer", "protein")
    dashboard.see("Predicted chance of AD")
    dashboard.click("Sample columns", "tab")
    dashboard.pick("Sample column", "site")
    dashboard.see("by site: Myelination")
    dashboard.visit("Embeddings")
    dashboard.page.get_by_text("As the model sees them").click()
    dashboard.see("Myelination, integrated: PCA")
    dashboard.pick("Method", "t-SNE")
    dashboard.pick("Colour by", "age")
    dashboard.see("Myelination, integrated: t-SNE")
    assert parse_qs(urlsplit(dashboard.page.url).query) == {
        "cohort": ["sim"],
        "run": ["first"],
        "biodomain": ["Myelination"],
    }
    dashboard.visit("Data")
    dashboard.click("Chosen cohort", "tab")
    dashboard.see("age by diagnosis")
    dashboard.see("Simulated data: the genes")
    title = dashboard.page.locator(".xtitle, .ytitle").first
    expect(title).to_have_css("fill", "rgb(230, 234, 238)")
    expect(dashboard.page.locator(".main-svg").first).to_have_css("background-color", "rgba(0, 0, 0, 0)")


def test_runs_are_adjusted_retrained_compared_renamed_and_shared(tiny, dashboard, serve):
    cohort, choices = tiny
    is_case = cohort.samples[cohort.design.label] == cohort.design.classes[1]
    samples = cohort.samples.assign(age=cohort.samples["age"] + 20 * is_case, site=["north", "south", "west"] * 16)
    confounded = replace(cohort, samples=samples, design=cohort.design.model_copy(update={"check": ("age",)}))
    run = gnnrai.train(confounded, "first", **choices)
    dashboard.page.set_viewport_size({"width": 1280, "height": 800})
    dashboard.open(serve())
    dashboard.see("age is confounded with")
    expect(dashboard.page.get_by_role("button", name="Train a run adjusted for age")).to_be_in_viewport(ratio=1)
    dashboard.click("Train a run adjusted for age")
    dashboard.see("Findings of 'first adjusted': All gene sets")
    dashboard.see("All the numbers")
    assert gnnrai.load_run("first adjusted").spec == run.spec.model_copy(update={"adjust_for": ("age",)})

    dashboard.pick("Run", "first")
    dashboard.visit("Train")
    expect(dashboard.page.get_by_role("button", name="Start training")).to_be_in_viewport(ratio=1)
    dashboard.click("Runs", "tab")
    checkpoint = dashboard.download("Download checkpoint")
    dashboard.click("Retrain with changes")
    dashboard.page.get_by_text("Samples", exact=True).click()
    dashboard.pick("Drop samples by", "site")
    dashboard.pick("Drop where site is", "west")
    dashboard.page.get_by_text("Advanced settings", exact=True).click()
    dashboard.type("Epochs", "4")
    dashboard.page.get_by_text("Advanced settings", exact=True).click()
    dashboard.settle()
    dashboard.type("Name of the run", "second")
    dashboard.click("Start training")
    dashboard.see("Run 'second' is finished")
    assert gnnrai.load_run("second").spec == run.spec.model_copy(
        update={"drop": {"site": ("west",)}, "settings": run.spec.settings.model_copy(update={"epochs": 4})}
    )
    dashboard.click("Compare", "tab")
    dashboard.see("Held-out AUC by run")

    name = "<b>*x*</b> ![](y) $z$"
    dashboard.click("Runs", "tab")
    dashboard.click("Rename")
    dashboard.type("New name", name)
    dashboard.click("Save the name")
    dashboard.see(f"Run '{name}' is finished")
    dashboard.click("Upload a checkpoint", "tab")
    upload = {"name": "shared.gnnrai", "mimeType": "application/octet-stream", "buffer": checkpoint.read_bytes()}
    dashboard.page.locator("input[type=file]").set_input_files(upload)
    dashboard.click("Add as a run")
    dashboard.see("Run 'shared' is finished")
    pd.testing.assert_frame_equal(gnnrai.load_run("shared").predictions(), run.predictions())

    gnnrai.delete_cohort("tiny")
    dashboard.visit("Gene")
    dashboard.see("The measured values cannot be shown")
    dashboard.click("In the model", "tab")
    dashboard.see("attribution in each held-out sample")


def test_a_cancer_is_picked_trained_and_its_curves_are_drawn(run, dashboard, serve):
    dashboard.open(serve(), "survival")
    dashboard.see("Survival curves need a cohort with survival times")
    dashboard.click("Choose a cancer", "link")
    dashboard.click("Cancer", "tab")
    dashboard.click("Use tcga-acc")
    dashboard.see("with 34 events")
    dashboard.click("Train on this cohort", "link")
    dashboard.page.get_by_text("Advanced settings", exact=True).click()
    dashboard.type("Epochs", "2")
    dashboard.type("Seeds per fold", "1")
    dashboard.click("Start training")
    dashboard.see("Run 'tcga-acc run' is finished")
    for title, text in (("Home", "with a concordance of"), ("Performance", "ROC curve at 36 months")):
        dashboard.visit(title)
        dashboard.see(text)
    dashboard.visit("Embeddings")
    dashboard.page.get_by_text("As the model sees them").click()
    dashboard.see("Pathway features")
    dashboard.visit("Survival")
    dashboard.see("Number at risk")
    assert list(pd.read_csv(dashboard.download("Download CSV"))["patients"]) == [46, 46]
    dashboard.pick("Split patients by", "A gene")
    dashboard.type("Search genes", "ccnb1")
    dashboard.see("by CCNB1 (mRNA)")
    dashboard.pick("Split patients by", "A pathway")
    dashboard.pick("At the median of", "Its importance")
    dashboard.see("adjusted for predicted risk")
    dashboard.visit("Biomarkers")
    dashboard.page.get_by_text("Pathways", exact=True).click()
    dashboard.see(f"Genes of {gnnrai.load_run('tcga-acc run').pathways()['pathway'][0]}")
    dashboard.visit("Gene")
    dashboard.click("In the model", "tab")
    dashboard.see("mask in each held-out sample")
    dashboard.visit("Interactions")
    expect(dashboard.page.frame_locator("iframe").locator("canvas")).to_be_visible()


def test_significance_is_one_click_and_interactions_are_explored_and_exported(dashboard, serve, simulation, quick):
    run = gnnrai.train(
        simulation.cohort,
        "small",
        **quick | {"folds": 2, "ensemble": 1, "epochs": 5, "layers": ["mrna"], "attribution_steps": 4},
    )
    dashboard.open(serve(), "biomarkers")
    dashboard.see("own test retrains the model")
    dashboard.click("Test significance (about")
    dashboard.see("Based on 20 permutations")
    table = pd.read_csv(dashboard.download("Download CSV"))
    assert table["gene"][table["permutation_q"] <= 0.05].isin(simulation.planted["gene"]).sum() >= 9
    dashboard.visit("Interactions")
    expect(dashboard.page.frame_locator("iframe").locator("canvas")).to_be_visible()
    dashboard.page.get_by_role("slider").press("End")
    dashboard.settle()
    graph = nx.read_graphml(dashboard.download("Download GraphML"))
    assert {edge["rank"]: {a, b} for a, b, edge in graph.edges(data=True)} == {
        row.rank: {row.set_a, row.set_b} for row in run.interactions().itertuples()
    }
    dashboard.page.get_by_text("Genes", exact=True).click()
    dashboard.see("Orange: up in AD")
