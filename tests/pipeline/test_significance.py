"""A small, seeded version of benchmarks/calibration.py."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind

import gnnrai
from gnnrai import plots
from gnnrai.analysis import findings, networks
from gnnrai.models.gnnrai.interactions import held_out_interactions
from gnnrai.pipeline import interactions
from gnnrai.sources import library
from gnnrai.stats.false_discoveries import q_values

QUICK = {"ensemble": 1, "epochs": 3, "attribution_steps": 4}


def train(made, **choices):
    return gnnrai.train(made.cohort, gene_sets=made.gene_sets, network=made.network, **QUICK | choices)


def hits(run, gene_set="all"):
    return set(run.biomarkers(gene_set).query("permutation_q <= 0.05")["gene"])


@pytest.mark.parametrize(
    ("model", "design"),
    [("gnnrai", {"effect": 0.9, "sets": 2}), ("multilevel", {"effect": 1.3, "survival": True, "sets": 8})],
)
def test_hits_are_planted_genes_and_not_their_neighbours(model, design):
    made = gnnrai.simulate_genes(150, 80, planted=16, hubs=True, **design)
    run, planted = train(made, model=model, folds=3, permutations=20), set(made.planted["gene"])
    plain = set(run.biomarkers().query("plain_q <= 0.05")["gene"])
    assert len(hits(run) - planted) <= 2
    assert len(hits(run) & planted) >= 0.9 * len(plain & planted) > 12
    informative = gnnrai.rank_across([run])
    assert set(informative.index) <= hits(run)
    assert len(planted.intersection(informative.index)) > 12
    table = run.biomarkers().set_index("gene")
    assert (
        table["stability"][table.index.isin(planted)].mean() > 5 * table["stability"][~table.index.isin(planted)].mean()
    )


def test_a_declared_confounder_gives_no_hit_where_a_plain_test_finds_many():
    made = gnnrai.simulate_genes(150, 80, planted=0, confounding=1)
    values = made.cohort.layers["mrna"]
    is_case = made.cohort.samples["diagnosis"] == "case"
    assert (ttest_ind(values[is_case], values[~is_case]).pvalue < 0.005).sum() > 10
    run = gnnrai.train(made.cohort, gene_sets=made.gene_sets, network=made.network, model="linear", permutations=20)
    assert hits(run) == set()
    assert gnnrai.rank_across([run]).empty
    assert findings.significant(run.biomarkers()).empty


def test_permutations_are_added_later_and_travel_with_the_checkpoint():
    pathways = list(library.load(gnnrai.GeneSets, "reactome").sets.values())
    made = gnnrai.simulate_genes(90, 40, planted=10, effect=2)
    values = made.cohort.layers["mrna"]
    order = [*made.planted["gene"], *values.columns.difference(made.planted["gene"])]
    symbols = [*pathways[0][:12], *sorted(set(max(pathways, key=len)) - set(pathways[0]))[:28]]
    cohort = gnnrai.Cohort(
        "real", {"mrna": values[order].set_axis(symbols, axis=1)}, made.cohort.samples, made.cohort.design
    )
    run = gnnrai.train(cohort, "run", **QUICK)
    assert run.biomarkers()["permutation_q"].isna().all()
    gnnrai.permute(run, 2)
    first = run.permutation_file(2).stat().st_mtime_ns
    gnnrai.train(cohort, "run", permutations=6, **QUICK)
    assert (run.permutations(), run.permutation_file(2).stat().st_mtime_ns) == (6, first)
    pd.testing.assert_frame_equal(
        run.biomarkers(), gnnrai.train(cohort, "at once", permutations=6, **QUICK).biomarkers()
    )

    assert hits(run) >= set(symbols[:10])
    assert set(gnnrai.rank_across([run, gnnrai.load_run("at once")]).index[:5]) <= set(symbols[:10])
    gnnrai.save_checkpoint(run, packed := io.BytesIO())
    pd.testing.assert_frame_equal(gnnrai.load_checkpoint(packed, "copy").biomarkers(), run.biomarkers())


@pytest.mark.parametrize("interaction", [0.7, 0])
def test_planted_interactions_lead_and_an_additive_truth_has_none(interaction):
    made = gnnrai.simulate_alzheimers(600, interaction=interaction)
    run = train(made, layers=["mrna"], domains=list(made.planted["gene_set"].unique()))
    (stage,) = interactions.second_stages(run)
    rng = np.random.default_rng(0)
    q = q_values(stage.statistics(None), np.array([stage.statistics(rng) for _ in range(20)]))
    pairs = interactions.pairs(run).to_numpy()
    assert sorted(pairs[q <= 0.05].tolist()) == sorted(made.interactions.to_numpy().tolist())
    leading = run.interactions().head(2).merge(made.interactions)
    assert list(leading["direction"]) == ["more than the sum"] * len(made.interactions)


def test_the_second_stage_never_sees_a_held_out_outcome(run):
    (stage,) = interactions.second_stages(run)
    held = run.folds[0] == 0
    flipped = replace(stage.outcome, groups=np.where(held, 1 - stage.outcome.groups, stage.outcome.groups))
    np.testing.assert_array_equal(
        *(held_out_interactions(stage.folds, y, [[0]])[0, held] for y in (stage.outcome, flipped))
    )


def test_the_graph_keeps_its_layout_and_users_text_stays_text(run):
    few, all_pairs = (networks.interaction_graph(run, top) for top in (1, 3))
    assert (few.number_of_edges(), all_pairs.number_of_edges()) == (1, 3)
    assert dict(few.nodes(data="x")) == dict(all_pairs.nodes(data="x"))
    few.nodes["Synapse"]["note"] = "</script><a href=x>"
    page = plots.graph_page(run, few)
    assert page.count("</script>") == 2
    assert "<script src" not in page
