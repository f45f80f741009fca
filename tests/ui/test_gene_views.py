"""The Biomarkers and Gene pages, for a run that is still to be trained, a finished one, and an earlier release's."""

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import gnnrai
from gnnrai.analysis import annotation
from gnnrai.analysis.gene_profile import gene_profile
from gnnrai.analysis.gene_search import find_genes
from gnnrai.jobs import queue
from gnnrai.jobs.choices import build_spec
from gnnrai.pipeline.gene_list import write_gene_list
from gnnrai.sources import library
from gnnrai.store.status import Job

VIEWS = {"Top 20": "Top genes", "Volcano": "Volcano plot", "Heat map": "in each sample", "Subgroups": "95% intervals"}
GENES = ["APP", "APOE", "MAPT", "CLU", "BIN1", "SORL1", "GFAP", "NEFL", "SNCA", "MDK", "PSEN1"]
SETS = gnnrai.GeneSets("named-sets", {"Amyloid": GENES[:6], "Others": GENES[4:10]})
EDGES = [("APP", "APOE"), ("PSEN1", "APP"), ("APP", "TREM2"), ("GFAP", "NEFL")]
NETWORK = gnnrai.Network("named-network", pd.DataFrame(EDGES, columns=["source", "target"]).assign(weight=1.0))


def untrained(cohort, **choices):
    """A run that has its gene list, and no model yet."""
    spec = build_spec(cohort, **{"gene_sets": "none", "network": "correlation", "model": "linear"} | choices)
    run = queue.submit(spec, cohort.name, Job())
    write_gene_list(run, run.cohort())
    return run


@pytest.fixture
def named_run():
    """Real symbols on invented values. Only APP follows the outcome, and PSEN1 is in no gene set."""
    return untrained(named_cohort("named", 0), gene_sets=SETS, network=NETWORK)


def named_cohort(name, seed):
    random = np.random.default_rng(seed)
    samples = pd.DataFrame({"group": ["control", "case"] * 20}, [f"{name} {number}" for number in range(40)])
    layers = {}
    for layer in ("mrna", "protein"):
        layers[layer] = pd.DataFrame(random.normal(size=(40, len(GENES))), samples.index, GENES)
    layers["mrna"]["APP"] += 4 * (samples["group"] == "case")
    layers["protein"] = layers["protein"].drop(columns="PSEN1").rename(columns={"APP": "APP|APP_pT668"})
    return gnnrai.Cohort(name, layers, samples, gnnrai.Design(label="group", classes=("control", "case")))


def draw_page():
    import runpy

    import streamlit as st

    from gnnrai.paths import APP_ROOT
    from gnnrai.ui import choice, navigation

    st.navigation(navigation.menu())
    choice.sidebar()
    runpy.run_path(str(APP_ROOT / "pages" / f"{st.session_state.title}.py"))


def visit(title, run, **address):
    page = AppTest.from_function(draw_page, default_timeout=180)
    page.session_state["title"] = title
    page.query_params.update(address, run=run.name)
    return page


def shown(page):
    """All the text and figures of the page, without Markdown's escapes."""
    page.run()
    assert not page.exception
    assert not page.error
    texts = [
        element.value for kind in ("title", "markdown", "caption", "info", "warning") for element in page.get(kind)
    ]
    texts += [element.proto.body for element in page.get("html")]
    texts += [chart.proto.spec for chart in page.get("plotly_chart")]
    return " ".join(texts).replace("\\", "")


def search(page, words):
    page.text_input[0].set_value(words)
    return shown(page)


def check_views(run, tabs):
    page = visit("biomarkers", run)
    shown(page)
    ranked = list(run.biomarkers()["gene"])
    assert list(page.dataframe[0].value["gene"]) == ranked
    for view, title in VIEWS.items():
        page.button_group[0].set_value(view)
        assert title in shown(page)
        if view == "Heat map":
            assert f"gene={ranked[0]}" in " ".join(link.proto.query_string for link in page.get("page_link"))

    page = visit("gene", run)
    text = shown(page)
    assert f"Gene: {ranked[0]}" in text
    assert f"Rank 1 of {len(ranked)}" in text
    for tab, title in tabs.items():
        page.session_state["gene tab"] = tab
        assert title in shown(page)


@pytest.mark.parametrize("outcome", ["survival", "subtypes"])
def test_genes_are_shown_before_any_model_is_trained(outcome):
    cohort = gnnrai.simulate_genes(90, 40, planted=6, effect=1.5, survival=outcome == "survival").cohort
    design = cohort.design
    samples = cohort.samples.assign(subtype=np.resize(["A", "B", "C"], 90))
    tabs = {
        "Why this rank": "Its own test",
        "Subgroups": "95% intervals",
        "Neighbours": "no trained model has this gene",
        "In the model": "No model with this gene is trained",
        "Other runs": "No other run",
        "Outside evidence": "There is none",
    }
    if outcome == "subtypes":
        design = gnnrai.Design(label="subtype", classes=("A", "B", "C"))
    else:
        tabs["Survival"] = "Log-rank test"
    check_views(untrained(gnnrai.Cohort("early", cohort.layers, samples, design)), tabs)


def test_an_earlier_run_keeps_its_ranking_in_every_view(released):
    run = released("classes")
    table = run.biomarkers()
    assert table["rank"].equals(table["model_rank"])
    assert table["q_value"].equals(table["permutation_q"])
    check_views(run, {"In the model": "attribution", "Gene sets": "Gene: ", "Neighbours": "gene network"})


def test_a_search_tells_a_hidden_gene_from_one_that_is_not_measured(named_run):
    page = visit("biomarkers", named_run)
    shown(page)
    page.toggle[0].set_value(True)
    text = search(page, "app; PS1, TREM2 nosuch")
    assert list(page.dataframe[0].value["gene"]) == ["APP"]
    assert "Read PS1 as PSEN1" in text
    assert "Not measured in this run: TREM2. No gene of that name: nosuch." in text
    assert "hidden by a filter: PSEN1. The table shows only genes that are significant." in text
    next(button for button in page.button if button.label == "Clear the filters").click()
    assert "hidden" not in shown(page)
    assert set(page.dataframe[0].value["gene"]) == {"APP", "APP|APP_pT668", "PSEN1"}


def test_a_gene_outside_the_chosen_biodomain_is_one_click_away(released):
    run = released("classes")
    gene_set = run.separate_sets[0]
    inside = set(run.biomarkers(gene_set)["gene"])
    outside = next(gene for gene in run.biomarkers()["gene"] if gene not in inside)
    page = visit("biomarkers", run, biodomain=gene_set)
    shown(page)
    assert f"only genes that are in {gene_set}" in search(page, outside)
    next(button for button in page.button if button.label == "Clear the filters").click()
    shown(page)
    assert set(page.dataframe[0].value["gene"]) == {outside}


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ("ps1", ["Gene: PSEN1", "presenilin 1", "gamma-secretase complex", "none of this run's"]),
        ("TREM2", ["Gene: TREM2", "TREM2 was not measured in named", "Takes part in"]),
        ("APP|APOE TREM2", ["Genes found", "Not measured in this run: TREM2"]),
        ("p21", ["Genes found", "Read p21 as CDKN1A or"]),
        ("*nosuch*", ["No gene of that name: nosuch"]),
    ],
)
def test_the_gene_page_answers_whatever_is_asked(named_run, asked, expected):
    text = shown(visit("gene", named_run, gene=asked))
    for words in expected:
        assert words in text


def test_a_cohort_without_a_run_shows_what_other_runs_found(named_run):
    page = visit("gene", named_run, gene="app", cohort=library.store(named_cohort("new", 1)))
    assert "This cohort has no run yet" in shown(page)
    assert list(page.dataframe[0].value["run"]) == ["named", "named"]


def test_python_has_a_gene_as_tables(named_run, tmp_path):
    (tmp_path / "published.csv").write_text("gene,logFC\nAPP,-3\nAPOE,1\nMAPT,4\nCLU,-0.5\n")
    other = untrained(named_cohort("other", 1), evidence=tmp_path / "published.csv")
    profile = gene_profile(named_run, "ENSG00000142192")
    assert profile.full_name == "amyloid beta precursor protein"
    assert profile.features == [("APP", "mrna"), ("APP|APP_pT668", "protein")]
    values = profile.values().query("layer == 'mrna'")
    assert list(values["value"]) == list(named_run.cohort().layers["mrna"]["APP"])
    assert set(profile.neighbours().query("layer == 'mrna'")["gene"]) == {"APOE", "PSEN1"}
    assert profile.gene_sets().iloc[0]["pathway"] == "Amyloid"
    assert profile.evidence().empty
    sources = profile.rank_sources()
    assert np.allclose(sources["z"].abs() + sources.filter(like="from_").sum(axis=1), sources["priority"])

    elsewhere = profile.other_runs().iloc[0]
    assert list(elsewhere[["run", "same_cohort", "rank"]]) == ["other", False, 1]
    assert elsewhere["effect"] == other.biomarkers()["effect"][0]
    (evidence,) = gene_profile(other, "app").evidence().itertuples()
    assert (evidence.value, evidence.percentile, evidence.in_ranking) == (-3, 75, True)

    assert list(gene_profile(named_run, "PSEN1").neighbours()["gene"]) == ["APP"]
    absent = gene_profile(named_run, "TREM2")
    assert absent.values().empty
    assert list(absent.other_runs()["note"]) == ["Not measured"]
    with pytest.raises(gnnrai.UserError, match="can mean"):
        gene_profile(named_run, "p21")
    found = find_genes(named_run, ["PS1", "nosuch"])
    assert list(found["searched"]) == ["PS1", "nosuch"]
    assert list(found["gene"].fillna("")) == ["PSEN1", ""]


def test_risk_scores_stay_out_of_runs_that_are_not_on_alzheimers(named_run, monkeypatch):
    library.store(gnnrai.GeneSets("scored", SETS.sets, scores={"APP": 4.5}))
    monkeypatch.setattr(annotation, "BIODOMAINS", "scored")
    assert "target_risk_score" not in annotation.with_risk_scores(named_run.biomarkers(), named_run)
    on_alzheimers = untrained(named_cohort("brains", 1), gene_sets="scored")
    assert annotation.with_risk_scores(on_alzheimers.biomarkers(), on_alzheimers)["target_risk_score"][0] == 4.5
