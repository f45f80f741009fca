"""A fit, the unit of work: one method on one gene set and one fold."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gnnrai.data.design import Design
from gnnrai.data.layer_kinds import LAYER_KINDS, LayerKind, kind_of_layer
from gnnrai.data.tasks.outcome import Outcome, Units
from gnnrai.data.treatment import LoadingRule
from gnnrai.errors import UserError
from gnnrai.models.large_cohorts import MANY_SAMPLES, at_most, explained_samples
from gnnrai.models.normalisation import Normalisation, background
from gnnrai.models.preprocessing import Inputs, Preprocessor

if TYPE_CHECKING:
    from gnnrai.models.spec import RunSpec

Normalisations = dict[tuple[str, str, str, int], Normalisation]
"""By layer, the rules for loading and for gaps, and a hash of the training samples' ids."""


@dataclass(frozen=True)
class FitInput:
    """`layers` holds the fit's features. A layer that is not in `networks` gets a graph learned from the data.

    `pathways` has a row per pathway (by its number), layer and feature. `training` marks the samples to learn from.
    `backgrounds` holds each whole layer, or its `background`. Without it, the fit's own features stand in.
    `normalisations` keeps what was learned from the backgrounds, for all fits that have the same ones.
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
    normalisations: Normalisations | None = None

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
    def explained(self) -> np.ndarray:
        """The held-out samples whose predictions are attributed to their genes."""
        return explained_samples(self.held_out, self.outcome.contrasts.shape[1])

    @property
    def explained_training(self) -> np.ndarray:
        """The training samples whose attributions stand for those of all."""
        return at_most(MANY_SAMPLES // 2, self.training)

    @property
    def baseline_samples(self) -> np.ndarray:
        """The training samples whose mean is the starting point of attributions."""
        return self.training & self.outcome.is_baseline()

    def kind_of(self, layer: str) -> LayerKind:
        return LAYER_KINDS[kind_of_layer(layer, self.kinds.get(layer))]

    def differs_only_in_seed(self, other: "FitInput") -> bool:
        """As the members of an ensemble do."""
        has_same_data = self.layers is other.layers and self.samples is other.samples
        return has_same_data and self.spec is other.spec and np.array_equal(self.training, other.training)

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
        reference_values = {name: values for name, (values, _) in backgrounds.items()}
        return preprocessor, preprocessor.apply(self.layers, self.samples, reference_values)

    def _normalisation(self, layer: str, ids: pd.Index, references: int | None) -> tuple[pd.DataFrame, Normalisation]:
        """It comes with all samples' values of the features that measure their loading."""
        whole = self.backgrounds.get(layer, self.layers[layer])
        loading: LoadingRule = "keep" if references == 0 else self.spec.loading
        known = {} if self.normalisations is None else self.normalisations
        key = (layer, loading, self.spec.gaps, hash(tuple(ids.tolist())))
        if key not in known:
            training = background(whole)[whole.index.isin(ids)]
            known[key] = Normalisation.fit(training, self.kind_of(layer), loading, self.spec.gaps)
        normalisation = known[key]
        if references:
            normalisation = replace(normalisation, loading=normalisation.loading.first(references))
        return whole[normalisation.loading.features], normalisation
