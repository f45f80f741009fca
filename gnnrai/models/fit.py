"""A fit, the unit of work: one method on one gene set and one fold."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gnnrai.data.design import Design
from gnnrai.data.layer_kinds import LAYER_KINDS, LayerKind, kind_of_layer
from gnnrai.data.tasks.outcome import Outcome, Units
from gnnrai.errors import UserError
from gnnrai.models.normalisation import Normalisation, background
from gnnrai.models.preprocessing import Inputs, Preprocessor

if TYPE_CHECKING:
    from gnnrai.models.spec import RunSpec


@dataclass(frozen=True)
class FitInput:
    """`layers` holds the fit's features. A layer that is not in `networks` gets a graph learned from the data.

    `pathways` has a row per pathway (by its number), layer and feature. `training` marks the samples to learn from.
    `backgrounds` holds the features that stand for each whole layer. Without it, the fit's own features do.
    """

    layers: dict[str, pd.DataFrame]
    networks: dict[str, pd.DataFrame]
    pathways: pd.DataFrame
    samples: pd.DataFrame
    training: np.ndarray
    design: Design
    spec: "RunSpec"
    seed: int
    kinds: dict[str, str] = field(default_factory=dict)
    backgrounds: dict[str, pd.DataFrame] = field(default_factory=dict)

    @cached_property
    def units(self) -> Units:
        return self.design.task.outcome(self.samples[self.training]).units()

    @cached_property
    def outcome(self) -> Outcome:
        """Of all samples, in the training samples' `units`."""
        return self.design.task.outcome(self.samples).in_units(self.units)

    @cached_property
    def donors(self) -> np.ndarray:
        return self.design.donors(self.samples)

    @property
    def held_out(self) -> np.ndarray:
        return ~self.training

    @property
    def baseline_samples(self) -> np.ndarray:
        """The training samples whose mean is the starting point of attributions."""
        return self.training & self.outcome.is_baseline()

    def kind_of(self, layer: str) -> LayerKind:
        return LAYER_KINDS[kind_of_layer(layer, self.kinds.get(layer))]

    @cached_property
    def measured(self) -> dict[str, pd.DataFrame]:
        """The fit's features and the backgrounds, which together are what a preprocessor reads."""
        layers = {}
        for name, values in self.layers.items():
            others = self.backgrounds.get(name, values)
            layers[name] = pd.concat([values, others.loc[values.index, ~others.columns.isin(values.columns)]], axis=1)
        return layers

    def preprocess(self, standardise: bool, references: int | None = None) -> tuple[Preprocessor, Inputs]:
        """`references` limits how many features measure a sample's loading. With 0, none is removed."""
        training = self.samples[self.training]
        backgrounds = {name: self._normalisation(name, training.index, references) for name in self.layers}
        spec = self.spec
        preprocessor = Preprocessor.fit(
            self.layers, training, spec.adjust_for, spec.covariates, standardise, backgrounds
        )
        if not preprocessor.layers:
            raise UserError("None of its genes varies and is measured in enough of the training samples. Leave it out.")
        has_references = any(scale.loading.features for scale in preprocessor.layers.values())
        return preprocessor, preprocessor.apply(self.measured if has_references else self.layers, self.samples)

    def _normalisation(self, layer: str, ids: pd.Index, references: int | None) -> tuple[pd.DataFrame, Normalisation]:
        whole = self.backgrounds[layer] if layer in self.backgrounds else background(self.layers[layer])
        loading = "keep" if references == 0 else self.spec.loading
        normalisation = Normalisation.fit(whole[whole.index.isin(ids)], self.kind_of(layer), loading, self.spec.gaps)
        if references:
            normalisation = replace(normalisation, loading=normalisation.loading.first(references))
        return whole, normalisation
