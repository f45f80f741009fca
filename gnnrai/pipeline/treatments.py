"""Counting, when a run is planned, what its preprocessing will do to each layer."""

import numpy as np
import pandas as pd

from gnnrai.data.cohort import Cohort
from gnnrai.data.treatment import Treatment
from gnnrai.models.gaps import fills
from gnnrai.models.layer_scale import is_usable, least_measured
from gnnrai.models.normalisation import Normalisation, background
from gnnrai.models.spec import RunSpec


def treatments(spec: RunSpec, cohort: Cohort, samples: pd.DataFrame, features: pd.DataFrame) -> dict[str, Treatment]:
    """By layer. `features` has a row for each gene set, layer and feature."""
    result = {}
    for layer in spec.layers:
        whole = cohort.layers[layer]
        rows = whole.index.isin(samples.index)
        kind = cohort.layer_kind(layer)
        normalisation = Normalisation.fit(background(whole)[rows], kind, spec.loading, spec.gaps)
        chosen = whole.loc[rows, features["feature"][features["layer"] == layer].unique()]
        is_sparse = chosen.count() < least_measured(len(chosen))
        used = chosen.loc[:, is_usable(chosen)].to_numpy(float)
        is_undetected = ~np.isnan(fills(used, normalisation.random_gap_share))
        has_gaps = np.isnan(used).any(0)
        result[layer] = Treatment(
            measured=whole.shape[1],
            chosen=chosen.shape[1],
            too_sparse=is_sparse.sum(),
            constant=(~is_sparse).sum() - used.shape[1],
            undetected=is_undetected.sum(),
            with_random_gaps=(has_gaps & ~is_undetected).sum(),
            references=len(normalisation.loading.features),
        )
    return result
