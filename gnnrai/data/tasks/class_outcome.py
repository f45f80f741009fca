"""Classes as arrays, for models and gene tests."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy

from gnnrai.data.tasks.outcome import EffectWords, Outcome
from gnnrai.stats import ridge
from gnnrai.stats.feature_tests import FeatureTests, TestDesign
from gnnrai.stats.logistic import logistic_path
from gnnrai.stats.moderated import moderated_tests
from gnnrai.stats.two_valued import no_bolder_than_exact


@dataclass(frozen=True, eq=False)
class ClassOutcome(Outcome):
    """`groups` is each sample's class. Of two classes, the first is the reference. Of more, none is."""

    classes: int = 2

    loss = "gnnrai.nn.objective:CrossEntropy"
    is_categorical = True
    effect_words = EffectWords(
        "Log fold change",
        "The class's mean minus the others', in the layer's own units, which are usually log2",
        ("a linear model of the classes with moderated variances", "limma"),
    )

    @property
    def contrasted(self) -> list[int]:
        return [1] if self.classes == 2 else list(range(self.classes))

    @property
    def contrasts(self) -> np.ndarray:
        """A class's logit minus the mean of the others'."""
        own = np.eye(self.classes)
        return (own - (1 - own) / (self.classes - 1))[:, self.contrasted]

    def _sizes(self) -> np.ndarray:
        return np.bincount(self.groups[self.is_known()], minlength=self.classes)

    def loss_terms(self) -> dict[str, np.ndarray]:
        """Every class weighs the same."""
        sizes = self._sizes()
        class_weights = sizes.sum() / (self.classes * sizes.clip(1))
        return {"weights": (class_weights[self.groups] * self.is_known()).astype("float32")}

    def targets(self) -> np.ndarray:
        return np.eye(self.classes)[self.groups]

    def responses(self) -> np.ndarray:
        return (self.groups[:, None] == self.contrasted).astype(float)

    @property
    def freedom(self) -> int:
        return max(1, int(np.count_nonzero(self._sizes())) - 1)

    def strata(self, folds: int) -> np.ndarray:
        return self.groups

    def scarcest(self) -> int:
        return int(self._sizes().min())

    def is_known(self) -> np.ndarray:
        return self.groups >= 0

    def is_baseline(self) -> np.ndarray:
        return self.groups == 0 if self.classes == 2 else self.is_known()

    def one_by_one(self) -> Sequence[Outcome]:
        return [ClassOutcome((self.groups == code).astype(int)) for code in self.contrasted]

    def ridge_path(self, features: np.ndarray, strengths: np.ndarray, loss: ridge.Loss) -> Iterator[ridge.Linear]:
        return logistic_path(features, self.groups, strengths, balanced=True)

    def tests(self, values: np.ndarray, design: TestDesign) -> FeatureTests:
        """An effect is the difference between a class's mean and the mean of the other classes' means."""
        tests = moderated_tests(values, self.targets()[:, 1:], self.contrasts[1:], design)
        return no_bolder_than_exact(tests, values, self.groups)

    def regression(self, features: np.ndarray, loss: ridge.Loss) -> np.ndarray:
        """The classes keep their true shares, so that outcomes can be drawn from the result."""
        model = next(logistic_path(features, self.groups, np.ones(1), balanced=False))
        return model.logits(features)[:, 1]

    def score_terms(self, fitted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chance = scipy.special.expit(fitted)
        return self.groups - chance, chance * (1 - chance)

    def drawn(self, fitted: np.ndarray, uniforms: np.ndarray) -> Self:
        return replace(self, groups=(uniforms[0] < scipy.special.expit(fitted)).astype(int))
