"""GNNRAI's feature extractor: one layer's values on one graph become one embedding (figure 7)."""

import math

import torch
from torch import Tensor, nn

from gnnrai.nn.graph_block import GraphBlock
from gnnrai.nn.memory_pool import MemoryPool
from gnnrai.nn.shared_graph import SharedGraph
from gnnrai.nn.top_k import TopK
from gnnrai.spec import GnnraiSettings


class Extractor(nn.Module):
    """values: [sample, node] becomes [sample, embedding]."""

    def __init__(self, graph: SharedGraph, settings: GnnraiSettings) -> None:
        super().__init__()
        width, pooled = settings.width, settings.clusters * settings.width
        self.graph = graph
        self.position = nn.Parameter(torch.randn(graph.nodes, settings.communities))
        self.lift = nn.Linear(settings.communities, width, bias=False)
        self.blocks = nn.ModuleList(GraphBlock(width, settings.communities) for _ in range(settings.blocks))
        self.pools = nn.ModuleList(TopK(width, keep) for keep in _pool_sizes(graph.nodes, settings))
        self.memory = MemoryPool(width, settings.heads, settings.clusters)
        self.skip = nn.Linear(graph.nodes, pooled)
        self.out = nn.Linear(pooled, settings.embedding)
        with torch.no_grad():
            self.skip.weight *= settings.initial_scale
        # The pooled sum grows with the graph, and would drown the residual path unless averaged.
        self.pool_scale = 1 / min(graph.nodes, settings.kept_nodes) if settings.average_pool else 1.0
        # Many inputs would outgrow the norm penalty together, and memorise the training samples.
        self.skip_scale = min(1, settings.residual_nodes / graph.nodes) ** 0.5

    def forward(self, values: Tensor) -> Tensor:
        membership = self.position.softmax(1)
        h = values.T.contiguous()[:, :, None] * self.lift(membership)[:, None]
        rows = None
        for index, block in enumerate(self.blocks):
            h = block(h, rows, membership, self.graph)
            if self.pools:
                h, rows = self.pools[index](h, rows)
        return self.out(self.memory(h).flatten(1) * self.pool_scale + self.skip(values * self.skip_scale))


def _pool_sizes(nodes: int, settings: GnnraiSettings) -> list[int]:
    """Nodes left after each block: the same share each time, ending at `kept_nodes`. Small graphs keep all."""
    if nodes <= settings.kept_nodes:
        return []
    share = (settings.kept_nodes / nodes) ** (1 / settings.blocks)
    return [math.ceil(nodes * share**block) for block in range(1, settings.blocks)] + [settings.kept_nodes]
