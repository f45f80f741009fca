"""The gene list: every measured feature's test, rank and q-value. It needs no model, so a run begins with it."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from gnnrai import atomic
from gnnrai.analysis import gene_tests
from gnnrai.analysis.gene_list import EVIDENCE, LAYERS, NETWORK, NORMALISATION, PATTERN, SHARES
from gnnrai.data.cohort import Cohort
from gnnrai.data.design import Design
from gnnrai.data.evidence import Evidence
from gnnrai.data.feature_names import edges_among, genes_of, reach
from gnnrai.data.layer_kinds import layer_title
from gnnrai.data.priors import Network
from gnnrai.models.spec import GraphUse
from gnnrai.names import LEARNED_NETWORKS
from gnnrai.sources import evidence, library
from gnnrai.stats.associations import benjamini_hochberg
from gnnrai.stats.feature_tests import FeatureTests
from gnnrai.stats.follow_up import LEAST_FEATURES, limited, priorities, with_pattern
from gnnrai.stats.side_information import Links, Noise, Outside, coexpression, mirrors, standardised_evidence
from gnnrai.stats.weighted_q import direction_weights, weighted_q_values
from gnnrai.store.layout import GENE_LIST_TABLES, RunFolder

_MIRROR_DRAWS = 50


@dataclass(frozen=True)
class Study:
    """All that a gene list is made from. `values` holds each layer as it is tested, for some of the `samples`."""

    values: Iterable[tuple[str, pd.DataFrame]]
    samples: pd.DataFrame
    design: Design
    network: Network | None = None
    evidence: Sequence[Evidence] = ()
    graph: GraphUse = "given"
    seed: int = 0
    """Only a shuffled graph depends on it."""
    as_imported: Callable[[str], pd.DataFrame] | None = None
    """Gives a layer without the steps of normalisation that were only a guess."""

    @classmethod
    def of(cls, run: RunFolder, cohort: Cohort) -> "Study":
        spec = run.spec
        layers = [layer for layer in spec.layers if run.samples.index.isin(cohort.layers[layer].index).any()]
        # What the user asked for is no guess, so it stays.
        plain_rules = {
            "loading": "keep" if spec.loading == "auto" else spec.loading,
            "gaps": "random" if spec.gaps == "auto" else spec.gaps,
        }
        return cls(
            values=((layer, gene_tests.values_of_run(run, cohort, layer)) for layer in layers),
            samples=run.samples,
            design=run.manifest.design,
            network=_network_of(run),
            evidence=[evidence.read(file) for file in run.evidence_files()],
            graph=spec.graph,
            seed=spec.seed,
            as_imported=partial(gene_tests.values_of_run, run, cohort, spec=spec.model_copy(update=plain_rules)),
        )


def _network_of(run: RunFolder) -> Network | None:
    """The run's folder has only the edges among its model's genes, which must do if the network was deleted."""
    name = run.spec.network
    if name in LEARNED_NETWORKS:
        return None
    if name in library.available(Network):
        network = library.load(Network, name)
    else:
        network = Network(f"what is left of {name}", run.table("network"))
    if run.spec.edge_weights:
        return network
    return Network(network.name, network.edges.assign(weight=np.sign(network.edges["weight"])))


class _Layer(NamedTuple):
    """`start` is its first position among all layers' features. `differences` is [contrast, feature]."""

    name: str
    features: pd.Index
    start: int
    tests: FeatureTests
    differences: np.ndarray
    row_keys: np.ndarray
    as_imported: FeatureTests | None
    """None where normalisation changed nothing."""

    @property
    def is_tested(self) -> np.ndarray:
        return ~np.isnan(self.tests.p_values)

    @property
    def tested(self) -> np.ndarray:
        """The positions of its tested features among all layers' features."""
        return self.start + np.flatnonzero(self.is_tested)


class _Source(NamedTuple):
    """`share` is the column that gets its part of a priority. Evidence from these samples has no `information`."""

    share: str
    title: str
    information: Links | Outside | None


def write_gene_list(run: RunFolder, cohort: Cohort) -> None:
    """The list is written last, since it marks the step as done."""
    genes, trusts = gene_list(Study.of(run, cohort))
    atomic.write(run.table_file("gene_sources"), trusts.to_parquet(index=False))
    atomic.write(run.table_file("gene_list"), genes.to_parquet(index=False))


def copy_gene_list(source: RunFolder, run: RunFolder) -> None:
    """For a run that is made from another, with its samples, outcome and evidence."""
    if source.has_gene_list:
        for name in GENE_LIST_TABLES:
            shutil.copyfile(source.table_file(name), run.table_file(name))
        for theirs, ours in zip(source.evidence_files(), run.evidence_files(), strict=False):
            shutil.copyfile(theirs, ours)


def gene_list(study: Study) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The ranked features, and how far each source was trusted in each layer."""
    layers = list(_tested_layers(study))
    z = np.nan_to_num(np.hstack([layer.tests.z for layer in layers]))
    noise = _joint_noise(layers).condensed()
    sources = [*_network(study, layers, noise), *_other_layers(layers, noise)]
    shares, trusts = _shares(layers, z, noise, sources)
    if study.evidence:
        sources += _evidence(study, layers, z, np.abs(z) + sum(shares.values()), noise)
        shares, trusts = _shares(layers, z, noise, sources)
    by_contrast = np.abs(z) + sum(shares.values())
    chosen = (by_contrast.argmax(0), np.arange(z.shape[1]))

    table = pd.concat([_rows(study, layer, chosen[0]) for layer in layers], ignore_index=True)
    is_tested = table["plain_p"].notna()
    table["plain_q"] = benjamini_hochberg(table["plain_p"])
    table["priority"] = np.where(is_tested, by_contrast[chosen], np.nan)
    for column in SHARES:
        table[column] = np.where(is_tested, shares[column][chosen], np.nan)
    informants = [source.information for source in sources if source.information is not None]
    weights = _weights(layers, z, [*informants, *_coexpression(study, layers, noise)])
    table["q_weight"] = np.where(is_tested, weights, np.nan)
    table["q_value"] = np.nan_to_num(weighted_q_values(table["plain_p"].to_numpy(), weights), nan=1)
    table = table.sort_values(["priority", "gene", "layer"], ascending=[False, True, True], ignore_index=True)
    return table.assign(rank=np.arange(1, len(table) + 1)), trusts


def _tested_layers(study: Study) -> Iterator[_Layer]:
    design = study.design
    all_donors = design.donors(study.samples)
    start = 0
    for name, values in study.values:
        sheet = study.samples.loc[values.index]
        tests = gene_tests.feature_tests(values, sheet, design)

        # The layer numbers its own samples and donors, and the study's numbers are those that all layers share.
        places = study.samples.index.get_indexer(values.index)
        _, first_of_donor = np.unique(design.donors(sheet), return_index=True)
        row_keys = tests.row_keys.copy()
        is_donor = row_keys >= 0
        row_keys[is_donor] = all_donors[places[first_of_donor[row_keys[is_donor]]]]
        row_keys[~is_donor] = -1 - places[-1 - row_keys[~is_donor]]
        differences = design.task.differences(values, sheet)
        imported = study.as_imported(name) if study.as_imported else values
        as_imported = None if imported.equals(values) else gene_tests.feature_tests(imported, sheet, design)
        yield _Layer(name, values.columns, start, tests, differences, row_keys, as_imported)
        start += values.shape[1]


def _joint_noise(layers: list[_Layer]) -> Noise:
    """All layers' residuals side by side, with 0 where a layer lacks a row."""
    keys = np.unique(np.concatenate([layer.row_keys for layer in layers]))
    residuals = np.zeros((len(keys), sum(len(layer.features) for layer in layers)), "float32")
    for layer in layers:
        columns = slice(layer.start, layer.start + len(layer.features))
        residuals[keys.searchsorted(layer.row_keys), columns] = layer.tests.residuals
    freedom = min((layer.tests.residual_freedom for layer in layers if layer.is_tested.any()), default=1)
    return Noise(residuals, freedom)


def _network(study: Study, layers: list[_Layer], noise: Noise) -> Iterator[_Source]:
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
        yield _Source(NETWORK, f"Neighbours in {study.network.name}", links)


def _coexpression(study: Study, layers: list[_Layer], noise: Noise) -> Iterator[Links]:
    """A graph of each layer's own correlations. Only the q-values use it, since the ranking has the pattern."""
    parts = [coexpression(noise, layer.tested) for layer in layers if len(layer.tested) >= LEAST_FEATURES]
    if parts and study.graph == "given":
        features, others, weights = map(np.concatenate, zip(*parts, strict=True))
        yield Links(features, others, weights, noise, alike=True, inferred=True)


def _other_layers(layers: list[_Layer], noise: Noise) -> Iterator[_Source]:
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
            yield _Source(LAYERS, f"The same gene's {layer_title(source.name)}", links)


def _evidence(
    study: Study, layers: list[_Layer], z: np.ndarray, priority: np.ndarray, noise: Noise
) -> Iterator[_Source]:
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
            yield _Source(EVIDENCE, title, None if is_own else outside)


def _is_own_result(outside: Outside, layer: _Layer, z: np.ndarray, priority: np.ndarray, draws: np.ndarray) -> bool:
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


def _shares(
    layers: list[_Layer], z: np.ndarray, noise: Noise, sources: list[_Source]
) -> tuple[dict[str, np.ndarray], pd.DataFrame]:
    """By column, what its sources add to each priority [contrast, feature]. Then a row for each layer and source."""
    used = [source for source in sources if source.information is not None]
    informants = [source.information for source in sources if source.information is not None]
    used.insert(0, _Source(PATTERN, "The pattern of the strongest genes", None))
    shares = {column: np.zeros(z.shape) for column in SHARES}
    rows = []
    for layer in layers:
        found = [priorities(of_contrast, noise, layer.tested, informants) for of_contrast in z]
        for index, source in enumerate(used):
            added = np.array([of_contrast.shares[index] for of_contrast in found])
            shares[source.share][:, layer.tested] += added
            trust = max((of_contrast.trusts[index] for of_contrast in found), key=abs)
            rows.append((layer.name, source.share, source.title, trust, _typical(added), False))
        if layer.as_imported:
            doubts = _normalisation_doubts(layer.tests, layer.as_imported, np.flatnonzero(layer.is_tested))
            shares[NORMALISATION][:, layer.tested] = doubts
            rows.append(
                (
                    layer.name,
                    NORMALISATION,
                    "The same test without normalisation",
                    1,
                    _typical(doubts),
                    False,
                )
            )
        rows += [(layer.name, EVIDENCE, source.title, 0, 0, True) for source in sources if source.information is None]
    trusts = pd.DataFrame(rows, columns=["layer", "share", "source", "trust", "typical_share", "is_own_result"])
    return dict(zip(shares, limited(np.array(list(shares.values())), z), strict=True)), trusts


def _typical(shares: np.ndarray) -> float:
    return float(np.sqrt((shares**2).sum() / max(1, shares.size)))


def _normalisation_doubts(tests: FeatureTests, as_imported: FeatureTests, tested: np.ndarray) -> np.ndarray:
    """[contrast, tested feature]: what each feature would lose without normalisation. None gains by that.

    The data cannot prove that loading and gaps were read rightly, so the features that stand either way come first.
    """
    changes = np.sign(tests.z[:, tested]) * (with_pattern(as_imported, tested) - with_pattern(tests, tested))
    return np.where(np.isnan(as_imported.z[:, tested]), 0, changes.clip(max=0))


def _weights(layers: list[_Layer], z: np.ndarray, informants: list[Links | Outside]) -> np.ndarray:
    """Each p-value's weight. A test of several contrasts has no direction, so it gets their weights' mean."""
    positions = [layer.tested for layer in layers]
    weights = np.array([direction_weights(of_contrast, positions, informants) for of_contrast in z])
    if len(z) > 1:
        return weights.mean((0, 1))
    return np.where(z[0] > 0, weights[0, 1], weights[0, 0])


def _rows(study: Study, layer: _Layer, all_contrasts: np.ndarray) -> pd.DataFrame:
    contrasts = all_contrasts[layer.start : layer.start + len(layer.features)]
    table = gene_tests.effects_table(layer.tests, layer.features, study.design.task, contrasts)
    return table.assign(layer=layer.name, difference=layer.differences[contrasts, np.arange(len(table))])
