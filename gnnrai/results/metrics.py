"""The one place where held-out predictions become metrics with confidence intervals."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from gnnrai.data.cohort import SAMPLE_ID, Design

RIDGE = "ridge"
AUC_GAIN = "auc_minus_ridge"
COLUMNS = ["model", "metric", "value", "ci_low", "ci_high", "samples"]
_RESAMPLES = 1000
_Z = 1.96

Metric = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""(probabilities [sample, class], labels [sample], weights [resample, sample]) to a value per resample."""


def score_columns(probabilities: np.ndarray, classes: tuple[str, ...]) -> dict[str, np.ndarray]:
    """`score` is the probability of not being the reference class. More than two classes get a column each."""
    each = {f"score_{name}": probabilities[:, code] for code, name in enumerate(classes) if len(classes) > 2}
    return {"score": probabilities[:, 1:].sum(1), **each}


def probabilities(predictions: pd.DataFrame, classes: tuple[str, ...]) -> np.ndarray:
    if len(classes) > 2:
        return predictions[[f"score_{name}" for name in classes]].to_numpy()
    return np.column_stack([1 - predictions["score"], predictions["score"]])


def _binary_auc(scores: np.ndarray, positive: np.ndarray, weights: np.ndarray) -> np.ndarray:
    order = np.argsort(scores)
    ties = np.unique(scores[order], return_index=True)[1]
    cases, controls = (np.add.reduceat((weights * side)[:, order], ties, axis=1) for side in (positive, ~positive))
    return (cases * (controls.cumsum(1) - controls / 2)).sum(1) / (cases.sum(1) * controls.sum(1))


def auc(scores: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """With more than two classes, the mean over classes of each one against the rest."""
    codes = [1] if scores.shape[1] == 2 else np.unique(labels)
    return np.mean([_binary_auc(scores[:, code], labels == code, weights) for code in codes], axis=0)


def accuracy(scores: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights @ (scores.argmax(1) == labels) / weights.sum(1)


def balanced_accuracy(scores: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.mean([accuracy(scores, labels, weights * (labels == code)) for code in np.unique(labels)], axis=0)


METRICS: dict[str, Metric] = {"auc": auc, "accuracy": accuracy, "balanced_accuracy": balanced_accuracy}


def evaluate(predictions: pd.DataFrame, samples: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Each model's metrics, pooled over folds and averaged over repeats, with 95% intervals.

    Intervals come from resampling donors. All models share the resamples, so the gain over ridge is paired. A
    bootstrap is too narrow near a perfect score, so each interval is widened to cover the score interval too.
    """
    samples = samples[samples.index.isin(predictions[SAMPLE_ID])]
    if samples.empty:
        return pd.DataFrame(columns=COLUMNS)
    labels, donors = design.codes(samples), design.donors(samples)
    count = donors.max() + 1
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    weights = np.vstack([np.ones(count), draws])[:, donors]
    rows: list[tuple[object, ...]] = []
    aucs = {}
    for model, its_rows in predictions.groupby("model", sort=False):
        repeats = [
            (probabilities(part, design.classes), samples.index.get_indexer(part[SAMPLE_ID]))
            for _, part in its_rows.groupby("repeat")
        ]
        scored = samples.index.isin(its_rows[SAMPLE_ID])
        sizes = np.array([len(set(donors[scored & (labels == code)])) for code in np.unique(labels[scored])])
        for name, metric in METRICS.items():
            with np.errstate(invalid="ignore"):  # A resample, or a group of samples, can lack a class.
                values = np.mean([metric(scores, labels[at], weights[:, at]) for scores, at in repeats], axis=0)
            if np.isfinite(values[0]):
                low, high = np.nanpercentile(values[1:], [2.5, 97.5])
                floor, ceiling = _score_interval(name, values[0], sizes, len(set(donors[scored])))
                rows.append((model, name, values[0], min(low, floor), max(high, ceiling), scored.sum()))
                if name == "auc":
                    aucs[model] = values, scored.sum()
    for model, (values, size) in aucs.items():
        if model != RIDGE and RIDGE in aucs:
            gain = values - aucs[RIDGE][0]
            rows.append((model, AUC_GAIN, gain[0], *np.nanpercentile(gain[1:], [2.5, 97.5]), size))
    return pd.DataFrame(rows, columns=COLUMNS)


def _score_interval(metric: str, value: float, class_sizes: np.ndarray, donors: int) -> tuple[float, float]:
    """The true values under which `value` is within 1.96 standard errors: Wilson's interval, or Newcombe's for AUC."""
    truth = np.append(np.linspace(0, 1, 2001), value)
    variance = truth * (1 - truth)
    if metric == "auc":
        spread = 1 + (class_sizes.sum() / 2 - 1) * ((1 - truth) / (2 - truth) + truth / (1 + truth))
        variance *= spread * np.mean(1 / (class_sizes * (class_sizes.sum() - class_sizes)))
    else:
        variance *= 1 / donors if metric == "accuracy" else np.mean(1 / class_sizes) / len(class_sizes)
    plausible = truth[(truth - value) ** 2 <= _Z**2 * variance + 1e-12]
    return plausible.min(), plausible.max()
