"""Naming a layer's features by their genes. Only the features of one and the same gene are ever merged."""

from collections import Counter
from typing import Literal

import numpy as np
import pandas as pd
import scipy

from gnnrai.data import genes
from gnnrai.data.feature_names import feature_name, genes_of
from gnnrai.data.layer_kinds import LAYER_KINDS, kind_of_layer
from gnnrai.data.naming import Naming, name_ids, share_of_genes
from gnnrai.errors import UserError, some
from gnnrai.sources.ledger import Ledger

Ids = Literal["genes", "entrez", "other"]
"""Gene ids of any kind, numbers that are Entrez ids, or names to keep."""
_MOST_FEATURES_PER_NAME = 4
"""A column whose names are no genes, and repeat more than this on average, holds groups of features."""


def one_column_per_gene(
    name: str,
    values: pd.DataFrame,
    ledger: Ledger,
    ids: Ids | None = None,
    kind: str | None = None,
    species: genes.Species | None = None,
) -> pd.DataFrame:
    """Under current symbols, with repeated genes merged. Antibodies, sites and unknown names stay apart."""
    given = values.columns
    array = values.to_numpy()
    averages = LAYER_KINDS[kind_of_layer(name, kind)].averages_repeats
    if (ids or guess_ids(name, given, kind)) == "other":
        naming = Naming("human", {}, set(), {}, [])
    else:
        naming = name_ids(given, name, species, entrez=ids == "entrez", is_layer=True)
        _record(name, given, naming, ledger)
    if naming.lost:
        array = array[:, ~given.isin(naming.lost)]
        given = given[~given.isin(naming.lost)]
    if ids != "other" and not naming.names:
        _require_distinct_names(name, given)

    names = pd.Index([naming.names.get(feature, feature) for feature in given])
    is_whole_gene = given.isin(naming.names) & ~given.isin(naming.forms)
    if not averages:
        names = _with_groups_apart(name, names, given, is_whole_gene, naming.species, ledger)
    names = _with_repeats_numbered(name, names, given, is_whole_gene, ledger)
    if names.str.upper().has_duplicates:
        merge = _averaged if averages else _best_of_each
        array, names = merge(name, array, names, given, ledger)
    return pd.DataFrame(array, values.index, names, copy=False)


def guess_ids(name: str, features: pd.Index, kind: str | None = None) -> Ids:
    """Names of metabolites, probes or miRNAs can coincide with a gene's alias, so only layers of genes are mapped."""
    return "genes" if LAYER_KINDS[kind_of_layer(name, kind)].is_genes or share_of_genes(features) > 0.5 else "other"


def _record(name: str, features: pd.Index, naming: Naming, ledger: Ledger) -> None:
    ledger.notes += [f"{name}: {note}" for note in naming.notes]
    ledger.record(name, "feature", naming.lost, "left out: a date that may be several genes")
    renamed = {feature: symbol for feature, symbol in naming.names.items() if feature != symbol}
    ledger.record(name, "feature", renamed, "renamed", list(renamed.values()))
    if renamed and naming.species == "human":
        ledger.notes.append(f"{name}: {len(renamed):,} ids were mapped to current HGNC symbols.")
    if naming.forms:
        forms = some((symbol for feature, symbol in naming.names.items() if feature in naming.forms), 3)
        ledger.notes.append(f"{name}: antibodies, sites and the like stay separate features of their genes: {forms}.")
    unknown = [feature for feature in features if feature not in naming.names and feature not in naming.dates]
    if unknown:
        note = f"{name}: ids that are not known genes keep their names: {some(dict.fromkeys(unknown), 3)}."
        if 2 * len(unknown) > len(features):
            note += " If they are probes, give an annotation file."
        ledger.notes.append(note)
        ledger.record(name, "feature", dict.fromkeys(unknown), "kept: not a known gene")


def _require_distinct_names(name: str, features: pd.Index) -> None:
    distinct = features.unique()
    if len(features) > _MOST_FEATURES_PER_NAME * len(distinct):
        raise UserError(
            f"The {len(features):,} features of the layer {name} are all called {some(distinct)}, so that column does "
            f"not name them. Choose the one that does (--id-column {name}=COLUMN), or keep these names and have them "
            f"numbered (--ids {name}=other)."
        )


def _with_groups_apart(
    name: str, names: pd.Index, given: pd.Index, is_whole_gene: np.ndarray, species: genes.Species, ledger: Ledger
) -> pd.Index:
    """A protein group goes by its first gene, unless that gene also has a feature with other genes or none."""
    repeated = np.flatnonzero(names.duplicated(keep=False) & is_whole_gene)
    members = {}
    for place in repeated:
        others = [gene.name for gene in genes.genes_in(given[place], species) if gene.is_current]
        members[place] = tuple(dict.fromkeys(gene for own in (names[place], *others) for gene in genes_of(own)))
    readings = Counter(symbol for symbol, _ in {(names[place], frozenset(members[place])) for place in repeated})
    groups = [place for place in repeated if readings[names[place]] > 1 and members[place] != genes_of(names[place])]
    if not groups:
        return names
    new_names = names.to_numpy(copy=True)
    new_names[groups] = [feature_name(members[place], "group") for place in groups]
    ledger.notes.append(
        f"{name}: groups of several genes stay apart from their first gene's own feature: {some(new_names[groups], 3)}."
    )
    ledger.record(name, "feature", given[groups], "kept apart: several genes", list(new_names[groups]))
    return pd.Index(new_names)


def _with_repeats_numbered(
    name: str, names: pd.Index, given: pd.Index, is_whole_gene: np.ndarray, ledger: Ledger
) -> pd.Index:
    """A name that repeats, and is no known gene, need not mean the same thing twice."""
    keys = names.str.upper()
    is_taken = keys.where(~is_whole_gene).duplicated() | keys.isin(keys[is_whole_gene])
    repeats = np.flatnonzero(is_taken & ~is_whole_gene)
    if not len(repeats):
        return names
    new_names = names.to_numpy(copy=True)
    taken = set(keys)
    numbers: dict[str, int] = {}
    for place in repeats:
        while new_names[place].upper() in taken:
            numbers[keys[place]] = numbers.get(keys[place], 1) + 1
            new_names[place] = f"{names[place]} ({numbers[keys[place]]})"
        taken.add(new_names[place].upper())
    ledger.notes.append(
        f"{name}: names that repeat, and need not be the same thing, were numbered: {some(new_names[repeats])}."
    )
    ledger.record(name, "feature", given[repeats], "numbered: its name repeats", list(new_names[repeats]))
    return pd.Index(new_names)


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
    if np.isin(repeated, (0, 1)).all() and np.isin(values, (0, 1)).all():
        # A gene is mutated if it is so under any of its names.
        ledger.notes.append(f"{name}: a gene that has several names is 1 where any of them is: {merged}.")
        ledger.record(name, "feature", given[dropped], "merged with its gene's other names", list(names[dropped]))
        return pd.DataFrame(values.T).groupby(keys, sort=False).max().to_numpy().T, names[~keys.duplicated()]
    ledger.notes.append(f"{name}: of features that repeat, the most complete, then most abundant, was kept: {merged}.")
    ledger.record(name, "feature", given[dropped], "left out: a better row has this gene", list(names[dropped]))
    return np.delete(values, dropped, 1), names.delete(dropped)
