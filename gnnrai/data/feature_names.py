"""From a feature's name to its genes, and from genes and edges to features.

Most features are named by their gene. One that is only a form or a part of its genes, as an antibody or a phospho-site
is, is named "GENES|label", with spaces between the genes: "SRC|Src_pY416", or "MAPK1 MAPK3|MAPK_pT202_Y204".
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TypeAlias

import numpy as np
import pandas as pd

Names: TypeAlias = pd.Series | pd.Index | Sequence[str]
_BEFORE_LABEL = "|"


def feature_name(genes: Iterable[str], label: str) -> str:
    """The name of a feature that belongs to these genes and stays apart from their other features."""
    return f"{' '.join(genes)}{_BEFORE_LABEL}{label}"


def genes_of(feature: str) -> tuple[str, ...]:
    """The genes that a feature measures. A feature without a label, a metabolite too, gives its own name."""
    genes, separator, _ = feature.partition(_BEFORE_LABEL)
    if not separator or not genes.strip():
        return (feature,)
    return tuple(genes.split())


def label_of(feature: str) -> str:
    """What tells a feature from the others of its genes. It is empty for a plain gene."""
    return feature.partition(_BEFORE_LABEL)[2]


def reach(genes: Names, features: Names) -> tuple[np.ndarray, np.ndarray]:
    """Every match of a gene with one of its features, in any letter case. A feature's whole name matches it too.

    Returns the matches' positions among the genes, in rising order, and their positions among the features.
    """
    # A network names each gene many times, so each distinct name is looked up once.
    names = pd.Categorical(genes)
    codes_by_name = _codes_by_name(tuple(names.categories.tolist()))
    matches = [
        (code, place)
        for place, feature in enumerate(features)
        for name in {name.upper() for name in (feature, *genes_of(feature))}
        for code in codes_by_name.get(name, ())
    ]
    codes, places = np.array(sorted(matches), dtype=int).reshape(-1, 2).T
    counts = np.bincount(codes, minlength=len(names.categories))
    starts = np.cumsum(counts) - counts
    matched = np.flatnonzero((counts > 0).take(names.codes))
    runs, entries = _runs(starts[names.codes[matched]], counts[names.codes[matched]])
    return matched[runs], places[entries]


@lru_cache(maxsize=8)
def _codes_by_name(names: tuple[str, ...]) -> dict[str, list[int]]:
    """By name in capitals. Every gene set of a run asks for the same network's."""
    codes: dict[str, list[int]] = {}
    for code, name in enumerate(names):
        codes.setdefault(name.upper(), []).append(code)
    return codes


def has_feature(genes: Names, features: Names) -> np.ndarray:
    """For each gene, whether one of the features measures it."""
    is_measured = np.zeros(len(genes), bool)
    gene_places, _ = reach(genes, features)
    is_measured[gene_places] = True
    return is_measured


def of_genes(features: Names, genes: Iterable[str]) -> np.ndarray:
    """For each feature, whether it measures one of these genes."""
    is_theirs = np.zeros(len(features), bool)
    _, feature_places = reach(list(set(genes)), features)
    is_theirs[feature_places] = True
    return is_theirs


def edges_among(edges: pd.DataFrame, features: Names) -> tuple[np.ndarray, np.ndarray]:
    """A network's edges as links from each feature of the source to each other feature of the target.

    Returns each link's row in `edges`, and its ends [2, link] as positions among the features.
    """
    source_rows, sources = reach(edges["source"], features)
    target_rows, targets = reach(edges["target"], features)
    first_target = target_rows.searchsorted(source_rows)
    target_counts = target_rows.searchsorted(source_rows, "right") - first_target
    source_entries, target_entries = _runs(first_target, target_counts)
    ends = np.array([sources[source_entries], targets[target_entries]])
    is_link = ends[0] != ends[1]
    return source_rows[source_entries][is_link], ends[:, is_link]


def _runs(starts: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Spells out runs of consecutive numbers: for each number, the run that it belongs to, and the number itself."""
    run = np.repeat(np.arange(len(lengths)), lengths)
    first_of_run = np.cumsum(lengths) - lengths
    return run, starts[run] + np.arange(len(run)) - first_of_run[run]
