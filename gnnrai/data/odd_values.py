"""Numbers in a sample column that are no measurements: impossible ones, codes for "missing", and slips of the hand."""

import re

import numpy as np
import pandas as pd

from gnnrai.data.columns import words_of
from gnnrai.data.time_units import units_in

_CODE = re.compile(r"-?([789])\1*(\.9+)?|-?9+[5-8]|-[1-9]")
"""What sheets write for "not known": 9, 88, 96, 999, -4, -99 and their like."""
_FAR_STEPS = 3
_LIMITS = {"age": (0, 125), "pmi": (0, np.inf), "bmi": (8, 150), "rin": (0, 10), "mmse": (0, 30), "moca": (0, 30)}
"""What the usual columns can hold. An age is in years."""
_DERIVED = {"change", "delta", "diff", "difference", "slope", "z", "scaled", "centred", "centered", "residual", "log"}
_MOST_IMPOSSIBLE = 0.2
"""If a larger share lies outside the limits, the column is in another unit, or is another quantity."""
_VALUES_TO_KNOW_A_RANGE = 15
_FEWEST_VALUES = 5
_FAR_RANGES = 5
_LARGEST_STRAY_SHARE = 0.1


def impossible_values(numbers: pd.Series) -> list[float]:
    """Those that the quantity which the column is named after cannot have, such as an age of -1 or 650."""
    name = str(numbers.name)
    words = words_of(name)
    quantity = next((word for word in words if word in _LIMITS), None)
    if not quantity or _DERIVED.intersection(words):
        return []
    low, high = _LIMITS[quantity]
    if units_in(name) not in ([], ["years"]):
        high = np.inf
    known = numbers.dropna()
    is_possible = known.between(low, high)
    if is_possible.mean() < 1 - _MOST_IMPOSSIBLE or known[is_possible].nunique() < 2:
        return []
    possible = np.sort(known[is_possible].unique())
    too_low = known[known < low]
    too_high = known[known > high]
    # Ages in months run on past the limit, with no gap before it.
    runs_on = quantity == "age" and too_high.min() - possible[-1] <= _FAR_STEPS * np.diff(possible).max()
    if runs_on and possible[-1] > 0.85 * high:
        return sorted(set(too_low))
    return sorted({*too_low, *too_high})


def likely_codes(numbers: pd.Series) -> list[float]:
    """Those that are written like a code for a missing value, and that stand apart from the rest."""
    values = np.sort(numbers.dropna().unique())
    could_be_code = np.array([bool(_CODE.fullmatch(f"{value:.15g}")) for value in values], bool)
    plain = np.flatnonzero(~could_be_code)
    if len(plain) < 2:
        return []
    codes: list[float] = []
    # Each end is read outwards from the plain values. From the first that stands apart, the rest are codes.
    for end in (values[plain[0] :], values[: plain[-1] + 1][::-1]):
        for place in range(plain[-1] - plain[0] + 1, len(end)):
            if _stands_apart(end[place], end[:place]):
                codes.extend(end[place:])
                break
    return sorted(codes)


def _stands_apart(value: float, scale: np.ndarray) -> bool:
    """Beyond the scale by more than its range, or by a few steps if it has none missing, or alone below zero."""
    gap = np.abs(scale - value).min()
    steps = np.abs(np.diff(scale))
    if gap > np.ptp(scale):
        return True
    is_few_stages = (steps == 1).all() and scale.max() < 9
    is_lone_negative = value < 0 <= scale.min()
    return bool(gap >= _FAR_STEPS * np.median(steps) and (is_few_stages or is_lone_negative))


def stray_values(numbers: pd.Series) -> list[float]:
    """The lowest or the highest value, if it is rare and lies beyond the others by more than their whole range.

    That must hold on the log scale too, so that the long tail of a concentration passes.
    """
    shares = numbers.value_counts(normalize=True).sort_index()
    values = shares.index.to_numpy(float)
    if len(values) < _FEWEST_VALUES:
        return []
    ranges = 1 if len(values) >= _VALUES_TO_KNOW_A_RANGE else _FAR_RANGES
    typical = np.median(np.abs(values))
    strays = []
    for ordered in (values[::-1], values):
        logged = np.arcsinh(100 * ordered / typical)
        is_far = _last_gap_in_ranges(ordered) > ranges and _last_gap_in_ranges(logged) > 1
        if is_far and shares[ordered[-1]] <= _LARGEST_STRAY_SHARE:
            strays.append(ordered[-1])
    return strays


def _last_gap_in_ranges(ordered: np.ndarray) -> float:
    return abs(ordered[-1] - ordered[-2]) / np.ptp(ordered[:-1])
