"""From a feature's name to its genes, and from genes and edges to features.

Most features are named by their gene. One that is only a form or a part of its genes, as an antibody or a phospho-site
is, is named "GENES|label", with spaces between the genes: "SRC|Src_pY416", or "MAPK1 MAPK3|MAPK_pT202_Y204".
"""

from collections.abc import Iterable, Sequence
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
    places_by_name: dict[str, list[int]] = {}
    for place, feature in enumerate(features):
        for name in {name.upper() for name in (feature, *genes_of(feature))}:
            places_by_name.setdefault(name, []).append(place)

    # A network names each gene many times, so each distinct name is looked up once.
    names = pd.Categorical(genes)
    distinct_places = [places_by_name.get(name.upper(), []) for name in names.categories]
    distinct_counts = np.array([len(places) for places in distinct_places], dtype=int)
    all_places = np.array([place for places in distinct_places for place in places], dtype=int)
    distinct_starts = np.cumsum(distinct_counts) - distinct_counts
    gene_places, entries = _runs(distinct_starts[names.codes], distinct_counts[names.codes])
    return gene_places, all_places[entries]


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
    targets_per_row = np.bincount(target_rows, minlength=len(edges))
    first_target = np.cumsum(targets_per_row) - targets_per_row
    source_entries, target_entries = _runs(first_target[source_rows], targets_per_row[source_rows])
    ends = np.array([sources[source_entries], targets[target_entries]])
    is_link = ends[0] != ends[1]
    return source_rows[source_entries][is_link], ends[:, is_link]


def _runs(starts: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Spells out runs of consecutive numbers: for each number, the run that it belongs to, and the number itself."""
    run = np.repeat(np.arange(len(lengths)), lengths)
    first_of_run = np.cumsum(lengths) - lengths
    return run, starts[run] + np.arange(len(run)) - first_of_run[run]
