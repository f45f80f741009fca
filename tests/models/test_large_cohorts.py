"""What a large cohort does differently, against the exact answer."""

import numpy as np
import pandas as pd
import pytest
import scipy
import torch

import gnnrai
from gnnrai import arrays
from gnnrai.analysis import left_out
from gnnrai.analysis.metrics import evaluate
from gnnrai.cli.findings import print_findings
from gnnrai.data import replicates
from gnnrai.data.design import Design
from gnnrai.data.tasks.class_outcome import ClassOutcome
from gnnrai.exports.methods import methods
from gnnrai.models import large_cohorts, ridge
from gnnrai.models.fit import FitInput
from gnnrai.models.linear.learner import LinearLearner
from gnnrai.models.networks import method as network_method
from gnnrai.models.predictors.attribution import attribute, integrate
from gnnrai.models.spec import RunSpec
from gnnrai.models.table import MAIN_METHODS
from gnnrai.nn.predictor import Batch
from gnnrai.stats.feature_tests import TestDesign as Fixed

DESIGN = Design(label="diagnosis", classes=("control", "case"))


def small_fit():
    rng = np.random.default_rng(0)
    is_case = np.arange(120) % 2
    ids = pd.Index([f"s{number}" for number in range(120)])
    sheet = pd.DataFrame({"diagnosis": np.array(DESIGN.classes)[is_case], "age": rng.normal(size=120)}, ids)
    values = rng.normal(size=(120, 40)) + np.outer(is_case, np.arange(40) % 20 < 3)
    values[rng.random(values.shape) < 0.03] = np.nan
    table = pd.DataFrame(values, ids, [f"G{number}" for number in range(40)], "float32")
    layers = {"mrna": table.iloc[:, :20], "protein": table.iloc[10:, 20:]}
    spec = RunSpec(cohort="c", model="linear", ensemble=1, adjust_for=("age",))
    return FitInput(layers, {}, None, sheet, np.arange(120) % 3 > 0, DESIGN, spec, 0)


def test_working_in_blocks_changes_nothing(monkeypatch):
    (whole,) = LinearLearner().fit([small_fit()])
    monkeypatch.setattr(arrays, "_CELLS_PER_BLOCK", 300)
    (in_blocks,) = LinearLearner().fit([small_fit()])
    np.testing.assert_allclose(in_blocks.logits["all"], whole.logits["all"], atol=1e-4)


def test_the_samples_that_are_drawn_get_their_exact_attributions(monkeypatch):
    (everyone,) = LinearLearner().fit([small_fit()])
    monkeypatch.setattr(large_cohorts, "_MOST_EXPLANATIONS", 15)
    (drawn,) = LinearLearner().fit([small_fit()])
    values = drawn.explanation.genes["mrna"].by_sample[0]
    is_explained = ~np.isnan(values[0])
    assert is_explained.sum() == 15
    exact = everyone.explanation.genes["mrna"].by_sample[0]
    np.testing.assert_allclose(values[:, is_explained], exact[:, is_explained], atol=1e-6)
    np.testing.assert_array_equal(drawn.logits["all"], everyone.logits["all"])


def test_a_linear_models_closed_form_is_its_integrated_gradients():
    (trained,) = LinearLearner().train([small_fit()])
    model = trained.model
    data = model.batch(trained.inputs)
    baseline = torch.linspace(-1, 1, 40)

    def logits(values, present, covariates):
        return model.network(Batch(values.split(20, 1), present, covariates)).prediction()

    others = (data.present, data.covariates)
    integrated = integrate(logits, torch.cat(data.values, 1), baseline, others, model.contrasts, 4, 1000)
    closed = attribute(model.network, data, baseline, model.contrasts, 4)
    np.testing.assert_allclose(closed.values, integrated.values, atol=1e-5)
    np.testing.assert_allclose(closed.change, integrated.change, atol=1e-4)


def test_ridge_in_single_precision_is_ridge_in_double(monkeypatch):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(1600, 100))
    outcome = ClassOutcome((values[:, :5].sum(1) + 2 * rng.normal(size=1600) > 1).astype(int))
    arguments = ([values], outcome, np.arange(1600), np.ones(1600, bool), 0)
    double = ridge.ridge_model(*arguments, calibrated=True)
    monkeypatch.setattr(ridge, "_MOST_IN_DOUBLE_PRECISION", 0)
    single = ridge.ridge_model(*arguments, calibrated=True)
    np.testing.assert_allclose(single.logits(values), double.logits(values), atol=0.01)


def test_the_interval_of_many_samples_is_delongs():
    rng = np.random.default_rng(0)
    is_case = rng.random(6000) < 0.2
    scores = scipy.special.expit(rng.normal(is_case))
    sheet = pd.DataFrame({"diagnosis": np.where(is_case, "case", "control")}, np.arange(6000).astype(str))
    predictions = pd.DataFrame({"sample_id": sheet.index, "model": "ours", "repeat": 0, "score": scores})
    row = evaluate(predictions, sheet, DESIGN).set_index("metric").loc["auc"]

    wins = scores[is_case, None] > scores[~is_case]
    error = np.sqrt(wins.mean(1).var() / is_case.sum() + wins.mean(0).var() / (~is_case).sum())
    assert row["value"] == pytest.approx(wins.mean())
    assert row["ci_high"] - row["ci_low"] == pytest.approx(2 * 1.96 * error, rel=0.2)


def test_a_sketch_finds_the_replicates_that_a_full_search_does(monkeypatch):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(1500, 400)) + rng.normal(size=(1500, 5)) @ rng.normal(0, 0.3, (5, 400))
    values[:20] = values[20:40] + rng.normal(0, 0.6, (20, 400))
    exact = replicates._close_pairs(pd.DataFrame(values), only_copies=False)
    monkeypatch.setattr(replicates, "_MOST_COMPARED_IN_FULL", 1000)
    sketched = replicates._close_pairs(pd.DataFrame(values), only_copies=False)
    assert exact.tolist() == sketched.tolist() == [[sample, sample + 20] for sample in range(20)]


def test_genes_whose_p_values_are_too_small_to_hold_keep_their_order():
    rng = np.random.default_rng(0)
    groups = np.arange(20_000) % 2
    values = rng.normal(size=(20_000, 6)) + np.outer(groups, [0.3, 0.45, 0.6, 0.8, 1, 1.5])
    design = Fixed(np.empty((20_000, 0)), np.zeros(20_000, int), np.arange(20_000))
    tests = ClassOutcome(groups).tests(values, design)
    assert (tests.p_values[-3:] == 0).all()
    assert (np.diff(tests.z[0]) > 5).all()


def test_only_very_large_studies_start_from_lighter_defaults():
    method = MAIN_METHODS["gnnrai"]
    assert method.economies("default", samples=5000, gene_sets=500) == {}
    assert method.economies("default", samples=50_000, gene_sets=16) == {"ensemble": 1}
    assert method.economies("default", samples=300, gene_sets=2000)["ensemble"] == 1
    assert method.economies("paper", samples=50_000, gene_sets=2000) == {}


def test_a_run_that_trained_briefly_says_so(tiny, run, monkeypatch, capsys):
    assert "trained for only" not in " ".join(left_out.sentences(run))
    monkeypatch.setattr(network_method, "_MANY_GENE_SETS", 1)
    cohort, choices = tiny
    brief = gnnrai.train(cohort, gene_sets=choices["gene_sets"], network=choices["network"], folds=2)
    print_findings(brief)
    for text in (" ".join(left_out.sentences(brief)), methods(brief).sections["Model"], capsys.readouterr().out):
        assert "trained for only 6 epochs" in text
    assert methods(brief).paragraph.count("trained for only") == 1
