"""Multilevel-GNN's guidance graph and pathway structure, from the training samples."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from gnnrai.data.feature_names import edges_among, genes_of, reach

_RANK_TOLERANCE = 1e-5


def guidance_graph(
    features: Mapping[str, Sequence[str]],
    regulation: pd.DataFrame,
    weighted: bool,
    regulated: str | None,
    links: Mapping[str, float],
) -> tuple[np.ndarray, np.ndarray]:
    """Directed edges [2, edge] and their weights [edge]. The nodes are the layers' features in a row.

    `regulation` has the columns source, target and weight, and links genes within the layer `regulated`. Each
    factor's edges are scaled so that its strongest is 1 or -1. Unless `weighted`, only their signs are kept.

    `links` gives, for other layers, the weight of the edge from a gene there to the same gene in `regulated`.
    Without a regulated layer there are no edges.
    """
    if regulated is None or regulated not in features:
        return np.empty((2, 0), "int64"), np.empty(0, "float32")
    layer_starts = _starts([len(names) for names in features.values()])
    starts = dict(zip(features, layer_starts, strict=True))
    genes = list(features[regulated])

    regulatory_edges, regulatory_weights = _regulatory_edges(regulation, genes)
    edges = [regulatory_edges + starts[regulated]]
    weights = [regulatory_weights if weighted else np.sign(regulatory_weights)]
    for layer, weight in links.items():
        if layer == regulated or layer not in features:
            continue
        sources, targets = _same_gene(features[layer], genes)
        edges.append(np.array([sources + starts[layer], targets + starts[regulated]]))
        weights.append(np.full(len(sources), weight))
    return np.hstack(edges).astype("int64"), np.concatenate(weights).astype("float32")


def _regulatory_edges(regulation: pd.DataFrame, genes: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The edges between different genes of these, with each factor's weights relative to its strongest."""
    strength = regulation["weight"].astype(float)
    strongest = strength.abs().groupby(regulation["source"], observed=True).transform("max")
    relative = (strength / strongest).to_numpy()
    rows, ends = edges_among(regulation, genes)
    has_strength = strength.to_numpy()[rows] != 0
    return ends[:, has_strength], relative[rows[has_strength]]


def _same_gene(features: Sequence[str], others: list[str]) -> np.ndarray:
    """[2, pair]: the places of each feature and each of the others that have a gene in common."""
    owners = np.array([place for place, feature in enumerate(features) for _ in genes_of(feature)], int)
    gene_places, other_places = reach([gene for feature in features for gene in genes_of(feature)], others)
    return np.unique([owners[gene_places], other_places], axis=1)


def _starts(sizes: Sequence[int]) -> np.ndarray:
    """Where each part begins when parts of these sizes stand in a row."""
    return np.cumsum([0, *sizes])[:-1]


def principal_axes(values: np.ndarray, components: int) -> np.ndarray:
    """[feature, component] of [sample, feature]. Components beyond the data's rank are zero.

    An axis has no sign of its own, so each is turned to make its weights add up to zero or more.
    """
    if len(values) < 2:
        return np.zeros((values.shape[1], components))
    _, spread, axes = np.linalg.svd(values - values.mean(0), full_matrices=False)
    within_rank = spread > _RANK_TOLERANCE * spread[0]
    axes = axes[within_rank][:components]
    axes *= np.where(axes.sum(1, keepdims=True) < 0, -1, 1)
    missing = components - len(axes)
    return np.pad(axes, [(0, missing), (0, 0)]).T


def order_by_correlation(profiles: np.ndarray) -> list[int]:
    """The two most correlated rows first, then each time the row that is most correlated with the last."""
    if len(profiles) < 2:
        return [0]
    with np.errstate(invalid="ignore"):
        similarity = np.nan_to_num(np.corrcoef(profiles))
    np.fill_diagonal(similarity, -np.inf)
    order = [int(similarity.max(1).argmax())]
    while len(order) < len(profiles):
        last = order[-1]
        similarity[:, last] = -np.inf
        order.append(int(similarity[last].argmax()))
    return order


def pathway_structure(
    values: Sequence[np.ndarray],
    present: np.ndarray,
    members: Sequence[Sequence[np.ndarray]],
    components: int,
    shares: np.ndarray | None,
) -> dict[str, np.ndarray]:
    """The order of the pathways, and the principal components from which their aggregation starts.

    `values` holds each layer's training samples, and `present` [sample, layer] says who has it.
    `members[pathway][layer]` are places among that layer's features. With `shares` [layer], the weights are scaled
    so that each layer's components have that share of the total variance.

    The result has `pathways`, the numbers of those with any gene in pooling order, and the `members` and `initial`
    weights of `PathwayAggregation`.
    """
    layers = len(values)
    used = [pathway for pathway, by_layer in enumerate(members) if any(len(genes) for genes in by_layer)]
    profiles = np.zeros((len(used), layers, len(present), components), "float32")
    axes = {}
    for row, pathway in enumerate(used):
        for layer, genes in enumerate(members[pathway]):
            if len(genes):
                gene_values = values[layer][:, genes]
                axes[pathway, layer] = principal_axes(gene_values[present[:, layer]], components)
                profiles[row, layer] = gene_values @ axes[pathway, layer]

    if shares is not None:
        layer_variances = profiles.var(2).sum((0, 2)).clip(1e-12)
        factors = np.sqrt(len(axes) * layers * shares / layer_variances)
        axes = {(pathway, layer): weights * factors[layer] for (pathway, layer), weights in axes.items()}

    order = order_by_correlation(profiles.reshape(len(used), -1))
    pathways = [used[row] for row in order]
    groups = [(pathway, layer) for pathway in pathways for layer in range(layers)]
    starts = _starts([layer_values.shape[1] for layer_values in values])
    memberships = []
    for group, (pathway, layer) in enumerate(groups):
        memberships += [(group, starts[layer] + gene) for gene in members[pathway][layer]]
    initial = np.vstack([axes[group] for group in groups if group in axes])
    return {
        "pathways": np.array(pathways),
        "members": np.array(memberships, "int64").T,
        "initial": initial.astype("float32"),
    }
