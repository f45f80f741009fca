from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.decomposition import PCA
from sklearn.feature_selection import mutual_info_classif
from sklearn.metrics import roc_auc_score

import gnnrai
from gnnrai.data.layer_kinds import LAYER_KINDS
from gnnrai.data.tasks.class_outcome import ClassOutcome
from gnnrai.data.tasks.survival import at_horizon
from gnnrai.jobs import queue
from gnnrai.jobs.choices import build_spec
from gnnrai.models.multilevel.guidance import guidance_graph, order_by_correlation, principal_axes
from gnnrai.models.multilevel.learner import MultilevelLearner
from gnnrai.models.multilevel.masks import masks_of_effects, node_masks
from gnnrai.models.multilevel.members import left_out
from gnnrai.models.multilevel.preparation import prepare
from gnnrai.models.multilevel.regulation import infer_network, infer_supported_network
from gnnrai.models.multilevel.selection import gaussian_information, mutual_information
from gnnrai.models.multilevel.training import trained_share
from gnnrai.pipeline.fit_inputs import fit_inputs
from gnnrai.sources.simulate_couplings import simulate_couplings
from gnnrai.store import workspace
from gnnrai.store.layout import Fit


def input_of(cancer, **choices):
    usual = {"gene_sets": cancer.gene_sets, "network": cancer.network, "epochs": 2, "ensemble": 1, "mask_steps": 3}
    run = queue.submit_new(build_spec(cancer.cohort, **usual | {"attribution_steps": 8} | choices), "planned")
    return fit_inputs(run, cancer.cohort, [Fit("multilevel", "all", 0, 0, 0)])[0]


def trained(fit):
    (one,) = MultilevelLearner().train([fit])
    return one.model, MultilevelLearner().result(one)


def test_mutual_information_matches_scikit_learn_and_the_closed_form():
    rng = np.random.default_rng(0)
    labels = np.repeat([0, 1, 2, 3], [40, 25, 14, 1])
    values = rng.normal(size=(80, 30)) + labels[:, None] * np.linspace(0, 2, 30)
    np.testing.assert_allclose(
        mutual_information(values, labels, 3, rng), mutual_info_classif(values, labels), atol=1e-9
    )
    r = np.corrcoef(values[:65].T, labels[:65])[-1, :-1]
    np.testing.assert_allclose(gaussian_information(values[:65], ClassOutcome(labels[:65])), -np.log(1 - r**2) / 2)


def test_the_guidance_graph_scales_each_factor_and_links_layers_to_mrna():
    regulation = pd.DataFrame({"source": list("TTU"), "target": list("ABA"), "weight": [8, -2, 0.1]})
    features = {"cnv": ["A", "Z"], "mrna": list("ABTU"), "methylation": ["B"]}
    links = {layer: LAYER_KINDS[layer].effect_on_expression for layer in ("cnv", "methylation")}
    edges, weights = guidance_graph(features, regulation, True, "mrna", links)
    assert dict(zip(map(tuple, edges.T.tolist()), weights, strict=True)) == {
        (4, 2): 1,
        (4, 3): -0.25,
        (5, 2): 1,
        (0, 2): 1,
        (6, 3): -1,
    }


def test_pathways_start_from_pca_and_are_ordered_by_correlation():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(20, 2))
    axes = principal_axes(values, 3)
    np.testing.assert_allclose(np.abs(axes[:, :2].T), np.abs(PCA().fit(values).components_))
    assert (axes[:, 2] == 0).all()
    angles = np.array([0.9, 0.0, 2.0, 0.1, 0.4])
    circle = np.cos(np.linspace(0, 2 * np.pi, 50, endpoint=False) + angles[:, None])
    assert order_by_correlation(circle) in ([1, 3, 4, 0, 2], [3, 1, 4, 0, 2])


def test_inference_finds_the_planted_regulators_with_their_sign(cancer):
    edges, expression = cancer.network.edges, cancer.cohort.layers["mrna"]
    strong = edges[edges["weight"].abs() > 0.7].head(40)
    inferred = infer_network(expression - expression.mean(), edges["source"].unique(), strong["target"].unique(), 0)
    both = strong.merge(inferred, on=["source", "target"])
    assert len(both) >= 38
    assert (np.sign(both["weight_x"]) == np.sign(both["weight_y"])).all()


@pytest.mark.parametrize(("preset", "network"), [("default", "inferred"), ("paper", "correlation")])
def test_changing_held_out_patients_changes_no_fitted_value(cancer, tmp_path, preset, network):
    fit = input_of(cancer, preset=preset, network=network, domains=list(cancer.gene_sets.sets)[:5])
    held, samples = fit.samples.index[~fit.training], fit.samples.copy()
    samples.loc[held, ["time_months", "event", "age"]] = [1.0, 1.0, 99.0]
    layers = {name: values.mul(np.where(values.index.isin(held), 3, 1), axis=0) for name, values in fit.layers.items()}
    changed = replace(fit, samples=at_horizon(samples, fit.design, 36)[0], layers=layers)
    for name, version in (("a", fit), ("b", changed)):
        workspace.write_arrays(tmp_path / name, *trained(version)[0].stored())
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_explanations_see_no_outcome_and_no_other_patient(cancer):
    fit = input_of(cancer, attribution_steps=32)
    samples = fit.samples.copy()
    samples.loc[~fit.training, ["time_months", "event"]] = [1.0, 1.0]
    (model, results), (_, again) = trained(fit), trained(replace(fit, samples=at_horizon(samples, fit.design, 36)[0]))
    np.testing.assert_array_equal(*(one.explanation.genes["mrna"].by_sample for one in (results, again)))
    np.testing.assert_array_equal(*(one.explanation.pathways["cnv"] for one in (results, again)))
    assert results.explanation.attribution_error < 0.03
    assert np.diff(results.logits["all"])[fit.training].mean() == pytest.approx(0, abs=1e-5)
    data = model.batch(model.preprocessor.apply(fit.layers, fit.samples).take(fit.held_out))
    together, alone = (node_masks(model.network, data.take(torch.arange(n)), fit.spec.settings)[0] for n in (9, 1))
    torch.testing.assert_close(together, alone, atol=1e-3, rtol=0)


def test_the_paper_preset_learns_nothing_from_patients_censored_early(cancer):
    fit = input_of(cancer, preset="paper", domains=list(cancer.gene_sets.sets)[:3])
    early = fit.samples["survivor"].isna()
    assert (early == (fit.samples["time_months"] <= 36) & (fit.samples["event"] == 0)).all()
    changed = replace(fit, samples=fit.samples.assign(time_months=fit.samples["time_months"].mask(early, 0.5)))
    np.testing.assert_array_equal(trained(fit)[1].logits["all"], trained(changed)[1].logits["all"])


def test_factors_outside_pathways_stay_as_sources(cancer):
    preprocessor, _, structure = prepare(input_of(cancer))
    nodes = np.array([gene for scale in preprocessor.layers.values() for gene in scale.features])
    outside = np.flatnonzero(~np.isin(nodes[structure["encoded"]], cancer.gene_sets.table()["gene"]))
    assert len(outside) > 20
    assert np.isin(outside, structure["edges"][0]).all()
    assert not np.isin(outside, structure["members"][1]).any()


def held_out_auc(fit, logits):
    scored = fit.held_out & (fit.outcome.groups >= 0)
    return roc_auc_score(fit.outcome.groups[scored], np.diff(logits)[scored, 0])


def test_lost_targets_are_learned_where_their_factors_are_in_no_pathway():
    graph = nx.DiGraph([(factor, 20 + 3 * factor + place) for factor in range(20) for place in range(3)])
    made = simulate_couplings(graph, 400, changed=20, coupling=0.7, hazard_ratio=10)
    targets = gnnrai.GeneSets("targets", {"Targets": list(made.network.edges["target"])})
    fit = input_of(made, gene_sets=targets)
    logits = trained(fit)[1].logits
    assert held_out_auc(fit, logits["all"]) > 0.75
    assert held_out_auc(fit, logits["linear/all"]) < 0.62


def test_the_trained_layers_predict_by_themselves_and_hear_factors_through_the_graph(cancer):
    heard = {}
    for graph in ("given", "none"):
        fit = input_of(cancer, graph=graph, layers=["mrna"], covariates=[])
        model, _ = trained(fit)
        model.network.linear = None
        inputs = model.preprocessor.apply(fit.layers, fit.samples)
        assert held_out_auc(fit, model.logits(inputs)) > 0.7
        is_factor = ~np.isin(model.preprocessor.layers["mrna"].features, cancer.gene_sets.table()["gene"])
        heard[graph] = np.abs(model.attributions(inputs.take(np.arange(300) < 8))[..., is_factor]).sum()
    assert heard["given"] > 0.1
    assert heard["none"] == 0


def test_a_member_learns_nothing_from_the_outcomes_that_judge_it(cancer):
    fit = input_of(cancer, layers=["mrna"], covariates=[])
    (unseen,) = left_out(fit)
    assert unseen.sum() == pytest.approx(fit.training.sum() / 3, abs=1)
    times = fit.samples["time_months"].mask(unseen & (fit.outcome.groups == 0), 500)
    first, second = (
        trained(one)[0].network for one in (fit, replace(fit, samples=fit.samples.assign(time_months=times)))
    )
    torch.testing.assert_close(first.heads.state_dict(), second.heads.state_dict(), atol=0, rtol=0)
    assert first.gain != second.gain


def test_the_share_goes_to_the_model_that_predicts():
    labels = np.arange(400) % 2
    outcome = ClassOutcome(labels)
    noise = np.random.default_rng(0).normal(size=400)
    right = np.outer(2 * labels - 1 + 2**0.5 * noise, [0, 1])
    useless = np.zeros_like(right)
    assert trained_share(right, useless, outcome) < 0.15
    assert trained_share(useless, right, outcome) > 0.8
    assert trained_share(right, right, outcome) == pytest.approx(1 / 3, abs=0.02)


def test_masks_follow_the_size_of_an_effect_whatever_its_sign():
    masks = masks_of_effects(np.array([[[0, 1, -3, 3, 9]]]), np.ones((1, 4, 5)))
    assert masks[0, 0] == pytest.approx([0, 0.1, 0.5, 0.5, 0.9])


def test_pruning_keeps_the_inferred_edges_that_have_evidence_in_their_direction(cancer):
    edges = cancer.network.edges
    pathway = next(iter(cancer.gene_sets.sets))
    strong = edges[(edges["weight"].abs() > 0.7) & edges["target"].isin(cancer.gene_sets.sets[pathway])]
    others = edges[~edges["source"].isin(edges["source"][edges["target"].isin(strong["target"])])]
    idle = pd.DataFrame({"source": others["source"].unique()[: len(strong)], "target": strong["target"]})
    evidence = pd.concat([strong[1:], idle]).assign(weight=1.0)
    reversed_edge = strong[:1].rename(columns={"source": "target", "target": "source"})
    expression = cancer.cohort.layers["mrna"] - cancer.cohort.layers["mrna"].mean()
    factors = list(edges["source"].unique())
    found = infer_supported_network(expression, factors, strong["target"], 0, pd.concat([evidence, reversed_edge]))
    real = found.merge(strong, on=["source", "target"])
    assert set(real["target"]) == set(strong["target"][1:])
    assert (np.sign(real["weight_x"]) == np.sign(real["weight_y"])).all()
    assert len(found) - len(real) < len(idle) / 2


def test_a_run_says_that_its_inferred_edges_are_pruned(cancer):
    choices = {"gene_sets": cancer.gene_sets, "network": cancer.network, "domains": list(cancer.gene_sets.sets)[:2]}
    run = queue.submit_new(build_spec(cancer.cohort, infer_edges=True, layers=["mrna"], **choices), "pruned")
    assert "pruned to the edges that the chosen network lists" in " ".join(run.manifest.notes)
    preprocessor, _, structure = prepare(fit_inputs(run, cancer.cohort, [Fit("multilevel", "all", 0, 0, 0)])[0])
    nodes = np.array(preprocessor.layers["mrna"].features)[structure["encoded"]]
    known = cancer.network.edges
    known = set(known[known["target"].isin(nodes)][["source", "target"]].itertuples(index=False, name=None))
    assert set() < set(zip(*nodes[structure["edges"]], strict=True)) < known


def test_each_ablation_trains_and_explains_its_pathways(cancer):
    fit = input_of(cancer, layers=["mrna"], domains=sorted(set(cancer.planted["gene_set"])), ensemble=2)
    scores = []
    for changes in fit.spec.method.experiments(fit.spec)["ablations"].values():
        _, result = trained(replace(fit, spec=fit.spec.model_copy(update=changes)))
        assert result.explanation.pathways["mrna"].shape == (3, fit.held_out.sum())
        scores.append(result.logits["all"].tobytes())
    assert len(set(scores)) == 3


@pytest.mark.parametrize("layers", [["cnv"], ["methylation", "mrna"]])
def test_any_subset_of_layers_works(cancer, layers):
    fit = input_of(cancer, layers=layers)
    assert np.isfinite(trained(fit)[1].logits["all"]).all()
    assert set(fit.samples.index) == {sample for layer in layers for sample in cancer.cohort.layers[layer].index}
