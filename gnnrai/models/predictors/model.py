"""One fit's model: its preprocessing, its structure and its torch module."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
import torch

from gnnrai.arrays import Arrays, under
from gnnrai.models.fit import FitInput
from gnnrai.models.learner import FittedModel
from gnnrai.models.predictors.attribution import attribute
from gnnrai.models.preprocessing import Inputs, Preprocessor
from gnnrai.models.results import StoredModel
from gnnrai.nn.predictor import Batch, Output, Predictor

_LEAST_ROWS_PER_PASS = 32
_VALUES_PER_PASS = 2**16
T = TypeVar("T")


class Shape(NamedTuple):
    """`sizes` holds each layer's number of features."""

    sizes: dict[str, int]
    outputs: int
    covariates: int


@dataclass(frozen=True)
class PredictorModel(FittedModel):
    """`structure` holds the arrays that are fixed before training, such as the graphs.

    `contrasts` are the outcome's. `steps` is the number of points on the path of one sample's integrated gradients.
    """

    preprocessor: Preprocessor
    structure: Arrays
    network: Predictor
    contrasts: np.ndarray
    steps: int

    def batch(self, inputs: Inputs) -> Batch:
        """The inputs on the network's device."""

        def tensor(array: np.ndarray) -> torch.Tensor:
            return torch.as_tensor(array, device=self.network.offset.device)

        return Batch([tensor(layer) for layer in inputs.values], tensor(inputs.present), tensor(inputs.covariates))

    @torch.no_grad()
    def outputs(self, inputs: Inputs) -> Output:
        """Every head's result on the CPU, with NaN where a head does not apply to a sample."""
        passes = in_passes(self.network, self.batch(inputs))
        valid = torch.cat([output.valid for output in passes]).cpu()
        embeddings = torch.cat([output.embeddings for output in passes]).cpu()
        logits = torch.cat([output.logits for output in passes]).cpu()
        absent = ~valid[:, :, None]
        return Output(embeddings.masked_fill(absent, np.nan), logits.masked_fill(absent, np.nan), valid)

    def logits(self, inputs: Inputs) -> np.ndarray:
        return self.outputs(inputs).prediction().numpy()

    def attributions(self, inputs: Inputs) -> np.ndarray:
        typical_sample = torch.zeros(sum(layer.shape[1] for layer in inputs.values))
        return attribute(self.network, self.batch(inputs), typical_sample, self.contrasts, self.steps).values.numpy()

    def stored(self) -> StoredModel:
        arrays, labels = self.preprocessor.stored()
        arrays |= under("network", {name: tensor.cpu().numpy() for name, tensor in self.network.state_dict().items()})
        return StoredModel(arrays | under("structure", self.structure), labels)


class Trained(NamedTuple):
    """A model with the fit that made it, its inputs for all of that fit's samples, and its loss in each epoch.

    linear_logits: [sample, head, output], of the graph-guided linear model that was solved on the same inputs.
    """

    fit: FitInput
    model: PredictorModel
    inputs: Inputs
    linear_logits: torch.Tensor
    losses: tuple[float, ...] = ()

    def linear_alone(self, output: Output) -> Output:
        """The model's output for these inputs, with the linear model's logits in place of its own."""
        return output._replace(logits=self.linear_logits.masked_fill(~output.valid[:, :, None], np.nan))


def in_passes(function: Callable[[Batch], T], data: Batch) -> list[T]:
    """The function's results on a few samples at a time, which bounds the memory."""
    nodes = sum(layer.shape[1] for layer in data.values)
    rows_per_pass = max(_LEAST_ROWS_PER_PASS, _VALUES_PER_PASS // nodes)
    return [function(data.take(rows)) for rows in torch.arange(len(data.present)).split(rows_per_pass)]
