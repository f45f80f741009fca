"""What a whole layer says about its samples' loading and its gaps. Nothing here sees an outcome."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gnnrai.arrays import blocks
from gnnrai.data.layer_kinds import LayerKind
from gnnrai.data.treatment import GapRule, LoadingRule
from gnnrai.models.gaps import ALL_RANDOM, fill_slopes, filled, fills, random_gap_share
from gnnrai.models.large_cohorts import MANY_SAMPLES, at_most
from gnnrai.models.loading import Loading

LEAST_FEATURES = 300
"""A smaller layer is usually a chosen panel, whose features may rightly all rise with the outcome."""
_BACKGROUND_FEATURES = 2000
_LEAST_LOG_LEVEL = 3


def background(layer: pd.DataFrame) -> pd.DataFrame:
    """The features that stand for the whole layer. Only their names choose them, so no sample and no gene set does."""
    order = np.argsort(pd.util.hash_array(layer.columns.to_numpy(object), categorize=False), kind="stable")
    return layer.iloc[:, order[:_BACKGROUND_FEATURES]]


def holds_log_amounts(values: pd.DataFrame, kind: LayerKind) -> bool:
    """Shares and values squeezed between 0 and 1 are not. Of an unknown kind, nor are ratios and scores around 0."""
    if kind.is_amount is False:
        return False
    array = values.to_numpy()
    if kind.is_amount and array.size and np.fmax.reduce(array, axis=None) > 1:
        return True
    measured = array[~np.isnan(array)]
    if not measured.size or (measured.min() >= 0 and measured.max() <= 1):
        return False
    return kind.is_amount or bool(np.median(measured) > _LEAST_LOG_LEVEL)


@dataclass(frozen=True)
class Normalisation:
    """By default it changes nothing."""

    loading: Loading = field(default_factory=Loading)
    random_gap_share: float = ALL_RANDOM

    @classmethod
    def fit(
        cls, training: pd.DataFrame, kind: LayerKind, loading: LoadingRule = "auto", gaps: GapRule = "auto"
    ) -> "Normalisation":
        """From the training samples of a layer's `background`. No rule touches a kind that measures no amounts."""
        if kind.is_amount is False or training.empty:
            return cls()
        some_samples = training[at_most(MANY_SAMPLES, np.ones(len(training), bool))]
        is_judged = holds_log_amounts(some_samples, kind)
        removed = Loading()
        if loading == "remove" or (loading == "auto" and is_judged and training.shape[1] >= LEAST_FEATURES):
            removed = Loading.fit(some_samples, only_if_evident=loading == "auto")
        if gaps == "auto" and is_judged:
            return cls(removed, random_gap_share(training))
        return cls(removed, 0 if gaps == "undetected" else ALL_RANDOM)


def normalised(
    values: pd.DataFrame, kind: LayerKind, loading: LoadingRule = "auto", gaps: GapRule = "auto"
) -> pd.DataFrame:
    """A whole layer without its samples' loading, and with low values for what was not detected. Other gaps stay.

    It is learned from all of these samples, so it is for tests and figures, and never for a model that is scored.
    """
    normalisation = Normalisation.fit(background(values), kind, loading, gaps)
    offsets = normalisation.loading.offsets(values)
    result = values.to_numpy("float32") - offsets.astype("float32")[:, None]
    for columns in blocks(result.shape[1], len(result)):
        block = result[:, columns].astype(float)
        result[:, columns] = filled(block, fills(block, normalisation.random_gap_share), fill_slopes(block), offsets)
    return pd.DataFrame(result, values.index, values.columns, copy=False)
