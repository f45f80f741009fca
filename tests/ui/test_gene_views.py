"""Every view of the Biomarkers page, for a run that is still to be trained and for one from an earlier release."""

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

import gnnrai
from gnnrai.jobs import queue
from gnnrai.jobs.choices import build_spec
from gnnrai.pipeline.gene_list import write_gene_list
from gnnrai.store.status import Job

VIEWS = {"Top 20": "Top genes", "Volcano": "Volcano plot", "Heat map": "in each sample", "Subgroups": "effect by"}


def draw_page():
    import runpy

    from gnnrai.paths import APP_ROOT
    from gnnrai.ui import choice

    choice.sidebar()
    runpy.run_path(str(APP_ROOT / "pages" / "biomarkers.py"))


def figures(page):
    page.run()
    assert not page.exception
    assert not page.error
    return " ".join(chart.proto.spec for chart in page.get("plotly_chart"))


def check_views(run, tabs):
    page = AppTest.from_function(draw_page, default_timeout=180)
    page.query_params["run"] = run.name
    assert "values by" in figures(page)
    assert list(page.dataframe[0].value["gene"]) == list(run.biomarkers()["gene"])
    for tab, title in tabs.items():
        page.session_state["gene tab"] = tab
        assert title in figures(page)
    for view, title in VIEWS.items():
        page.button_group[0].set_value(view)
        assert title in figures(page)


@pytest.mark.parametrize("outcome", ["survival", "subtypes"])
def test_genes_are_shown_before_any_model_is_trained(outcome):
    cohort = gnnrai.simulate_genes(90, 40, planted=6, effect=1.5, survival=outcome == "survival").cohort
    design = cohort.design
    samples = cohort.samples.assign(subtype=np.resize(["A", "B", "C"], 90))
    if outcome == "subtypes":
        design = gnnrai.Design(label="subtype", classes=("A", "B", "C"))
    spec = build_spec(gnnrai.Cohort("early", cohort.layers, samples, design), gene_sets="none", model="linear")
    run = queue.submit(spec, "early", Job())
    write_gene_list(run, run.cohort())
    check_views(run, {"Why this rank": "Its own test", "By subgroup": "effect by"})


def test_an_earlier_run_keeps_its_ranking_in_every_view(released):
    run = released("classes")
    table = run.biomarkers()
    assert table["rank"].equals(table["model_rank"])
    assert table["q_value"].equals(table["permutation_q"])
    check_views(run, {"Its effect on the model": "attribution"})
