"""Choosing samples: by any column, or by leaving outliers out."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from gnnrai.data.cohort import Cohort
from gnnrai.data.columns import as_numbers, as_text, find_columns, is_number
from gnnrai.data.design import Design
from gnnrai.errors import UserError, some
from gnnrai.names import SAMPLE_ID

MAX_GROUPS = 30
_MOST_NUMERIC_LEVELS = 6
_MAD_TO_SD = 1.4826

Rules = Mapping[str, Sequence[str]]
"""Columns, each with values. A numeric column also takes a range, LOW..HIGH, with either end optional."""


def as_rules(given: Mapping[str, Any] | None) -> dict[str, list[str]]:
    """A single value stands for a list of one."""
    return {column: [str(value) for value in np.atleast_1d(values)] for column, values in (given or {}).items()}


def choose(samples: pd.DataFrame, keep: Rules, drop: Rules) -> pd.DataFrame:
    """The samples that match a value in every `keep` column, and none in any `drop` column."""
    sheet = samples.assign(**{SAMPLE_ID: samples.index})

    def matching(name: str, values: Sequence[str]) -> np.ndarray:
        (column,) = find_columns(sheet, [name])
        # Thousands of samples may be named, so those that are spelled exactly are found at once.
        exact = set() if is_number(sheet[column]) else set(values).intersection(as_text(sheet[column]))
        others = [_matches(sheet[column], value) for value in values if value not in exact]
        return np.any([as_text(sheet[column]).isin(exact), *others], axis=0)

    chosen = np.ones(len(sheet), bool)
    for name, values in keep.items():
        chosen &= matching(name, values)
    for name, values in drop.items():
        chosen &= ~matching(name, values)
    return samples[chosen]


def _matches(column: pd.Series, value: str) -> pd.Series:
    text = as_text(column)
    if ".." in value and as_numbers(column).count() == column.count():
        column = as_numbers(column)  # Stages are categories, and still have an order.
    if is_number(column):
        found = column.between(*_ends(column, value))
        if ".." in value:
            return found
    elif (text == value).any():
        found = text == value
    else:
        found = text.str.casefold() == value.strip().casefold()
    if not found.any():
        raise UserError(f"No sample has {column.name} = {value}. Its values are: {some(text.dropna().unique(), 12)}.")
    return found


def _ends(column: pd.Series, value: str) -> tuple[float, float]:
    low, dots, high = value.partition("..")
    try:
        if not dots:
            return float(value), float(value)
        return float(low or "-inf"), float(high or "inf")
    except ValueError:
        raise UserError(f"'{column.name}' holds numbers: give one, or a range such as 60..90.") from None


def one_per_donor(samples: pd.DataFrame, design: Design) -> pd.DataFrame:
    """One sample of each donor, chosen at random but always the same."""
    shuffled = samples.sample(frac=1, random_state=0)
    return shuffled[~pd.Index(design.donors(shuffled)).duplicated()]


def groups_by(samples: pd.DataFrame, column: str) -> dict[str, pd.Index]:
    """The samples with each value of a column, or in each third of a numeric one."""
    (column,) = find_columns(samples, [column])
    values = samples[column]
    if is_number(values) and values.nunique() > _MOST_NUMERIC_LEVELS:
        thirds = pd.qcut(values, 3, duplicates="drop", labels=False)
        groups = {f"{part.min():.4g} to {part.max():.4g}": part.index for _, part in values.groupby(thirds)}
    else:
        groups = {as_text(part).iloc[0]: part.index for _, part in values.groupby(values)}
    if not 0 < len(groups) <= MAX_GROUPS:
        raise UserError(f"'{column}' has {len(groups)} different values. Choose a column with 1 to {MAX_GROUPS}.")
    return groups


def grouping_columns(samples: pd.DataFrame, design: Design) -> list[str]:
    """The columns that `groups_by` can use, with the declared ones first."""

    def can_group(column: pd.Series) -> bool:
        return column.nunique() > 1 and (is_number(column) or column.nunique() <= MAX_GROUPS)

    names = dict.fromkeys([*design.possible_confounders, *samples.columns.drop(design.task.columns)])
    return [name for name in names if can_group(samples[name])]


def outliers(cohort: Cohort) -> list[str]:
    """Samples far from the rest in some layer. The outcome plays no part.

    A sample's distance is the root mean square of its features' z-scores. It is an outlier at more than five robust
    standard deviations above the median distance, and at least one and a half times that median.
    """
    far: set[str] = set()
    for values in cohort.layers.values():
        z_scores = (values - values.median()) / values.std().replace(0, np.nan)
        distance = np.sqrt((z_scores**2).mean(axis=1))
        median = distance.median()
        robust_spread = _MAD_TO_SD * (distance - median).abs().median()
        limit = max(median + 5 * robust_spread, 1.5 * median)
        far.update(distance.index[distance > limit])
    return sorted(far)
