"""The sources that a gene list draws on beside each feature's own test: graphs, other layers and evidence."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from gnnrai.analysis.gene_list import EVIDENCE, LAYERS, NETWORK
from gnnrai.data.feature_names import edges_among, genes_of, reach
from gnnrai.data.layer_kinds import layer_title
from gnnrai.pipeline.gene_study import Study, TestedLayer
from gnnrai.stats.follow_up import LEAST_FEATURES
from gnnrai.stats.side_information import Links, Noise, Outside, coexpression, mirrors, standardised_evidence

_MIRROR_DRAWS = 50


class Source(NamedTuple):
    """`share` is the column that gets its part of a priority. Evidence from these samples has no `information`."""

    share: str
    title: str
    information: Links | Outside | None


def network_sources(study: Study, layers: list[TestedLayer], noise: Noise) -> Iterator[Source]:
    """The network among all tested features of each layer, in a gene set or not."""
    if study.network is None or study.graph == "none":
        return
    edges = study.network.edges
    weights = edges["weight"].to_numpy(float)
    weights = weights / (np.abs(weights).max(initial=0) or 1)
    parts = []
    for layer in layers:
        rows, ends = edges_among(edges, layer.features[layer.is_tested])
        positions = layer.tested
        if study.graph == "shuffled":
            positions = np.random.default_rng(study.seed).permutation(positions)
        for features, others in (positions[ends], positions[ends[::-1]]):
            parts.append(pd.DataFrame({"feature": features, "other": others, "weight": weights[rows]}))
    table = pd.concat(parts).query("weight != 0").drop_duplicates(["feature", "other"])
    if len(table):
        links = Links(
            table["feature"].to_numpy(), table["other"].to_numpy(), table["weight"].to_numpy(), noise, alike=True
        )
        yield Source(NETWORK, f"Neighbours in {study.network.name}", links)


def coexpression_links(study: Study, layers: list[TestedLayer], noise: Noise) -> Iterator[Links]:
    """A graph of each layer's own correlations. Only the q-values use it, since the ranking has the pattern."""
    parts = [coexpression(noise, layer.tested) for layer in layers if len(layer.tested) >= LEAST_FEATURES]
    if parts and study.graph == "given":
        features, others, weights = map(np.concatenate, zip(*parts, strict=True))
        yield Links(features, others, weights, noise, alike=True, inferred=True)


def layer_sources(layers: list[TestedLayer], noise: Noise) -> Iterator[Source]:
    """For each layer, the links to its features from those of the same gene in the other layers."""
    for source in layers:
        named = [
            (gene, position)
            for layer in layers
            if layer is not source
            for feature, position in zip(layer.features[layer.is_tested], layer.tested, strict=True)
            for gene in genes_of(feature)
        ]
        listeners = pd.DataFrame(named, columns=["gene", "position"])
        rows, found = reach(listeners["gene"], source.features[source.is_tested])
        if len(rows):
            features = listeners["position"].to_numpy()[rows]
            links = Links(features, source.tested[found], np.ones(len(rows)), noise, alike=False)
            yield Source(LAYERS, f"The same gene's {layer_title(source.name)}", links)


def evidence_sources(
    study: Study, layers: list[TestedLayer], z: np.ndarray, priority: np.ndarray, noise: Noise
) -> Iterator[Source]:
    """`priority` [contrast, feature] is what the features have without any evidence."""
    features = [feature for layer in layers for feature in layer.features]
    draws = noise.draws(_MIRROR_DRAWS)
    for given in study.evidence:
        rows, found = reach(given.values.index, features)
        by_feature = (
            given.values.iloc[rows].groupby(found).mean().reindex(range(len(features))).dropna(axis=1, how="all")
        )
        parts = {part: standardised_evidence(values.to_numpy(float)) for part, values in by_feature.items()}
        is_own = any(_is_own_result(part, layer, z, priority, draws) for part in parts.values() for layer in layers)
        for part, outside in parts.items():
            title = f"{given.title} ({part})" if part else given.title
            yield Source(EVIDENCE, title, None if is_own else outside)


def _is_own_result(
    outside: Outside, layer: TestedLayer, z: np.ndarray, priority: np.ndarray, draws: np.ndarray
) -> bool:
    """Whether the evidence mirrors the layer's own test statistics, effects or ranks."""
    tested = layer.tested
    if len(tested) < LEAST_FEATURES:
        return False
    of_layer = Outside(outside.values[tested], outside.is_signed)
    for contrast, own in enumerate(z[:, tested]):
        to_effects = layer.tests.errors[contrast, layer.is_tested]
        to_ranks = priority[contrast, tested].clip(0) / np.abs(own).clip(0.1)
        if any(mirrors(of_layer, own, scales, draws[:, tested]) for scales in (np.ones(1), to_effects, to_ranks)):
            return True
    return False
