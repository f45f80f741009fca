"""Counting, when a run is planned, what its preprocessing will do to each layer."""

import numpy as np
import pandas as pd

from gnnrai.arrays import blocks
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
        names = features["feature"][features["layer"] == layer].unique()
        parts = [_fates(whole[names[some]][rows], normalisation) for some in blocks(len(names), len(whole))]
        counts = pd.concat(parts).sum()
        result[layer] = Treatment(
            measured=whole.shape[1],
            chosen=len(names),
            **counts,
            references=len(normalisation.loading.features),
        )
    return result


def _fates(chosen: pd.DataFrame, normalisation: Normalisation) -> pd.DataFrame:
    """A row for each feature, and a column for each of the counts in a `Treatment`."""
    is_sparse = chosen.count() < least_measured(len(chosen))
    is_used = is_usable(chosen)
    is_undetected = np.zeros(chosen.shape[1], bool)
    is_undetected[is_used] = ~np.isnan(fills(chosen.loc[:, is_used].to_numpy(float), normalisation.random_gap_share))
    fates = {
        "too_sparse": is_sparse,
        "constant": ~is_sparse & ~is_used,
        "undetected": is_undetected,
        "with_random_gaps": is_used & chosen.isna().any() & ~is_undetected,
    }
    return pd.DataFrame(fates)
