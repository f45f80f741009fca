"""Whether two groups of points have thin ground between them, or are only two parts of one cloud.

Along any line, a cloud with one peak is nowhere thinner than on both sides. That holds however skewed it is, and
however heavy its tails are. So a valley is evidence for two groups, where tightness or stability alone is none.
"""

import numpy as np
from scipy.special import xlogy

_STEPS = 12
"""The way from one group's median to the other's is cut into this many."""
_PEAK_RADII = np.arange(1, 5)[:, None]
_STARTS, _ENDS = np.triu_indices(_STEPS - 1, 1) + np.ones((2, 1), int)
_EDGES = np.arange(-_PEAK_RADII.max(), _STEPS + _PEAK_RADII.max() + 1)
_LEAST_SHRINKAGE = 0.05
_POINTS_PER_DIMENSION = 2


def valley_depth(first: np.ndarray, second: np.ndarray) -> float:
    """The evidence, as a z, for a valley between two groups of points [point, dimension].

    The points are put on the line that best tells the groups apart. A stretch between the two medians is compared
    with a stretch around each of them. Its depth is the weaker of the two comparisons, and the deepest stretch counts.
    """
    direction = _discriminant(first, second)
    of_first = np.sort(first @ direction)
    of_second = np.sort(second @ direction)
    start = of_first[len(first) // 2]
    step = (of_second[len(second) // 2] - start) / _STEPS
    if step <= 0:
        return 0.0
    edges = start + step * _EDGES
    below = of_first.searchsorted(edges) + of_second.searchsorted(edges)

    def count(low: np.ndarray, high: np.ndarray) -> np.ndarray:
        return below[high - _EDGES[0]] - below[low - _EDGES[0]]

    in_valley = count(_STARTS, _ENDS)
    depths = []
    for centre, room in ((0, _STARTS), (_STEPS, _STEPS - _ENDS)):
        in_peak = count(centre - _PEAK_RADII, centre + _PEAK_RADII)
        z = _denser(in_peak, 2 * _PEAK_RADII, in_valley, _ENDS - _STARTS)
        depths.append(np.where(room >= _PEAK_RADII, z, 0).max(0))
    return float(np.minimum(*depths).max())


def _discriminant(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Fisher's direction."""
    first_mean = first.mean(0)
    second_mean = second.mean(0)
    residuals = np.concatenate([first - first_mean, second - second_mean])
    return np.linalg.solve(shrunk_covariance(residuals), second_mean - first_mean)


def shrunk_covariance(residuals: np.ndarray) -> np.ndarray:
    """With few points it is drawn towards a sphere. Otherwise some direction would part any two groups."""
    count, dimensions = residuals.shape
    covariance = residuals.T @ residuals / count
    shrinkage = max(_LEAST_SHRINKAGE, _POINTS_PER_DIMENSION * dimensions / count)
    ridge = shrinkage * (np.trace(covariance) or 1) / dimensions
    return covariance + ridge * np.eye(dimensions)


def _denser(count: np.ndarray, width: np.ndarray, other_count: np.ndarray, other_width: np.ndarray) -> np.ndarray:
    """The root of the likelihood-ratio statistic for one stretch being denser than another, or 0 if it is not."""
    total = count + other_count
    rate = count / width
    other_rate = other_count / other_width
    log_ratio = xlogy(count, rate) + xlogy(other_count, other_rate) - xlogy(total, total / (width + other_width))
    return np.where(rate > other_rate, np.sqrt(2 * np.abs(log_ratio)), 0)
