"""q-values that give more room to the features, and the directions, that other information favours.

Benjamini and Hochberg's procedure keeps its error rate with weights that average 1 and are independent of the null
features' own p-values (Genovese et al. 2006). So what a feature's links say is first freed of its own noise, and its
weight comes from a model that was fitted to other features (Ignatiadis and Huber 2021).
"""

from collections.abc import Sequence

import numpy as np
import scipy

from gnnrai.stats.follow_up import LEAST_FEATURES
from gnnrai.stats.side_information import Links, Outside

_FOLDS = 5
_TRUE_Z = np.array([2.0, 3.0, 5.0])
"""The sizes that the model expects of real effects."""
_MOST_Z = 10
_EVEN_SHARE = 0.2
"""This share of all weight is spread evenly, so that a feature without support is never ruled out."""
_LEAST_GAIN = 4
"""The log likelihood that the side information must add, beside 1 for each of its terms, to be used."""
_RIDGE = 1


def direction_weights(z: np.ndarray, layers: Sequence[np.ndarray], sources: Sequence[Links | Outside]) -> np.ndarray:
    """[2, feature]: the weights of a fall and of a rise. Within each of the `layers` (positions), both average 1."""
    signed = []
    unsigned = []
    lowest_slopes = []
    for source in sources:
        if isinstance(source, Links):
            signed.append(source.direction(z))
            lowest_slopes.append(0 if source.alike else -np.inf)
            if not source.inferred:
                unsigned.append(source.strength(z))
        elif source.is_signed:
            signed.append(source.values)
            lowest_slopes.append(-np.inf)
        else:
            unsigned.append(source.values)
    weights = np.ones((2, len(z)))
    if not sources:
        return weights
    terms = np.array([*signed, *unsigned]).T
    by_direction = np.array([terms, terms])
    by_direction[0, :, : len(signed)] *= -1
    lowest = np.append(lowest_slopes, np.full(len(unsigned), -np.inf))
    for layer in layers:
        speaks = terms[layer].any(0)
        if len(layer) >= LEAST_FEATURES and speaks.any():
            weights[:, layer] = _layer_weights(z[layer], by_direction[:, layer][:, :, speaks], lowest[speaks])
    return weights


def _layer_weights(z: np.ndarray, terms: np.ndarray, lowest: np.ndarray) -> np.ndarray:
    """From terms [direction, feature, term], and the lowest slope that each term may have."""
    shifts = np.outer([-1, 1], z.clip(-_MOST_Z, _MOST_Z))[:, :, None] * _TRUE_Z
    ratios = np.exp(shifts - _TRUE_Z**2 / 2).mean(2)
    folds = np.random.default_rng(0).permutation(len(z)) % _FOLDS
    weights = np.ones((2, len(z)))
    for fold in range(_FOLDS):
        others = folds != fold
        _, without = _fit(ratios[:, others], terms[:, others, :0], lowest[:0])
        coefficients, with_terms = _fit(ratios[:, others], terms[:, others], lowest)
        if with_terms - without > _LEAST_GAIN + len(lowest):
            chances = _chances(terms, coefficients)
            weights[:, ~others] = _EVEN_SHARE + (1 - _EVEN_SHARE) * chances[:, ~others] / chances.mean()
    return weights


def _chances(terms: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """[direction, feature]: the chance of a real fall and of a real rise. The log odds against no effect are linear."""
    odds = np.exp((coefficients[0] + terms @ coefficients[1:]).clip(-30, 30))
    return odds / (1 + odds.sum(0))


def _fit(ratios: np.ndarray, terms: np.ndarray, lowest: np.ndarray) -> tuple[np.ndarray, float]:
    """The likeliest coefficients and their log likelihood, from each direction's likelihood ratio against no effect."""

    def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        chances = _chances(terms, coefficients)
        likelihoods = 1 - chances.sum(0) + (chances * ratios).sum(0)
        surprises = chances * ratios / likelihoods - chances
        slopes = coefficients[1:]
        gradient = np.append(-surprises.sum(), _RIDGE * slopes - np.tensordot(surprises, terms, 2))
        return _RIDGE * slopes @ slopes / 2 - np.log(likelihoods).sum(), gradient

    start = np.append(-3, np.zeros(len(lowest)))
    bounds = scipy.optimize.Bounds(np.append(-12, lowest), np.append(3, np.full(len(lowest), np.inf)))
    best = scipy.optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-7})
    return best.x, -best.fun


def weighted_q_values(p_values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """One family's q-values, which are NaN where the p-value is. None is smaller than its feature's own p-value."""
    known = ~np.isnan(p_values)
    q_values = np.full(len(p_values), np.nan)
    weighted = (p_values[known] / weights[known]).clip(max=1)
    q_values[known] = np.maximum(scipy.stats.false_discovery_control(weighted), p_values[known])
    return q_values
