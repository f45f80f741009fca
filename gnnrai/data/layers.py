"""Turning a matrix as it was read into a layer: symbols, one column per gene, and the log scale."""

import re

import numpy as np
import pandas as pd

from gnnrai.data import genes
from gnnrai.errors import UserError, some

_GENE_LAYERS = ("mrna", "protein", "cnv")
_NEVER_LOGGED = ("cnv", "methylation")
_LARGEST_LOG = 50
"""No instrument spans more than 50 doublings, so larger values have not been logged."""
_DATE = re.compile(r"\d{1,2}-[A-Za-z]{3}|[A-Za-z]{3}-\d{1,2}|\d{4}-\d\d-\d\d.*")


def tidy_layer(name: str, values: pd.DataFrame, log: bool | None = None) -> tuple[pd.DataFrame, list[str]]:
    """The layer, and notes on what changed. `log` overrides the decision whether to take log2."""
    notes: list[str] = []
    values = _one_column_per_gene(name, _scale(name, values, log, notes), notes)
    measured = values.notna().any(axis=1)
    if not measured.all():
        notes.append(f"samples with no values count as lacking this layer: {some(values.index[~measured])}.")
    return values[measured].astype("float32"), [f"{name}: {note}" for note in notes]


def looks_unlogged(values: np.ndarray) -> bool:
    """Whether these are counts or intensities: hardly ever negative, and too large for logarithms."""
    observed = values[np.isfinite(values) & (values != 0)]
    return observed.size > 0 and (observed < 0).mean() < 0.01 and (observed > _LARGEST_LOG).mean() > 0.005


def _scale(name: str, values: pd.DataFrame, log: bool | None, notes: list[str]) -> pd.DataFrame:
    array = values.to_numpy(float, copy=True)
    if (infinite := np.isinf(array)).any():
        array[infinite] = np.nan
        notes.append(f"{infinite.sum():,} infinite values count as missing.")
    if log is None:
        log = name not in _NEVER_LOGGED and looks_unlogged(array)
    elif log and (array < 0).any():
        raise UserError(f"Layer '{name}' has negative values, so it is already logged or centred. Do not log it.")
    if log:
        undetected = array <= 0 if name == "protein" else array < 0
        array[undetected] = np.nan
        array = np.log2(array + 1)
        notes.append("values were not logged, so log2(value + 1) was taken.")
        if undetected.any():
            notes.append(f"{undetected.sum():,} values of zero or less count as not detected.")
    else:
        notes.append("values are used on the scale given, with no logarithm taken.")
    return pd.DataFrame(array, values.index, values.columns, copy=False)


def _one_column_per_gene(name: str, values: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    ids = values.columns
    if dates := [feature for feature in ids if _DATE.fullmatch(feature)]:
        notes.append(f"{some(dates)} look like gene names that a spreadsheet turned into dates. They match no gene.")
    symbols = genes.to_symbols(ids)
    # Names of metabolites, probes or miRNAs can coincide with a gene's alias.
    if name in _GENE_LAYERS or 2 * sum(map(genes.is_gene, ids)) > len(ids):
        values = values.set_axis([symbols.get(feature, feature) for feature in ids], axis=1)
        if renamed := sum(feature != symbol for feature, symbol in symbols.items()):
            notes.append(f"{renamed:,} ids were mapped to current HGNC symbols.")
        if unknown := [feature for feature in ids if feature not in symbols]:
            notes.append(f"{len(unknown):,} ids are not in HGNC and keep their names: {some(unknown, 3)}.")
    keys = values.columns.str.upper()
    if keys.has_duplicates and name == "methylation":
        notes.append("a gene's probes were averaged.")
        values = values.T.groupby(keys, sort=False).mean().T.set_axis(values.columns[~keys.duplicated()], axis=1)
    elif keys.has_duplicates:
        best_first = np.lexsort((-values.mean().fillna(0).to_numpy(), values.isna().sum().to_numpy()))
        repeated = values.columns[keys.duplicated()].unique()
        notes.append(f"of features that repeat, the most complete, then most abundant, was kept: {some(repeated)}.")
        values = values.iloc[:, np.sort(best_first[~keys[best_first].duplicated()])]
    return values
