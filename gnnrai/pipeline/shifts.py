"""Whether new samples' values lie where the training samples' did, one layer at a time."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gnnrai.data.cohort import Cohort
from gnnrai.data.design import Design
from gnnrai.models.layer_scale import LayerScale
from gnnrai.models.normalisation import Normalisation, background
from gnnrai.models.spec import RunSpec

_FAR = 2
_FAR_FOR_MARKERS = 4
_FAR_SHARE = 1 / 3
_MAX_STRETCH = 4
_BETWEEN_SITES = 0.65
"""In training standard deviations. The median feature moves up to this far between the sites of one study."""
_MANY_FEATURES = 30
_LEAST_SAMPLES = 10


class Shift(NamedTuple):
    """`distances` says how far each feature's median is from training's, and `stretch` how the typical spread compares.

    Both are in training standard deviations.
    """

    distances: pd.Series
    stretch: float
    samples: int

    @classmethod
    def of(cls, scale: LayerScale, layer: pd.DataFrame, adjusters: np.ndarray) -> "Shift":
        z = pd.DataFrame(scale.scaled(layer, adjusters), columns=scale.features).dropna(axis=1, how="all")
        varied = z.loc[:, z.nunique() >= _LEAST_SAMPLES]  # Copy numbers can rightly be the same in a whole cohort.
        return cls(z.median().abs(), varied.std().median() if varied.size else 1, len(layer))

    @property
    def is_severe(self) -> bool:
        """Whether scores would be confident and meaningless. A few markers may rightly all be extreme in a case."""
        if not 1 / _MAX_STRETCH <= self.stretch <= _MAX_STRETCH:
            return True
        if len(self.distances) < _MANY_FEATURES:
            return bool(self.distances.median() > _FAR_FOR_MARKERS)
        return bool((self.distances > _FAR).mean() > (_FAR_SHARE if self.samples >= _LEAST_SAMPLES else 0.5))

    @property
    def is_notable(self) -> bool:
        """Whether it is more than chance and a change of site explain."""
        can_tell = self.samples >= _LEAST_SAMPLES or len(self.distances) >= _MANY_FEATURES
        return self.is_severe or (can_tell and self.distances.median() > _BETWEEN_SITES + self.samples**-0.5)

    @property
    def strays(self) -> list[str]:
        """The features that lie far outside the training samples' range in most of the samples, the farthest first."""
        return list(self.distances[self.distances > _FAR_FOR_MARKERS].sort_values(ascending=False).index)

    def __str__(self) -> str:
        return (
            f"the typical feature lies {self.distances.median():.1f} standard deviations from the training samples, "
            f"with {self.stretch:.2g} times their spread"
        )


def held_out_shifts(
    spec: RunSpec, cohort: Cohort, samples: pd.DataFrame, design: Design, folds: np.ndarray
) -> list[str]:
    """A note for each layer in which a run's test rows, or a site that it holds out, differ from the rest."""
    column = spec.hold_out or design.split
    if not column:
        return []
    notes = []
    for layer in spec.layers:
        values = background(cohort.layers[layer])
        for fold in range(folds.max() + 1):
            is_held_out = folds[0] == fold
            training = values[values.index.isin(samples.index[~is_held_out])]
            held_out = values[values.index.isin(samples.index[is_held_out])]
            if len(training) < _LEAST_SAMPLES or held_out.empty:
                continue
            normalisation = Normalisation.fit(training, cohort.layer_kind(layer), spec.loading, spec.gaps)
            scale = LayerScale.fit(training, training, normalisation, np.empty((len(training), 0)), standardise=True)
            shift = Shift.of(scale, held_out, np.empty((len(held_out), 0)))
            if shift.is_notable:
                notes.append(
                    f"{layer}: the samples whose {column} is '{samples[column][is_held_out].iloc[0]}' are shifted: "
                    f"{shift}. Scores that use this layer may be poor for a technical reason, so compare them with "
                    "those of a run without it."
                )
    return notes
