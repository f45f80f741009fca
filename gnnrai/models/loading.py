"""Removing each sample's loading, as measured on steady reference features. docs/values.md has the equations."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gnnrai.data.priors import locate
from gnnrai.stats import loading

_LEAST_COMPLETE = 0.95
_MOST_AT_THE_FLOOR = 0.05
_MOST_CANDIDATES = 800
_LEAST_CANDIDATES = 20
_STEADY_SHARE = 0.25
_LEAST_REFERENCES = 10
_LEAST_AGREEMENT = 0.75


def values_of(features: list[str], layer: pd.DataFrame) -> np.ndarray:
    """[sample, feature], with NaN for the features that the layer lacks."""
    place = locate(features, layer.columns)
    values = layer.to_numpy()[:, place]
    return values if (place >= 0).all() and values.dtype.kind == "f" else np.where(place >= 0, values, np.nan)


@dataclass(frozen=True)
class Loading:
    """A sample's offset is the median over the reference `features` of value - level. Without any, it is 0."""

    features: list[str] = field(default_factory=list)
    levels: np.ndarray = field(default_factory=lambda: np.empty(0))

    @classmethod
    def fit(cls, training: pd.DataFrame, only_if_evident: bool = True) -> "Loading":
        """The steadiest quarter of the well-measured features, in that order. A loading is evident if they agree."""
        values = training.to_numpy(float)
        candidates = _well_measured(values)[:_MOST_CANDIDATES]
        if len(candidates) < (_LEAST_CANDIDATES if only_if_evident else 2):
            return cls()
        count = max(_LEAST_REFERENCES, int(_STEADY_SHARE * len(candidates)))
        references = candidates[loading.steadiest(values[:, candidates])[:count]]
        if only_if_evident and loading.agreement(values[:, references]) < _LEAST_AGREEMENT:
            return cls()
        levels = np.nanmean(values[:, references], 0)
        return cls(list(training.columns[references]), levels)

    def first(self, count: int) -> "Loading":
        """With only this many references, the steadiest."""
        return Loading(self.features[:count], self.levels[:count])

    def offsets(self, layer: pd.DataFrame) -> np.ndarray:
        """[sample]. A sample in which too few references are measured is left as it is."""
        if not self.features:
            return np.zeros(len(layer))
        return np.where(self.is_measurable(layer), loading.offsets(values_of(self.features, layer), self.levels), 0)

    def is_measurable(self, layer: pd.DataFrame) -> np.ndarray:
        """Marks the samples that have enough of the references."""
        measured: np.ndarray = (~np.isnan(values_of(self.features, layer))).sum(1)
        return measured >= min(_LEAST_REFERENCES, len(self.features) / 2)

    def refitted(self, layer: pd.DataFrame) -> "Loading":
        """The same references at another cohort's own levels."""
        return Loading(self.features, pd.DataFrame(values_of(self.features, layer)).mean().to_numpy(float))


def _well_measured(values: np.ndarray) -> np.ndarray:
    """The places of the features that have hardly any gaps, and that do not sit at a floor such as a count of 0.

    Where most features have gaps, the most complete quarter serves.
    """
    measured = (~np.isnan(values)).mean(0)
    at_the_floor = (values == np.fmin.reduce(values, 0)).sum(0)
    is_complete = measured >= min(_LEAST_COMPLETE, np.quantile(measured, 0.75))
    is_above_the_floor = at_the_floor <= max(1, _MOST_AT_THE_FLOOR * len(values))
    return np.flatnonzero(is_complete & is_above_the_floor & (measured > 0))
