"""Integrated gradients (Sundararajan et al. 2017; GNNRAI, equation 5; Multilevel-GNN, equation 8).

    attribution[i] = (x[i] - baseline[i]) * the mean over t from 0 to 1 of df/dx[i] at baseline + t (x - baseline)

f is a contrast of the logits, such as the log-odds. No outcome is used.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gnnrai.late_imports import IMPORTING
from gnnrai.nn.predictor import Batch, LinearPredictor, Predictor

_NODES_PER_PASS = {"cpu": 2**16, "cuda": 2**21}


class Attribution(NamedTuple):
    """values: [contrast, sample, ...], shaped like the inputs.

    change: [contrast, sample], the contrast at the sample minus that at the baseline, which `values` should add up to.
    """

    values: Tensor
    change: Tensor

    def error_and_change(self) -> Tensor:
        """How far the values are from adding up, and the size of the change, each summed over the samples."""
        error = self.values.flatten(2).sum(2) - self.change
        return torch.stack([error.abs().sum(), self.change.abs().sum()]).cpu()


def relative_error(error_and_change: Tensor) -> float:
    error, change = error_and_change.tolist()
    return float(error / (change or 1))


def integrate(
    logits: Callable[..., Tensor],
    inputs: Tensor,
    baseline: Tensor,
    others: tuple[Tensor, ...],
    contrasts: np.ndarray,
    steps: int,
    rows: int,
) -> Attribution:
    """`logits` takes inputs and the `others`, which are per sample too, and held fixed. It sees `rows` at a time."""
    with IMPORTING:
        from captum.attr import IntegratedGradients

    matrix = inputs.new_tensor(contrasts)

    def contrasted(*arguments: Tensor) -> Tensor:
        return logits(*arguments) @ matrix

    explainer = IntegratedGradients(contrasted)
    values = []
    changes = []
    for part, *fixed in zip(*(tensor.split(rows) for tensor in (inputs, *others)), strict=True):
        start = baseline.expand_as(part)
        with torch.no_grad():
            changes.append((contrasted(part, *fixed) - contrasted(start, *fixed)).T)
        by_contrast = [
            explainer.attribute(part, start, contrast, tuple(fixed), n_steps=steps, internal_batch_size=rows)
            for contrast in range(matrix.shape[1])
        ]
        values.append(torch.stack(by_contrast).detach().to(inputs.dtype))
    return Attribution(torch.cat(values, 1), torch.cat(changes, 1))


def attribute(network: Predictor, data: Batch, baseline: Tensor, contrasts: np.ndarray, steps: int) -> Attribution:
    """Attributions to the layers' features, side by side, from `baseline` [feature]."""
    if isinstance(network, LinearPredictor):
        return _attribute_to_line(network, data, baseline, contrasts)
    sizes = [layer.shape[1] for layer in data.values]

    def logits(values: Tensor, present: Tensor, covariates: Tensor) -> Tensor:
        return network(Batch(values.split(sizes, 1), present, covariates)).prediction()

    rows = max(1, _NODES_PER_PASS[baseline.device.type] // max(sizes))
    values = torch.cat(list(data.values), 1)
    return integrate(logits, values, baseline, (data.present, data.covariates), contrasts, steps, rows)


def _attribute_to_line(network: LinearPredictor, data: Batch, baseline: Tensor, contrasts: np.ndarray) -> Attribution:
    """A linear model's gradient is the same all along the path: the weights of the head that predicts the sample."""
    assert network.linear is not None
    deviations = torch.cat(list(data.values), 1) - baseline
    # [contrast, head, node]
    weights = (network.linear.weights @ deviations.new_tensor(contrasts)).permute(2, 1, 0)
    values = weights[:, network(data).predicting_head()] * deviations
    return Attribution(values, values.sum(2))
