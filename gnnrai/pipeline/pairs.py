"""Testing each edge for a coupling that changes with the outcome.

1. Each gene is freed of the outcome, of the columns that the run holds fixed, and of the score of the other genes that
   follow the outcome. Within each class it is scaled to unit variance. So neither a shifted mean nor a larger spread
   can pass for a changed coupling.
2. An edge's term is each sample's influence on its correlation: `coupling_terms`.
3. The terms' normal scores are tested against the outcome as a gene's values are.
4. Benjamini and Hochberg's q-values count every edge. Only the most promising get the exact test; the others count as
   p = 1.
"""

import numpy as np
import pandas as pd
import scipy

from gnnrai.analysis import gene_tests
from gnnrai.analysis.run import Run
from gnnrai.arrays import blocks, side_by_side
from gnnrai.data.cohort import Cohort
from gnnrai.data.layer_kinds import LAYER_KINDS
from gnnrai.data.tasks.outcome import Outcome
from gnnrai.models.couplings import edges
from gnnrai.models.couplings.solver import Nodes
from gnnrai.models.graphs import altered, correlation_graph, network_graph
from gnnrai.models.large_cohorts import MANY_SAMPLES, at_most
from gnnrai.models.preprocessing import encode_columns
from gnnrai.names import ALL, LEARNED_NETWORKS
from gnnrai.stats.least_squares import residuals

COLUMNS = ["gene_a", "gene_b", "layer", "rank", "q_value", "p_value", "layer_a", "layer_b", "edges_tested"]
_MOST_LISTED = 1000
_LEAST_MEASURED = 0.8
"""A gene's many gaps would be filled with one value, and follow its neighbour's by that alone."""
_FEWEST_SAMPLES = 12


def changed_pairs(run: Run, cohort: Cohort) -> pd.DataFrame:
    """The run's edges, within and across layers, with the most changed first."""
    layers = _well_measured(run, cohort)
    ends = _edges(run, layers)
    if not ends.size:
        return pd.DataFrame(columns=COLUMNS)
    names = pd.DataFrame(
        [(gene, name) for name, values in layers.items() for gene in values], columns=["gene", "layer"]
    )
    # Each layer is let go once it is freed, since a biobank's is too large to hold twice over.
    freed = side_by_side([_freed(run, layers.pop(name)) for name in list(layers)])
    nodes = Nodes.of(np.nan_to_num(freed), ~np.isnan(freed))

    promising = ends[:, _screened(nodes, ends, run.task.outcome(run.samples))]
    normal_scores = pd.DataFrame(_normal_scores(nodes, promising), run.samples.index)
    del nodes
    p_values = np.nan_to_num(gene_tests.feature_tests(normal_scores, run.samples, run.manifest.design).p_values, nan=1)
    untested = np.ones(ends.shape[1] - len(p_values))
    q_values = scipy.stats.false_discovery_control(np.concatenate([p_values, untested]))[: len(p_values)]

    first, second = (names.iloc[places].reset_index(drop=True) for places in promising)
    table = first.join(second, lsuffix="_a", rsuffix="_b").assign(p_value=p_values, q_value=q_values)
    table["layer"] = first["layer"].where(first["layer"] == second["layer"], first["layer"] + " + " + second["layer"])
    table["edges_tested"] = ends.shape[1]
    correlations = _correlations_by_group(run, freed, promising)
    table = table.join(correlations).sort_values("p_value", kind="stable", ignore_index=True)
    return table.assign(rank=table.index + 1)[[*COLUMNS, *correlations]]


def _well_measured(run: Run, cohort: Cohort) -> dict[str, pd.DataFrame]:
    """Copy numbers and mutations are left out. Most samples have none, so they follow anything more closely in a group
    that has more of them, with no change in how they act.
    """
    layers = {}
    for layer, features in run.features(ALL).items():
        if LAYER_KINDS[cohort.kind_of(layer)].strangers_can_match:
            continue
        values = gene_tests.values_of_run(run, cohort, layer)
        is_measured = cohort.layers[layer].notna().loc[values.index, values.columns]
        is_usable = (is_measured.mean() >= _LEAST_MEASURED) & (values.max() > values.min())
        is_usable &= values.columns.isin(features)
        if len(values) >= _FEWEST_SAMPLES and is_usable.any():
            layers[layer] = values if is_usable.all() else values.loc[:, is_usable]
    return layers


def _edges(run: Run, layers: dict[str, pd.DataFrame]) -> np.ndarray:
    """A learned graph is chosen by the correlations in samples of every outcome, which say nothing of their change."""
    network = run.table("network")
    within = {}
    for layer in [name for name in layers if name in run.manifest.networks]:
        values = layers[layer]
        if run.manifest.networks[layer] in LEARNED_NETWORKS:
            drawn = values[at_most(MANY_SAMPLES, np.ones(len(values), bool))]
            graph = correlation_graph(drawn.fillna(drawn.mean()).to_numpy("float32"))
        else:
            graph = network_graph(network[network["layer"] == layer], list(values.columns))
        within[layer] = altered(*graph, run.spec, directed=False).pairs
    features = {layer: list(values.columns) for layer, values in layers.items()}
    return edges.joined(features, within, across=run.spec.graph == "given")


def _freed(run: Run, values: pd.DataFrame) -> np.ndarray:
    """Step 1, for one layer: [the run's sample, gene], with NaN for a gap. It works on a few genes at a time."""
    sheet = run.samples.loc[values.index]
    outcome = run.task.outcome(sheet)
    everyone = np.ones(len(sheet), bool)
    held_fixed = encode_columns(gene_tests.held_fixed(run.manifest.design), sheet)
    fixed = np.column_stack([everyone, held_fixed])
    responses = residuals(outcome.responses(), fixed, everyone)
    parts = list(blocks(values.shape[1], len(values)))
    freed = np.empty(values.shape, "float32", order="F")
    covariances = np.empty((responses.shape[1], values.shape[1]))
    for genes in parts:
        part = values.iloc[:, genes]
        standardised = ((part - part.mean()) / part.std()).fillna(0).to_numpy("float32")
        adjusted = residuals(standardised, fixed, everyone)
        covariances[:, genes] = responses.T @ adjusted
        freed[:, genes] = residuals(adjusted, responses, everyone)

    # A gene's mean follows the hidden state of the disease, of which the outcome may be only a noisy sign.
    for weights in covariances**3:
        weights = (weights / (np.abs(weights).max() or 1)).astype("float32")
        score = freed @ weights
        for genes in parts:
            own = freed[:, genes]
            others = score[:, None] - own * weights[genes]
            own -= others * (others * own).sum(0) / np.square(others).sum(0).clip(1e-12)

    result = np.full((len(run.samples), values.shape[1]), np.nan, "float32", order="F")
    places = run.samples.index.get_indexer(values.index)
    for genes in parts:
        table = pd.DataFrame(freed[:, genes]).where(values.iloc[:, genes].notna().to_numpy())
        if outcome.is_categorical:
            table /= table.groupby(outcome.groups).transform("std").clip(lower=1e-6)
        result[places, genes] = table
    return result


def _normal_scores(nodes: Nodes, ends: np.ndarray) -> np.ndarray:
    """[sample, edge]: those of the edges' terms, with NaN where an end is not measured."""
    scores = []
    for terms in nodes.in_passes(ends):
        table = pd.DataFrame(np.where(nodes.measured[terms.ends].all(0).T, terms.values, np.nan))
        scores.append(scipy.special.ndtri((table.rank() - 0.5) / table.count()))
    return np.hstack(scores)


def _screened(nodes: Nodes, ends: np.ndarray, outcome: Outcome) -> np.ndarray:
    """The places of the edges whose terms correlate most with the outcome."""
    responses = outcome.responses()
    responses = ((responses - responses.mean(0)) / responses.std(0).clip(1e-12)).astype("float32")
    strengths = [
        np.linalg.norm(responses.T @ terms.values, axis=0) / np.linalg.norm(terms.values, axis=0).clip(1e-6)
        for terms in nodes.in_passes(ends)
    ]
    return np.argsort(-np.concatenate(strengths), kind="stable")[:_MOST_LISTED]


def _correlations_by_group(run: Run, freed: np.ndarray, ends: np.ndarray) -> pd.DataFrame:
    groups = run.task.groups(run.samples)
    columns = {}
    for group, rows in groups.groupby(groups, observed=True).indices.items():
        parts = [_correlations(freed, rows, ends[:, some]) for some in blocks(ends.shape[1], len(rows))]
        columns[f"r in {group}"] = np.concatenate(parts)
    return pd.DataFrame(columns)


def _correlations(freed: np.ndarray, rows: np.ndarray, ends: np.ndarray) -> pd.Series:
    first, second = (pd.DataFrame(freed[np.ix_(rows, places)]) for places in ends)
    first = first.where(second.notna())
    second = second.where(first.notna())
    products = ((first - first.mean()) * (second - second.mean())).mean()
    return products / (first.std(ddof=0) * second.std(ddof=0))
