"""Some samples' outcome as arrays, with all that a model needs to learn from it.

Every model gives each sample a few numbers, its *logits*. The outcome says how many, and what they mean.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from gnnrai.stats.feature_tests import FeatureTests, TestDesign
from gnnrai.stats.ridge import Linear, Loss


class Units(NamedTuple):
    """Models learn (outcome - centre) / scale. Only a number has other units than the logits' own."""

    centre: float = 0
    scale: float = 1

    def restore(self, logits: np.ndarray) -> np.ndarray:
        return self.centre + self.scale * logits


class EffectWords(NamedTuple):
    """What a feature's effect is called and means. `test` names its test, and that test's paper in the references."""

    title: str
    meaning: str
    test: tuple[str, str]


@dataclass(frozen=True, eq=False)
class Outcome(ABC):
    """Each array has one value per sample. `groups` numbers the samples that count as alike, and is -1 for none."""

    groups: np.ndarray

    loss: ClassVar[str]
    """An `nn.objective.Objective`, as "module:class". It is named, not imported, so that browsing needs no torch."""
    is_categorical: ClassVar[bool] = False
    """Whether `groups` are classes, with a logit each."""
    is_relative: ClassVar[bool] = False
    """Whether the logits have no natural zero. Each fit's are then centred, so that the folds can be pooled."""
    effect_words: ClassVar[EffectWords]
    effects_are_per_spread: ClassVar[bool] = False
    """Whether an effect is the logarithm of a ratio, for a rise in the feature by one standard deviation."""

    def take(self, rows: np.ndarray) -> Self:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return replace(self, **{name: value[rows] for name, value in values.items() if isinstance(value, np.ndarray)})

    @property
    @abstractmethod
    def contrasts(self) -> np.ndarray:
        """[output, contrast]. Explanations are of logits @ contrasts, such as the log-odds or the log hazard."""

    @property
    def outputs(self) -> int:
        return len(self.contrasts)

    def as_logits(self, contrasted: np.ndarray) -> np.ndarray:
        """[..., output]: the smallest logits that have these contrasts [..., contrast]."""
        return contrasted @ np.linalg.pinv(self.contrasts)

    def is_predicted_by(self, logits: np.ndarray) -> np.ndarray:
        """Which samples these logits get right."""
        return logits.argmax(1) == self.groups

    @abstractmethod
    def loss_terms(self) -> dict[str, np.ndarray]:
        """The arguments of the `loss`, beside its labels."""

    @abstractmethod
    def targets(self) -> np.ndarray:
        """[sample, output]: what least squares fits in place of the loss."""

    @abstractmethod
    def responses(self) -> np.ndarray:
        """[sample, contrast]: a feature that matters is correlated with one of these."""

    @property
    def freedom(self) -> int:
        """How many of the responses are independent."""
        return 1

    @abstractmethod
    def strata(self, folds: int) -> np.ndarray:
        """A number per sample, for this many folds to spread evenly."""

    @abstractmethod
    def scarcest(self) -> int:
        """The size of the smallest group that a model needs. With none of it, nothing can be learned."""

    def is_known(self) -> np.ndarray:
        """Which samples count in the loss."""
        return np.ones(len(self.groups), bool)

    def is_baseline(self) -> np.ndarray:
        """The samples whose mean is the starting point of attributions."""
        return np.ones(len(self.groups), bool)

    def units(self) -> Units:
        return Units()

    def in_units(self, units: Units) -> Self:
        return self

    def as_classes(self) -> "Outcome":
        """For the published models that can only classify. An outcome that has no classes stays as it is."""
        return self

    def one_by_one(self) -> Sequence["Outcome"]:
        """An outcome with a single contrast for each contrast of this one."""
        return [self]

    @abstractmethod
    def ridge_path(self, features: np.ndarray, strengths: np.ndarray, loss: Loss) -> Iterator[Linear]:
        """The baseline regression at each inverse penalty. `loss` is this outcome's own."""

    @abstractmethod
    def tests(self, values: np.ndarray, design: TestDesign) -> FeatureTests:
        """Each feature's effect and test, from values [sample, feature] with NaN for a gap."""

    # The rest serves the test of interactions, and needs a single contrast.

    def regression(self, features: np.ndarray, loss: Loss) -> np.ndarray:
        """Each sample's fitted contrast, under a slight penalty."""
        model = next(self.ridge_path(features, np.ones(1), loss))
        return model.logits(features) @ self.contrasts[:, 0]

    @abstractmethod
    def score_terms(self, fitted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Per sample, the log likelihood's slope in the fitted contrast, and minus its curvature."""

    @abstractmethod
    def drawn(self, fitted: np.ndarray, uniforms: np.ndarray) -> Self:
        """New outcomes under the fitted contrast, from uniform random numbers [2, sample]."""
