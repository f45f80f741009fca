"""Telling a matrix's sample columns from its features, above all where one table is both matrix and sheet."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from gnnrai.data import genes

_MOST_CLINICAL = 30
_CLINICAL = re.compile(
    r"(age|sex|gender|bmi|pmi|rin|batch|site|plate|group|class|label|diagnosis|status|event|time|stage|grade|braak"
    r"|cerad|mmse|survival|os|pfs|pfi|dfs)([ _.].*)?",
    re.IGNORECASE,
)
_FEWEST_FOR_A_FAMILY = 10
_FAMILY_SHARE = 0.6
_LARGEST_CODE = 120
_MOST_MIDDLING = 0.05
_ROWS_THAT_SHOW_THE_KIND = 200
_WIDEST_GAP = 3
"""Sample columns stand together, so this many ordinary-looking columns between two of them are sample columns too."""


def sample_columns(
    values: pd.DataFrame, sheet: Sequence[str], declared: Collection[str], same_file: bool, kept: Collection[str] = ()
) -> list[str]:
    """The columns of a matrix that describe its samples. They are never features, unless the user has `kept` them.

    `sheet` holds the sample sheet's column names, in their order.
    """
    features = values.columns
    sheet_names = {name.casefold() for name in sheet}
    shared = [name for name in features if name.casefold() in sheet_names]
    is_one_table = same_file or len(shared) == len(features)

    columns = [name for name in features if _CLINICAL.fullmatch(name) and not genes.is_gene(name)]
    # Many such names are features that happen to begin alike, such as site_1, site_2 and so on.
    if len(columns) > min(_MOST_CLINICAL, len(features) / 2):
        columns = []
    if not is_one_table or genes.mostly_known(features):
        columns += [name for name in shared if not genes.is_gene(name)]
    if is_one_table and shared:
        declared_names = {name.casefold() for name in declared}
        columns += [name for name in shared if name.casefold() in declared_names]
        columns += _unlike_the_features(values, sheet, columns)
    chosen = {name.casefold() for name in columns} - {name.casefold() for name in kept}
    return [name for name in features.unique() if name.casefold() in chosen]


def _unlike_the_features(values: pd.DataFrame, order: Sequence[str], known: Collection[str]) -> list[str]:
    """Features are a family, with names of one pattern and values of one kind. Sample columns stand at either end."""
    if values.shape[1] < _FEWEST_FOR_A_FAMILY:
        return []
    coded = _coded_columns(values)
    measured = set(values.columns)
    marked = {*known, *coded, *(name for name in order if name not in measured)}
    marked |= _other_names(values.columns)
    names = [name for name in order if name in measured or name in marked]
    at_the_ends = [*_block(names, marked), *_block(names[::-1], marked)]
    if genes.mostly_known(values.columns):
        # A gene's name among genes gives way only to both its place and its values.
        return [name for name in at_the_ends if name in coded]
    return [*coded, *at_the_ends]


def _coded_columns(values: pd.DataFrame) -> list[str]:
    """Those of small whole numbers, such as codes, years and scores, unless the features are counts."""
    array = values.iloc[:: max(1, len(values) // _ROWS_THAT_SHOW_THE_KIND)].to_numpy()
    filled = np.nan_to_num(array)
    is_whole = (filled % 1 == 0).all(axis=0)
    is_small = (np.abs(filled) <= _LARGEST_CODE).all(axis=0)
    is_coded = is_whole & is_small & (np.ptp(filled, axis=0) > 0)
    if is_coded.sum() > min(_MOST_CLINICAL, (1 - _FAMILY_SHARE) * len(is_coded)):
        return []
    # Counts run from small to large with no break, whereas whole intensities are all large.
    is_middling = is_whole & ~is_small & (np.abs(filled).max(axis=0) < 10 * _LARGEST_CODE)
    if is_whole.mean() > _FAMILY_SHARE and (is_middling.mean() > _MOST_MIDDLING or is_small.all()):
        return []
    return list(values.columns[is_coded])


def _other_names(features: pd.Index) -> set[str]:
    """The names before and after an unbroken run of one pattern with digits, such as M100T30 or HMDB0000122."""
    patterns = features.str.replace(r"\d+(\.\d+)?", "0", regex=True)
    sizes = patterns.value_counts()
    family = np.flatnonzero(patterns == sizes.index[0])
    is_unbroken = (np.diff(family) == 1).all()
    if not is_unbroken or len(family) < _FAMILY_SHARE * len(features) or "0" not in sizes.index[0]:
        return set()
    # Several names of another pattern are another family, such as a second class of lipids.
    return set(features[patterns.map(sizes) <= 2])


def _block(names: Sequence[str], marked: Collection[str]) -> list[str]:
    """The names from the start, up to the last marked one that is not far beyond the one before it."""
    end = 0
    for place, name in enumerate(names[: len(names) // 2]):
        if place - end > _WIDEST_GAP:
            break
        if name in marked:
            end = place + 1
    return list(names[:end])
