"""Plain arithmetic on the features' links with an outcome."""

import numpy as np
import pandas as pd
import scipy

_MOST_FREEDOM = 1e9


def mean_differences(means: pd.DataFrame, contrasted: list[int]) -> np.ndarray:
    """[contrast, feature], from the means of each class: a class's mean minus the mean of the others'."""
    others = [means.drop(index=code, errors="ignore").mean() for code in contrasted]
    return means.reindex(contrasted).to_numpy(float) - np.array(others)


def heterogeneity(effects: np.ndarray, errors: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """Each feature's p-value for one effect in all groups, from [group, feature] with NaN where a group has none.

    It is Welch's (1951) test. With k groups, weights w = 1 / error², and the weighted mean effect m:

        L = the sum of (1 - w / sum(w))² / freedom
        F = the sum of w (effect - m)² / (k - 1) / (1 + 2 L (k - 2) / (k² - 1)), on k - 1 and (k² - 1) / 3L degrees
    """
    known = ~np.isnan(effects)
    groups = np.where(known.sum(0) > 1, known.sum(0), np.nan)
    weights = np.where(known, errors**-2.0, 0)
    shares = weights / weights.sum(0).clip(1e-300)
    mean = np.nansum(shares * effects, axis=0)
    spread = np.nansum(weights * (effects - mean) ** 2, axis=0) / (groups - 1)
    doubt = np.nansum((1 - shares) ** 2 / freedom, axis=0).clip(1 / _MOST_FREEDOM)
    statistic = spread / (1 + 2 * doubt * (groups - 2) / (groups**2 - 1))
    return scipy.stats.f.sf(statistic, groups - 1, (groups**2 - 1) / (3 * doubt))


def benjamini_hochberg(p_values: pd.Series) -> pd.Series:
    known = p_values.dropna()
    return pd.Series(scipy.stats.false_discovery_control(known), known.index).reindex(p_values.index)
