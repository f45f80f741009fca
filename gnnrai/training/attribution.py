"""Integrated gradients (GNNRAI, equation 5)."""

from typing import NamedTuple

import torch
from captum.attr import IntegratedGradients
from torch import Tensor

from gnnrai.nn.gnnrai import GNNRAI, Batch

_NODES_PER_PASS = 2**16


class Attribution(NamedTuple):
    """values: [class, sample, feature], the layers' features side by side, for each class but the reference.

    change: [class, sample], the log-odds at the sample minus those at the baseline, which `values` should add up to.
    """

    values: Tensor
    change: Tensor


def attribute(network: GNNRAI, data: Batch, baseline: Tensor, classes: int) -> Attribution:
    """Explain each class's log-odds against the reference class, from `baseline` [feature]. No label is used."""
    sizes = [layer.shape[1] for layer in data.values]

    def log_odds(values: Tensor, present: Tensor, covariates: Tensor) -> Tensor:
        logits = network(Batch(values.split(sizes, 1), present, covariates)).prediction()
        return logits[:, 1:] - logits[:, :1]

    explainer, inputs = IntegratedGradients(log_odds), torch.cat(list(data.values), 1)
    steps, rows_per_pass = network.settings.attribution_steps, max(1, _NODES_PER_PASS // max(sizes))
    values, change = inputs.new_zeros(classes - 1, *inputs.shape), inputs.new_zeros(classes - 1, len(inputs))
    for rows in torch.arange(len(inputs)).split(rows_per_pass) if len(inputs) else ():
        others, start = (data.present[rows], data.covariates[rows]), baseline.expand(len(rows), -1)
        for target in range(classes - 1):
            values[target, rows] = explainer.attribute(
                inputs[rows], start, target, others, n_steps=steps, internal_batch_size=rows_per_pass
            ).to(values.dtype)
        with torch.no_grad():
            change[:, rows] = (log_odds(inputs[rows], *others) - log_odds(start, *others)).T
    return Attribution(values, change)
