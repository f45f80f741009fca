"""The one place where held-out predictions become metrics with confidence intervals."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gnnrai.arrays import mean_present
from gnnrai.data.design import Design
from gnnrai.data.tasks.task import Metric, Task
from gnnrai.names import SAMPLE_ID

COLUMNS = ["model", "metric", "value", "ci_low", "ci_high", "samples"]
_RESAMPLES = 1000


class _Estimate(NamedTuple):
    """`values` holds the real samples' value, then each resample's. `counted` marks the samples that it rests on."""

    values: np.ndarray
    counted: np.ndarray

    def interval(self) -> list[float]:
        return list(np.nanpercentile(self.values[1:], [2.5, 97.5]))


def evaluate(predictions: pd.DataFrame, samples: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Each model's metrics, pooled over folds and averaged over repeats, with 95% intervals.

    Intervals come from resampling donors. All models share the resamples, so the first model's gain over each other,
    such as `auc_minus_ridge`, is paired. A bootstrap is too narrow near a perfect score, so an interval is widened to
    cover the metric's own formula too.

    Where sites are held out, a metric of ranks is the mean over the sites. Pooled, it would compare the scores of
    different models in different sites, and so mostly measure how far each site is shifted.
    """
    samples = samples[samples.index.isin(predictions[SAMPLE_ID])]
    if samples.empty:
        return pd.DataFrame(columns=COLUMNS)
    task = design.task
    outcome = task.outcome(samples)
    donors = design.donors(samples)
    weights = resampling_weights(donors)

    estimates = {}
    for model, rows in predictions.groupby("model", sort=False):
        for name, metric in task.metrics.items():
            estimate = _estimate(metric, rows, samples, task, weights)
            if np.isfinite(estimate.values[0]):
                estimates[model, name] = estimate

    table: list[tuple] = []
    for (model, name), estimate in estimates.items():
        value = estimate.values[0]
        ends = estimate.interval()
        formula = task.metrics[name].interval
        if formula:
            ends += formula(value, outcome.take(estimate.counted), donors[estimate.counted])
        table.append((model, name, value, min(ends), max(ends), estimate.counted.sum()))

    first = predictions["model"].iloc[0]
    for (model, name), estimate in estimates.items():
        if model != first and task.metrics[name].chance is not None and (first, name) in estimates:
            own = estimates[first, name]
            gain = _Estimate(own.values - estimate.values, own.counted)
            table.append((first, f"{name}_minus_{model}", gain.values[0], *gain.interval(), gain.counted.sum()))
    return pd.DataFrame(table, columns=COLUMNS)


def resampling_weights(donors: np.ndarray) -> np.ndarray:
    """[1 + resample, sample]: all samples once, and then how often each sample's donor is drawn."""
    count = donors.max() + 1
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    return np.vstack([np.ones(count), draws])[:, donors]


def _estimate(metric: Metric, rows: pd.DataFrame, samples: pd.DataFrame, task: Task, weights: np.ndarray) -> _Estimate:
    outcome = task.outcome(samples)
    site = task.design.hold_out
    is_within_sites = site in samples and metric.of_ranks
    sites = rows[SAMPLE_ID].map(samples[site]).to_numpy() if is_within_sites else np.zeros(len(rows))
    by_part = []
    for _, part in rows.groupby(["repeat", sites]):
        places = samples.index.get_indexer(part[SAMPLE_ID])
        with np.errstate(invalid="ignore", divide="ignore"):  # A resample, or a group of samples, can lack a class.
            by_part.append(metric.compute(task.scores(part), outcome.take(places), weights[:, places]))
    counted = samples.index.isin(rows[SAMPLE_ID])
    if metric.of_groups:
        counted &= outcome.groups >= 0
    return _Estimate(mean_present(by_part), counted)


def evaluate_pairs(predictions: pd.DataFrame, samples: pd.DataFrame, design: Design) -> pd.DataFrame:
    """With more than two classes, each pair's AUC among the samples of those two, by the odds of one to the other."""
    tables = []
    for pair in design.task.pairs():
        first, second = pair.classes
        members = samples[pair.task.is_known(samples)]
        rows = predictions[predictions[SAMPLE_ID].isin(members.index)]
        both = rows[f"score_{first}"] + rows[f"score_{second}"]
        table = evaluate(rows.assign(score=(rows[f"score_{second}"] / both).fillna(0.5)), members, pair)
        tables.append(table[table["metric"] == "auc"].assign(class_a=first, class_b=second))
    columns = ["class_a", "class_b", *COLUMNS]
    tables = [table[columns] for table in tables if len(table)]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=columns)
