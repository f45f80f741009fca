"""One layer's way from log values to a model's inputs."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd

from gnnrai.arrays import blocks
from gnnrai.data.priors import locate
from gnnrai.models.gaps import fill_slopes, filled, fills
from gnnrai.models.loading import Loading, values_of
from gnnrai.models.normalisation import Normalisation
from gnnrai.stats.loading import row_medians

_LEAST_SHARE = 0.1
_LEAST_SAMPLES = 5
_SAMPLES_PER_COEFFICIENT = 3


def least_measured(samples: int) -> int:
    """In how many of these samples a feature must be measured. It is few enough for one that is on in a small class."""
    return int(np.ceil(min(samples / 2, max(_LEAST_SAMPLES, _LEAST_SHARE * samples))))


def is_usable(training: pd.DataFrame) -> pd.Series:
    """Marks the features that vary, and that are measured often enough."""
    return pd.Series(_is_usable(training.to_numpy()), training.columns)


def _is_usable(values: np.ndarray) -> np.ndarray:
    counts = len(values) - np.isnan(values).sum(0)
    if not len(values):
        return counts > 0
    return np.asarray((counts >= least_measured(len(values))) & (np.fmax.reduce(values, 0) > np.fmin.reduce(values, 0)))


@dataclass(frozen=True)
class LayerScale:
    """(value - [1, adjusters] @ coefficients) / scale, for each kept feature.

    A value is the measurement less its sample's `loading`, or the feature's `fill` where it was not detected. A fill of
    NaN means that the feature's gaps are at random. `fill_slope` says how the fill falls as the loading rises.
    """

    features: list[str]
    coefficients: np.ndarray
    scale: np.ndarray
    fill: np.ndarray
    fill_slope: np.ndarray
    loading: Loading

    @classmethod
    def fit(
        cls,
        layer: pd.DataFrame,
        whole: pd.DataFrame,
        normalisation: Normalisation,
        adjusters: np.ndarray,
        standardise: bool,
    ) -> "LayerScale":
        """From the samples of `whole`, which holds the loading's references."""
        offsets = normalisation.loading.offsets(whole)
        rows = layer.index.get_indexer(whole.index)
        least = min(len(rows) / 2, _SAMPLES_PER_COEFFICIENT * (1 + adjusters.shape[1]))
        all_values = layer.to_numpy()
        parts = []
        for columns in blocks(layer.shape[1], len(rows)):
            # With each feature's values in a row of memory, medians and sums are far faster.
            values = np.asfortranarray(all_values[:, columns][rows], float)
            usable = _is_usable(values)
            values = values[:, usable] - offsets[:, None]
            fill = fills(values, normalisation.random_gap_share)
            slope = fill_slopes(values)
            values = filled(values, fill, slope, offsets)
            coefficients, scale = _centres_and_scales(values, adjusters, standardise, least)
            parts.append((layer.columns[columns][usable], coefficients, scale, fill, slope))
        names, coefficients, scale, fill, slope = map(np.hstack, zip(*parts, strict=True))
        fitted = cls(names.tolist(), coefficients, scale, fill, slope, normalisation.loading)
        return fitted.only(np.isfinite(scale))

    def only(self, chosen: np.ndarray) -> "LayerScale":
        return LayerScale(
            features=list(compress(self.features, chosen)),
            coefficients=self.coefficients[:, chosen],
            scale=self.scale[chosen],
            fill=self.fill[chosen],
            fill_slope=self.fill_slope[chosen],
            loading=self.loading,
        )

    def scaled(self, layer: pd.DataFrame, adjusters: np.ndarray, offsets: np.ndarray | None = None) -> np.ndarray:
        """[sample, feature], with NaN for a gap at random, and for a feature that the layer lacks.

        Unless the samples' `offsets` are given, the layer must hold the loading's references.
        """
        if offsets is None:
            offsets = self.loading.offsets(layer)
        fill = np.where(locate(self.features, layer.columns) >= 0, self.fill, np.nan)
        values = filled(self.values_of(layer) - offsets[:, None], fill, self.fill_slope, offsets)
        values -= _with_intercept(adjusters) @ self.coefficients
        values /= self.scale
        return values

    def values_of(self, layer: pd.DataFrame) -> np.ndarray:
        return values_of(self.features, layer)

    def refitted(self, layer: pd.DataFrame, adjusters: np.ndarray, standardise: bool) -> "LayerScale":
        """The same features on another cohort's own scale. Those that are unusable there become 0."""
        loading = self.loading.refitted(layer)
        offsets = loading.offsets(layer)
        values = self.values_of(layer) - offsets[:, None]
        fill = np.where(np.isnan(self.fill), np.nan, fills(values, 0))
        slope = fill_slopes(values)
        values = filled(values, fill, slope, offsets)
        coefficients, scale = _centres_and_scales(values, adjusters, standardise, len(values) / 2)
        return LayerScale(self.features, coefficients, scale, fill, slope, loading)


def _centres_and_scales(
    values: np.ndarray, adjusters: np.ndarray, standardise: bool, least: float
) -> tuple[np.ndarray, np.ndarray]:
    """A feature with fewer than `least` values, or with nothing left once it is adjusted, gets an infinite scale."""
    design = _with_intercept(adjusters)
    coefficients = np.zeros((design.shape[1], values.shape[1]))
    scale = np.full(values.shape[1], np.inf)
    varies = np.fmax.reduce(values, 0) > np.fmin.reduce(values, 0)
    usable = np.flatnonzero(varies & ((~np.isnan(values)).sum(0) >= least))
    values = values[:, usable]
    coefficients[:, usable] = _regress(values, design) if adjusters.shape[1] else row_medians(values.T)
    total_spread = _spreads(values)
    spread = _spreads(values - design @ coefficients[:, usable]) if adjusters.shape[1] else total_spread
    is_left = spread > 1e-6 * total_spread
    scale[usable[is_left]] = spread[is_left] if standardise else 1
    return coefficients, scale


def _spreads(values: np.ndarray) -> np.ndarray:
    """As `np.nanstd` of each column, with fewer copies."""
    is_gap = np.isnan(values)
    counts = len(values) - is_gap.sum(0)
    deviations = np.where(is_gap, 0, values)
    deviations -= deviations.sum(0) / counts
    deviations[is_gap] = 0
    return np.asarray(np.sqrt(np.einsum("sf,sf->f", deviations, deviations) / counts))


def _with_intercept(adjusters: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(adjusters)), adjusters])


def _regress(values: np.ndarray, design: np.ndarray) -> np.ndarray:
    """Least squares for each column of `values`, over the rows where it is observed."""
    observed = ~np.isnan(values)
    coefficients = np.linalg.lstsq(design, np.nan_to_num(values), rcond=1e-9)[0]
    for column in np.flatnonzero(~observed.all(0)):
        rows = observed[:, column]
        coefficients[:, column] = np.linalg.lstsq(design[rows], values[rows, column], rcond=1e-9)[0]
    return coefficients
