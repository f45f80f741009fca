"""Multilevel-GNN's genes, guidance graph and pathway structure, from a fit's training samples alone."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gnnrai.data import genes
from gnnrai.data.feature_names import has_feature, of_genes
from gnnrai.models.fit import FitInput
from gnnrai.models.graphs import altered, correlation_graph
from gnnrai.models.multilevel.guidance import guidance_graph, pathway_structure
from gnnrai.models.multilevel.method import MultilevelSettings, regulated_layer
from gnnrai.models.multilevel.regulation import infer_network
from gnnrai.models.multilevel.selection import excess_information, informative
from gnnrai.models.predictors.learner import Prepared
from gnnrai.names import CORRELATION

_STAND_IN_FACTORS = 200
_LEAST_EVIDENCE = 0.1


class _Selection(NamedTuple):
    """Marks over one layer's `features`.

    `candidates` are in some pathway, and `members` are the informative ones among them. `nodes` adds their factors.
    """

    features: pd.Index
    candidates: np.ndarray
    members: np.ndarray
    nodes: np.ndarray
    excess_information: float


def prepare(fit: FitInput) -> Prepared:
    settings = fit.spec.settings_as(MultilevelSettings)
    preprocessor, inputs = fit.preprocess(settings.standardise)
    regulated = regulated_layer((name, fit.kind_of(name)) for name in fit.layers)
    regulation = pd.DataFrame(columns=["source", "target", "weight"])
    rng = np.random.default_rng(fit.seed)
    selections = {}
    for layer, (name, scale) in enumerate(preprocessor.layers.items()):
        rows = fit.training & inputs.present[:, layer]
        values = pd.DataFrame(inputs.values[layer][rows], columns=scale.features)
        selection = _select(fit, name, values, rows, rng)
        if name == regulated:
            regulation = _regulation(fit, name, values, selection.features[selection.members])
            selection = _with_factors(selection, regulation)
        if selection.nodes.any():
            selections[name] = selection

    node_names = {name: selection.features[selection.nodes] for name, selection in selections.items()}
    links = {name: fit.kind_of(name).effect_on_expression for name in selections}
    links = {name: weight for name, weight in links.items() if weight}
    edges, weights = guidance_graph(node_names, regulation, fit.spec.edge_weights, regulated, links)
    edges, weights = altered(edges, weights, fit.spec, directed=True)

    _, node_inputs = preprocessor.only({name: selection.nodes for name, selection in selections.items()}, inputs)
    training = node_inputs.take(fit.training)
    evidence = np.array([selection.excess_information + _LEAST_EVIDENCE for selection in selections.values()])
    shares = evidence / evidence.sum() if settings.balance_layers else None
    members = _members(fit.pathways, selections)
    structure = pathway_structure(training.values, training.present, members, settings.components, shares)

    # The linear path reads every candidate, since it does its own choosing inside its inner folds.
    read = {
        name: selection.nodes | selection.candidates if settings.linear_path else selection.nodes
        for name, selection in selections.items()
    }
    encoded = np.flatnonzero(np.hstack([selection.nodes[read[name]] for name, selection in selections.items()]))
    return Prepared(
        *preprocessor.only(read, inputs), structure | {"edges": edges, "weights": weights, "encoded": encoded}
    )


def _select(fit: FitInput, layer: str, values: pd.DataFrame, rows: np.ndarray, rng: np.random.Generator) -> _Selection:
    candidates = values.columns.isin(fit.pathways["feature"][fit.pathways["layer"] == layer])
    members = np.zeros_like(candidates)
    excess = 0.0
    if candidates.any():
        outcome = fit.outcome.take(rows)
        candidate_values = values.to_numpy()[:, candidates]
        by_neighbours = fit.spec.settings_as(MultilevelSettings).neighbour_information
        members[candidates] = informative(candidate_values, outcome, by_neighbours, rng)
        excess = excess_information(candidate_values, outcome)
    return _Selection(values.columns, candidates, members, members, excess)


def _with_factors(selection: _Selection, regulation: pd.DataFrame) -> _Selection:
    """A factor stays as a source of the chosen genes, in a pathway or not."""
    factors = regulation["source"][has_feature(regulation["target"], selection.features[selection.members])]
    return selection._replace(nodes=selection.members | of_genes(selection.features, factors))


def _members(pathways: pd.DataFrame, selections: dict[str, _Selection]) -> list[list[np.ndarray]]:
    """By pathway and layer, the places of its chosen genes among that layer's nodes."""
    members = [[np.empty(0, int) for _ in selections] for _ in range(pathways["pathway"].max() + 1)]
    for layer, (name, selection) in enumerate(selections.items()):
        nodes = selection.features[selection.nodes]
        is_chosen = (pathways["layer"] == name) & pathways["feature"].isin(selection.features[selection.members])
        for pathway, chosen in pathways[is_chosen].groupby("pathway")["feature"]:
            members[pathway][layer] = nodes.get_indexer(chosen)
    return members


def _regulation(fit: FitInput, layer: str, expression: pd.DataFrame, targets: pd.Index) -> pd.DataFrame:
    if layer in fit.networks:
        return fit.networks[layer].astype({"source": str, "target": str})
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
