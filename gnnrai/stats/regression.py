"""Logistic, Cox and linear regression on a few terms, with the covariance of their estimates.

A verdict needs two such fits, and a cross-validation hundreds. Each takes about a millisecond here, and the tests hold
the answers to R's.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy

from gnnrai.stats.time_to_event import PartialLikelihood

SLIGHT_PENALTY = 1e-6
"""It keeps an estimate finite where a term separates the outcomes, and changes no other."""
_MOST_STEPS = 100
_MOST_HALVINGS = 30

Likelihood = Callable[[np.ndarray], tuple[float, np.ndarray, np.ndarray]]
"""From coefficients to the log likelihood, its gradient, and the information matrix."""


class Estimates(NamedTuple):
    """`freedom` is that of the residuals, and infinite where the tests are asymptotic."""

    intercept: float
    coefficients: np.ndarray
    errors: np.ndarray
    log_likelihood: float
    freedom: float = np.inf

    def linear(self, terms: np.ndarray) -> np.ndarray:
        return self.intercept + terms @ self.coefficients

    def margins(self) -> np.ndarray:
        """Half the width of each coefficient's 95% interval."""
        return scipy.stats.t.ppf(0.975, self.freedom) * self.errors

    def p_values(self) -> np.ndarray:
        """Wald's test of each coefficient."""
        return 2 * scipy.stats.t.sf(np.abs(self.coefficients / self.errors), self.freedom)


def _maximise(likelihood: Likelihood, penalties: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Newton's method on the log likelihood minus sum(penalties * coefficients²) / 2, with each step halved until it
    gains. Returns the coefficients, their standard errors and the log likelihood.
    """
    coefficients = np.zeros(len(penalties))
    value, gradient, information = likelihood(coefficients)
    for _ in range(_MOST_STEPS):
        slope = gradient - penalties * coefficients
        step = np.linalg.solve(information + np.diag(penalties), slope)
        if step @ slope < 1e-10:
            break
        before = value - penalties @ coefficients**2 / 2
        for _ in range(_MOST_HALVINGS):
            trial = coefficients + step
            with np.errstate(all="ignore"):  # A step that overflows gives NaN, and is halved.
                at_trial = likelihood(trial)
            if np.isfinite(at_trial[2]).all() and at_trial[0] - penalties @ trial**2 / 2 >= before:
                break
            step /= 2
        else:
            break
        coefficients = trial
        value, gradient, information = at_trial
    variances = np.diag(np.linalg.inv(information + np.diag(penalties)))
    return coefficients, np.sqrt(np.abs(variances)), value


def _with_intercept(terms: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(terms)), terms])


def logistic(terms: np.ndarray, cases: np.ndarray, penalty: float = SLIGHT_PENALTY) -> Estimates:
    """`terms` is [sample, term]. `cases` holds 0 and 1, or shares between them."""
    design = _with_intercept(terms)

    def likelihood(coefficients: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        log_odds = design @ coefficients
        chances = scipy.special.expit(log_odds)
        value = cases @ log_odds - np.logaddexp(0, log_odds).sum()
        return value, (cases - chances) @ design, (design.T * chances * (1 - chances)) @ design

    penalties = np.append(SLIGHT_PENALTY, np.full(terms.shape[1], penalty))
    coefficients, errors, value = _maximise(likelihood, penalties)
    return Estimates(coefficients[0], coefficients[1:], errors[1:], value)


def cox(terms: np.ndarray, times: np.ndarray, events: np.ndarray, penalty: float = SLIGHT_PENALTY) -> Estimates:
    """With Efron's handling of ties. The intercept makes the mean log hazard zero."""
    likelihood = PartialLikelihood(terms, times, events)
    coefficients, errors, value = _maximise(likelihood.at, np.full(terms.shape[1], penalty))
    return Estimates(-terms.mean(0) @ coefficients, coefficients, errors, value)


def linear(terms: np.ndarray, values: np.ndarray, penalty: float = SLIGHT_PENALTY) -> Estimates:
    design = _with_intercept(terms)
    penalties = np.append(0, np.full(terms.shape[1], penalty))
    inverse = np.linalg.inv(design.T @ design + np.diag(penalties))
    coefficients = inverse @ design.T @ values
    squares = max(np.sum((values - design @ coefficients) ** 2), np.finfo(float).tiny)
    freedom = max(1, len(values) - design.shape[1])
    errors = np.sqrt(np.diag(inverse) * squares / freedom)
    log_likelihood = -len(values) / 2 * (np.log(2 * np.pi * squares / len(values)) + 1)
    return Estimates(coefficients[0], coefficients[1:], errors[1:], log_likelihood, freedom)


def nested_test(smaller: Estimates, larger: Estimates, samples: int, inflation: float = 1) -> float:
    """The p of the terms that the larger model adds: by the likelihood ratio or, for linear models, by F.

    `inflation` is how many times its usual size the statistic is expected to be when those terms add nothing.
    """
    added = len(larger.coefficients) - len(smaller.coefficients)
    ratio = 2 * max(0, larger.log_likelihood - smaller.log_likelihood)
    if np.isinf(larger.freedom):
        return float(scipy.stats.chi2.sf(ratio / inflation, added))
    statistic = np.expm1(min(ratio / samples, 700)) * larger.freedom / added
    return float(scipy.stats.f.sf(statistic / inflation, added, larger.freedom))
