"""The edges whose coupling may change, as pairs [2, edge] of places among all layers' features in a row."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from gnnrai.data.feature_names import genes_of, reach


def joined(features: Mapping[str, Sequence[str]], within: Mapping[str, np.ndarray], across: bool) -> np.ndarray:
    """The pairs `within` each layer and, if `across`, those between one gene's features in different layers."""
    sizes = [len(names) for names in features.values()]
    starts = dict(zip(features, np.cumsum(sizes) - sizes, strict=True))
    parts = [np.empty((2, 0), "int64"), *(pairs + starts[layer] for layer, pairs in within.items())]
    for first, second in combinations(features, 2) if across else ():
        genes = [genes_of(feature)[0] for feature in features[first]]
        first_places, second_places = reach(genes, features[second])
        parts.append(np.array([first_places + starts[first], second_places + starts[second]]))
    return np.hstack(parts)
