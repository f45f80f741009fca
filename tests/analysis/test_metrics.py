import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lifelines.utils import concordance_index
from scipy.stats import binomtest, norm
from sklearn import metrics as reference

from gnnrai import Design
from gnnrai.analysis import metrics
from gnnrai.data.tasks.class_outcome import ClassOutcome
from gnnrai.stats.metrics import concordance

DESIGN = Design(label="label", classes=("a", "b"))


@given(st.integers(0, 10_000), st.integers(2, 4))
def test_weighted_metrics_match_scikit_learn(seed, classes):
    rng = np.random.default_rng(seed)
    labels, weights = np.arange(30) % classes, rng.integers(1, 4, 30)
    scores = rng.integers(1, 4, (30, classes)).astype(float)
    scores /= scores.sum(1, keepdims=True)
    for_auc, chosen = scores[:, 1] if classes == 2 else scores, scores.argmax(1)
    expected = {
        "auc": reference.roc_auc_score(labels, for_auc, sample_weight=weights, multi_class="ovr"),
        "accuracy": reference.accuracy_score(labels, chosen, sample_weight=weights),
        "balanced_accuracy": reference.balanced_accuracy_score(labels, chosen, sample_weight=weights),
    }
    task = Design(label="label", classes=tuple("abcd"[:classes])).task
    outcome = ClassOutcome(labels, classes)
    ours = {name: metric.compute(scores, outcome, weights[None])[0] for name, metric in task.metrics.items()}
    assert ours == pytest.approx(expected)


def evaluated(labels, scores, donors=None):
    samples = pd.DataFrame({"label": np.where(labels, "b", "a"), "donor": donors})
    rows = pd.DataFrame({"sample_id": samples.index, "model": "m", "repeat": 0, "score": scores})
    design = DESIGN if donors is None else DESIGN.model_copy(update={"group": "donor"})
    return metrics.evaluate(rows, samples, design).set_index("metric")


def test_auc_intervals_cover_the_truth():
    rng, labels, truth = np.random.default_rng(0), np.arange(60) < 25, norm.cdf(1.2 / 2**0.5)
    rows = [evaluated(labels, norm.cdf(rng.normal(1.2 * labels))).loc["auc"] for _ in range(150)]
    assert 0.92 <= np.mean([row["ci_low"] <= truth <= row["ci_high"] for row in rows]) <= 0.995


def test_a_perfect_score_keeps_an_honest_interval():
    labels = np.arange(20) < 10
    table = evaluated(labels, labels * 0.8 + 0.1)
    assert table.at["accuracy", "ci_low"] == pytest.approx(
        binomtest(20, 20).proportion_ci(method="wilson").low, abs=1e-3
    )
    assert table.at["auc", "ci_low"] < 0.85


def test_copies_of_a_donor_do_not_narrow_the_interval():
    labels = np.arange(40) < 20
    scores = norm.cdf(np.random.default_rng(0).normal(labels))
    once, copied = evaluated(labels, scores), evaluated(labels.repeat(5), scores.repeat(5), np.arange(40).repeat(5))
    pd.testing.assert_frame_equal(once.drop(columns="samples"), copied.drop(columns="samples"))


@given(st.integers(0, 10_000))
def test_concordance_matches_lifelines_with_ties_and_weights(seed):
    rng = np.random.default_rng(seed)
    times, risk, weights = rng.integers(1, 9, 30), rng.integers(0, 5, 30) * 1.0, rng.integers(1, 3, 30)
    events = rng.random(30) < 0.6
    ours = concordance(risk, times, events, weights[None])[0]
    assert ours == pytest.approx(concordance_index(*(part.repeat(weights) for part in (times, -risk, events))))


def test_with_sites_held_out_the_auc_is_the_mean_within_sites():
    rng = np.random.default_rng(0)
    samples = pd.DataFrame({"label": np.resize(["a", "b"], 90), "site": np.repeat(["north", "south", "west"], 30)})
    samples.loc[60:, "label"] = "a"
    is_case = samples["label"] == "b"
    score = is_case + rng.normal(size=90) + np.repeat([0, 5, 10], 30)
    rows = pd.DataFrame({"sample_id": samples.index, "model": "m", "repeat": 0, "score": score})
    table = metrics.evaluate(rows, samples, Design(label="label", classes=("a", "b"), hold_out="site")).set_index(
        "metric"
    )
    by_site = [reference.roc_auc_score(is_case[start : start + 30], score[start : start + 30]) for start in (0, 30)]
    assert table.at["auc", "value"] == pytest.approx(np.mean(by_site))
