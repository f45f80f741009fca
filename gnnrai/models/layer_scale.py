"""One layer's way from log values to a model's inputs."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd

from gnnrai.data.priors import locate
from gnnrai.models.gaps import fill_slopes, filled, fills
from gnnrai.models.loading import Loading, values_of
from gnnrai.models.normalisation import Normalisation

_LEAST_SHARE = 0.1
_LEAST_SAMPLES = 5
_SAMPLES_PER_COEFFICIENT = 3


def least_measured(samples: int) -> int:
    """In how many of these samples a feature must be measured. It is few enough for one that is on in a small class."""
    return int(np.ceil(min(samples / 2, max(_LEAST_SAMPLES, _LEAST_SHARE * samples))))


def is_usable(training: pd.DataFrame) -> pd.Series:
    """Marks the features that vary, and that are measured often enough."""
    return (training.count() >= least_measured(len(training))) & (training.max() > training.min())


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
        """`whole` holds the same samples, with the loading's references."""
        layer = layer.loc[:, is_usable(layer)]
        offsets = normalisation.loading.offsets(whole)
        values = layer.to_numpy(float) - offsets[:, None]
        fill = fills(values, normalisation.random_gap_share)
        slope = fill_slopes(values)
        values = filled(values, fill, slope, offsets)
        least = min(len(values) / 2, _SAMPLES_PER_COEFFICIENT * (1 + adjusters.shape[1]))
        coefficients, scale = _centres_and_scales(values, adjusters, standardise, least)
        fitted = cls(list(layer.columns), coefficients, scale, fill, slope, normalisation.loading)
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

    def scaled(self, layer: pd.DataFrame, adjusters: np.ndarray) -> np.ndarray:
        """[sample, feature], with NaN for a gap at random, and for a feature that the layer lacks."""
        offsets = self.loading.offsets(layer)
        fill = np.where(locate(self.features, layer.columns) >= 0, self.fill, np.nan)
        values = filled(self.values_of(layer) - offsets[:, None], fill, self.fill_slope, offsets)
        return (values - _with_intercept(adjusters) @ self.coefficients) / self.scale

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
    coefficients[:, usable] = _regress(values, design) if adjusters.shape[1] else np.nanmedian(values, axis=0)
    spread = np.nanstd(values - design @ coefficients[:, usable], axis=0)
    is_left = spread > 1e-6 * np.nanstd(values, axis=0)
    scale[usable[is_left]] = spread[is_left] if standardise else 1
    return coefficients, scale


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
