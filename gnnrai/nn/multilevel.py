"""The whole Multilevel-GNN (Yan et al. 2024, figure 1): genes to pathways to a prediction."""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from gnnrai.nn.objective import Objective
from gnnrai.nn.pathway_aggregation import PathwayAggregation
from gnnrai.nn.predictor import Batch, Output, Predictor
from gnnrai.nn.sage import RectifiedLayer, Sage
from gnnrai.nn.settings import TUNED, MultilevelNetworkSettings
from gnnrai.nn.shared_graph import SharedGraph

_ENCODER_START_SCALE = 0.1
_HEAD_START_SCALE = 0.05


class Pathways(NamedTuple):
    """`total` pathways in pooling order, by `layers`. `members` and `initial` are as in `PathwayAggregation`.

    `encoded` lists the input features that are the graph's nodes.
    """

    total: int
    layers: int
    members: Tensor
    initial: Tensor
    encoded: Tensor


class PathwayEncoder(nn.Module):
    """Encodes each gene's value x_i on the guidance graph, and sums the genes of each pathway.

        h_i = x_i embedding_i
        z_i = x_i second(first(h))_i
        features = aggregation(z)

    values: [sample, node]. Result: [sample, pathway * layer, component, channel].
    """

    def __init__(self, nodes: int, pathways: Pathways, settings: MultilevelNetworkSettings) -> None:
        super().__init__()
        groups = pathways.total * pathways.layers
        self.embedding = nn.Parameter(torch.randn(nodes, settings.embedding))
        self.first = _new_graph_layer(settings.convolution, settings.embedding, settings.sage_hidden)
        self.second = _new_graph_layer(settings.convolution, settings.sage_hidden, settings.sage_out)
        self.aggregation = PathwayAggregation(groups, pathways.members, pathways.initial, settings.aggregation)
        if settings.start_linear:
            # Then z is close to x, and each pathway starts as its principal components.
            self.second.start_near_one(_ENCODER_START_SCALE)

    def forward(self, values: Tensor, graph: SharedGraph) -> Tensor:
        x = values.T.contiguous()[:, :, None]
        hidden = self.first.on_scaled(self.embedding, x, graph)
        encodings = self.second(hidden, graph) * x
        return self.aggregation(encodings)


def _new_graph_layer(convolution: str, inputs: int, outputs: int) -> Sage | RectifiedLayer:
    if convolution == TUNED:
        return Sage(inputs, outputs)
    return RectifiedLayer(convolution, inputs, outputs)


class PathwayHead(nn.Module):
    """Reads the pathway features as an image, with a row for each pathway and a column for each layer's components.

        logits = dense([max_pool(per_pathway(features)), covariates])

    features: [sample, pathway * layer, component, channel]. covariates: [sample, covariate]. Result: [sample, output].
    """

    def __init__(self, pathways: Pathways, outputs: int, covariates: int, settings: MultilevelNetworkSettings) -> None:
        super().__init__()
        self.rows = pathways.total
        self.columns = pathways.layers * settings.components
        window_rows = min(settings.pool_pathways, self.rows)
        window_columns = min(settings.pool_components, self.columns)
        self.window = (window_rows, window_columns)
        cells = math.ceil(self.rows / window_rows) * math.ceil(self.columns / window_columns)

        first = nn.Linear(settings.sage_out, settings.pathway_hidden)
        second = nn.Linear(settings.pathway_hidden, settings.pathway_out)
        hidden = nn.Linear(cells * settings.pathway_out + covariates, settings.hidden)
        last = nn.Linear(settings.hidden, outputs)
        self.per_pathway = nn.Sequential(first, nn.ReLU(), second, nn.ReLU())
        self.dropout = nn.Dropout(settings.pool_dropout)
        self.dense = nn.Sequential(hidden, nn.ReLU(), nn.Dropout(settings.head_dropout), last)
        if settings.start_linear:
            with torch.no_grad():
                for layer in (first, second):
                    nn.init.eye_(layer.weight)
                    layer.bias.zero_()
                # Channels come in opposite pairs, so that the rectifiers and the maximum lose neither direction.
                first.weight[1::2] *= -1
                hidden.weight.mul_(_HEAD_START_SCALE)

    def forward(self, features: Tensor, covariates: Tensor) -> Tensor:
        image = self.per_pathway(features.reshape(len(features), self.rows, self.columns, -1))
        channels_first = image.permute(0, 3, 1, 2)
        pooled = F.max_pool2d(channels_first, self.window, ceil_mode=True)
        flat = pooled.permute(0, 2, 3, 1).flatten(1)
        return self.dense(torch.cat([self.dropout(flat), covariates], 1))


class Multilevel(Predictor):
    """An ensemble of `members` networks, each with its own weights and its own loss. Its one head is their mean.

        logits = the mean over members of head(encoder(x)) + the linear path + the covariates' terms

    `outputs` is the number of logits. `Batch` and `Output` give the shapes.
    """

    encoded: Tensor
    settings: Any
    """The object that was passed in, whole, since the explainers read their own settings from it."""

    def __init__(
        self,
        graph: SharedGraph,
        pathways: Pathways,
        outputs: int,
        covariates: int,
        members: int,
        settings: MultilevelNetworkSettings,
    ) -> None:
        super().__init__([range(pathways.layers)], outputs, covariates)
        self.graph = graph
        self.settings = settings
        self.register_buffer("encoded", pathways.encoded, persistent=False)
        self.encoders = nn.ModuleList(PathwayEncoder(graph.nodes, pathways, settings) for _ in range(members))
        self.heads = nn.ModuleList(PathwayHead(pathways, outputs, covariates, settings) for _ in range(members))

    def pathway_features(self, batch: Batch) -> Tensor:
        """[sample, member, pathway * layer, component, channel]"""
        values = torch.cat(list(batch.values), 1).index_select(1, self.encoded)
        return torch.stack([encoder(values, self.graph) for encoder in self.encoders], 1)

    def member_logits(self, features: Tensor, covariates: Tensor) -> Tensor:
        """[sample, member, output], without the linear path."""
        by_member = zip(self.heads, features.unbind(1), strict=True)
        logits = [head(member_features, covariates) for head, member_features in by_member]
        return torch.stack(logits, 1) + self.fixed_logits(covariates)

    def forward(self, batch: Batch) -> Output:
        features = self.pathway_features(batch)
        logits = self.member_logits(features, batch.covariates).mean(1, keepdim=True)
        no_embeddings = logits[:, :, :0]
        has_any_layer = batch.present.any(1, keepdim=True)
        return Output(no_embeddings, logits + self.solved_logits(batch), has_any_layer)

    def loss(self, batch: Batch, objective: Objective) -> Tensor:
        """The sum over members of the prediction loss + cosine_weight * the cosine loss."""
        features = self.pathway_features(batch)
        logits = self.member_logits(features, batch.covariates) + self.solved_logits(batch)
        all_valid = torch.ones_like(logits[:, :, 0], dtype=torch.bool)
        prediction_losses = objective.per_head(logits, all_valid)
        aggregations = [module for module in self.modules() if isinstance(module, PathwayAggregation)]
        cosine_losses = torch.stack([aggregation.cosine_loss() for aggregation in aggregations])
        return (prediction_losses + self.settings.cosine_weight * cosine_losses).sum()
