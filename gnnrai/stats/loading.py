"""A sample's loading: the amount by which all of its log values are too high or too low."""

import numpy as np


def offsets(values: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Per sample, the median over its measured features of value - level. It is NaN if none is measured."""
    return row_medians(values - levels)


def row_medians(values: np.ndarray) -> np.ndarray:
    """As `np.nanmedian` of each row, and several times faster."""
    ordered = np.sort(values, axis=1)  # Sorting puts the gaps last.
    measured = (~np.isnan(ordered)).sum(1, keepdims=True)
    middle = np.hstack([(measured - 1) // 2, measured // 2])
    medians: np.ndarray = np.take_along_axis(ordered, middle, 1).mean(1)
    return medians


def steadiest(values: np.ndarray) -> np.ndarray:
    """The places of the features [sample, feature], from the one that varies least once the offsets are removed."""
    shifts = np.nan_to_num(offsets(values, np.nanmean(values, 0)))
    return np.argsort(np.nanvar(values - shifts[:, None], 0), kind="stable")


def agreement(values: np.ndarray) -> float:
    """The share of the pairs of features that rise and fall together.

    Loading moves every feature, which brings this near 1. Noise, or biology that moves some groups of features, leaves
    it near a half.
    """
    deviations = np.nan_to_num(values - np.nanmean(values, 0))
    products = deviations.T @ deviations
    return float((products[np.triu_indices(len(products), 1)] > 0).mean())
