"""A layer's graph, from a network or from correlations among the training samples."""

from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from gnnrai.data.feature_names import edges_among

NEIGHBOURS = 5
_CORRELATIONS_PER_PASS = 2**24
_SWAP_ROUNDS = 30


class Graph(NamedTuple):
    """pairs: [2, pair] positions of features, each undirected pair once. weights: [pair], above 0 and at most 1."""

    pairs: np.ndarray
    weights: np.ndarray


class GraphChoice(Protocol):
    """The part of a run's spec that `altered` reads."""

    @property
    def graph(self) -> str: ...

    @property
    def seed(self) -> int: ...


def network_graph(edges: pd.DataFrame, features: list[str]) -> Graph:
    """The network's edges among these features, weighted by their size relative to the network's largest."""
    rows, (sources, targets) = edges_among(edges, features)
    sizes = edges["weight"].abs().to_numpy()
    largest = sizes.max(initial=0) or 1
    return _undirected(sources, targets, sizes[rows] / largest, len(features))


def correlation_graph(values: np.ndarray) -> Graph:
    """Links each feature of [sample, feature] to those that it correlates with most, weighted by |r|."""
    features = values.shape[1]
    centred = values - values.mean(0)
    unit = centred / np.linalg.norm(centred, axis=0).clip(1e-12)
    neighbours = min(NEIGHBOURS, features - 1)
    nearest = np.empty((features, neighbours), int)
    weights = np.empty((features, neighbours))
    rows_per_pass = max(1, _CORRELATIONS_PER_PASS // features)
    for start in range(0, features, rows_per_pass):
        rows = slice(start, start + rows_per_pass)
        strength = np.abs(unit[:, rows].T @ unit)
        # A feature is not its own neighbour.
        np.fill_diagonal(strength[:, start:], -1)
        nearest[rows] = np.argpartition(-strength, neighbours, axis=1)[:, :neighbours]
        weights[rows] = np.take_along_axis(strength, nearest[rows], 1)
    sources = np.arange(features).repeat(neighbours)
    return _undirected(sources, nearest.ravel(), weights.ravel(), features)


def _undirected(sources: np.ndarray, targets: np.ndarray, weights: np.ndarray, nodes: int) -> Graph:
    """Each linked pair of different nodes once, in order, with the lower node first and the largest of its weights."""
    linked = (weights > 0) & (sources != targets)
    keys = _edge_keys(np.array([sources[linked], targets[linked]], "int64"), nodes, directed=False)
    distinct_keys, pair_of_link = np.unique(keys, return_inverse=True)
    sizes = np.zeros(len(distinct_keys), "float32")
    np.maximum.at(sizes, pair_of_link, weights[linked].astype("float32"))
    return Graph(np.array(np.divmod(distinct_keys, nodes)), sizes)


def altered(edges: np.ndarray, weights: np.ndarray, spec: GraphChoice, directed: bool) -> Graph:
    """The edges [2, edge] as they are, shuffled, or left out, as the spec asks."""
    if spec.graph == "none":
        return Graph(edges[:, :0], weights[:0])
    if spec.graph == "shuffled":
        rng = np.random.default_rng(spec.seed)
        return Graph(shuffled(edges, directed, rng), weights)
    return Graph(edges, weights)


def shuffled(edges: np.ndarray, directed: bool, rng: np.random.Generator) -> np.ndarray:
    """Rewires edges [2, edge] and keeps every node's degree (Maslov and Sneppen 2002).

    In each round the edges are put in random couples, and a-b and c-d become a-d and c-b, unless that would make a
    loop, an edge that exists already, or one of the real edges, which would keep some of what the graph knows.
    """
    edges = edges.copy()
    count = edges.shape[1]
    nodes = edges.max(initial=0) + 1
    real_keys = _edge_keys(edges, nodes, directed)
    for _ in range(_SWAP_ROUNDS):
        # Either end of an undirected edge may be the one that moves.
        keeps_direction = directed | (rng.random(count) < 0.5)
        edges = np.where(keeps_direction, edges, edges[::-1])
        couples = rng.permutation(count)[: count // 2 * 2].reshape(2, -1)
        sources = edges[0, couples]
        swapped_targets = edges[1, couples[::-1]]
        proposed = np.array([sources, swapped_targets])

        old_keys = _edge_keys(edges, nodes, directed)
        new_keys = _edge_keys(proposed, nodes, directed)
        repeated = pd.Index(np.concatenate([old_keys, new_keys.ravel()])).duplicated()
        exists = repeated[count:].reshape(couples.shape) | np.isin(new_keys, real_keys)
        is_loop = sources == swapped_targets
        allowed = ~(exists | is_loop).any(0)
        edges[:, couples[:, allowed]] = proposed[:, :, allowed]
    return edges


def _edge_keys(ends: np.ndarray, nodes: int, directed: bool) -> np.ndarray:
    """One number for each edge of [2, ...], which equal edges share."""
    first, second = ends if directed else np.sort(ends, axis=0)
    return first * nodes + second
