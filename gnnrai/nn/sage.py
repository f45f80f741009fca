"""GraphSAGE (Hamilton et al. 2017) with edge weights, on a shared graph."""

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
