"""The genes that join a set's own genes, its seeds, along shortest paths in a network.

GNNRAI (Tripathy et al. 2025) builds a biodomain's graph so. The paths between all pairs of seeds would take in much of
an interactome, so only those of a minimum spanning tree over the seeds are kept (Mehlhorn 1988).
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from gnnrai.data.feature_names import edges_among

_HUB_COST = 1e-3
"""It is so small that it only decides between paths of equal length."""


class Connection(NamedTuple):
    """`connectors` are the features to add. `apart` counts the seeds that no path links with the largest group."""

    connectors: pd.Index
    apart: int


class PathFinder:
    """Shortest paths among one layer's features. Direction, sign and weight do not count.

    Of two equally short paths, the one through genes with fewer partners is taken. Otherwise the same few hubs would
    join every set.
    """

    def __init__(self, edges: pd.DataFrame, features: pd.Index) -> None:
        self.features = features
        count = len(features)
        _, ends = edges_among(edges[edges["weight"] != 0], features)
        lower, upper = np.sort(ends, axis=0)
        self.ends = np.array(np.divmod(np.unique(lower * count + upper), count))
        partners = np.bincount(self.ends.ravel(), minlength=count)
        self.costs = 1 + _HUB_COST * np.log(partners[self.ends]).sum(0)
        self.graph = _graph(self.ends, self.costs, count)
        _, self.components = scipy.sparse.csgraph.connected_components(self.graph, directed=False)

    def connect(self, seeds: pd.Series | list[str]) -> Connection:
        """A seed's territory holds the features nearest to it. An edge between two territories closes a path."""
        places = np.unique(self.features.get_indexer(pd.Index(seeds)))
        distances, previous, nearest = scipy.sparse.csgraph.dijkstra(
            self.graph, directed=False, indices=places, return_predecessors=True, min_only=True
        )
        on_paths = np.zeros(len(self.features), bool)
        steps = self._bridges(distances, nearest).ravel()
        while len(steps):
            on_paths[steps] = True
            steps = previous[steps]
            steps = steps[steps >= 0]
        on_paths[places] = False
        largest_group = np.bincount(self.components[places]).max()
        return Connection(self.features[on_paths], int(len(places) - largest_group))

    def _bridges(self, distances: np.ndarray, nearest: np.ndarray) -> np.ndarray:
        """[2, edge]: the edges between territories whose paths form a minimum spanning tree of the seeds."""
        count = len(self.features)
        crosses = nearest[self.ends[0]] != nearest[self.ends[1]]
        ends = self.ends[:, crosses]
        lengths = self.costs[crosses] + distances[ends].sum(0)
        seeds = np.sort(nearest[ends], axis=0).astype(int)
        shortest_first = np.argsort(lengths, kind="stable")
        _, first_of_pair = np.unique((seeds[0] * count + seeds[1])[shortest_first], return_index=True)
        best = shortest_first[np.sort(first_of_pair)]
        # A spanning tree depends only on the order of the lengths. Ranks in their place also name the edges.
        ranks = np.arange(1.0, len(best) + 1)
        tree = scipy.sparse.csgraph.minimum_spanning_tree(_graph(seeds[:, best], ranks, count))
        return ends[:, best[tree.data.astype(int) - 1]]


def _graph(ends: np.ndarray, costs: np.ndarray, nodes: int) -> "scipy.sparse.csr_array":
    return scipy.sparse.csr_array((costs, tuple(ends.astype("int32"))), shape=(nodes, nodes))
