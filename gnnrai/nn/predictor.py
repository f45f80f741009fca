"""What all networks have in common, so that one loop trains them and one explainer reads them."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from gnnrai.nn.coupling_path import CouplingPath
from gnnrai.nn.linear_path import LinearPath
from gnnrai.nn.objective import Objective


class Batch(NamedTuple):
    """values: one [sample, node] per layer. present: [sample, layer]. covariates: [sample, covariate].

    out_of_fold_logits: [sample, head, output], which stands in for the solved paths while the network trains.
    most: per layer, the most samples that any fit of a stack has, which spares asking the device.
    """

    values: Sequence[Tensor]
    present: Tensor
    covariates: Tensor
    out_of_fold_logits: Tensor | None = None
    most: Sequence[int] | None = None

    def take(self, rows: Tensor) -> "Batch":
        values = [layer[rows] for layer in self.values]
        logits = None if self.out_of_fold_logits is None else self.out_of_fold_logits[rows]
        return Batch(values, self.present[rows], self.covariates[rows], logits)


class Output(NamedTuple):
    """Each head's result. GNNRAI has a head per layer, then an integrated one if there are several layers.

    embeddings: [sample, head, embedding]. logits: [sample, head, output]. valid: [sample, head], where it applies.
    """

    embeddings: Tensor
    logits: Tensor
    valid: Tensor

    def predicting_head(self) -> Tensor:
        """[sample]: the last head that applies to each sample."""
        order = torch.arange(self.valid.shape[1], device=self.valid.device)
        return (self.valid * order).argmax(1)

    def prediction(self) -> Tensor:
        """[sample, output]"""
        return self.logits.take_along_dim(self.predicting_head()[:, None, None], 1)[:, 0]


class Predictor(nn.Module):
    """`forward` maps a `Batch` to an `Output`. `head_layers` lists the layers that each head reads.

    A head's logits are what the network learns, plus terms that are solved before it trains:

        covariates @ covariate_model - offset + linear(values) + couplings(values)

    These are the covariates' own linear model, a shift that centres a risk, and the linear and the coupling path where
    there are any.
    """

    covariate_model: Tensor
    offset: Tensor
    stacks = False
    """Whether `loss` takes a stack of fits, and gives one loss each."""

    def __init__(self, head_layers: Sequence[Sequence[int]], outputs: int, covariates: int) -> None:
        super().__init__()
        self.head_layers = head_layers
        self.linear: LinearPath | None = None
        self.couplings: CouplingPath | None = None
        self.register_buffer("covariate_model", torch.zeros(covariates, outputs))
        self.register_buffer("offset", torch.zeros(len(head_layers), outputs))

    def solved_logits(self, batch: Batch) -> Tensor:
        """[sample, head, output]"""
        if self.linear is None:
            return self.offset.new_zeros(*batch.present.shape[:-1], *self.offset.shape[-2:])
        if batch.out_of_fold_logits is not None:
            return batch.out_of_fold_logits
        logits = self.linear(batch.values, batch.present, batch.covariates)
        return logits if self.couplings is None else logits + self.couplings(batch.values, batch.present)

    def fixed_logits(self, covariates: Tensor) -> Tensor:
        """[sample, head, output]"""
        return (covariates @ self.covariate_model)[..., None, :] - self.offset[..., None, :, :]

    def loss(self, batch: Batch, objective: Objective) -> Tensor:
        """Everything but the norm penalty, which the optimiser applies."""
        raise NotImplementedError

    def activations(self) -> int:
        """About how many numbers a training step holds for each node and sample. It sizes the stacks."""
        return 0


class LinearPredictor(Predictor):
    """The linear terms alone, with a head for each layer and, if there are several, one for all of them."""

    def __init__(self, layers: int, outputs: int, covariates: int) -> None:
        head_layers = [[layer] for layer in range(layers)]
        if layers > 1:
            head_layers.append(list(range(layers)))
        super().__init__(head_layers, outputs, covariates)

    def forward(self, batch: Batch) -> Output:
        logits = self.solved_logits(batch) + self.fixed_logits(batch.covariates)
        valid = batch.present
        if valid.shape[1] > 1:
            valid = torch.cat([valid, valid.sum(1, keepdim=True) > 1], 1)
        return Output(logits[..., :0], logits, valid)
