"""A panel's formula, which reads nothing but its own markers and the run's sample columns."""

from dataclasses import dataclass

import numpy as np

from gnnrai.models.learner import FittedModel
from gnnrai.models.preprocessing import Inputs, Preprocessor
from gnnrai.models.results import StoredModel
from gnnrai.stats.ridge import Linear

LIMIT = 2.0
"""In standard deviations. Among so few markers, one wild value would otherwise decide the score."""


def markers_of(preprocessor: Preprocessor) -> list[tuple[str, str]]:
    """The layer and the feature of each, in the order of the inputs."""
    return [(layer, name) for layer, scale in preprocessor.layers.items() for name in scale.features]


def terms(inputs: Inputs, limit: float = LIMIT) -> np.ndarray:
    """[sample, column]: the covariates, and then the markers."""
    return np.hstack([inputs.covariates, np.hstack(inputs.values).clip(-limit, limit)])


@dataclass(frozen=True)
class Formula(FittedModel):
    """logits = terms @ weights + bias. `contrasts` are the outcome's."""

    preprocessor: Preprocessor
    linear: Linear
    contrasts: np.ndarray
    limit: float = LIMIT

    def logits(self, inputs: Inputs) -> np.ndarray:
        return self.linear.logits(terms(inputs, self.limit))

    def attributions(self, inputs: Inputs) -> np.ndarray:
        by_term = terms(inputs, self.limit) * (self.linear.weights @ self.contrasts).T[:, None]
        return by_term[:, :, inputs.covariates.shape[1] :]

    def stored(self) -> StoredModel:
        arrays, labels = self.preprocessor.stored()
        return StoredModel(arrays | self.linear._asdict(), labels | {"limit": self.limit})

    @classmethod
    def restore(cls, model: StoredModel, contrasts: np.ndarray) -> "Formula":
        linear = Linear(model.arrays["weights"], model.arrays["bias"])
        return cls(Preprocessor.restore(model), linear, contrasts, float(model.labels["limit"]))
