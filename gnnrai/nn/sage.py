"""GraphSAGE (Hamilton et al. 2017) with edge weights, on a shared graph."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from gnnrai.nn.shared_graph import SharedGraph


class Sage(nn.Module):
    """LeakyReLU(W [h, the edge-weighted mean of the sources' h] + b), for a graph from `SharedGraph.averaging`.

    h: [node, sample, inputs] becomes [node, sample, outputs].
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.own = nn.Linear(inputs, outputs)
        self.sources = nn.Linear(inputs, outputs, bias=False)

    def forward(self, h: Tensor, graph: SharedGraph) -> Tensor:
        return F.leaky_relu(self.own(h) + graph(self.sources(h)), 0.2, inplace=True)

    def on_scaled(self, embedding: Tensor, x: Tensor, graph: SharedGraph) -> Tensor:
        """The same for h = embedding [node, inputs] times x [node, sample, 1], applying W before the samples."""
        own, sources = ((embedding @ linear.weight.T)[:, None] for linear in (self.own, self.sources))
        return F.leaky_relu(torch.addcmul(self.own.bias, x, own).add_(graph(x * sources)), 0.2, inplace=True)
