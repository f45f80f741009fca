"""Telling gaps below the detection limit from gaps at random. docs/values.md has the equations."""

import numpy as np
import pandas as pd
from scipy import special

ALL_RANDOM = 1.0
"""As a layer's share of random gaps, this says that none of its gaps means a low value."""
_BY_CHANCE = 0.01
_LEAST_FEATURES = 30
_USUAL_RANDOM_SHARE = 0.05
"""The least that is assumed of a layer with too few features to show its own share."""
_CUT_OFF_SKEW = 0.4
_PROBED_SAMPLES = 50
_LARGEST_OFFSET = 1
"""In log units. A larger offset is more likely a change of unit, which moves the detection limit along."""


def random_gap_share(training: pd.DataFrame) -> float:
    """How often a value is missing for another reason than being low: as often as in the most abundant features."""
    is_gap = training.isna().to_numpy()
    shares = is_gap.mean(0)
    is_seen = shares < 1
    least = 0 if is_seen.sum() >= _LEAST_FEATURES else _USUAL_RANDOM_SHARE
    if not is_gap[:, is_seen].any():
        return least
    if _come_in_plexes(is_gap[:, is_seen & (shares > 0)]):
        return ALL_RANDOM
    if _are_cut_off(training.loc[:, (shares >= 0.1) & (shares <= 0.8)]):
        return 0
    levels = training.loc[:, is_seen].mean().to_numpy()
    of_abundant = shares[is_seen][levels >= np.quantile(levels, 0.75)]
    # An abundant feature may be off in one class, so the largest shares are capped.
    return max(least, float(np.minimum(of_abundant, np.quantile(of_abundant, 0.8)).mean()))


def _come_in_plexes(is_gap: np.ndarray) -> bool:
    """Whether small groups of samples lack the same features, as those of one TMT plex do whatever their levels."""
    if is_gap.shape[1] < _LEAST_FEATURES:
        return False
    gaps = is_gap.astype("float32")
    probed = gaps[:: max(1, len(gaps) // _PROBED_SAMPLES)]
    differences = probed.sum(1)[:, None] + gaps.sum(1) - 2 * probed @ gaps.T
    twins = (differences < 0.2 * np.median(differences, axis=1, keepdims=True)).sum(1) - 1
    return bool(2 <= np.median(twins) <= len(gaps) / 4)


def _are_cut_off(with_gaps: pd.DataFrame) -> bool:
    """Whether the features with gaps lack their lower tails, which shows a limit even if all are equally abundant."""
    return with_gaps.shape[1] >= _LEAST_FEATURES and with_gaps.skew().median() > _CUT_OFF_SKEW


def fills(values: np.ndarray, random_share: float) -> np.ndarray:
    """Per feature of [sample, feature], the value of a gap. It is NaN unless chance cannot explain so many gaps."""
    gaps = np.isnan(values).sum(0)
    samples = len(values)
    by_chance = special.bdtrc(gaps - 1, samples, random_share)
    is_undetected = (by_chance < _BY_CHANCE) & (gaps < samples)
    result = np.full(values.shape[1], np.nan)
    result[is_undetected] = _mean_below_the_limit(values[:, is_undetected])
    return result


def fill_slopes(values: np.ndarray) -> np.ndarray:
    """Per feature, how far the mean of its missing lower tail moves when the detection limit moves by 1."""
    missing = np.isnan(values).mean(0).clip(1e-6, 1 - 1e-6)
    limit = special.ndtri(missing)
    distance = _density(limit) / missing
    slopes: np.ndarray = distance * (distance + limit)
    return slopes


def filled(values: np.ndarray, fill: np.ndarray, slopes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """`values` [sample, feature] are less their samples' `offsets`.

    A weakly loaded sample loses features at levels that another still detects, so its gaps hide higher values. With
    one fill for all samples, loading would come back through every feature near the limit.
    """
    if np.isnan(fill).all():
        return values
    shifts = offsets.clip(-_LARGEST_OFFSET, _LARGEST_OFFSET)
    samples, features = np.nonzero(np.isnan(values))
    result = values.copy("K")
    result[samples, features] = fill[features] - shifts[samples] * slopes[features]
    return result


def _density(z: np.ndarray) -> np.ndarray:
    density: np.ndarray = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
    return density


def _mean_below_the_limit(values: np.ndarray) -> np.ndarray:
    """The mean of the missing lower tail of a normal distribution, whose upper part has the values' mean and spread."""
    missing = np.isnan(values).mean(0)
    limit = special.ndtri(missing)
    density = _density(limit)
    mean_above = density / (1 - missing)
    mean_below = -density / missing
    spread = np.nanstd(values, 0) / np.sqrt(1 + limit * mean_above - mean_above**2)
    result: np.ndarray = np.nanmean(values, 0) + spread * (mean_below - mean_above)
    return result
