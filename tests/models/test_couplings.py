from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import torch
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

import gnnrai
from gnnrai.analysis import credit, findings, pair_findings
from gnnrai.jobs import queue
from gnnrai.jobs.choices import build_spec
from gnnrai.models.table import METHODS
from gnnrai.nn.coupling_path import coupling_terms
from gnnrai.pipeline.fit_inputs import fit_inputs
from gnnrai.pipeline.pairs import changed_pairs
from gnnrai.sources.simulate_couplings import simulate_couplings

GRAPH = nx.gnm_random_graph(80, 200, seed=0)


def plan(simulation, **choices):
    choices = {"gene_sets": simulation.gene_sets, "network": simulation.network, "epochs": 1, "ensemble": 1} | choices
    return queue.submit_new(build_spec(simulation.cohort, **choices), "run")


def first_fit(run):
    """The model of the first fold, and a function that gives the held-out AUC of any logits."""
    (fit,) = fit_inputs(run, run.cohort(), run.fits(run.trained_sets[0], run.spec.model)[:1])
    (trained,) = METHODS[run.spec.model].load().train([fit])
    scored = fit.held_out & (fit.outcome.groups >= 0)
    logits = trained.model.logits(trained.inputs)[scored]
    return trained, roc_auc_score(fit.outcome.groups[scored], logits[:, 1] - logits[:, 0])


def edges_of(table):
    return set(map(frozenset, table[["gene_a", "gene_b"]].to_numpy()))


def test_the_term_is_a_samples_influence_on_the_correlation():
    rng = np.random.default_rng(0)
    values = rng.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], 4000)
    a, b = ((values - values.mean(0)) / values.std(0)).T
    r = np.corrcoef(a, b)[0, 1]
    without_each = [np.corrcoef(np.delete(a, row), np.delete(b, row))[0, 1] for row in range(20)]
    assert coupling_terms(a, b, r)[:20] == pytest.approx(3999 * (r - np.array(without_each)), abs=0.01)


def test_the_network_earns_what_no_linear_model_sees_and_lists_the_edges(tmp_path):
    simulation = simulate_couplings(GRAPH, changed=12)
    run = queue.finish(plan(simulation))
    to_linear, to_network = credit.steps(run).itertuples()
    assert max(to_linear.before, to_linear.after) < 0.6
    assert to_network.after > 0.85
    assert to_network.change_low > 0.2
    assert "The GNN earns its place" in findings.verdict(run)
    assert len(edges_of(run.pairs().head(12)) & edges_of(simulation.planted)) >= 11
    assert run.pairs().at[0, "r in control"] == pytest.approx(0.6, abs=0.15)
    assert len(gnnrai.plots.changed_pair(run).table) == 300

    stored = run.stored_model(run.fits("Graph", "gnnrai")[0])
    restored = METHODS["gnnrai"].load().restore(stored, run.task.outcome(run.samples), run.spec)
    logits = restored.logits(restored.preprocessor.apply(run.cohort().layers, run.samples))
    held_out = run.folds[0] == 0
    expected = run.risk()[run.samples.index[held_out]]
    assert torch.tensor(logits[held_out]).softmax(1)[:, 1].numpy() == pytest.approx(expected.to_numpy(), abs=1e-5)


@pytest.mark.parametrize("choices", [{"graph": "shuffled"}, {"graph": "none"}, {"coupling_path": False}])
def test_the_gain_needs_the_graph_and_the_path(choices):
    assert first_fit(plan(simulate_couplings(GRAPH, changed=12), **choices))[1] < 0.66


def test_multilevel_learns_factors_that_lose_their_targets():
    simulation = simulate_couplings(GRAPH, 400, changed=20, coupling=0.7, hazard_ratio=10)
    assert first_fit(plan(simulation))[1] > 0.75


def test_a_protein_that_stops_following_its_mrna_is_learned_and_listed():
    simulation = simulate_couplings(GRAPH, changed=0)
    cohort = simulation.cohort
    mrna = cohort.layers["mrna"]
    follows = np.ones(mrna.shape)
    follows[cohort.samples["diagnosis"] == "case", :10] = 0
    noise = np.random.default_rng(1).normal(size=mrna.shape)
    protein = (0.7 * follows * mrna + np.sqrt(1 - 0.49 * follows) * noise).astype("float32")
    run = plan(replace(simulation, cohort=replace(cohort, layers={"mrna": mrna, "protein": protein[20:]})))
    assert first_fit(run)[1] > 0.85
    leading = changed_pairs(run, run.cohort()).head(10)
    assert set(leading["gene_a"]) == set(leading["gene_b"]) == set(mrna.columns[:10])
    assert set(leading["layer"]) == {"mrna + protein"}
    assert pair_findings.title(leading.iloc[0]).endswith("'s mRNA with its protein")


def test_copy_numbers_that_are_commoner_in_cases_are_no_changed_coupling():
    simulation = simulate_couplings(GRAPH, changed=0)
    cohort = simulation.cohort
    mrna = cohort.layers["mrna"]
    chance = np.where(cohort.samples[["diagnosis"]] == "case", 0.5, 0.05)
    rng = np.random.default_rng(1)
    cnv = (0 * mrna + (rng.random(mrna.shape) < chance) * rng.choice([-1, 1], mrna.shape)).astype("float32")
    run = plan(replace(simulation, cohort=replace(cohort, layers={"mrna": mrna + 2 * cnv, "cnv": cnv})))
    assert set(changed_pairs(run, run.cohort())["layer"]) == {"mrna"}


def test_genes_that_rise_in_some_cases_and_fall_in_others_are_learned():
    simulation = simulate_couplings(GRAPH, changed=0)
    cohort = simulation.cohort
    mrna = cohort.layers["mrna"].copy()
    signs = np.random.default_rng(1).choice([-1.5, 1.5], (300, 8))
    mrna.iloc[:, :8] += (signs * (cohort.samples[["diagnosis"]] == "case").to_numpy()).astype("float32")
    assert first_fit(plan(replace(simulation, cohort=replace(cohort, layers={"mrna": mrna}))))[1] > 0.9


@pytest.mark.parametrize("hazard_ratio", [None, 5])
def test_shifted_means_are_no_changed_coupling(hazard_ratio):
    p_values = []
    used = []
    for seed in range(3):
        run = plan(simulate_couplings(GRAPH, changed=0, shifted=40, hazard_ratio=hazard_ratio, seed=seed))
        p_values += list(changed_pairs(run, run.cohort())["p_value"])
        used.append(bool(first_fit(run)[0].model.network.couplings.weights.any()))
    assert np.sqrt(np.mean(norm.isf(np.array(p_values) / 2) ** 2)) == pytest.approx(1, abs=0.08)
    assert sum(used) <= 1
