"""Choosing genes by their mutual information with the outcome."""

import numpy as np
import torch
from scipy.special import digamma

from gnnrai.arrays import blocks
from gnnrai.data.tasks.outcome import Outcome

_STRATA = 4
_CELLS_PER_PASS = 2**20


def mutual_information(values: np.ndarray, labels: np.ndarray, neighbours: int, rng: np.random.Generator) -> np.ndarray:
    """Ross's (2014) nearest-neighbour estimate for each column of [sample, feature]:

        digamma(samples) + the mean over samples of (digamma(k) - digamma(its class's size) - digamma(m))

    where m counts the samples of any class that are nearer than its kth neighbour of its own class. It equals
    scikit-learn's `mutual_info_classif`, which builds trees for one column at a time and takes minutes on a genome.
    In one dimension, sorting does the same for all columns at once.
    """
    has_neighbour = np.bincount(labels, minlength=1)[labels] > 1
    values = values[has_neighbour]
    labels = labels[has_neighbour]
    if len(set(labels)) < 2:
        return np.zeros(values.shape[1])
    information = []
    for block in np.array_split(values.T, int(np.ceil(values.size / _CELLS_PER_PASS))):
        points = block + 1e-10 * rng.normal(size=block.shape)  # Breaks ties.
        everyone = torch.as_tensor(np.sort(points, axis=1)).contiguous()
        rounding = 4 * np.spacing(np.abs(points).max())
        total = np.zeros(len(block))
        for label in np.unique(labels):
            members = np.sort(points[:, labels == label], axis=1)
            size = members.shape[1]
            k = min(neighbours, size - 1)
            radius = _distance_to_neighbour(members, k) - rounding
            low = torch.searchsorted(everyone, torch.as_tensor(members - radius).contiguous())
            high = torch.searchsorted(everyone, torch.as_tensor(members + radius).contiguous())
            nearer = (high - low).clamp(min=1).numpy()
            total += (digamma(k) - digamma(size) - digamma(nearer)).sum(1)
        information.append(digamma(len(labels)) + total / len(labels))
    return np.concatenate(information).clip(0)


def _distance_to_neighbour(points: np.ndarray, k: int) -> np.ndarray:
    """For sorted rows. A point's k nearest lie in one of the k + 1 windows of k + 1 points that hold it."""
    size = points.shape[1]
    padded = np.pad(points, [(0, 0), (k, k)], constant_values=(-np.inf, np.inf))
    reaches = []
    for start in range(k + 1):
        first = padded[:, start : start + size]
        last = padded[:, start + k : start + k + size]
        reaches.append(np.maximum(points - first, last - points))
    return np.minimum.reduce(reaches)


def gaussian_information(values: np.ndarray, outcome: Outcome) -> np.ndarray:
    """-log(1 - R²) / 2, the information if feature and outcome are jointly normal. It needs far fewer samples.

    For survival the outcome is each patient's martingale residual, which censored patients have too.
    """
    responses = outcome.responses()
    responses = responses - responses.mean(0)
    r_squared = np.empty(values.shape[1])
    for columns in blocks(values.shape[1], len(values)):
        centred = values[:, columns] - values[:, columns].mean(0)
        fitted = responses @ np.linalg.lstsq(responses, centred, rcond=1e-9)[0]
        r_squared[columns] = np.square(fitted).sum(0) / np.square(centred).sum(0).clip(1e-12)
    return -np.log1p(-r_squared.clip(0, 1 - 1e-9)) / 2


def informative(values: np.ndarray, outcome: Outcome, neighbours: int | None, rng: np.random.Generator) -> np.ndarray:
    """The features with more information than their layer's mean; all of them where none stands out.

    The information is estimated from this many nearest `neighbours` or, without any, as for normal data.
    """
    if neighbours:
        # The estimate needs labels. An outcome that has no classes gives its strata.
        classes = outcome.as_classes()
        known = classes.is_known()
        information = mutual_information(values[known], classes.take(known).strata(_STRATA), neighbours, rng)
    else:
        information = gaussian_information(values, outcome)
    above = information > information.mean()
    return above if above.any() else np.ones_like(above)


def excess_information(values: np.ndarray, outcome: Outcome) -> float:
    """How far a layer's mean information exceeds that of pure noise, freedom / (2 samples), in units of that noise."""
    return max(0.0, 2 * len(values) * gaussian_information(values, outcome).mean() / outcome.freedom - 1)
