"""The whole GNNRAI network (Tripathy et al. 2025, figure 1) and its objective (equation 4)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from gnnrai.nn.alignment import alignment_loss
from gnnrai.nn.extractor import Extractor
from gnnrai.nn.objective import Objective
from gnnrai.nn.predictor import Batch, Output, Predictor
from gnnrai.nn.set_transformer import SetTransformer
from gnnrai.nn.settings import TUNED, GnnraiNetworkSettings
from gnnrai.nn.shared_graph import SharedGraph
from gnnrai.nn.stacking import Linear

_GRIDS_PER_BLOCK = 8


class GNNRAI(Predictor):
    """An extractor and a head for each layer. With several layers, one more head reads a set transformer over those
    that a sample has.

        z_layer = extractor_layer(x_layer)
        z_integrated = set_transformer({z_layer})
        logits_head = MLP_head(z_head) + the linear path + the covariates' terms

    `graphs` has one graph per layer, and `outputs` is the number of logits of each head. `Batch` and `Output` give the
    shapes.
    """

    def __init__(
        self, graphs: Sequence[SharedGraph], outputs: int, covariates: int, settings: GnnraiNetworkSettings
    ) -> None:
        layers = range(len(graphs))
        is_integrated = len(graphs) > 1
        head_layers: list[Sequence[int]] = [[layer] for layer in layers]
        if is_integrated:
            head_layers.append(layers)
        super().__init__(head_layers, outputs, covariates)
        self.settings = settings
        # PyTorch Geometric's layers have no axis for the fits of a stack.
        self.stacks = settings.convolution == TUNED
        self.extractors = nn.ModuleList(Extractor(graph, settings) for graph in graphs)
        self.integrator = SetTransformer(settings.embedding, settings.heads) if is_integrated else None
        self.heads = nn.ModuleList(_new_head(settings.embedding, outputs) for _ in head_layers)
        self.covariate_weights = nn.Parameter(torch.zeros(covariates, outputs))

    def forward(self, batch: Batch) -> Output:
        layers = len(self.extractors)
        embeddings = self._layer_embeddings(batch)
        linear = self.solved_logits(batch)
        # The linear path is part of each embedding, so that what reads an embedding sees all that its head knows.
        padded_linear = F.pad(linear, (0, self.settings.embedding - linear.shape[-1]))
        embeddings = embeddings + padded_linear[..., :layers, :]
        valid = batch.present
        if self.integrator is not None:
            integrated = self.integrator(embeddings, batch.present) + padded_linear[..., -1, :]
            has_several_layers = batch.present.sum(-1, keepdim=True) > 1
            embeddings = torch.cat([embeddings, integrated[..., None, :]], -2)
            valid = torch.cat([batch.present, has_several_layers], -1)

        by_head = [head(embedding) for head, embedding in zip(self.heads, embeddings.unbind(-2), strict=True)]
        logits = torch.stack(by_head, -2)
        learned_clinical = batch.covariates @ self.covariate_weights
        clinical = self.fixed_logits(batch.covariates) + learned_clinical[..., None, :]
        return Output(embeddings, logits + (linear + clinical), valid)

    def activations(self) -> int:
        return _GRIDS_PER_BLOCK * self.settings.blocks * self.settings.width

    def loss(self, batch: Batch, objective: Objective) -> Tensor:
        """The layers' own losses + integration_weight * the integrated loss + alignment_weight * the alignment loss."""
        layers = len(self.extractors)
        output = self(batch)
        per_head = objective.per_head(output.logits, output.valid)
        layer_losses = per_head[..., :layers].sum(-1)
        integrated_loss = per_head[..., layers:].sum(-1)
        alignment = alignment_loss(output.embeddings[..., :layers, :], batch.present, objective.labels)
        return (
            layer_losses
            + self.settings.integration_weight * integrated_loss
            + self.settings.alignment_weight * alignment
        )

    def _layer_embeddings(self, batch: Batch) -> Tensor:
        """[..., sample, layer, embedding]"""
        most_present = batch.most or batch.present.sum(0).tolist()
        embeddings = [
            _embed(extractor, batch.values[layer], batch.present[..., layer], most_present[layer])
            for layer, extractor in enumerate(self.extractors)
        ]
        return torch.stack(embeddings, -2)


def _new_head(embedding: int, outputs: int) -> nn.Module:
    return nn.Sequential(Linear(embedding, embedding), nn.ReLU(), Linear(embedding, outputs))


def _embed(extractor: nn.Module, values: Tensor, present: Tensor, most_present: int) -> Tensor:
    """[..., sample, embedding] of one layer, with zeros for the samples that lack it.

    No fit has more than `most_present` samples with the layer, so the extractor is spared the rest.
    """
    if most_present >= present.shape[-1]:
        return extractor(values, present.contiguous()) * present[..., None]
    present_first = present.byte().argsort(dim=-1, descending=True, stable=True)
    rows = present_first[..., : max(1, most_present)]
    computed = extractor(values.take_along_dim(rows[..., None], -2), present.take_along_dim(rows, -1))
    embeddings = computed.new_zeros(*present.shape, computed.shape[-1])
    embeddings = embeddings.scatter(-2, rows[..., None].expand_as(computed), computed)
    return embeddings * present[..., None]
