"""The log-rank test for thousands of splits at once, which lifelines runs one at a time."""

import numpy as np
import scipy

_LEAST_VARIANCE = 1e-6


def _sums_at_risk(values: np.ndarray, times: np.ndarray, at: np.ndarray) -> np.ndarray:
    """[time, ...]: the sum of values [sample, ...] over the samples still followed at each time."""
    longest_first = np.argsort(-times)
    running_sums = values[longest_first].cumsum(0)
    still_followed = np.searchsorted(-times[longest_first], -at, side="right")
    return running_sums[still_followed - 1]


def martingale_residuals(times: np.ndarray, events: np.ndarray, log_hazard: np.ndarray | None = None) -> np.ndarray:
    """Observed minus expected events per patient. Their covariance with a group is the log-rank statistic.

        residual_i = event_i - r_i H(time_i),  where r = exp(log_hazard)
        H(time) = the sum over event times t <= time of deaths_t / (the sum of r over those at risk at t)

    H is Breslow's estimate of the cumulative baseline hazard.
    """
    event_times, deaths = np.unique(times[events], return_counts=True)
    relative_hazard = np.ones(len(times)) if log_hazard is None else np.exp(log_hazard)
    steps = deaths / _sums_at_risk(relative_hazard, times, event_times)
    cumulative_hazard = np.append(0, steps.cumsum())
    steps_passed = np.searchsorted(event_times, times, side="right")
    return events - relative_hazard * cumulative_hazard[steps_passed]


def cross_validation_inflation(folds: int) -> float:
    """By what factor a statistic's variance is larger when its groups come from cross-validated scores.

    Patient i's outcome helps to score patient j, and j's helps to score i. Their chance agreement so enters the
    statistic twice, with the same sign, where a test for fixed groups takes the two terms to be independent. That gives
    2 for a linear model. One that picks a few genes repeats a lucky pick more often with more folds, and in simulations
    the logarithm of their number covers that.
    """
    return 1 if folds == 1 else max(2, float(np.log(folds)))


def log_rank(
    groups: np.ndarray,
    times: np.ndarray,
    events: np.ndarray,
    covariates: np.ndarray | None = None,
    log_hazard: np.ndarray | None = None,
    inflation: float = 1,
) -> np.ndarray:
    """A p-value for each column g of groups [sample, split], which holds 1, 0, or NaN for a sample left out.

    At each event time t, d_t of the n_t samples at risk die. E_t and Cov_t are the mean and the covariance over those
    at risk, weighted by their hazards.

        U = the sum of g over the deaths - sum_t d_t E_t[g]
        I(a, b) = sum_t d_t (n_t - d_t) / (n_t - 1) Cov_t(a, b)
        U^2 / V is chi-squared with one degree of freedom, where V = I(g, g)

    With `covariates` z [sample, covariate] and the `log_hazard` of the Cox model fitted to them, it is the score test
    for adding the group to that model. Then V = I(g, g) - I(g, z) I(z, z)^-1 I(z, g).

    V is multiplied by `inflation`. The result is NaN for a split that has no variance.
    """
    event_times = np.unique(times[events])
    included = ~np.isnan(groups)
    group = np.nan_to_num(groups)
    relative_hazard = 1.0 if log_hazard is None else np.exp(log_hazard)[:, None]
    hazard = included * relative_hazard

    # These are [time, split].
    deaths = np.zeros((len(event_times), groups.shape[1]))
    np.add.at(deaths, np.searchsorted(event_times, times[events]), included[events])
    at_risk = _sums_at_risk(included, times, event_times)
    total_hazard = _sums_at_risk(hazard, times, event_times).clip(1e-300)
    weight = deaths * (at_risk - deaths) / (at_risk - 1).clip(1)

    def mean(values: np.ndarray) -> np.ndarray:
        return _sums_at_risk(hazard * values, times, event_times) / total_hazard

    def information(product: np.ndarray, first_mean: np.ndarray, second_mean: np.ndarray) -> np.ndarray:
        """I(a, b) of each split, from a times b and the means of both."""
        covariance = mean(product) - first_mean * second_mean
        return (weight * covariance).sum(0)

    group_mean = mean(group)
    score = group[events].sum(0) - (deaths * group_mean).sum(0)
    variance = (weight * group_mean * (1 - group_mean)).sum(0)
    if covariates is not None:
        splits = groups.shape[1]
        count = covariates.shape[1]
        columns = [column[:, None] for column in covariates.T]
        means = [mean(column) for column in columns]
        with_group = np.empty((splits, count))
        among_covariates = np.empty((splits, count, count))
        for i in range(count):
            with_group[:, i] = information(group * columns[i], group_mean, means[i])
            for j in range(count):
                among_covariates[:, i, j] = information(columns[i] * columns[j], means[i], means[j])
        inverse = np.linalg.pinv(among_covariates, hermitian=True)
        variance -= np.einsum("si,sij,sj->s", with_group, inverse, with_group)
    statistic = score**2 / np.where(variance > _LEAST_VARIANCE, variance, np.nan)
    return scipy.stats.chi2.sf(statistic / inflation, 1)
