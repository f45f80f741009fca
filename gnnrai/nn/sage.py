"""Multilevel-GNN's graph layer: GraphSAGE (Hamilton et al. 2017) with edge weights."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from gnnrai.nn.shared_graph import SharedGraph

NEGATIVE_SLOPE = 0.2


class Sage(nn.Module):
    """The tuned layer, for a graph from `SharedGraph.averaging`. j runs over the sources of node i's edges.

        h_i' = LeakyReLU(W_own h_i + W_sources mean_j(w_ji h_j) + b)

    h: [node, sample, inputs]. Result: [node, sample, outputs].
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.own = nn.Linear(inputs, outputs)
        self.sources = nn.Linear(inputs, outputs, bias=False)

    @torch.no_grad()
    def start_near_one(self, scale: float) -> None:
        """Shrink the initial weights by `scale`, and centre the result on 1."""
        self.own.weight.mul_(scale)
        self.sources.weight.mul_(scale)
        self.own.bias.fill_(1)

    def forward(self, h: Tensor, graph: SharedGraph) -> Tensor:
        total = self.own(h) + graph(self.sources(h))
        return F.leaky_relu(total, NEGATIVE_SLOPE, inplace=True)

    def on_scaled(self, embedding: Tensor, x: Tensor, graph: SharedGraph) -> Tensor:
        """The same for h = embedding [node, inputs] times x [node, sample, 1].

        Here W h_i = x_i (W embedding_i), so W is applied once per node, before the samples come in.
        """
        own = embedding @ self.own.weight.T
        sent = embedding @ self.sources.weight.T
        total = torch.addcmul(self.own.bias, x, own[:, None])
        total.add_(graph(x * sent[:, None]))
        return F.leaky_relu(total, NEGATIVE_SLOPE, inplace=True)


class LinearLayer(nn.Module):
    """In the place of `Sage`, with its shapes and no use for the graph: h_i' = W h_i + b."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.own = nn.Linear(inputs, outputs)

    @torch.no_grad()
    def start_near_one(self, scale: float) -> None:
        self.own.weight.mul_(scale)
        self.own.bias.fill_(1)

    def forward(self, h: Tensor, graph: SharedGraph) -> Tensor:
        return self.own(h)
