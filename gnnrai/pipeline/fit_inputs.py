"""From a run's plan to the inputs of its fits. What is the same for every gene set is worked out once."""

import zlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from gnnrai.data.cohort import Cohort
from gnnrai.models.fit import FitInput, Normalisations
from gnnrai.names import LEARNED_NETWORKS
from gnnrai.store.layout import Fit, RunFolder


class _Common:
    """What all fits of a run have in common."""

    def __init__(self, run: RunFolder) -> None:
        manifest = run.manifest
        self.normalisations: Normalisations = {}
        edges = run.table("network")
        self.networks = {
            layer: edges[edges["layer"] == layer]
            for layer, source in manifest.networks.items()
            if source not in LEARNED_NETWORKS
        }
        members = run.table("features")
        members["pathway"] = pd.Index(manifest.gene_sets).get_indexer(members["gene_set"])
        self.pathways = members[members["pathway"] >= 0]


@lru_cache(maxsize=1)
def _common(run: RunFolder, _cohort: Cohort, _created: float) -> _Common:
    """The time tells apart two runs that had the same folder, and the cohort two sets of values."""
    return _Common(run)


def fit_inputs(run: RunFolder, cohort: Cohort, fits: Sequence[Fit]) -> list[FitInput]:
    """For fits of one gene set."""
    manifest = run.manifest
    common = _common(run, cohort, manifest.created)
    layers = {layer: cohort.layers[layer][genes] for layer, genes in run.features(fits[0].gene_set).items()}
    return [
        FitInput(
            layers=layers,
            networks=common.networks,
            pathways=common.pathways,
            samples=run.samples,
            training=~run.held_out(fit),
            design=manifest.design,
            spec=run.spec,
            seed=_seed(run, fit),
            kinds=manifest.kinds,
            backgrounds=cohort.layers,
            normalisations=common.normalisations,
        )
        for fit in fits
    ]


def _seed(run: RunFolder, fit: Fit) -> int:
    """It depends on the gene set's name, not on its place, so that other gene sets change nothing."""
    names = run.separate_sets
    name = names[0] if len(names) == 1 else fit.gene_set  # A lone set's baselines are fitted as those of ALL.
    entropy = [run.spec.seed, zlib.crc32(name.encode()), fit.repeat, fit.fold, fit.member]
    return int(np.random.SeedSequence(entropy).generate_state(1)[0])
