from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.svm import LinearSVC

import gnnrai
from gnnrai.data.tasks.survival_outcome import SurvivalOutcome
from gnnrai.models.fit import FitInput
from gnnrai.models.peers import elastic_net, mogonet, svm
from gnnrai.models.spec import RunSpec
from gnnrai.models.table import METHODS, PEERS


def input_of(**design):
    made = gnnrai.simulate_genes(90, 30, planted=10, effect=2, sets=3, **design)
    cohort, members = made.cohort, made.gene_sets.table()
    values = cohort.layers["mrna"]
    layers = {"mrna": values.iloc[:, :20], "protein": values.iloc[9:, 20:]}
    pathways = members.assign(
        pathway=members["set"].factorize()[0],
        feature=members["gene"],
        layer=np.where(members["gene"].isin(layers["mrna"].columns), "mrna", "protein"),
    )
    spec = RunSpec(cohort="x", model="gnnrai", covariates=("age",))
    return FitInput(layers, {}, pathways, cohort.samples, np.arange(90) % 3 > 0, cohort.design, spec, 1)


def logits_of(peer, fit):
    return METHODS[peer].load().fit([fit])[0].logits["all"]


@pytest.mark.parametrize("survival", [False, True])
@pytest.mark.parametrize("peer", PEERS)
def test_a_peer_learns_and_no_held_out_sample_changes_another(peer, survival, monkeypatch):
    monkeypatch.setattr(mogonet, "EPOCHS", 60)
    fit = input_of(survival=survival)
    logits, scored = logits_of(peer, fit), ~fit.training & (fit.outcome.groups >= 0)
    assert roc_auc_score(fit.outcome.groups[scored], np.diff(logits)[scored]) > 0.8

    spoiled = fit.samples.index[~fit.training][::2]
    layers = {
        name: values.mask(np.outer(values.index.isin(spoiled), [True] * values.shape[1]), 5)
        for name, values in fit.layers.items()
    }
    samples = fit.samples.copy()
    samples.loc[spoiled] = samples.loc[spoiled[::-1]].set_axis(spoiled)
    others = ~samples.index.isin(spoiled)
    np.testing.assert_allclose(
        logits_of(peer, replace(fit, layers=layers, samples=samples))[others], logits[others], atol=1e-4
    )


@pytest.mark.parametrize("peer", PEERS)
def test_a_peer_tells_three_classes_apart(peer):
    fit, labels = input_of(), np.arange(90) // 30
    values = fit.layers["mrna"] + 3 * np.eye(3, dtype="float32")[labels][:, np.arange(20) % 3]
    design = gnnrai.Design(label="kind", classes=("0", "1", "2"))
    fit = replace(fit, layers={"mrna": values}, samples=fit.samples.assign(kind=labels.astype(str)), design=design)
    assert (logits_of(peer, fit).argmax(1) == labels)[~fit.training].mean() > 0.85


@pytest.mark.parametrize("peer", PEERS)
def test_a_peer_predicts_a_number(peer, monkeypatch):
    monkeypatch.setattr(mogonet, "EPOCHS", 60)
    fit = input_of()
    score = 25 + 4 * (fit.samples["diagnosis"] == "case") + np.random.default_rng(0).normal(size=90)
    fit = replace(fit, samples=fit.samples.assign(score=score), design=gnnrai.Design(kind="number", label="score"))
    predicted = fit.units.restore(logits_of(peer, fit))[:, 0]
    assert r2_score(score[fit.held_out], predicted[fit.held_out]) > 0.3


def survival_data():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(150, 3))
    times = rng.exponential(np.exp(-features @ [1, -0.5, 0]))
    return features, SurvivalOutcome(np.zeros(150, int), times, rng.random(150) < 0.7)


def test_the_elastic_net_of_survival_approaches_coxs_model():
    features, outcome = survival_data()
    table = pd.DataFrame(features).assign(time=outcome.times, event=outcome.events)
    expected = CoxPHFitter().fit(table, "time", "event").params_
    weakest = elastic_net._candidates(features, outcome, np.eye(3))[-1] @ outcome.contrasts[:, 0]
    assert weakest == pytest.approx(expected.to_numpy(), abs=0.08)


def test_the_ranking_machine_is_a_linear_one_on_differences_of_pairs():
    features, outcome = survival_data()
    earlier, later = np.nonzero(outcome.events[:, None] & (outcome.times[:, None] < outcome.times))
    signs = np.resize([1, -1], len(earlier))
    differences = (features[earlier] - features[later]) * signs[:, None]
    expected = LinearSVC(C=150 / len(earlier) / 2, fit_intercept=False).fit(differences, signs).coef_[0]
    weights = svm.ranking_weights(features @ features.T, 1, outcome.times, outcome.events)
    assert weights @ features == pytest.approx(expected, abs=0.005)
