"""Multilevel-GNN's genes, guidance graph and pathway structure, from a fit's training samples alone."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gnnrai.arrays import Arrays
from gnnrai.data import genes
from gnnrai.data.feature_names import has_feature, of_genes
from gnnrai.models.fit import FitInput
from gnnrai.models.graphs import altered, correlation_graph
from gnnrai.models.large_cohorts import MANY_SAMPLES, at_most
from gnnrai.models.multilevel.guidance import guidance_graph, pathway_structure
from gnnrai.models.multilevel.members import joined_structure, left_out
from gnnrai.models.multilevel.method import MultilevelSettings, regulated_layer
from gnnrai.models.multilevel.regulation import infer_network, infer_supported_network
from gnnrai.models.multilevel.selection import excess_information, informative
from gnnrai.models.predictors.learner import Prepared
from gnnrai.models.preprocessing import Inputs, Preprocessor
from gnnrai.names import CORRELATION

_STAND_IN_FACTORS = 200
_LEAST_EVIDENCE = 0.1
_FEWEST_SAMPLES = 3


class _Selection(NamedTuple):
    """Marks over one layer's `features`.

    `members` are the informative ones among those in some pathway. `nodes` adds their factors.
    """

    features: pd.Index
    members: np.ndarray
    nodes: np.ndarray
    excess_information: float


def prepare(fit: FitInput) -> Prepared:
    """A member that leaves samples out chooses its genes without them, so that they can judge it fairly."""
    settings = fit.spec.settings_as(MultilevelSettings)
    preprocessor, inputs = fit.preprocess(settings.standardise)
    seen = fit.training & ~left_out(fit)
    if not settings.learns_share:
        seen = seen[:1]
    rng = np.random.default_rng(fit.seed)
    by_member = [_selections(fit, preprocessor, inputs, rows, rng) for rows in seen]

    regulated = regulated_layer((name, fit.kind_of(name)) for name in fit.layers)
    regulation = pd.DataFrame(columns=["source", "target", "weight"])
    if regulated in by_member[0]:
        features = by_member[0][regulated].features
        layer = list(preprocessor.layers).index(regulated)
        measured = at_most(MANY_SAMPLES, fit.training & inputs.present[:, layer])
        expression = pd.DataFrame(inputs.values[layer][measured], columns=features)
        is_target = np.any([selections[regulated].members for selections in by_member], axis=0)
        regulation = _regulation(fit, regulated, expression, features[is_target])
        for selections in by_member:
            selections[regulated] = _with_factors(selections[regulated], regulation)

    # The solved paths do their own choosing in inner folds, so they read every pathway gene and all of their factors.
    read = {name: selection.nodes | settings.linear_path for name, selection in by_member[0].items()}
    structures = []
    for selections, rows in zip(by_member, seen, strict=True):
        nodes = {name: selection.nodes for name, selection in selections.items()}
        _, node_inputs = preprocessor.only(nodes, inputs.take(at_most(MANY_SAMPLES, rows)))
        structure = _structure(fit, selections, regulation, regulated, node_inputs)
        is_node = np.hstack([selection.nodes[read[name]] for name, selection in selections.items()])
        structures.append(structure | {"encoded": np.flatnonzero(is_node)})
    return Prepared(*preprocessor.only(read, inputs), joined_structure(structures))


def _selections(
    fit: FitInput, preprocessor: Preprocessor, inputs: Inputs, seen: np.ndarray, rng: np.random.Generator
) -> dict[str, _Selection]:
    """Of the layers that have pathway genes. A layer that too few of the `seen` samples have keeps them all."""
    selections = {}
    for layer, (name, scale) in enumerate(preprocessor.layers.items()):
        features = pd.Index(scale.features)
        candidates = features.isin(fit.pathways["feature"][fit.pathways["layer"] == name])
        if candidates.any():
            rows = seen & inputs.present[:, layer]
            members = candidates.copy()
            excess = 0.0
            if rows.sum() >= _FEWEST_SAMPLES:
                values = inputs.values[layer][np.ix_(rows, candidates)]
                members[candidates] = informative(values, fit.outcome.take(rows), _neighbours(fit), rng)
                excess = excess_information(values, fit.outcome.take(rows))
            selections[name] = _Selection(features, members, members, excess)
    return selections


def _neighbours(fit: FitInput) -> int | None:
    settings = fit.spec.settings_as(MultilevelSettings)
    return settings.neighbours if settings.neighbour_information else None


def _structure(
    fit: FitInput, selections: dict[str, _Selection], regulation: pd.DataFrame, regulated: str | None, seen: Inputs
) -> Arrays:
    """One member's graph and pathways. `seen` holds its nodes' values in its own samples."""
    settings = fit.spec.settings_as(MultilevelSettings)
    node_names = {name: selection.features[selection.nodes] for name, selection in selections.items()}
    links = {name: fit.kind_of(name).effect_on_expression for name in selections}
    links = {name: weight for name, weight in links.items() if weight}
    edges, weights = guidance_graph(node_names, regulation, fit.spec.edge_weights, regulated, links)
    edges, weights = altered(edges, weights, fit.spec, directed=True)

    evidence = np.array([selection.excess_information + _LEAST_EVIDENCE for selection in selections.values()])
    shares = evidence / evidence.sum() if settings.balance_layers else None
    members = _members(fit.pathways, selections)
    structure = pathway_structure(seen.values, seen.present, members, settings.components, shares)
    return structure | {"edges": edges, "weights": weights}


def _with_factors(selection: _Selection, regulation: pd.DataFrame) -> _Selection:
    """A factor stays as a source of the chosen genes, in a pathway or not."""
    factors = regulation["source"][has_feature(regulation["target"], selection.features[selection.members])]
    return selection._replace(nodes=selection.members | of_genes(selection.features, factors))


def _members(pathways: pd.DataFrame, selections: dict[str, _Selection]) -> list[list[np.ndarray]]:
    """By pathway and layer, the places of its chosen genes among that layer's nodes."""
    members = [[np.empty(0, int) for _ in selections] for _ in range(pathways["pathway"].max() + 1)]
    for layer, (name, selection) in enumerate(selections.items()):
        chosen = pathways[(pathways["layer"] == name) & pathways["feature"].isin(selection.features[selection.members])]
        places = selection.features[selection.nodes].get_indexer(chosen["feature"])
        for pathway, rows in chosen.groupby("pathway").indices.items():
            members[pathway][layer] = places[rows]
    return members


def _regulation(fit: FitInput, layer: str, expression: pd.DataFrame, targets: pd.Index) -> pd.DataFrame:
    if layer in fit.networks:
        known = fit.networks[layer].astype({"source": str, "target": str})
        if not fit.spec.settings_as(MultilevelSettings).infer_edges:
            return known
        is_factor = of_genes(expression.columns, [*genes.transcription_factors(), *known["source"]])
        return infer_supported_network(expression, list(expression.columns[is_factor]), list(targets), fit.seed, known)
    if fit.spec.network == CORRELATION and len(targets):
        pairs, weights = correlation_graph(expression[targets].to_numpy())
        source, target = targets.to_numpy()[np.hstack([pairs, pairs[::-1]])]
        return pd.DataFrame({"source": source, "target": target, "weight": np.tile(weights, 2)})
    factors = expression.columns[of_genes(expression.columns, genes.transcription_factors())]
    if factors.empty:
        unscaled = fit.layers[layer]
        variances = unscaled[unscaled.index.isin(fit.samples.index[fit.training])].var()
        factors = variances[expression.columns].nlargest(_STAND_IN_FACTORS).index
    return infer_network(expression, list(factors), list(targets), fit.seed)
