"""GNNRAI's graph convolution block (equation 1 and figure 7)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from gnnrai.nn.shared_graph import SharedGraph


class GraphBlock(nn.Module):
    """norm(h + relu(A (h W_node) + b)), where W_node mixes the communities' weights by the node's membership.

    h: [kept, sample, width]. membership: [node, community]. `rows` is None while every node is kept; after top-k
    pooling it is [kept * sample], the place of each row of h in the flattened [node, sample] grid.
    """

    def __init__(self, width: int, communities: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(communities, width, width).uniform_(-1, 1) / width**0.5)
        self.bias = nn.Parameter(torch.zeros(width))
        self.norm = nn.BatchNorm1d(width)

    def node_weights(self, membership: Tensor) -> Tensor:
        """[node, width, width]: mixed once per node, not once per node and sample."""
        return torch.tensordot(membership, self.weight, dims=1)

    def forward(self, h: Tensor, rows: Tensor | None, membership: Tensor, graph: SharedGraph) -> Tensor:
        _, samples, width = h.shape
        flat = h.flatten(0, 1)
        grid = flat if rows is None else flat.new_zeros(graph.nodes * samples, width).index_add_(0, rows, flat)
        messages = graph(torch.bmm(grid.view(-1, samples, width), self.node_weights(membership))).flatten(0, 1)
        if rows is not None:
            messages = messages.index_select(0, rows)
        return self._normalise((messages + self.bias).relu_() + flat).view_as(h)

    def _normalise(self, flat: Tensor) -> Tensor:
        norm = self.norm
        # One gene of one sample has no variance of its own.
        use_batch = self.training and len(flat) > 1
        return F.batch_norm(flat, norm.running_mean, norm.running_var, norm.weight, norm.bias, use_batch)
