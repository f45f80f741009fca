"""A Cox model for each feature, all at once, with Efron's rule for tied times and a baseline hazard for each batch."""

from typing import NamedTuple

import numpy as np
import scipy

from gnnrai.stats.feature_tests import FeatureTests, TestDesign, group_means, passes, unit_length, z_of
from gnnrai.stats.log_rank import martingale_residuals
from gnnrai.stats.moderated import fit_stratum

_MOST_STEPS = 30
_SETTLED = 1e-6
"""Newton's method stops when its next step would add less than this to twice the log likelihood."""
_RIDGE = 1e-6
"""Keeps the information invertible where fixed columns depend on each other."""
_LEAST_EVENTS = 3


class _Model(NamedTuple):
    """coefficients: [model, column]. log_likelihood: [model]. covariance: [model, column, column]."""

    coefficients: np.ndarray
    log_likelihood: np.ndarray
    covariance: np.ndarray


class _RiskSets:
    """For samples in order of batch, and then of falling time. Each range is a pair of arrays: starts and ends."""

    def __init__(self, times: np.ndarray, events: np.ndarray, batches: np.ndarray) -> None:
        self.events = np.flatnonzero(events)
        is_new_moment = np.append(True, (np.diff(times) != 0) | (np.diff(batches) != 0))
        moments = is_new_moment.cumsum()
        event_moments = moments[self.events]
        event_batches = batches[self.events]
        # The samples at risk at each event, the events tied with it, and the events at which each sample is at risk.
        self.at_risk = batches.searchsorted(event_batches), moments.searchsorted(event_moments, "right")
        self.tied = event_moments.searchsorted(event_moments), event_moments.searchsorted(event_moments, "right")
        self.faced = event_moments.searchsorted(moments), event_batches.searchsorted(batches, "right")

    def derivatives(
        self, columns: np.ndarray, observed: np.ndarray, coefficients: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The log likelihood, score and information, from columns [model, sample, column] and observed [model, sample].

        With r = exp(columns · coefficients), the k-th of d tied events (from k = 0) has

            total = the sum of r over those at risk - k / d * the sum of r over the tied

        and adds log r - log total to the log likelihood.
        """
        log_risk = (columns @ coefficients[:, :, None])[:, :, 0]
        log_risk = (log_risk - log_risk.max(1, keepdims=True)).clip(-500)
        risk = np.exp(log_risk) * observed
        counts = observed[:, self.events].astype(float)
        earlier_ties = _range_sums(counts, (self.tied[0], np.arange(len(self.events))))
        fractions = earlier_ties / _range_sums(counts, self.tied).clip(1)

        def totals(values: np.ndarray) -> np.ndarray:
            among_tied = _range_sums(values[:, self.events], self.tied)
            return _range_sums(values, self.at_risk) - fractions[:, :, None] * among_tied

        total = totals(risk[:, :, None])[:, :, 0].clip(1e-100)
        hazard = counts / total
        means = totals(risk[:, :, None] * columns) * hazard[:, :, None]
        cumulative_hazard = _range_sums(hazard, self.faced)
        cumulative_hazard[:, self.events] -= _range_sums(hazard * fractions, self.tied)
        expected = risk * cumulative_hazard

        log_likelihood = (counts * (log_risk[:, self.events] - np.log(total))).sum(1)
        score = (counts[:, None] @ columns[:, self.events])[:, 0] - means.sum(1)
        information = (columns * expected[:, :, None]).mT @ columns - means.mT @ means
        return log_likelihood, score, information

    def fit(self, columns: np.ndarray, observed: np.ndarray, start: np.ndarray) -> _Model:
        """Newton's method. A step that lowers a model's likelihood is halved."""
        models, _, count = columns.shape
        best = _Model(start.copy(), np.full(models, -np.inf), np.zeros((models, count, count)))
        steps = np.zeros((models, count))
        active = np.arange(models)
        for _ in range(_MOST_STEPS):
            trial = best.coefficients[active] + steps[active]
            log_likelihood, score, information = self.derivatives(columns[active], observed[active], trial)
            is_better = log_likelihood >= best.log_likelihood[active]
            better = active[is_better]
            best.coefficients[better] = trial[is_better]
            best.log_likelihood[better] = log_likelihood[is_better]
            best.covariance[better] = np.linalg.inv(information[is_better] + _RIDGE * np.eye(count))
            steps[active] /= 2
            steps[better] = (best.covariance[better] @ score[is_better, :, None])[:, :, 0]
            is_settled = is_better & ((steps[active] * score).sum(1) < _SETTLED)
            active = active[~is_settled]
            if not len(active):
                break
        return best


def _range_sums(values: np.ndarray, ranges: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """The sums of values [model, position, ...] from each start up to each end."""
    running = np.zeros((len(values), values.shape[1] + 1, *values.shape[2:]))
    np.cumsum(values, axis=1, out=running[:, 1:])
    starts, ends = ranges
    return running.take(ends, axis=1) - running.take(starts, axis=1)


def cox_tests(values: np.ndarray, times: np.ndarray, events: np.ndarray, design: TestDesign) -> FeatureTests:
    """Each feature's log hazard ratio per standard deviation, and its likelihood-ratio test.

    `values` is [sample, feature], with NaN for a gap. A donor counts once, as the mean of their samples with the
    longest follow-up.
    """
    fixed, batches, donors = design
    if len(np.unique(donors)) < len(donors):
        longest = np.full(donors.max() + 1, -np.inf)
        np.maximum.at(longest, donors, times)
        kept = np.flatnonzero(times == longest[donors])
        values = group_means(values[kept], donors[kept])
        fixed = group_means(fixed[kept], donors[kept])
        first = kept[np.unique(donors[kept], return_index=True)[1]]
        times = times[first]
        events = events[first]
        batches = batches[first]
        donors = donors[first]

    # Least squares tells which features vary beyond the fixed columns, and how their noise is correlated.
    linear = fit_stratum(values, martingale_residuals(times, events)[:, None], fixed, batches)
    is_testable = (linear.freedom > 0) & ((~np.isnan(values[events])).sum(0) >= _LEAST_EVENTS)
    order = np.lexsort((-times, batches))
    risk_sets = _RiskSets(times[order], events[order], batches[order])
    results = np.full((5, values.shape[1]), np.nan)
    for part in passes(np.flatnonzero(is_testable), 8 * len(order) * (1 + fixed.shape[1])):
        results[:, part] = _test(risk_sets, values[np.ix_(order, part)].T.astype(float), fixed[order])
    effects, errors, p_values, statistics, spreads = results
    return FeatureTests(
        effects=effects[None],
        errors=errors[None],
        z=z_of(p_values, effects, np.sqrt(statistics))[None],
        freedom=np.where(np.isnan(effects), np.nan, np.inf),
        p_values=p_values,
        residuals=unit_length(linear.residuals * ~np.isnan(effects)),
        row_keys=donors,
        residual_freedom=int(linear.freedom.max(initial=0)),
        units=spreads,
    )


def _test(risk_sets: _RiskSets, values: np.ndarray, fixed: np.ndarray) -> np.ndarray:
    """[5, feature] from values [feature, sample]: effects, standard errors, p-values, chi-squares and spreads."""
    observed = ~np.isnan(values)
    spreads = np.nanstd(values, axis=1, ddof=1)
    scaled = np.nan_to_num((values - np.nanmean(values, axis=1, keepdims=True)) / spreads[:, None])
    columns = np.concatenate([scaled[:, :, None], np.broadcast_to(fixed, (len(values), *fixed.shape))], axis=2)

    # Complete features share one model of the fixed columns alone.
    patterns = observed[:1] if observed.all() else observed
    null = risk_sets.fit(columns[: len(patterns), :, 1:], patterns, np.zeros((len(patterns), fixed.shape[1])))
    start = np.zeros((len(values), columns.shape[2]))
    start[:, 1:] = null.coefficients
    full = risk_sets.fit(columns, observed, start)
    statistic = 2 * (full.log_likelihood - null.log_likelihood).clip(0)
    errors = np.sqrt(np.abs(full.covariance[:, 0, 0]))
    results = np.array([full.coefficients[:, 0], errors, scipy.stats.chi2.sf(statistic, 1), statistic, spreads])
    has_no_information = (errors > 0.5 / np.sqrt(_RIDGE)) & (statistic < _SETTLED)
    return np.where(has_no_information, np.nan, results)
