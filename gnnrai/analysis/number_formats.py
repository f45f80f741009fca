"""One way of printing all the numbers of a table's column, so that they can be compared at a glance."""

import math
import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

P_VALUE = "p"
"""The form of p and q values: three decimals or, if that would hide one of them, powers of ten for all."""
_SIGNIFICANT = re.compile(r"%\.(\d)g")
_USUAL_FIGURES = 3
_MOST_FIGURES = 6
_MOST_DECIMALS = 5
_LARGEST_PLAIN = 1e7
_SMALLEST_PLAIN_P = 0.001
_INTERVALS = (
    ("value", "ci_low", "ci_high"),
    ("effect", "ci_low", "ci_high"),
    ("effect", "effect_low", "effect_high"),
    ("change", "change_low", "change_high"),
    ("hazard_ratio", "ci_low", "ci_high"),
    ("score", "low", "high"),
)
"""Each estimate, with the columns that hold the ends of its interval."""


def column_formats(rows: pd.DataFrame, forms: Mapping[str, str | None]) -> dict[str, str]:
    """A printf format for each column of fractions. An interval's ends are printed as its estimate is.

    A column's form is such a format, `P_VALUE`, or one such as "%.3g", which asks for as many decimals as show a
    typical value to that many figures.
    """
    formats = {}
    for column, values in rows.items():
        form = forms.get(str(column))
        if pd.api.types.is_float_dtype(values):
            formats[str(column)] = column_format(values.to_numpy(float, na_value=np.nan), form)
    for estimate, *ends in _INTERVALS:
        if {estimate, *ends} <= formats.keys():
            formats |= dict.fromkeys(ends, formats[estimate])
    return formats


def column_format(values: np.ndarray, form: str | None) -> str:
    """The printf format of one column."""
    sizes = np.abs(values[np.isfinite(values)])
    if form == P_VALUE:
        return "%.1e" if (sizes < _SMALLEST_PLAIN_P).any() else "%.3f"
    if form is None:
        is_whole = (sizes == sizes.round()).all()
        return "%.0f" if is_whole else _for_figures(sizes, _USUAL_FIGURES)
    significant = _SIGNIFICANT.fullmatch(form)
    return _for_figures(sizes, int(significant[1])) if significant else form


def _for_figures(sizes: np.ndarray, figures: int) -> str:
    sizes = sizes[sizes > 0]
    if not sizes.size:
        return "%.0f"
    for_typical = figures - 1 - math.floor(math.log10(np.median(sizes)))
    for_largest = _MOST_FIGURES - 1 - math.floor(math.log10(sizes.max()))
    decimals = max(0, min(for_typical, for_largest))
    if decimals > _MOST_DECIMALS or sizes.max() >= _LARGEST_PLAIN:
        return f"%.{figures - 1}e"
    return f"%.{decimals}f"


def with_minus_signs(numbers: str) -> str:
    """Printed numbers, as they are typeset. A hyphen is too short, and a browser would break the line at it."""
    return numbers.replace("-", "\N{MINUS SIGN}")
