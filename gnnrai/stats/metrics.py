"""How good predictions are, in many resamples at once.

Each metric takes `weights` [resample, sample], the number of times that each sample was drawn, and gives one value
per resample.
"""

import numpy as np

_Z = 1.96
_MOST_COMPARED_AT_ONCE = 256
_POSSIBLE_VALUES = np.linspace(0, 1, 2001)


def auc(scores: np.ndarray, is_case: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The chance that a case scores above a control. A tie counts half."""
    cases = weights.T[is_case]
    controls = weights.T[~is_case]
    return _pairs_won(scores[is_case], cases, scores[~is_case], controls) / (cases.sum(0) * controls.sum(0))


def _pairs_won(scores: np.ndarray, weights: np.ndarray, rivals: np.ndarray, rival_weights: np.ndarray) -> np.ndarray:
    """In how many pairs of a score and a rival the score is higher. The weights are [sample, resample] here."""
    order = np.argsort(rivals)
    rising = rivals[order]
    below = np.zeros((len(rivals) + 1, weights.shape[1]))
    np.cumsum(rival_weights[order], axis=0, out=below[1:])
    beaten = below[rising.searchsorted(scores)] + below[rising.searchsorted(scores, "right")]
    won: np.ndarray = np.einsum("sr,sr->r", weights, beaten) / 2
    return won


def weighted_mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights @ values / weights.sum(1)


def concordance(risks: np.ndarray, times: np.ndarray, events: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Harrell's index: of the pairs in which one is known to have had the event first, the share ranked so."""
    # An event is known to come before all that have a later moment. At one time, events come before censoring.
    moments = 2 * np.unique(times, return_inverse=True)[1] + ~events
    order = np.argsort(moments)
    ordered_weights = weights.T[order]
    concordant = _concordant_pairs(risks[order], moments[order], events[order], ordered_weights)
    # The half keeps two events at one time from counting as a tie.
    comparable = _pairs_won(-moments[events] - 0.5, weights.T[events], -moments[order], ordered_weights)
    return concordant / comparable


def _concordant_pairs(risks: np.ndarray, moments: np.ndarray, events: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For samples in the order of their moments, with weights [sample, resample].

    A pair lies in the earlier half, in the later half, or across them. Those across are all comparable, and are
    counted as for an AUC. So the work grows as n log n.
    """
    starts = 1 + np.flatnonzero(np.diff(moments))
    if not len(starts):
        return np.zeros(weights.shape[1])
    if len(risks) <= _MOST_COMPARED_AT_ONCE:
        concordant = (moments[events, None] < moments) * (np.sign(risks[events, None] - risks) + 1) / 2
        within: np.ndarray = np.einsum("sr,sr->r", weights[events], concordant @ weights)
        return within
    middle = starts[np.abs(starts - len(risks) / 2).argmin()]
    early_events = np.flatnonzero(events[:middle])
    total = _pairs_won(risks[early_events], weights[early_events], risks[middle:], weights[middle:])
    for half in (slice(middle), slice(middle, None)):
        total += _concordant_pairs(risks[half], moments[half], events[half], weights[half])
    return total


def _covariance(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> np.ndarray:
    first = first - first.mean()
    second = second - second.mean()
    return weighted_mean(first * second, weights) - weighted_mean(first, weights) * weighted_mean(second, weights)


def _variance(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """NaN in a resample whose values are all the same, up to rounding."""
    variance = _covariance(values, values, weights)
    return np.where(variance > 1e-10 * values.var(), variance, np.nan)


def correlation(predicted: np.ndarray, observed: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Pearson's r."""
    spread = np.sqrt(_variance(predicted, weights) * _variance(observed, weights))
    return _covariance(predicted, observed, weights) / spread


def root_mean_square_error(predicted: np.ndarray, observed: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.sqrt(weighted_mean((predicted - observed) ** 2, weights))


def r_squared(predicted: np.ndarray, observed: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """1 - mean((predicted - observed)²) / variance(observed). It is negative for a model worse than the mean."""
    return 1 - weighted_mean((predicted - observed) ** 2, weights) / _variance(observed, weights)


def proportion_interval(value: float, effective_size: float) -> tuple[float, float]:
    """Wilson's interval: the true shares p under which `value` is within 1.96 errors, of sqrt(p (1 - p) / size)."""
    truth = np.append(_POSSIBLE_VALUES, value)
    return _plausible(value, truth, truth * (1 - truth) / effective_size)


def auc_interval(value: float, class_sizes: np.ndarray) -> tuple[float, float]:
    """Newcombe's (2006) score interval. Under a true AUC of a, with m cases and n controls, the variance is

    a (1 - a) (1 + ((m + n) / 2 - 1) ((1 - a) / (2 - a) + a / (1 + a))) / (m n).

    With more classes, 1 / (m n) is averaged over each class against the rest.
    """
    truth = np.append(_POSSIBLE_VALUES, value)
    total = class_sizes.sum()
    inflation = 1 + (total / 2 - 1) * ((1 - truth) / (2 - truth) + truth / (1 + truth))
    inverse_pairs = np.mean(1 / (class_sizes * (total - class_sizes)))
    return _plausible(value, truth, truth * (1 - truth) * inflation * inverse_pairs)


def _plausible(value: float, truth: np.ndarray, variance: np.ndarray) -> tuple[float, float]:
    plausible = truth[(truth - value) ** 2 <= _Z**2 * variance + 1e-12]
    return plausible.min(), plausible.max()


def correlation_interval(value: float, size: int) -> tuple[float, float]:
    """Fisher's interval: tanh(atanh(r) ± 1.96 / sqrt(size - 3))."""
    if size <= 3:
        return -1.0, 1.0
    centre = np.arctanh(np.clip(value, -1 + 1e-12, 1 - 1e-12))
    margin = _Z / np.sqrt(size - 3)
    return float(np.tanh(centre - margin)), float(np.tanh(centre + margin))
