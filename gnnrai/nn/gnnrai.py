"""The whole GNNRAI network (figure 1) and its objective (equation 4)."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from gnnrai.nn.alignment import alignment_loss
from gnnrai.nn.extractor import Extractor
from gnnrai.nn.set_transformer import SetTransformer
from gnnrai.nn.shared_graph import SharedGraph
from gnnrai.spec import Settings


class Batch(NamedTuple):
    """values: one [sample, node] per layer. present: [sample, layer]. covariates: [sample, covariate]."""

    values: Sequence[Tensor]
    present: Tensor
    covariates: Tensor

    def take(self, rows: Tensor) -> "Batch":
        return Batch([layer[rows] for layer in self.values], self.present[rows], self.covariates[rows])


class Output(NamedTuple):
    """Each head's result: one head per layer, then the integrated one if there are several layers.

    embeddings: [sample, head, embedding]. logits: [sample, head, class]. valid: [sample, head], where it applies.
    """

    embeddings: Tensor
    logits: Tensor
    valid: Tensor

    def prediction(self) -> Tensor:
        """[sample, class]: the integrated head for a sample with several layers, else its one layer's head."""
        order = torch.arange(self.valid.shape[1], device=self.valid.device)
        last_valid = (self.valid * order).argmax(1)
        return self.logits.take_along_dim(last_valid[:, None, None], 1)[:, 0]


class GNNRAI(nn.Module):
    """An extractor and a head per layer, and a set transformer over the layers that a sample has."""

    def __init__(self, graphs: Sequence[SharedGraph], classes: int, covariates: int, settings: Settings) -> None:
        super().__init__()
        size, integrated = settings.embedding, len(graphs) > 1
        self.settings = settings
        self.extractors = nn.ModuleList(Extractor(graph, settings) for graph in graphs)
        self.integrator = SetTransformer(size, settings.heads) if integrated else None
        self.heads = nn.ModuleList(
            nn.Sequential(nn.Linear(size, size), nn.ReLU(), nn.Linear(size, classes))
            for _ in range(len(graphs) + integrated)
        )
        self.covariate_weights = nn.Parameter(torch.zeros(covariates, classes))

    def forward(self, batch: Batch) -> Output:
        per_layer = []
        for extractor, values, present in zip(self.extractors, batch.values, batch.present.T, strict=True):
            rows = present.nonzero()[:, 0]
            embedding = values.new_zeros(len(values), self.settings.embedding)
            per_layer.append(embedding.index_copy(0, rows, extractor(values[rows])) if len(rows) else embedding)
        embeddings, valid = torch.stack(per_layer, 1), batch.present
        if self.integrator is not None:
            embeddings = torch.cat([embeddings, self.integrator(embeddings, valid)[:, None]], 1)
            valid = torch.cat([valid, valid.sum(1, keepdim=True) > 1], 1)
        logits = torch.stack([head(z) for head, z in zip(self.heads, embeddings.unbind(1), strict=True)], 1)
        return Output(embeddings, logits + (batch.covariates @ self.covariate_weights)[:, None], valid)

    def loss(self, batch: Batch, labels: Tensor, class_weights: Tensor) -> Tensor:
        """The heads' weighted cross-entropy plus the alignment loss. The optimiser applies the norm penalty."""
        output, layers = self(batch), len(self.extractors)
        targets = labels[:, None].expand_as(output.valid)
        errors = F.cross_entropy(output.logits.transpose(1, 2), targets, class_weights, reduction="none")
        per_head = (errors * output.valid).mean(0)
        return (
            per_head[:layers].sum()
            + self.settings.integration_weight * per_head[layers:].sum()
            + self.settings.alignment_weight * alignment_loss(output.embeddings[:, :layers], batch.present, labels)
        )
