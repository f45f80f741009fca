"""False-discovery rates from permutations (GNNRAI, equation 8)."""

import numpy as np
import pandas as pd

SIGNIFICANT = 0.05


def q_values(real: np.ndarray, null: np.ndarray) -> np.ndarray:
    """For statistics [test] that are large under an effect, from theirs in each permutation [permutation, test].

        FDR(t) = null share * (null statistics >= t, plus 1) / permutations / (real statistics >= t)
        q = the least FDR(t) over the thresholds t that the statistic reaches

    The added 1 keeps the estimate above zero.
    """
    if not len(real):
        return np.empty(0)
    order = np.argsort(real)
    thresholds = real[order]
    called = _count_reaching(real, thresholds)
    false = _count_reaching(null, thresholds)
    rates = null_share(real, null) * (false + 1) / (len(null) * called)
    q = np.empty(len(real))
    q[order] = np.minimum.accumulate(rates.clip(max=1))
    return q


def _count_reaching(values: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """How many of the values are at or above each threshold."""
    below = np.searchsorted(np.sort(values, axis=None), thresholds)
    return values.size - below


def null_share(real: np.ndarray, null: np.ndarray) -> float:
    """The share of tests without an effect, from how many are at or below the median m of all null statistics.

        share = min(1, (real statistics <= m, plus 1) / (the fewest <= m in any permutation, plus 1))

    Correlated genes move together, and a comparison with the permutations' mean would mistake that for effects.
    """
    median = np.median(null)
    real_below = (real <= median).sum()
    fewest_below = (null <= median).sum(1).min()
    return float(min(1, (real_below + 1) / (fewest_below + 1)))


def significant(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of a table of tests whose `q_value` passes."""
    return table[table["q_value"] <= SIGNIFICANT]
