"""From scores to decisions about one person: cut-offs, probabilities and intervals."""

import numpy as np
import scipy

from gnnrai.stats import regression


def youden(scores: np.ndarray, is_case: np.ndarray) -> float:
    """The cut-off with the largest sum of sensitivity and specificity. Scores above it are called cases.

    It lies halfway between two scores. Of equally good ones, the middle one is taken.
    """
    values, places = np.unique(scores, return_inverse=True)
    if len(values) < 2 or is_case.all() or not is_case.any():
        return float(np.median(scores))
    cases_missed = np.bincount(places, is_case).cumsum() / is_case.sum()
    controls_cleared = np.bincount(places, ~is_case).cumsum() / (~is_case).sum()
    index = (controls_cleared - cases_missed)[:-1]
    best = np.flatnonzero(np.isclose(index, index.max()))
    place = best[len(best) // 2]
    return float(values[place : place + 2].mean())


def likelihood_ratio_line(log_odds: np.ndarray, is_case: np.ndarray) -> tuple[float, float]:
    """The intercept and slope that turn a score's log-odds into the log of its likelihood ratio.

    This is Platt's (1999) logistic regression, whose targets stop short of 0 and 1 so that a perfect separation of a
    few samples gives no certainty. Scores that run the wrong way say nothing.
    """
    cases = is_case.sum()
    controls = len(is_case) - cases
    if not (cases and controls and log_odds.std()):
        return 0.0, 0.0
    targets = np.where(is_case, (cases + 1) / (cases + 2), 1 / (controls + 2))
    fit = regression.logistic(log_odds[:, None], targets)
    if fit.coefficients[0] <= 0:
        return 0.0, 0.0
    return float(fit.intercept - np.log(cases / controls)), float(fit.coefficients[0])


def prediction_margin(errors: np.ndarray) -> float:
    """The size that a new error stays below 95 times in 100: the ceil(0.95 (n + 1))-th smallest of n held-out ones.

    Under 19 errors have no such rank, and are taken to be normal.
    """
    rank = int(np.ceil(0.95 * (len(errors) + 1)))
    if rank > len(errors):
        return float(scipy.stats.t.ppf(0.975, len(errors)) * np.sqrt(np.mean(errors**2)))
    return float(np.sort(np.abs(errors))[rank - 1])


def net_benefit(flagged: float, share_with_event: float, threshold: float) -> float:
    """True positives per person, less false ones at the odds of the threshold (Vickers and Elkin 2006).

    `flagged` is the share of people above the threshold, and `share_with_event` is among those.
    """
    return flagged * (share_with_event - (1 - share_with_event) * threshold / (1 - threshold))
