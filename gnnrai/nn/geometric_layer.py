"""A layer of PyTorch Geometric, run on one copy of the shared graph for each sample.

That library takes seconds to load, so this module is imported only where such a layer is built.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint
from torch_geometric.utils import subgraph, to_undirected

from gnnrai.nn.convolutions import CONVOLUTIONS
from gnnrai.nn.sage import NEGATIVE_SLOPE
from gnnrai.nn.shared_graph import SharedGraph

MESSAGE_VALUES_PER_PASS = {"cpu": 2**22, "cuda": 2**26}
"""The most values, edges times samples times channels, that the messages of one pass may hold."""


class GeometricLayer(nn.Module):
    """The convolution `name` of `CONVOLUTIONS`, where its equation is.

    h: [node, sample, inputs] becomes [node, sample, outputs]. After top-k pooling, `kept` [kept, sample] names the
    node that each row of h stands for, and each sample's graph is cut down to its own nodes.

    These layers hold a message for every edge of every sample. So a large batch goes through in several passes, and
    each pass is computed again for its gradient instead of being kept.
    """

    def __init__(self, name: str, inputs: int, outputs: int) -> None:
        super().__init__()
        self.kind = CONVOLUTIONS[name]
        self.channels = max(inputs, outputs)
        self.layer = self.kind.build(inputs, outputs)

    @torch.no_grad()
    def start_near_one(self, scale: float) -> None:
        """Shrink the initial parameters by `scale`, and centre the result on 1."""
        for parameter in self.layer.parameters():
            parameter.mul_(scale)
        self.layer.get_parameter(self.kind.output_bias).fill_(1)

    def forward(self, h: Tensor, graph: SharedGraph, kept: Tensor | None = None) -> Tensor:
        edges = graph.edge_index
        weights = graph.edge_weight
        if self.kind.spectral:
            edges, weights = to_undirected(edges, weights.abs(), graph.nodes, reduce="max")

        samples = h.shape[1]
        values_per_sample = (edges.shape[1] + graph.nodes) * self.channels
        samples_per_pass = max(1, MESSAGE_VALUES_PER_PASS[h.device.type] // values_per_sample)
        if samples <= samples_per_pass:
            return self._one_pass(h, kept, graph.nodes, edges, weights)

        results = []
        for number, part in enumerate(h.split(samples_per_pass, 1)):
            start = number * samples_per_pass
            kept_of_part = None if kept is None else kept[:, start : start + samples_per_pass]
            result = checkpoint(self._one_pass, part, kept_of_part, graph.nodes, edges, weights, use_reentrant=False)
            results.append(result)
        return torch.cat(results, 1)

    def _one_pass(self, h: Tensor, kept: Tensor | None, nodes: int, edges: Tensor, weights: Tensor) -> Tensor:
        """Lays the samples' graphs side by side, as a `Batch` would, but without a loop over the samples."""
        rows, samples, _ = h.shape
        first_nodes = nodes * torch.arange(samples, device=h.device)[:, None]
        edge_index = (edges[:, None] + first_nodes).flatten(1)
        edge_weight = weights.repeat(samples)
        if kept is not None:
            subset = (kept.T + first_nodes).flatten()
            edge_index, edge_weight = subgraph(
                subset, edge_index, edge_weight, relabel_nodes=True, num_nodes=nodes * samples
            )
        x = h.transpose(0, 1).flatten(0, 1)
        result = self.kind.call(self.layer, x, edge_index, edge_weight)
        return result.unflatten(0, (samples, rows)).transpose(0, 1).contiguous()


class RectifiedLayer(GeometricLayer):
    """One of PyTorch Geometric's layers in the place of `Sage`, with its shapes: h' = LeakyReLU(convolution(h))."""

    def forward(self, h: Tensor, graph: SharedGraph, kept: Tensor | None = None) -> Tensor:
        return F.leaky_relu(super().forward(h, graph, kept), NEGATIVE_SLOPE)

    def on_scaled(self, embedding: Tensor, x: Tensor, graph: SharedGraph) -> Tensor:
        return self(x * embedding[:, None], graph)
