"""A small, seeded version of benchmarks/gene_sets.py, and the scores of pairs of biodomains."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

import gnnrai
from gnnrai.analysis import gene_sets, networks, survival
from gnnrai.analysis.gene_tests import feature_tests
from gnnrai.data.tasks.class_outcome import ClassOutcome
from gnnrai.exports.report import report_page
from gnnrai.models.gnnrai.additive import additive_basis, score_statistics
from gnnrai.models.gnnrai.pair_scores import beyond_usual
from gnnrai.sources import library

DESIGN = gnnrai.Design(label="diagnosis", classes=("control", "case"))
SHEET = pd.DataFrame({"diagnosis": ["control", "case"] * 20})
IS_CASE = np.arange(40) % 2


def table_of(values, sets, sheet=SHEET, design=DESIGN):
    """`sets` hold positions of genes."""
    frame = pd.DataFrame(values).rename(columns="g{}".format)
    layer = gene_sets.TestedLayer(frame.columns, feature_tests(frame, sheet, design))
    members = {name: list(frame.columns[places]) for name, places in sets.items()}
    return pd.DataFrame(gene_sets.set_rows(layer, members, design.task.words)).set_index("pathway")


def test_null_sets_of_any_size_are_called_equally_rarely_even_if_co_expressed():
    rng = np.random.default_rng(0)
    sizes = [5] * 8 + [20] * 8 + [80] * 8
    places = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
    is_co_expressed = np.arange(len(sizes)) % 2
    called = []
    for _ in range(40):
        values = rng.normal(size=(40, 1000))
        for genes, loading in zip(places, 0.7 * is_co_expressed, strict=True):
            values[:, genes] += loading * rng.normal(size=(40, 1))
        called.append(table_of(values, dict(enumerate(places)))["p_value"] <= 0.05)
    shares = pd.DataFrame(called).mean().groupby([sizes, is_co_expressed]).mean()
    assert shares.max() < 0.085
    assert shares.mean() > 0.015


def test_among_real_effects_only_a_set_that_stands_out_is_called():
    rng = np.random.default_rng(0)
    shifts = rng.choice([-1.5, 0, 1.5], 1500, p=[0.05, 0.9, 0.05])
    shifts[:46] = [*[-1.5] * 8, *[0] * 12, *[1.5, -1.5] * 10, 9, *[0] * 5]
    values = rng.normal(size=(40, 1500)) + np.outer(IS_CASE, shifts)
    sets = {"down": range(20), "both": range(20, 40), "one gene": range(40, 46), "too small": range(20, 24)}
    sets |= {f"random {n}": rng.choice(1500, size, replace=False) for n, size in enumerate([5, 30, 300] * 100)}
    table = table_of(values, sets)
    assert "too small" not in table.index
    assert table["p_value"][["down", "both"]].max() < 0.002
    assert table["p_value"]["one gene"] > 0.05
    assert list(table["direction"][["down", "both"]]) == ["down in case", "both ways"]
    assert set(table.at["down", "driving_genes"].split(", ")) >= {f"g{number}" for number in range(8)}
    random = table.filter(like="random", axis=0)["p_value"].to_numpy().reshape(100, 3)
    assert (random <= 0.05).mean(0).max() <= 0.07


def test_with_three_classes_a_set_is_about_the_class_that_it_marks():
    sheet = pd.DataFrame({"subtype": ["A", "B", "C"] * 15})
    values = np.random.default_rng(0).normal(size=(45, 300))
    values[1::3, :15] += 1
    design = gnnrai.Design(label="subtype", classes=("A", "B", "C"))
    table = table_of(values, {"marks B": range(15), "null": range(15, 40)}, sheet, design)
    assert table.at["marks B", "direction"] == "up in B"
    assert table.at["marks B", "p_value"] < 0.001 < 0.05 < table.at["null", "p_value"]


def test_sites_of_one_gene_do_not_make_a_set():
    assert gene_sets.gene_count(["AKT1", "AKT1|pS473", "AKT1|pT308", "SRC"]) == 2


def test_a_run_tests_reactome_and_gives_no_curve_to_a_pathway_of_few_genes():
    reactome = library.load(gnnrai.GeneSets, "reactome").sets
    planted = reactome["Glucose metabolism"][:12]
    others = sorted({gene for genes in reactome.values() for gene in genes} - set(reactome["Glucose metabolism"]))
    made = gnnrai.simulate_genes(80, 150, planted=12, effect=2, survival=True)
    values = made.cohort.layers["mrna"]
    order = [*made.planted["gene"], *values.columns.difference(made.planted["gene"])]
    names = [*planted, *others[:138]]
    cohort = gnnrai.Cohort(
        "real", {"mrna": values[order].set_axis(names, axis=1)}, made.cohort.samples, made.cohort.design
    )
    sets = gnnrai.GeneSets("sets", {"Planted": names[:8], "One gene": names[8:9], "Large": names[12:100]})
    run = gnnrai.train(
        cohort, model="multilevel", gene_sets=sets, network="inferred", folds=2, ensemble=1, epochs=2, workers=1
    )

    pathways = run.pathways().set_index("pathway")
    assert list(pathways.index) == ["Planted", "Large", "One gene"]
    assert list(pathways["key"]) == [True, False, False]
    top = gnnrai.enrichment(run).iloc[0]
    assert (top["pathway"], top["measured"], top["hits"]) == ("Glucose metabolism", 12, 12)
    assert top["q_value"] < 0.05
    assert "<td>Glucose metabolism</td>" in report_page(run)
    assert set(survival.split_tests(run, "pathway", "value")["pathway"]) == {"Planted", "Large"}
    with pytest.raises(gnnrai.UserError, match="5 or more measured genes"):
        survival.groups(run, survival.Split("pathway", "One gene", "mrna"))


def test_a_hub_cancels_in_the_scores_of_pairs_and_a_real_pair_leads():
    levels = np.array([10.0, *np.linspace(2, 1, 11)])
    first, second = np.triu_indices(12, 1)
    sizes = levels[first] * levels[second] * np.random.default_rng(0).lognormal(0, 0.3, len(first))
    sizes[-1] *= 4
    assert sizes.argsort()[-11:].max() == 10
    scores = beyond_usual(sizes)
    assert scores.argmax() == len(sizes) - 1
    assert abs(spearmanr(scores, levels[first] * levels[second]).statistic) < 0.3


def test_a_shared_genes_bend_is_no_interaction():
    rng = np.random.default_rng(0)
    shared, first, second = rng.normal(size=(3, 3000))
    a = (shared + first) / np.sqrt(2)
    b = (shared + second) / np.sqrt(2)
    basis = additive_basis(np.column_stack([a, b]), np.empty((3000, 0)))
    lookalikes = np.column_stack([a**2, b**2, shared, shared**2, shared * a, shared * b])[None]

    def z(log_odds, terms):
        outcome = ClassOutcome((rng.logistic(size=3000) < log_odds).astype(int))
        return score_statistics((a * b)[:, None], terms, basis, outcome)[0]

    assert z(shared**2 - 1, 0 * lookalikes) > 5
    assert abs(z(shared**2 - 1, lookalikes)) < 2.5
    assert z(first * second, lookalikes) > 5


def test_only_a_significant_pair_is_drawn_solid_and_thick(run, monkeypatch):
    def lines():
        traces = gnnrai.plots.interactions(run, 2).data
        return [(trace.line.dash, trace.line.width > 1) for trace in traces if trace.mode == "lines"]

    assert lines() == [("dot", False)]
    table = run.interactions().assign(q_value=[0.5, 0.5, 0.01], direction="less than the sum")
    monkeypatch.setattr(type(run), "interactions", lambda _: table)
    assert sorted(lines()) == [("dash", False), ("solid", True)]
    assert set(networks.edge_table(networks.interaction_graph(run, 1))["kind"]) == {"redundancy"}


def test_the_gene_network_adds_and_marks_the_significant_changed_edges(run, monkeypatch):
    a, b, c = run.features("Synapse")["mrna"][-3:]
    pairs = pd.DataFrame({"gene_a": a, "gene_b": [b, c], "layer_a": "mrna", "layer_b": "mrna", "q_value": [0.01, 0.5]})
    monkeypatch.setattr(type(run), "pairs", lambda _: pairs)
    graph = networks.biomarker_graph(run, "Synapse", "mrna", top=3)
    (marked,) = networks.edge_table(graph).dropna(subset="q_value").itertuples()
    assert {marked.source, marked.target} == {a, b}
    assert "purple" in gnnrai.plots.graph_figure(run, graph).caption
    assert "q_value" not in networks.edge_table(networks.biomarker_graph(run, "Myelination", "mrna"))
