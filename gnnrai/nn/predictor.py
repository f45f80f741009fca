"""What both networks have in common, so that one loop trains them and one explainer reads them."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from gnnrai.nn.linear_path import LinearPath
from gnnrai.nn.objective import Objective


class Batch(NamedTuple):
    """values: one [sample, node] per layer. present: [sample, layer]. covariates: [sample, covariate].

    rehearsed: [sample, head, class], which stands in for the linear path while the network trains.
    most: per layer, the most samples that any fit of a stack has, which spares asking the device.
    """

    values: Sequence[Tensor]
    present: Tensor
    covariates: Tensor
    rehearsed: Tensor | None = None
    most: Sequence[int] | None = None

    def take(self, rows: Tensor) -> "Batch":
        rehearsed = None if self.rehearsed is None else self.rehearsed[rows]
        return Batch([layer[rows] for layer in self.values], self.present[rows], self.covariates[rows], rehearsed)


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

    Fixed terms join each head's logits: the covariates' own linear model, an offset that centres the risk, and the
    `linear` path if there is one. `head_layers` lists the layers that each head reads.
    """

    covariate_model: Tensor
    offset: Tensor
    stacks = False
    """Whether `loss` takes a stack of fits, and gives one loss each."""

    def __init__(self, head_layers: Sequence[Sequence[int]], classes: int, covariates: int) -> None:
        super().__init__()
        self.head_layers = head_layers
        self.linear: LinearPath | None = None
        self.register_buffer("covariate_model", torch.zeros(covariates, classes))
        self.register_buffer("offset", torch.zeros(len(head_layers), classes))

    def linear_logits(self, batch: Batch) -> Tensor:
        """[sample, head, class]"""
        if self.linear is None:
            return self.offset.new_zeros(*batch.present.shape[:-1], *self.offset.shape[-2:])
        return (
            self.linear(batch.values, batch.present, batch.covariates) if batch.rehearsed is None else batch.rehearsed
        )

    def fixed_logits(self, covariates: Tensor) -> Tensor:
        return (covariates @ self.covariate_model)[..., None, :] - self.offset[..., None, :, :]

    def loss(self, batch: Batch, objective: Objective) -> Tensor:
        """Everything but the norm penalty, which the optimiser applies."""
        raise NotImplementedError
