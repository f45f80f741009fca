"""What both networks have in common, so that one loop trains them and one explainer reads them."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from gnnrai.nn.objective import Objective


class Batch(NamedTuple):
    """values: one [sample, node] per layer. present: [sample, layer]. covariates: [sample, covariate]."""

    values: Sequence[Tensor]
    present: Tensor
    covariates: Tensor

    def take(self, rows: Tensor) -> "Batch":
        return Batch([layer[rows] for layer in self.values], self.present[rows], self.covariates[rows])


class Output(NamedTuple):
    """Each head's result. GNNRAI has a head per layer, then an integrated one if there are several layers.

    embeddings: [sample, head, embedding]. logits: [sample, head, class]. valid: [sample, head], where it applies.
    """

    embeddings: Tensor
    logits: Tensor
    valid: Tensor

    def prediction(self) -> Tensor:
        """[sample, class]: the last head that applies to each sample."""
        order = torch.arange(self.valid.shape[1], device=self.valid.device)
        last_valid = (self.valid * order).argmax(1)
        return self.logits.take_along_dim(last_valid[:, None, None], 1)[:, 0]


class Predictor(nn.Module):
    """`forward` maps a `Batch` to an `Output`.

    Two fixed terms join each head's logits: the covariates' own linear model, and an offset that centres the risk.
    """

    covariate_model: Tensor
    offset: Tensor

    def __init__(self, heads: int, classes: int, covariates: int) -> None:
        super().__init__()
        self.register_buffer("covariate_model", torch.zeros(covariates, classes))
        self.register_buffer("offset", torch.zeros(heads, classes))

    def fixed_logits(self, covariates: Tensor) -> Tensor:
        return (covariates @ self.covariate_model)[:, None] - self.offset

    def loss(self, batch: Batch, objective: Objective) -> Tensor:
        """Everything but the norm penalty, which the optimiser applies."""
        raise NotImplementedError
