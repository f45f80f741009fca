import numpy as np
import pytest
from lifelines.utils import concordance_index
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score

from gnnrai.stats import metrics
from gnnrai.stats.logistic import logistic_path
from gnnrai.stats.ridge import least_squares_path

STRENGTHS = np.array([0.01, 1, 100])


def study(samples, features, classes):
    rng = np.random.default_rng(0)
    labels = rng.choice(classes, samples, p=np.arange(1, classes + 1) / (classes * (classes + 1) / 2))
    values = rng.normal(size=(samples, features)) + rng.normal(size=(samples, 1)) + 1
    values[:, :classes] += 2 * np.eye(classes)[labels]
    return values / np.sqrt(values.var(0).sum()), labels


@pytest.mark.parametrize("balanced", [True, False])
@pytest.mark.parametrize(
    ("samples", "features", "classes", "precision"),
    [(30, 29, 2, "float64"), (400, 250, 2, "float64"), (400, 250, 2, "float32"), (90, 20, 4, "float64")],
)
def test_logistic_regression_is_scikit_learns(samples, features, classes, precision, balanced):
    values, labels = study(samples, features, classes)
    path = logistic_path(values.astype(precision), labels, STRENGTHS, balanced)
    for strength, ours in zip(STRENGTHS, path, strict=True):
        weight = "balanced" if balanced else None
        theirs = LogisticRegression(C=strength, class_weight=weight, tol=1e-10, max_iter=1000).fit(values, labels)
        odds = np.exp(ours.logits(values))
        np.testing.assert_allclose(odds / odds.sum(1, keepdims=True), theirs.predict_proba(values), atol=2e-3)


def test_least_squares_in_a_subspace_is_scikit_learns():
    values, labels = study(900, 600, 3)
    path = least_squares_path(values.astype("float32"), labels.astype(float), STRENGTHS)
    for strength, ours in zip(STRENGTHS, path, strict=True):
        theirs = Ridge(alpha=1 / strength).fit(values, labels)
        np.testing.assert_allclose(ours.logits(values)[:, 0], theirs.predict(values), atol=2e-3)


@pytest.mark.parametrize("samples", [40, 1500])
def test_ranking_metrics_count_ties_and_repeats_as_others_do(samples):
    rng = np.random.default_rng(1)
    risks = rng.normal(size=samples).round(1)
    times = rng.exponential(10 / np.exp(risks)).round()
    events = rng.random(samples) < 0.6
    weights = np.vstack([np.ones(samples, int), rng.poisson(1, (2, samples))])
    concordances = metrics.concordance(risks, times, events, weights.astype(float))
    aucs = metrics.auc(risks, events, weights.astype(float))
    for counts, concordance, auc in zip(weights, concordances, aucs, strict=True):
        drawn = np.repeat(np.arange(samples), counts)
        assert concordance == pytest.approx(concordance_index(times[drawn], -risks[drawn], events[drawn]))
        assert auc == pytest.approx(roc_auc_score(events[drawn], risks[drawn]))
