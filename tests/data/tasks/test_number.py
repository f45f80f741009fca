"""A number as the outcome: its reading, its metrics and its tests, against SciPy and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score, root_mean_squared_error

from gnnrai import Design, UserError
from gnnrai.analysis.gene_tests import feature_tests
from gnnrai.analysis.metrics import evaluate
from gnnrai.data.tasks.choice import OutcomeChoice
from gnnrai.models.losses import numpy_loss

DESIGN = Design(kind="number", label="tau")


def outcome_of(values):
    return DESIGN.task.outcome(pd.DataFrame({"tau": values}))


def read(cells):
    sheet, _ = Design().with_outcome(pd.DataFrame({"Tau": cells}), OutcomeChoice(kind="number", column="tau"), [])
    return sheet["Tau"].tolist()


def test_stages_in_roman_numerals_keep_their_order():
    assert read(["0", "I", "IV", "vi"]) == [0, 1, 4, 6]


@pytest.mark.parametrize(
    "cells", [[97, 98, 99], [-9, -8, -3, 0], [0, 3, 6, 9], [*range(10)], [60, 75, 88, 99], [-4, -1, 0, 2, 5]]
)
def test_nines_among_their_like_are_values(cells):
    assert read(cells) == cells


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (["12", "<80", "30", "14"], "<80"),
        ([0, 1, 0, 1], "as classes"),
        ([12, 25, 30, 99], "code for a missing value"),
        ([12, 25, 30, 88, 96, 99], "apart from 88, 96, 99"),
        ([0, 1, 2, 3, 4, 5, 6, 9], "from 0 to 6, apart from 9"),
        ([10, 11, 12, 30, -4], "apart from -4"),
        ([12, 13, 14, 30, -9], "code for a missing value"),
        ([120.5, 800, 310, -999], "code for a missing value"),
    ],
)
def test_what_is_no_measurement_is_refused(cells, words):
    with pytest.raises(UserError, match=words):
        read(cells)


@given(st.integers(0, 10_000))
def test_weighted_metrics_match_scipy_and_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    observed = rng.normal(500, 100, 30)
    predicted = observed + rng.normal(20, 80, 30)
    weights = rng.integers(1, 4, 30)
    expected = {
        "correlation": stats.pearsonr(observed.repeat(weights), predicted.repeat(weights)).statistic,
        "r2": r2_score(observed, predicted, sample_weight=weights),
        "rmse": root_mean_squared_error(observed, predicted, sample_weight=weights),
    }
    for name, metric in DESIGN.task.metrics.items():
        ours = metric.compute(predicted[:, None], outcome_of(observed), weights[None])[0]
        assert ours == pytest.approx(expected[name])


def test_intervals_cover_the_truth():
    rng = np.random.default_rng(0)
    truth = pd.Series({"correlation": 0.5**0.5, "r2": 0.5, "rmse": 1})
    covered = []
    for _ in range(120):
        predicted = rng.normal(size=60)
        samples = pd.DataFrame({"tau": predicted + rng.normal(size=60)})
        rows = pd.DataFrame({"sample_id": samples.index, "model": "m", "repeat": 0, "score": predicted})
        table = evaluate(rows, samples, DESIGN).set_index("metric")
        covered.append((table["ci_low"] <= truth) & (truth <= table["ci_high"]))
    assert pd.DataFrame(covered).mean().between(0.88, 0.995).all()


def gene_tests(tau, values, donors):
    samples = pd.DataFrame({"tau": tau, "donor": donors.astype(str)})
    return feature_tests(values, samples, DESIGN.model_copy(update={"group": "donor"}))


def test_a_genes_effect_is_its_slope():
    rng = np.random.default_rng(0)
    tau = rng.normal(size=40)
    values = pd.DataFrame(rng.normal(size=(40, 5)) + 0.4 * tau[:, None]).mask(np.eye(40, 5, dtype=bool))
    expected = [stats.linregress(tau[gene.notna()], gene.dropna()).slope for _, gene in values.items()]
    np.testing.assert_allclose(gene_tests(tau, values, np.arange(40)).effects[0], expected, rtol=1e-5)


def test_a_donors_several_samples_give_no_false_positives():
    rng = np.random.default_rng(0)
    donors = np.arange(40).repeat(4)
    values = pd.DataFrame(rng.normal(size=(40, 3000))[donors] + 0.2 * rng.normal(size=(160, 3000)))
    p_values = gene_tests(rng.normal(size=40)[donors], values, donors).p_values
    assert 0.03 < (p_values < 0.05).mean() < 0.065


def test_the_baseline_is_scikit_learns_ridge():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(30, 50))
    features -= features.mean(0)
    outcome = outcome_of(3 + features[:, 0] + rng.normal(size=30))
    strengths = np.array([0.01, 1])
    for strength, ours in zip(strengths, outcome.ridge_path(features, strengths, numpy_loss(outcome)), strict=True):
        expected = Ridge(1 / strength).fit(features, outcome.values).predict(features)
        np.testing.assert_allclose(ours.logits(features)[:, 0], expected, atol=1e-4)
