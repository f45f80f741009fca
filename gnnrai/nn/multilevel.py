"""The whole Multilevel-GNN (Yan et al. 2024, figure 1): genes to pathways to a prediction."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from gnnrai.nn.objective import Objective
from gnnrai.nn.pathway_aggregation import PathwayAggregation
from gnnrai.nn.predictor import Batch, Output, Predictor
from gnnrai.nn.sage import LinearLayer, Sage
from gnnrai.nn.settings import TUNED, MultilevelNetworkSettings
from gnnrai.nn.shared_graph import SharedGraph

if TYPE_CHECKING:
    from gnnrai.nn.geometric_layer import RectifiedLayer

_ENCODER_START_SCALE = 0.1
_HEAD_START_SCALE = 0.05


class Wiring(NamedTuple):
    """What one member of the ensemble is built on. `encoded` lists the input features that are the graph's nodes.

    There are `pathways` in pooling order, by `layers`. `members` and `initial` are as in `PathwayAggregation`.
    """

    graph: SharedGraph
    encoded: Tensor
    pathways: int
    layers: int
    members: Tensor
    initial: Tensor


class PathwayEncoder(nn.Module):
    """Encodes each gene's value x_i on the guidance graph, and sums the genes of each pathway.

        h_i = x_i embedding_i
        z_i = x_i second(first(h))_i
        features = aggregation(z)

    With the setting `readout`, x is the tanh of the values, so that no outlier carries a pathway. And z_i gains
    heeded * mean_j(w_ji x_j), over the sources j of the gene's edges. Half of the channels start out heeding them.

    For the paper's ablations, one linear layer can replace the two graph layers, or z_i can be x_i in every channel.

    values: [sample, feature]. Result: [sample, pathway * layer, component, channel].
    """

    encoded: Tensor

    def __init__(self, wiring: Wiring, settings: MultilevelNetworkSettings) -> None:
        super().__init__()
        self.settings = settings
        self.graph = wiring.graph
        self.register_buffer("encoded", wiring.encoded, persistent=False)
        self.embedding = nn.Parameter(torch.randn(len(wiring.encoded), settings.embedding))
        self.second: Sage | RectifiedLayer | LinearLayer
        if settings.encoder == "graph":
            self.first = _new_graph_layer(settings.convolution, settings.embedding, settings.sage_hidden)
            self.second = _new_graph_layer(settings.convolution, settings.sage_hidden, settings.sage_out)
        else:
            self.second = LinearLayer(settings.embedding, settings.sage_out)
        groups = wiring.pathways * wiring.layers
        self.aggregation = PathwayAggregation(groups, wiring.members, wiring.initial, settings.aggregation)
        if settings.readout:
            # Both channels of each of the head's opposite pairs start alike.
            self.heeded = nn.Parameter((torch.arange(settings.sage_out) // 2 % 2).float())
        if settings.start_linear:
            # Then z is close to x, and each pathway starts as its principal components.
            self.second.start_near_one(_ENCODER_START_SCALE)

    def forward(self, values: Tensor) -> Tensor:
        x = values.index_select(1, self.encoded).T.contiguous()[:, :, None]
        return self.aggregation(self._encodings(x.tanh() if self.settings.readout else x))

    def _encodings(self, x: Tensor) -> Tensor:
        """z [node, sample, channel], from x [node, sample, 1]."""
        if self.settings.encoder == "none":
            return x.repeat(1, 1, self.settings.sage_out)
        if self.settings.encoder == "linear":
            return self.second(x * self.embedding[:, None], self.graph) * x
        hidden = self.first.on_scaled(self.embedding, x, self.graph)
        encodings = self.second(hidden, self.graph) * x
        return encodings.addcmul(self.graph(x), self.heeded) if self.settings.readout else encodings


def _new_graph_layer(convolution: str, inputs: int, outputs: int) -> "Sage | RectifiedLayer":
    if convolution == TUNED:
        return Sage(inputs, outputs)
    from gnnrai.nn.geometric_layer import RectifiedLayer

    return RectifiedLayer(convolution, inputs, outputs)


class Head(nn.Module):
    """Predicts from an encoder's features, which are `size` numbers for each sample.

        logits = dense([summary(features), covariates]) + [features, covariates] @ readout

    The second term exists with the setting `readout`. It is solved before the other weights train, and then stays.

    features: [sample, group, component, channel]. covariates: [sample, covariate]. Result: [sample, output].
    """

    readout: Tensor | None

    def __init__(
        self, size: int, summary_size: int, outputs: int, covariates: int, settings: MultilevelNetworkSettings
    ) -> None:
        super().__init__()
        hidden = nn.Linear(summary_size + covariates, settings.hidden)
        last = nn.Linear(settings.hidden, outputs)
        self.dropout = nn.Dropout(settings.pool_dropout)
        self.dense = nn.Sequential(hidden, nn.ReLU(), nn.Dropout(settings.head_dropout), last)
        self.register_buffer("readout", torch.zeros(size + covariates, outputs) if settings.readout else None)
        # Adam moves every weight by about the same step. Shrunk, a wide layer learns no faster than the encoder.
        self.summary_scale = summary_size**-0.5 if settings.readout else 1
        if settings.start_linear:
            with torch.no_grad():
                (last if settings.readout else hidden).weight.mul_(_HEAD_START_SCALE)

    def summary(self, features: Tensor) -> Tensor:
        """[sample, summary_size]"""
        raise NotImplementedError

    def forward(self, features: Tensor, covariates: Tensor) -> Tensor:
        summary = self.dropout(self.summary(features)) * self.summary_scale
        logits: Tensor = self.dense(torch.cat([summary, covariates], 1))
        if self.readout is None:
            return logits
        return logits + torch.cat([features.flatten(1), covariates], 1) @ self.readout


class PathwayHead(Head):
    """Reads the pathway features as an image, with a row for each pathway and a column for each layer's components.

    summary = max_pool(per_pathway(features))
    """

    def __init__(self, wiring: Wiring, outputs: int, covariates: int, settings: MultilevelNetworkSettings) -> None:
        rows = wiring.pathways
        columns = wiring.layers * settings.components
        window = (min(settings.pool_pathways, rows), min(settings.pool_components, columns))
        cells = math.ceil(rows / window[0]) * math.ceil(columns / window[1])
        size = rows * columns * settings.sage_out
        super().__init__(size, cells * settings.pathway_out, outputs, covariates, settings)
        self.image_shape = (rows, columns)
        self.window = window

        first = nn.Linear(settings.sage_out, settings.pathway_hidden)
        second = nn.Linear(settings.pathway_hidden, settings.pathway_out)
        self.per_pathway = nn.Sequential(first, nn.ReLU(), second, nn.ReLU())
        if settings.start_linear:
            with torch.no_grad():
                for layer in (first, second):
                    nn.init.eye_(layer.weight)
                    layer.bias.zero_()
                # Channels come in opposite pairs, so that the rectifiers and the maximum lose neither direction.
                first.weight[1::2] *= -1

    def summary(self, features: Tensor) -> Tensor:
        image: Tensor = self.per_pathway(features.reshape(len(features), *self.image_shape, -1))
        if self.window == (1, 1):
            return image.flatten(1)
        channels_first = image.permute(0, 3, 1, 2)
        pooled = F.max_pool2d(channels_first, self.window, ceil_mode=True)
        return pooled.permute(0, 2, 3, 1).flatten(1)


class GeneHead(Head):
    """Without pathways, the head is a plain neural network on the mean of each gene's channels."""

    def __init__(self, wiring: Wiring, outputs: int, covariates: int, settings: MultilevelNetworkSettings) -> None:
        nodes = len(wiring.encoded)
        super().__init__(nodes * settings.sage_out, nodes, outputs, covariates, settings)

    def summary(self, features: Tensor) -> Tensor:
        return features.mean((2, 3))


class Member(Predictor):
    """One network of a `Multilevel`, whose weights it shares, as a model to train by itself.

    logits = head(encoder(x)) + the covariates' terms + the batch's out-of-fold logits, if it has any
    """

    def __init__(self, encoder: PathwayEncoder, head: Head, whole: Predictor) -> None:
        covariates, outputs = whole.covariate_model.shape
        super().__init__(whole.head_layers, outputs, covariates)
        self.encoder = encoder
        self.head = head
        self.to(whole.covariate_model.device).covariate_model.copy_(whole.covariate_model)

    def features(self, batch: Batch) -> Tensor:
        """[sample, group, component, channel]"""
        return self.encoder(torch.cat(list(batch.values), 1))

    def forward(self, batch: Batch) -> Tensor:
        """[sample, output]: the trained layers' logits alone."""
        return self.head(self.features(batch), batch.covariates)

    def loss(self, batch: Batch, objective: Objective) -> Tensor:
        """The prediction loss + cosine_weight * the cosine loss."""
        logits = self(batch)[:, None] + self.fixed_logits(batch.covariates)
        if batch.out_of_fold_logits is not None:
            logits = logits + batch.out_of_fold_logits
        all_valid = torch.ones_like(logits[:, :, 0], dtype=torch.bool)
        cosine_loss = self.encoder.settings.cosine_weight * self.encoder.aggregation.cosine_loss()
        return objective.per_head(logits, all_valid)[0] + cosine_loss


class Multilevel(Predictor):
    """An ensemble of networks, one for each wiring. Its one head is their mean.

        logits = gain * the mean over members of head(encoder(x)) + the solved paths + the covariates' terms

    The gain is 1 unless the trained layers' share is learned. `outputs` is the number of logits. `Batch` and `Output`
    give the shapes.
    """

    gain: Tensor

    def __init__(
        self, wirings: Sequence[Wiring], outputs: int, covariates: int, settings: MultilevelNetworkSettings
    ) -> None:
        super().__init__([range(wirings[0].layers)], outputs, covariates)
        head = GeneHead if settings.aggregation == "none" else PathwayHead
        self.encoders = nn.ModuleList(PathwayEncoder(wiring, settings) for wiring in wirings)
        self.heads = nn.ModuleList(head(wiring, outputs, covariates, settings) for wiring in wirings)
        self.register_buffer("gain", torch.ones(()), persistent=settings.learn_share)
        if settings.glorot_start:
            for name, parameter in self.named_parameters():
                if parameter.dim() == 2 and "aggregation" not in name:
                    nn.init.xavier_uniform_(parameter)

    def members(self) -> list[Member]:
        members = []
        for encoder, head in zip(self.encoders, self.heads, strict=True):
            assert isinstance(encoder, PathwayEncoder)
            assert isinstance(head, Head)
            members.append(Member(encoder, head, self))
        return members

    def forward(self, batch: Batch) -> Output:
        values = torch.cat(list(batch.values), 1)
        members = zip(self.encoders, self.heads, strict=True)
        by_member = torch.stack([head(encoder(values), batch.covariates) for encoder, head in members], 1)
        logits = self.gain * by_member.mean(1, keepdim=True) + self.fixed_logits(batch.covariates)
        no_embeddings = logits[:, :, :0]
        has_any_layer = batch.present.any(1, keepdim=True)
        return Output(no_embeddings, logits + self.solved_logits(batch), has_any_layer)
