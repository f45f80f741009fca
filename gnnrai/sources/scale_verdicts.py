"""Judging a matrix's scale, and what its zeros mean, from its values. docs/values.md lists the rules."""

import numpy as np

from gnnrai.data.layer_kinds import LayerKind
from gnnrai.data.scales import Scale, ScaleVerdict, Zeros
from gnnrai.stats.loading import agreement

_SAMPLED_CELLS = 10**6
_LARGEST_LOG = 50
"""No instrument spans more than 50 doublings, so larger values have not been logged."""
_SMALLEST_LIBRARY = 10
_SMALLEST_FRACTIONAL_LIBRARY = 50
_SMALLEST_SHALLOW_LIBRARY = 300
_LEAST_TYPICAL_INTENSITY = 1e5
_LEAST_DEPTH_SPREAD = 0.25
_DEPTH_FEATURES = 200
_FAR_FROM_ZERO: dict[Scale, float] = {"logged": 4, "unlogged": 30}


def sampled(values: np.ndarray) -> np.ndarray:
    """All samples of evenly spaced features, with NaN for what is infinite."""
    some = values[:, :: max(1, values.size // _SAMPLED_CELLS)].astype(float)
    return np.where(np.isfinite(some), some, np.nan)


def judge(values: np.ndarray, kind: LayerKind, scale: Scale | None = None, zeros: Zeros | None = None) -> ScaleVerdict:
    """For a matrix [sample, feature] as its file holds it. `scale` and `zeros` overrule the values."""
    some = sampled(values)
    nonzero = some[~np.isnan(some) & (some != 0)]
    likely, reason = _scale(values, some, nonzero, kind)
    if scale not in (None, likely):
        reason = f"that was asked for, although {reason}"
    scale = scale or likely
    return ScaleVerdict(scale=scale, zeros=zeros or _zeros(some, nonzero, kind, scale), reason=reason)


def _scale(values: np.ndarray, some: np.ndarray, nonzero: np.ndarray, kind: LayerKind) -> tuple[Scale, str]:
    if not kind.may_need_log:
        return "logged", f"{kind.title} values need no logarithm"
    if not nonzero.size:
        return "logged", "all are zero or missing"
    features = values.shape[1]
    whole_share = (nonzero % 1 == 0).mean()
    negative_share = (nonzero < 0).mean()
    if (nonzero > _LARGEST_LOG).mean() <= 0.005:
        is_sequenced = kind.may_be_counts and kind.is_amount and features >= _SMALLEST_SHALLOW_LIBRARY
        if is_sequenced and whole_share == 1 and not negative_share:
            return "counts", "they are whole numbers, as read counts are"
        return "logged", f"hardly any is above {_LARGEST_LOG}, as is so for logarithms"

    lowest, highest = np.quantile(nonzero, [0.01, 0.99])
    if negative_share >= 0.01 and (negative_share > 0.45 or highest < max(_LARGEST_LOG, -3 * lowest)):
        return "logged", "they lie on both sides of zero, as centred values do"
    too_large = f"they reach {nonzero.max():,.0f}, which is too large for logarithms"
    if negative_share:
        return "unlogged", f"{too_large}, and the negative ones are small, as after subtracting a background"
    if not kind.may_be_counts or features < _SMALLEST_LIBRARY:
        return "unlogged", too_large
    if not kind.is_amount and _are_intensities(some, nonzero):
        return "unlogged", f"{too_large}, and they look like intensities rather than counts"
    if whole_share > 0.25:
        return "counts", "they are whole numbers, as read counts are"
    totals = np.nansum(values, 1, float)
    if np.allclose(totals, 1e6, rtol=0.02):
        return "unlogged", "each sample's add up to a million, as TPM and CPM do"
    if features >= _SMALLEST_FRACTIONAL_LIBRARY and _follow_depth(some, totals):
        return "counts", "all features rise and fall with the sample's total, as estimated read counts do"
    return "unlogged", too_large


def _are_intensities(some: np.ndarray, nonzero: np.ndarray) -> bool:
    """Counts are smaller, and where they have zeros they also have ones and twos."""
    return np.median(nonzero) >= _LEAST_TYPICAL_INTENSITY or _zeros_stand_apart(some, nonzero, "unlogged")


def _follow_depth(some: np.ndarray, totals: np.ndarray) -> bool:
    """Whether the samples' totals differ, and the abundant features differ with them."""
    has_reads = np.isfinite(totals) & (totals > 0)
    if has_reads.sum() < 2 or np.log2(totals[has_reads]).std() < _LEAST_DEPTH_SPREAD:
        return False
    logged = np.log2(1 + np.nan_to_num(some[has_reads]))
    return agreement(logged[:, np.argsort(logged.mean(0))[-_DEPTH_FEATURES:]]) >= 0.8


def _zeros(some: np.ndarray, nonzero: np.ndarray, kind: LayerKind, scale: Scale) -> Zeros:
    if scale == "counts" or not kind.may_need_log:
        return "measured"
    if scale == "unlogged" and kind.is_amount:
        return "undetected" if kind.zero_is_undetected else "measured"
    is_gap = _zeros_stand_apart(some, nonzero, scale) or (scale == "unlogged" and kind.zero_is_undetected)
    return "undetected" if is_gap else "measured"


def _zeros_stand_apart(some: np.ndarray, nonzero: np.ndarray, scale: Scale) -> bool:
    """Whether there are zeros, and next to nothing between them and the other values, which are no mere grades."""
    if not (some == 0).any() or len(np.unique(nonzero)) < 20:
        return False
    return bool(np.quantile(nonzero, 0.001) > _FAR_FROM_ZERO[scale])
