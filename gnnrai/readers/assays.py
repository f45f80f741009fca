"""Names for features that a file describes with several ids."""

import re

import pandas as pd

from gnnrai.data import genes
from gnnrai.data.feature_names import feature_name
from gnnrai.readers.numbers import NO_ID

_BETWEEN_MEMBERS = re.compile(r"[ _|,;]+")


def first_ids(id_cells: pd.DataFrame) -> pd.Series:
    """From the first column or, where that is empty, from a later one that names a known gene."""
    ids, *fallbacks = [column.where(~column.isin(NO_ID)) for _, column in id_cells.items()]
    for fallback in fallbacks:
        symbols = fallback[ids.isna()].map(genes.symbol_of, na_action="ignore")
        ids = ids.where(ids.notna(), symbols)
    return ids.fillna("").astype(str)


def assay_names(id_cells: pd.DataFrame, keys: pd.Series) -> pd.Series:
    """Each assay's gene, labelled with its key where the gene has other assays or is part of a complex.

    The genes come from the first column that names known ones. Failing that, the last column is taken as it is.
    """
    rows = id_cells.where(~id_cells.isin(NO_ID)).fillna("").to_numpy()
    targets = [_target(list(ids)) or [key] for ids, key in zip(rows, keys.fillna(""), strict=True)]
    is_shared = pd.Index([" ".join(target) for target in targets]).duplicated(keep=False)
    names = []
    for target, key, shared in zip(targets, keys.fillna(""), is_shared, strict=True):
        needs_label = key and (shared or len(target) > 1)
        names.append(feature_name(target, key) if needs_label else target[0])
    return pd.Series(names, id_cells.index, object)


def _target(ids: list[str]) -> list[str]:
    for name in ids[:-1]:
        symbols = [genes.symbol_of(member) for member in _BETWEEN_MEMBERS.split(name) if member]
        if symbols and all(symbols):
            return list(dict.fromkeys(filter(None, symbols)))
    unhyphenated = ids[-1].replace("-", "")
    # Panels write FGF5 as FGF-5.
    if len(ids) > 1 and genes.is_gene(unhyphenated) and not genes.is_gene(ids[-1]):
        return [unhyphenated]
    return [name for name in reversed(ids) if name][:1]
