"""The whole GNNRAI network (figure 1) and its objective (equation 4)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from gnnrai.nn.alignment import alignment_loss
from gnnrai.nn.extractor import Extractor
from gnnrai.nn.objective import Objective
from gnnrai.nn.predictor import Batch, Output, Predictor
from gnnrai.nn.set_transformer import SetTransformer
from gnnrai.nn.shared_graph import SharedGraph
from gnnrai.spec import GnnraiSettings


class GNNRAI(Predictor):
    """An extractor and a head per layer, and a set transformer over the layers that a sample has."""

    def __init__(self, graphs: Sequence[SharedGraph], classes: int, covariates: int, settings: GnnraiSettings) -> None:
        size, integrated = settings.embedding, len(graphs) > 1
        layers = range(len(graphs))
        super().__init__([*([layer] for layer in layers), *[layers] * integrated], classes, covariates)
        self.settings = settings
        self.extractors = nn.ModuleList(Extractor(graph, settings) for graph in graphs)
        self.integrator = SetTransformer(size, settings.heads) if integrated else None
        self.heads = nn.ModuleList(
            nn.Sequential(nn.Linear(size, size), nn.ReLU(), nn.Linear(size, classes)) for _ in self.offset
        )
        self.covariate_weights = nn.Parameter(torch.zeros(covariates, classes))

    def forward(self, batch: Batch) -> Output:
        per_layer = []
        for extractor, values, present in zip(self.extractors, batch.values, batch.present.T, strict=True):
            rows = present.nonzero()[:, 0]
            embedding = values.new_zeros(len(values), self.settings.embedding)
            per_layer.append(embedding.index_copy(0, rows, extractor(values[rows])) if len(rows) else embedding)
        linear = self.linear_logits(batch)
        # The linear path is part of each embedding, so that what reads an embedding sees all that its head knows.
        carried = F.pad(linear, (0, self.settings.embedding - linear.shape[2]))
        embeddings, valid = torch.stack(per_layer, 1) + carried[:, : len(per_layer)], batch.present
        if self.integrator is not None:
            token = self.integrator(embeddings, valid) + carried[:, -1]
            embeddings = torch.cat([embeddings, token[:, None]], 1)
            valid = torch.cat([valid, valid.sum(1, keepdim=True) > 1], 1)
        logits = torch.stack([head(z) for head, z in zip(self.heads, embeddings.unbind(1), strict=True)], 1)
        clinical = self.fixed_logits(batch.covariates) + (batch.covariates @ self.covariate_weights)[:, None]
        return Output(embeddings, logits + linear + clinical, valid)

    def loss(self, batch: Batch, objective: Objective) -> Tensor:
        output, layers = self(batch), len(self.extractors)
        per_head = objective.per_head(output.logits, output.valid)
        alignment = alignment_loss(output.embeddings[:, :layers], batch.present, objective.labels)
        return (
            per_head[:layers].sum()
            + self.settings.integration_weight * per_head[layers:].sum()
            + self.settings.alignment_weight * alignment
        )
