"""What all genes' statistics would be without any effect, with the genes' co-expression kept (Langsrud 2005).

A gene's test depends on the direction of its values in a space with one axis for the outcome and the others for
residuals. Without an effect the outcome's axis is like any other, so a random axis gives a draw of every gene's
statistic at once, and no model is fitted again.
"""

from collections.abc import Iterator

import numpy as np
import scipy

_CELLS_PER_BLOCK = 2**22
_LEAST_SKEW = 1e-3


def correlations(z: np.ndarray, freedom: int) -> np.ndarray:
    """The partial correlation with the outcome that is as significant as each z, given the residuals' freedom."""
    t = scipy.stats.t.isf(scipy.stats.norm.sf(np.abs(z).clip(max=30)), freedom)
    return np.sign(z) * np.sin(np.arctan(t / np.sqrt(freedom)))


def null_draws(observed: np.ndarray, residuals: np.ndarray, count: int) -> Iterator[np.ndarray]:
    """Blocks [draw, gene] of the `observed` correlations under random axes. Each draw has a scale of its own.

    `residuals` [row, gene] has columns of unit length. The draws are seeded, so a result never changes.
    """
    rng = np.random.default_rng(0)
    along_outcome = observed.astype("float32")
    along_residuals = np.sqrt(1 - observed**2).astype("float32")
    block_size = max(1, _CELLS_PER_BLOCK // max(residuals.shape))
    for start in range(0, count, block_size):
        axes = rng.standard_normal((min(block_size, count - start), 1 + len(residuals)), dtype="float32")
        yield axes[:, :1] * along_outcome + (axes[:, 1:] @ residuals.astype("float32", copy=False)) * along_residuals


def upper_tail(value: np.ndarray, mean: np.ndarray, spread: np.ndarray, skew: np.ndarray) -> np.ndarray:
    """The chance of this value or more, under the shifted gamma distribution with these three moments.

    A skew to the left would give that distribution an upper end, so it counts as none.
    """
    shape = 4 / np.maximum(skew, _LEAST_SKEW) ** 2
    standard = (value - mean) / np.maximum(spread, 1e-12)
    return scipy.stats.gamma.sf(shape + standard * np.sqrt(shape), shape)
