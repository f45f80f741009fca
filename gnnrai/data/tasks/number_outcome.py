"""A number as arrays, for models and gene tests."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy

from gnnrai.data.tasks.outcome import EffectWords, Outcome, Units
from gnnrai.stats import ridge
from gnnrai.stats.feature_tests import FeatureTests, TestDesign
from gnnrai.stats.moderated import moderated_tests

_MOST_STRATA = 4


@dataclass(frozen=True, eq=False)
class NumberOutcome(Outcome):
    """No two samples count as alike, so `groups` is -1 throughout."""

    values: np.ndarray

    loss = "gnnrai.nn.objective:SquaredError"
    effect_words = EffectWords(
        "Slope",
        "The gene's change, in the layer's own units, for each unit of the outcome",
        ("a linear regression on the outcome with moderated variances", "limma"),
    )

    @property
    def contrasts(self) -> np.ndarray:
        return np.ones((1, 1))

    def is_predicted_by(self, logits: np.ndarray) -> np.ndarray:
        """Those that standardised logits put on the right side of the mean."""
        return (logits[:, 0] > 0) == (self.values > self.values.mean())

    def loss_terms(self) -> dict[str, np.ndarray]:
        return {"values": self.values.astype("float32")}

    def targets(self) -> np.ndarray:
        return self.values[:, None]

    def responses(self) -> np.ndarray:
        return self.values[:, None]

    def strata(self, folds: int) -> np.ndarray:
        """Equal shares of the samples, from the lowest values to the highest."""
        count = np.clip(len(self.values) // folds, 1, _MOST_STRATA)
        ranks = scipy.stats.rankdata(self.values, "ordinal").astype(int) - 1
        return ranks * count // len(ranks)

    def scarcest(self) -> int:
        """The samples that differ from the commonest value."""
        _, sizes = np.unique(self.values, return_counts=True)
        return len(self.values) - sizes.max(initial=0)

    def units(self) -> Units:
        return Units(self.values.mean(), self.values.std() or 1)

    def in_units(self, units: Units) -> Self:
        return replace(self, values=(self.values - units.centre) / units.scale)

    def ridge_path(self, features: np.ndarray, strengths: np.ndarray, loss: ridge.Loss) -> Iterator[ridge.Linear]:
        return ridge.least_squares_path(features, self.values, strengths)

    def tests(self, values: np.ndarray, design: TestDesign) -> FeatureTests:
        """An effect is the feature's change for each unit of the number."""
        return moderated_tests(values, self.targets(), self.contrasts, design)

    def _noise_variance(self, fitted: np.ndarray) -> float:
        return max(float(np.mean((self.values - fitted) ** 2)), 1e-12)

    def score_terms(self, fitted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        variance = self._noise_variance(fitted)
        return (self.values - fitted) / variance, np.full(len(fitted), 1 / variance)

    def drawn(self, fitted: np.ndarray, uniforms: np.ndarray) -> Self:
        """The noise is drawn from the real residuals, so that it keeps their skew."""
        return replace(self, values=fitted + np.quantile(self.values - fitted, uniforms[0]))
