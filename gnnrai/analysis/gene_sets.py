"""A run's gene sets, and Reactome's pathways, tested against all other measured genes of each layer."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from gnnrai.analysis.connectors import listed_features
from gnnrai.analysis.gene_tests import feature_tests, values_of_run
from gnnrai.data.cohort import Cohort
from gnnrai.data.feature_names import genes_of, reach
from gnnrai.data.priors import GeneSets
from gnnrai.data.tasks.task import Words
from gnnrai.sources import library
from gnnrai.sources.built_in import REACTOME
from gnnrai.stats.associations import benjamini_hochberg
from gnnrai.stats.feature_tests import FeatureTests
from gnnrai.stats.gene_sets import MIN_GENES, PATTERNS, best_of, set_tests
from gnnrai.store.layout import RunFolder

Members = Mapping[str, list[str]]
"""Each set's features in one layer."""
_COLUMNS = {"pathway": object, "layer": object, "direction": object, "p_value": float, "driving_genes": object}
_DRIVING_Z = 1.96
_MOST_DRIVERS = 10
_ONE_WAY_SHARE = 0.8


class TestedLayer(NamedTuple):
    features: pd.Index
    tests: FeatureTests


def tested_layers(run: RunFolder, cohort: Cohort) -> dict[str, TestedLayer]:
    """The tests of every feature that the run's samples were measured for, in a gene set or not."""
    layers = {}
    for layer in run.manifest.layers:
        values = values_of_run(run, cohort, layer)
        layers[layer] = TestedLayer(values.columns, feature_tests(values, run.samples, run.manifest.design))
    return layers


def gene_count(features: Iterable[str]) -> int:
    """Several antibodies or sites of one gene count once."""
    return len({genes_of(feature) for feature in features})


def own_members(run: RunFolder, layer: str) -> Members:
    table = listed_features(run)
    rows = table[(table["layer"] == layer) & table["gene_set"].isin(run.manifest.gene_sets)]
    return rows.groupby("gene_set")["feature"].agg(list).to_dict()


def reactome_members(features: pd.Index) -> Members:
    listed = library.load(GeneSets, REACTOME).table()
    rows, places = reach(listed["gene"], features)
    found = pd.DataFrame({"set": listed["set"].to_numpy()[rows], "feature": features[places]}).drop_duplicates()
    return found.groupby("set")["feature"].agg(list).to_dict()


def own_tests(run: RunFolder, layers: Mapping[str, TestedLayer]) -> pd.DataFrame:
    return _one_family(run, layers, {name: own_members(run, name) for name in layers})


def reactome_tests(run: RunFolder, layers: Mapping[str, TestedLayer]) -> pd.DataFrame:
    return _one_family(run, layers, {name: reactome_members(layer.features) for name, layer in layers.items()})


def _one_family(run: RunFolder, layers: Mapping[str, TestedLayer], members: Mapping[str, Members]) -> pd.DataFrame:
    """A row for each set and layer that can be tested. The q-values are over all of them."""
    rows = [row | {"layer": name} for name in layers for row in set_rows(layers[name], members[name], run.task.words)]
    table = pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)
    return table.assign(q_value=benjamini_hochberg(table["p_value"]))


def set_rows(layer: TestedLayer, members: Members, words: Words) -> list[dict[str, object]]:
    """The `pathway`, `direction`, `p_value` and `driving_genes` of each set that has, and leaves, enough genes.

    With more than two classes, a set is about the one in which it stands out most.
    """
    is_tested = ~np.isnan(layer.tests.z).any(0)
    features = layer.features[is_tested]
    places = {}
    for name, of_set in members.items():
        found = features.get_indexer(of_set)
        found = found[found >= 0]
        if min(gene_count(features[found]), len(features) - len(found)) >= MIN_GENES:
            places[name] = found
    if not places:
        return []

    starts = np.cumsum([0, *map(len, places.values())])
    entries = (np.ones(starts[-1]), np.concatenate(list(places.values())), starts)
    is_member = scipy.sparse.csr_array(entries, shape=(len(places), len(features)))
    z = layer.tests.z[:, is_tested]
    residuals = layer.tests.residuals[:, is_tested]
    by_contrast = [set_tests(of_contrast, residuals, layer.tests.residual_freedom, is_member) for of_contrast in z]
    p_values = np.array([tests.p_values for tests in by_contrast])

    rows = []
    for number, ((name, found), p_value) in enumerate(zip(places.items(), best_of(p_values), strict=True)):
        contrast = int(p_values[:, number].argmin())
        own_z = pd.Series(z[contrast, found], features[found])
        pattern = PATTERNS[by_contrast[contrast].patterns[number]]
        direction = _direction(own_z, pattern, words, contrast)
        rows.append(
            {"pathway": name, "direction": direction, "p_value": p_value, "driving_genes": _drivers(own_z, pattern)}
        )
    return rows


def _drivers(z: pd.Series, pattern: str) -> str:
    """The strongest genes that follow the set's pattern, and that have a p under 0.05 on their own."""
    strengths = {"up": z, "down": -z, "mixed": z.abs()}[pattern]
    return ", ".join(strengths[strengths >= _DRIVING_Z].nlargest(_MOST_DRIVERS).index)


def _direction(z: pd.Series, pattern: str, words: Words, contrast: int) -> str:
    """A few strong genes make a mixed pattern even if they all go one way, so the genes themselves decide."""
    falls, rises = words.directions[contrast]
    if pattern != "mixed":
        return rises if pattern == "up" else falls
    rising_share = (z.clip(lower=0) ** 2).sum() / max((z**2).sum(), 1e-12)
    if max(rising_share, 1 - rising_share) >= _ONE_WAY_SHARE:
        return rises if rising_share > 0.5 else falls
    return f"both ways in {words.targets[contrast]}" if len(words.targets) > 1 else "both ways"
