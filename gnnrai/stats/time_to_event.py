"""Cox's partial likelihood and what is built on it, and survival curves that are read thousands of times."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy


class Steps(NamedTuple):
    """A step function of time. `values` has one more entry than `times`: the first holds before the first step."""

    times: np.ndarray
    values: np.ndarray

    def at(self, times: np.ndarray | float) -> np.ndarray:
        return self.values[np.searchsorted(self.times, times, side="right")]

    def just_before(self, times: np.ndarray) -> np.ndarray:
        return self.values[np.searchsorted(self.times, times, side="left")]


def _sums_from(values: np.ndarray, times: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """[start, ...]: the sum of values [sample, ...] over the samples that are still followed at each start."""
    order = np.argsort(times)
    remaining = values[order][::-1].cumsum(0)[::-1]
    return remaining[np.searchsorted(times[order], starts)]


def kaplan_meier(times: np.ndarray, events: np.ndarray) -> Steps:
    event_times, deaths = np.unique(times[events], return_counts=True)
    at_risk = _sums_from(np.ones(len(times)), times, event_times)
    return Steps(event_times, np.append(1, np.cumprod(1 - deaths / at_risk)))


def baseline_hazard(log_hazards: np.ndarray, times: np.ndarray, events: np.ndarray) -> Steps:
    """Breslow's cumulative hazard H. A patient survives past t with the chance exp(-H(t) exp(log hazard))."""
    event_times, deaths = np.unique(times[events], return_counts=True)
    at_risk = _sums_from(np.exp(log_hazards), times, event_times)
    return Steps(event_times, np.append(0, np.cumsum(deaths / at_risk)))


def weights_at(horizon: float, times: np.ndarray, events: np.ndarray) -> np.ndarray:
    """Weights under which the patients whose state at the horizon is known stand for all (Uno et al. 2007).

    An event at t weighs 1 / G(t-), and a survivor 1 / G(horizon), where G is the chance of still being followed.
    """
    end_times, ends = np.unique(times[~events], return_counts=True)
    # An event comes before an end of follow-up at the same time.
    followed = ends + len(times) - np.sort(times).searchsorted(end_times, "right")
    still_followed = Steps(end_times, np.append(1, np.cumprod(1 - ends / followed)))
    is_case = events & (times <= horizon)
    chances = np.where(is_case, still_followed.just_before(times), still_followed.at(horizon))
    return (is_case | (times > horizon)) / chances.clip(1e-12)


class PartialLikelihood:
    """Cox's, with Efron's handling of ties. `terms` is [sample, term].

    The k-th of d events at one time (from k = 0) is set against those at risk, in which the d count 1 - k / d each.
    """

    def __init__(self, terms: np.ndarray, times: np.ndarray, events: np.ndarray) -> None:
        order = np.argsort(times, kind="stable")
        self.terms = (terms - terms.mean(0))[order]
        self.times = times[order]
        self.events = events[order]
        self.event_times = self.times[self.events]
        _, self.first_of_tie, self.tie, sizes = np.unique(self.event_times, True, True, True)
        self.shares = (np.arange(len(self.tie)) - self.first_of_tie[self.tie]) / sizes[self.tie]

    def _over_ties(self, values: np.ndarray) -> np.ndarray:
        """[event, ...]: the sum of values [event, ...] over the events at the same time."""
        return np.add.reduceat(values, self.first_of_tie)[self.tie]

    def _at_risk(self, values: np.ndarray) -> np.ndarray:
        """[event, column], from [sample, column]."""
        tied = self._over_ties(values[self.events])
        return _sums_from(values, self.times, self.event_times) - self.shares[:, None] * tied

    def at(self, coefficients: np.ndarray, weights: np.ndarray | float = 1) -> tuple[float, np.ndarray, np.ndarray]:
        """The log likelihood, its gradient and the information. The last two can weigh each event's part."""
        log_hazards = self.terms @ coefficients
        log_hazards -= log_hazards.max()
        hazards = np.exp(log_hazards)[:, None]
        totals = self._at_risk(hazards)[:, 0]
        means = self._at_risk(hazards * self.terms) / totals[:, None]
        value = log_hazards[self.events].sum() - np.log(totals).sum()
        gradient = ((self.terms[self.events] - means).T * weights).sum(1)

        exposure = Steps(self.event_times, np.append(0, np.cumsum(weights / totals))).at(self.times)
        exposure[self.events] -= self._over_ties(self.shares * weights / totals)
        information = (self.terms.T * exposure) @ (hazards * self.terms) - (means.T * weights) @ means
        return value, gradient, information

    def proportional_hazards(self, coefficients: np.ndarray, blocks: Sequence[np.ndarray]) -> list[tuple[float, float]]:
        """For each block of terms, the chi-squared and p of the score test that its effect changes with time.

        This is Grambsch and Therneau's (1994) test for adding terms * g(t), where g is the Kaplan-Meier share of
        patients who have had the event. With U and I weighted by powers of g, the statistic is

            U(g)' (I(g²) - I(g) I(1)⁻¹ I(g))⁻¹ U(g).
        """
        passed = 1 - kaplan_meier(self.times, self.events).just_before(self.event_times)
        passed -= passed.mean()
        _, _, plain = self.at(coefficients)
        _, scores, mixed = self.at(coefficients, passed)
        _, _, squared = self.at(coefficients, passed**2)
        variance = squared - mixed @ np.linalg.pinv(plain, hermitian=True) @ mixed
        tests = []
        for block in blocks:
            statistic = scores[block] @ np.linalg.pinv(variance[np.ix_(block, block)], hermitian=True) @ scores[block]
            tests.append((float(statistic), float(scipy.stats.chi2.sf(statistic, len(block)))))
        return tests
