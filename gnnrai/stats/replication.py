"""Whether a list of genes keeps its directions in new samples, and the two studies' effects pooled."""

from typing import NamedTuple

import numpy as np
import scipy

from gnnrai.stats import rotations

_ROTATIONS = 9999


class Agreement(NamedTuple):
    """`agreeing` genes keep their sign, where chance alone gives `chance_low` to `chance_high` in 95% of studies.

    `sign_p` is the chance of as many or more. `p_value` tests the genes together, and also weighs how far each goes.
    """

    agreeing: int
    chance_low: int
    chance_high: int
    sign_p: float
    p_value: float


class Pooled(NamedTuple):
    effects: np.ndarray
    errors: np.ndarray
    difference_p: np.ndarray


def agreement(signs: np.ndarray, z: np.ndarray, residuals: np.ndarray, freedom: int) -> Agreement:
    """From the genes' expected signs, and their z and unit residuals [row, gene] in the new samples.

    Co-expressed genes agree or disagree together, so the count is compared with rotations of the new outcome, and not
    with tosses of a coin. With each gene's correlation r with the outcome, and its residuals e, the joint test is

        t = sqrt(freedom) * sum(sign * r) / |sum(sign * sqrt(1 - r²) * e)|
    """
    correlations = signs * rotations.correlations(z, freedom)
    aligned = signs * residuals
    agreeing = int((correlations > 0).sum())
    by_chance = np.hstack([(block > 0).sum(1) for block in rotations.null_draws(correlations, aligned, _ROTATIONS)])
    low, high = np.quantile(by_chance, [0.025, 0.975], method="nearest")
    sign_p = ((by_chance >= agreeing).sum() + 1) / (_ROTATIONS + 1)

    noise = np.linalg.norm(aligned @ np.sqrt(1 - correlations**2))
    t = np.sqrt(freedom) * correlations.sum() / max(noise, 1e-12)
    return Agreement(agreeing, int(low), int(high), float(sign_p), float(scipy.stats.t.sf(t, freedom)))


def pooled(effects: np.ndarray, errors: np.ndarray) -> Pooled:
    """The inverse-variance mean of two studies' effects [study, gene], and the test of whether they differ."""
    weights = errors**-2.0
    mean = (weights * effects).sum(0) / weights.sum(0)
    difference = (effects[0] - effects[1]) / np.sqrt((errors**2).sum(0))
    return Pooled(mean, weights.sum(0) ** -0.5, 2 * scipy.stats.norm.sf(np.abs(difference)))
