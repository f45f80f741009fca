"""Naming a layer's features by their genes, one column for each."""

from typing import Literal

import numpy as np
import pandas as pd
import scipy

from gnnrai.data import genes
from gnnrai.data.layer_kinds import LAYER_KINDS, kind_of_layer
from gnnrai.errors import some
from gnnrai.sources.ledger import Ledger

Ids = Literal["genes", "entrez", "other"]
"""Gene ids of any kind, numbers that are Entrez ids, or names to keep."""


def one_column_per_gene(
    name: str,
    values: pd.DataFrame,
    ledger: Ledger,
    ids: Ids | None = None,
    kind: str | None = None,
    species: genes.Species | None = None,
) -> pd.DataFrame:
    """Under current symbols, with repeated genes merged."""
    names = _symbols(name, values.columns, ids or guess_ids(name, values.columns, kind), ledger)
    array = values.to_numpy()
    if names.str.upper().has_duplicates:
        merge = _averaged if LAYER_KINDS[kind_of_layer(name, kind)].averages_repeats else _best_of_each
        array, names = merge(name, array, names, values.columns, ledger)
    return pd.DataFrame(array, values.index, names, copy=False)


def guess_ids(name: str, features: pd.Index, kind: str | None = None) -> Ids:
    """Names of metabolites, probes or miRNAs can coincide with a gene's alias, so only layers of genes are mapped."""
    return "genes" if LAYER_KINDS[kind_of_layer(name, kind)].is_genes or genes.share_known(features) > 0.5 else "other"


def _symbols(name: str, features: pd.Index, ids: Ids, ledger: Ledger) -> pd.Index:
    if ids == "other":
        return features
    symbols = genes.to_symbols(features, entrez=ids == "entrez")
    renamed = {feature: symbol for feature, symbol in symbols.items() if feature != symbol}
    if renamed:
        ledger.notes.append(f"{name}: {len(renamed):,} ids were mapped to current HGNC symbols.")
        ledger.record(name, "feature", renamed, "renamed", list(renamed.values()))
    unknown = [feature for feature in features if feature not in symbols]
    if unknown:
        note = f"{name}: {len(unknown):,} ids are not in HGNC and keep their names: {some(unknown, 3)}."
        if 2 * len(unknown) > len(features):
            note += " If they are probes, give an annotation file."
        ledger.notes.append(note)
        ledger.record(name, "feature", dict.fromkeys(unknown), "kept: not a known gene")
    return pd.Index([symbols.get(feature, feature) for feature in features])


def _averaged(
    name: str, values: np.ndarray, names: pd.Index, given: pd.Index, ledger: Ledger
) -> tuple[np.ndarray, pd.Index]:
    keys = names.str.upper()
    repeats = keys.duplicated(keep=False)
    ledger.notes.append(f"{name}: the probes of {keys[repeats].nunique():,} genes were averaged.")
    ledger.record(name, "feature", given[repeats].unique(), "probes averaged")
    gene_of_probe = pd.factorize(keys)[0]
    probes = np.arange(len(keys))
    members = scipy.sparse.csr_array((np.ones(len(keys), "float32"), (gene_of_probe, probes)))
    with np.errstate(invalid="ignore"):
        means = [members @ np.nan_to_num(row) / (members @ ~np.isnan(row)) for row in values]
    return np.array(means, values.dtype), names[~keys.duplicated()]


def _best_of_each(
    name: str, values: np.ndarray, names: pd.Index, given: pd.Index, ledger: Ledger
) -> tuple[np.ndarray, pd.Index]:
    keys = names.str.upper()
    places = np.flatnonzero(keys.duplicated(keep=False))
    repeated = values[:, places]
    gaps = np.isnan(repeated).sum(0)
    abundance = np.nansum(repeated, 0, float)
    best_first = places[np.lexsort((-abundance, gaps))]
    dropped = best_first[keys[best_first].duplicated()]
    merged = some(names[dropped].unique())
    ledger.notes.append(f"{name}: of features that repeat, the most complete, then most abundant, was kept: {merged}.")
    ledger.record(name, "feature", given[dropped], "left out: a better row has this gene", list(names[dropped]))
    return np.delete(values, dropped, 1), names.delete(dropped)
