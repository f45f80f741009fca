"""The one place where held-out predictions become metrics with confidence intervals."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from gnnrai.arrays import mean_present
from gnnrai.data.design import Design
from gnnrai.data.tasks.outcome import Outcome
from gnnrai.data.tasks.task import Metric, Task
from gnnrai.models.large_cohorts import MANY_SAMPLES
from gnnrai.names import SAMPLE_ID

COLUMNS = ["model", "metric", "value", "ci_low", "ci_high", "samples"]
_RESAMPLES = 1000
_RESAMPLES_OF_MANY = 100
"""With many donors a metric is normally distributed, and the resamples only have to give its standard error."""
_FEWEST_FOR_NORMAL = 100
_WEIGHTS_PER_PASS = 2**21
_STUDENTS_T = 1.984
"""The 97.5th percentile, with 99 degrees of freedom."""


class _Estimate(NamedTuple):
    """`values` holds the real samples' value, then each resample's. `counted` marks the samples that it rests on."""

    values: np.ndarray
    counted: np.ndarray


class _Part(NamedTuple):
    """Predictions that are scored together, with their samples' places in the sheet."""

    scores: np.ndarray
    places: np.ndarray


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
    weights = resampling_weights(donors, resample_count(outcome, donors))

    estimates = {}
    for model, rows in predictions.groupby("model", sort=False):
        pooled = _parts(rows, samples, task, None)
        by_site = _parts(rows, samples, task, design.hold_out) if design.hold_out in samples else pooled
        for name, metric in task.metrics.items():
            estimate = _estimate(metric, by_site if metric.of_ranks else pooled, outcome, weights)
            if np.isfinite(estimate.values[0]):
                estimates[model, name] = estimate

    table: list[tuple] = []
    for (model, name), estimate in estimates.items():
        value = estimate.values[0]
        ends = interval(estimate.values)
        formula = task.metrics[name].interval
        if formula:
            ends += formula(value, outcome.take(estimate.counted), donors[estimate.counted])
        table.append((model, name, value, min(ends), max(ends), estimate.counted.sum()))

    first = predictions["model"].iloc[0]
    for (model, name), estimate in estimates.items():
        if model != first and task.metrics[name].chance is not None and (first, name) in estimates:
            own = estimates[first, name]
            gain = _Estimate(own.values - estimate.values, own.counted)
            table.append((first, f"{name}_minus_{model}", gain.values[0], *interval(gain.values), gain.counted.sum()))
    return pd.DataFrame(table, columns=COLUMNS)


def interval(values: np.ndarray) -> list[float]:
    """The 95% interval, from the real samples' value and then each resample's."""
    value = values[0]
    resampled = values[1:]
    if len(resampled) == _RESAMPLES:
        return list(np.nanpercentile(resampled, [2.5, 97.5]))
    margin = _STUDENTS_T * np.nanstd(resampled, ddof=1)
    # A share or a correlation cannot pass 1.
    ceiling = 1 if np.nanmax(resampled) <= 1 else np.inf
    return [value - margin, min(value + margin, ceiling)]


def resample_count(outcome: Outcome, donors: np.ndarray) -> int:
    """A metric that rests on a few cases is skewed, however many controls there are."""
    is_normal = donors.max() >= MANY_SAMPLES and outcome.scarcest() >= _FEWEST_FOR_NORMAL
    return _RESAMPLES_OF_MANY if is_normal else _RESAMPLES


def resampling_weights(donors: np.ndarray, resamples: int = _RESAMPLES) -> np.ndarray:
    """[1 + resample, sample]: all samples once, and then how often each sample's donor is drawn."""
    return _draws(int(donors.max()) + 1, resamples)[donors].T


@lru_cache(maxsize=2)
def _draws(donors: int, resamples: int) -> np.ndarray:
    """[donor, 1 + resample]. Every gene set of a run asks for the same."""
    draws = np.random.default_rng(0).multinomial(donors, np.full(donors, 1 / donors), resamples)
    return np.ascontiguousarray(np.vstack([np.ones(donors), draws]).T)


def _parts(rows: pd.DataFrame, samples: pd.DataFrame, task: Task, site: str | None) -> list[_Part]:
    """One for each repeat and, if that column is named, each site."""
    scores = task.scores(rows)
    places = samples.index.get_indexer(rows[SAMPLE_ID])
    keys = rows["repeat"].to_numpy() * len(samples)
    if site:
        keys = keys + pd.factorize(samples[site])[0][places]
    return [_Part(scores[keys == key], places[keys == key]) for key in np.unique(keys)]


def _estimate(metric: Metric, parts: list[_Part], outcome: Outcome, weights: np.ndarray) -> _Estimate:
    counted = np.zeros(weights.shape[1], bool)
    by_part = []
    for scores, places in parts:
        counted[places] = True
        of_part = outcome.take(places)
        passes = np.array_split(weights, 1 + weights.size // _WEIGHTS_PER_PASS)
        with np.errstate(invalid="ignore", divide="ignore"):  # A resample, or a group of samples, can lack a class.
            by_part.append(np.concatenate([metric.compute(scores, of_part, some[:, places]) for some in passes]))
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
