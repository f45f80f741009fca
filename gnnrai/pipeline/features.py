"""Which features a run uses. Their table has one row per gene set, layer and feature.

If the run connects each set's genes, `connector` marks those that were added.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd

from gnnrai.data import genes
from gnnrai.data.cohort import Cohort
from gnnrai.data.connectors import PathFinder
from gnnrai.data.feature_names import edges_among, of_genes, reach
from gnnrai.data.layer_kinds import LAYER_KINDS, layer_title
from gnnrai.data.naming import share_of_genes
from gnnrai.data.priors import GeneSets, Network
from gnnrai.errors import UserError, counted, some
from gnnrai.models.layer_scale import is_usable
from gnnrai.models.spec import RunSpec
from gnnrai.names import ALL, CORRELATION, NO_GENE_SETS, set_without_genes
from gnnrai.sources import library
from gnnrai.spelling import spelled
from gnnrai.store.workspace import numbered

MAX_GENE_SETS = 3000
MAX_NODES = 100_000
WHOLE_LAYERS = "All features"
_LISTED_SHARE = 0.1


def measured_features(
    spec: RunSpec, cohort: Cohort, outcome_columns: Collection[str], notes: list[str]
) -> pd.DataFrame:
    """The chosen gene sets' features, and those without genes. A column that is or was the outcome is never one."""
    measured = {}
    for layer in spec.layers:
        names = cohort.layers[layer].columns
        is_outcome = names.str.casefold().isin([column.casefold() for column in outcome_columns])
        if is_outcome.any():
            notes.append(
                f"{some(names[is_outcome])} is an outcome, so it was left out of the {layer_title(layer)} layer."
            )
        measured[layer] = names[~is_outcome]
    if spec.gene_sets == NO_GENE_SETS:
        spelled(spec.domains, [WHOLE_LAYERS], "gene set")
        features = pd.concat([_rows(WHOLE_LAYERS, layer, names) for layer, names in measured.items()])
    else:
        features = _by_gene_set(spec, cohort, measured, notes)
    _require_within_limits(features)
    return features.reset_index(drop=True)


def _rows(gene_sets: str | np.ndarray, layer: str, names: pd.Index) -> pd.DataFrame:
    return pd.DataFrame({"gene_set": gene_sets, "layer": layer, "feature": names})


def _by_gene_set(spec: RunSpec, cohort: Cohort, measured: dict[str, pd.Index], notes: list[str]) -> pd.DataFrame:
    """Each chosen set's features. Then, for each layer that is not named by genes, its other features as a set."""
    prior = library.load(GeneSets, spec.gene_sets)
    chosen = spelled(spec.domains, list(prior.sets), "gene set") or prior.defaults or list(prior.sets)
    all_members = prior.table()
    members = all_members[all_members["set"].isin(chosen)].replace({"set": {ALL: f"{ALL} (gene set)"}})
    parts = []
    own_sets = []
    for layer, names in measured.items():
        kind = LAYER_KINDS[cohort.kind_of(layer)]
        is_gene_layer = kind.is_genes or share_of_genes(names) > 0.5
        # The metabolites GCA and PC are not the genes of those names.
        matchable = names if is_gene_layer else names[[not genes.is_gene(name) for name in names]]
        member_places, places = reach(members["gene"], matchable)
        in_sets = _rows(members["set"].to_numpy()[member_places], layer, matchable[places]).drop_duplicates()
        if spec.connect_genes and len(in_sets):
            in_sets = _with_connectors(in_sets, library.load(Network, spec.network), layer, matchable, notes)
        parts.append(in_sets)

        others = names[~names.isin(in_sets["feature"])]
        geneless = _without_genes(names, is_gene_layer, all_members["gene"]).intersection(others, sort=False)
        if len(geneless) > MAX_NODES - in_sets["feature"].nunique():
            notes.append(f"{layer}: the features have no genes, and are too many for a set. Give an annotation file.")
        elif len(geneless):
            own_name = next(name for name in numbered(set_without_genes(layer)) if name not in prior.sets)
            own_sets.append(_rows(own_name, layer, geneless))
            notes.append(f"{layer}: the features without a gene form a set of their own.")
            others = others[~others.isin(geneless)]
        if len(others) == len(names):
            notes.append(f"{layer}: none of the {len(names):,} features is in a gene set, so that layer is not used.")
        elif len(others):
            notes.append(f"{layer}: {len(others):,} of {len(names):,} features are in none of the run's gene sets.")

    features = pd.concat(parts)
    if features.empty:
        raise UserError(
            f"No gene set shares a gene with the cohort. The sets name {some(members['gene'], 3)}; the cohort has "
            f"{some(measured[spec.layers[0]], 3)}. Use other gene sets, or none."
        )
    unmeasured = sorted(set(members["set"]) - set(features["gene_set"]))
    if unmeasured:
        notes.append(f"Gene sets with no measured gene were left out: {some(unmeasured)}.")
    features = pd.concat([features, *own_sets])
    if spec.connect_genes:
        features["connector"] = features["connector"].eq(True)
    return features


def _with_connectors(
    seeds: pd.DataFrame, network: Network, layer: str, measured: pd.Index, notes: list[str]
) -> pd.DataFrame:
    """One layer's rows, and rows marked `connector` for the measured genes that join each set's own."""
    finder = PathFinder(network.edges, measured)
    connections = {str(name): finder.connect(rows["feature"]) for name, rows in seeds.groupby("gene_set")}
    added = pd.concat(_rows(name, layer, connection.connectors) for name, connection in connections.items())
    apart = sum(connection.apart for connection in connections.values())
    notes.append(
        f"{layer}: shortest paths in {network.name} added {counted(len(added), 'connector')} to the sets' "
        f"{counted(len(seeds), 'gene')}, of which {apart:,} had no path to the rest. A gene counts once in each set."
    )
    return pd.concat([seeds, added.assign(connector=True)])


def _without_genes(names: pd.Index, is_gene_layer: bool, set_members: pd.Series) -> pd.Index:
    """The features that gene sets cannot choose among, such as metabolites, probes and cell types.

    Where most features are genes, the few others are stray ids. Where the sets list many of a layer's names, as sets
    of another organism's genes do, they have made their choice.
    """
    if share_of_genes(names) > 0.5:
        return names[:0]
    is_gene = np.array([genes.is_gene(name) for name in names], bool)
    share_listed = of_genes(names[~is_gene], set_members).sum() / max(1, len(names))
    if share_listed >= _LISTED_SHARE or (is_gene_layer and share_listed):
        return names[:0]
    return names[~is_gene] if is_gene_layer else names


def require_matching_network(spec: RunSpec, cohort: Cohort, network: Network) -> None:
    """A method's usual network may be one that nobody chose, so the run goes on without it and says so."""
    if network.name == spec.method.usual_network:
        return
    for layer in spec.layers:
        edge_rows, _ = edges_among(network.edges, cohort.layers[layer].columns)
        if len(edge_rows):
            return
    raise UserError(
        f"No edge of the network '{network.name}' links two features of one of the run's layers. The network names "
        f"{some(network.nodes(), 3)}; the cohort has {some(cohort.layers[spec.layers[0]].columns, 3)}. Use another "
        f"network, or {CORRELATION}."
    )


def _require_within_limits(features: pd.DataFrame) -> None:
    gene_sets = features["gene_set"].nunique()
    if gene_sets > MAX_GENE_SETS:
        raise UserError(f"A run takes at most {MAX_GENE_SETS} gene sets, not {gene_sets:,}. Choose some of them.")
    nodes = features.groupby("layer")["feature"].nunique().max()
    if nodes > MAX_NODES:
        raise UserError(f"A graph takes at most {MAX_NODES:,} features, not {nodes:,}. Use fewer or smaller gene sets.")


def trainable_features(
    features: pd.DataFrame, cohort: Cohort, samples: pd.DataFrame, folds: np.ndarray, notes: list[str]
) -> pd.DataFrame:
    """Without the gene sets that would have no usable feature in some training fold."""
    training_ids = [samples.index[repeat != fold] for repeat in folds for fold in range(repeat.max() + 1)]
    usable_by_fold: list[set[str]] = [set() for _ in training_ids]
    for layer, rows in features.groupby("layer"):
        values = cohort.layers[layer][rows["feature"].unique()]
        for usable_sets, ids in zip(usable_by_fold, training_ids, strict=True):
            usable = is_usable(values[values.index.isin(ids)])
            usable_sets.update(rows["gene_set"][rows["feature"].map(usable)])
    trainable = set.intersection(*usable_by_fold)
    if not trainable:
        raise UserError("No gene varies and is measured in enough of the training samples.")
    left_out = sorted(set(features["gene_set"]) - trainable)
    if left_out:
        notes.append(f"Gene sets whose genes are constant or mostly missing were left out: {some(left_out)}.")
    return features[features["gene_set"].isin(trainable)]
