"""What a gene list is made from, and its layers once each feature is tested."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from gnnrai.analysis import gene_tests
from gnnrai.data.cohort import Cohort
from gnnrai.data.design import Design
from gnnrai.data.evidence import Evidence
from gnnrai.data.priors import Network
from gnnrai.models.spec import GraphUse
from gnnrai.names import LEARNED_NETWORKS
from gnnrai.sources import evidence, library
from gnnrai.stats.feature_tests import FeatureTests
from gnnrai.stats.side_information import Noise
from gnnrai.store.layout import RunFolder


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


class TestedLayer(NamedTuple):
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


def tested_layers(study: Study) -> Iterator[TestedLayer]:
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
        as_imported = _tests_as_imported(study, name, values, sheet)
        yield TestedLayer(name, values.columns, start, tests, differences, row_keys, as_imported)
        start += values.shape[1]


def _tests_as_imported(study: Study, layer: str, values: pd.DataFrame, sheet: pd.DataFrame) -> FeatureTests | None:
    imported = study.as_imported(layer) if study.as_imported else values
    return None if imported.equals(values) else gene_tests.feature_tests(imported, sheet, study.design)


def joint_noise(layers: list[TestedLayer]) -> Noise:
    """All layers' residuals side by side, with 0 where a layer lacks a row."""
    keys = np.unique(np.concatenate([layer.row_keys for layer in layers]))
    residuals = np.zeros((len(keys), sum(len(layer.features) for layer in layers)), "float32")
    for layer in layers:
        columns = slice(layer.start, layer.start + len(layer.features))
        residuals[keys.searchsorted(layer.row_keys), columns] = layer.tests.residuals
    freedom = min((layer.tests.residual_freedom for layer in layers if layer.is_tested.any()), default=1)
    return Noise(residuals, freedom)
