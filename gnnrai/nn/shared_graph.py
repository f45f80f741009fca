"""Message passing over one graph that every sample shares."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class SharedGraph(nn.Module):
    """Sums each node's incoming messages: out[target] = sum of weight * values[source].

    edges: [2, edge] sources and targets. weights: [edge]. Values and result: [node, ...].
    """

    def __init__(self, nodes: int, edges: Tensor, weights: Tensor) -> None:
        super().__init__()
        self.nodes = nodes
        self.incoming = _SparseRows(nodes, edges[1], edges[0], weights)
        self.outgoing = _SparseRows(nodes, edges[0], edges[1], weights)

    @classmethod
    def normalised(cls, nodes: int, pairs: Tensor, weights: Tensor) -> "SharedGraph":
        """The operator of Kipf and Welling (2017) for undirected pairs [2, pair], each listed once.

        Every node gains a self-loop, and each edge is divided by the root of both its degrees.
        """
        edges = torch.cat([pairs, pairs.flip(0), torch.arange(nodes).expand(2, -1)], 1)
        weights = torch.cat([weights, weights, weights.new_ones(nodes)])
        inverse_root = weights.new_zeros(nodes).index_add(0, edges[1], weights).rsqrt()
        return cls(nodes, edges, weights * inverse_root[edges[0]] * inverse_root[edges[1]])

    @classmethod
    def averaging(cls, nodes: int, edges: Tensor, weights: Tensor) -> "SharedGraph":
        """The mean of each node's weighted incoming messages, for directed edges [2, edge]."""
        return cls(nodes, edges, weights / torch.bincount(edges[1], minlength=nodes)[edges[1]])

    @classmethod
    def side_by_side(cls, graphs: Sequence["SharedGraph"]) -> "SharedGraph":
        """One graph of all of them, with their nodes in a row."""
        edges, weights, nodes = [], [], 0
        for graph in graphs:
            matrix = graph.incoming
            places = torch.arange(len(matrix.columns), dtype=torch.int32, device=matrix.columns.device)
            edges.append(
                torch.stack([matrix.columns, torch.searchsorted(matrix.starts, places, right=True) - 1]) + nodes
            )
            weights.append(matrix.weights)
            nodes += graph.nodes
        return cls(nodes, torch.cat(edges, 1), torch.cat(weights))

    def forward(self, values: Tensor) -> Tensor:
        return _Propagate.apply(values.flatten(1), self.incoming, self.outgoing).view(values.shape)


class _SparseRows(nn.Module):
    """A sparse matrix in compressed rows. `embedding_bag` multiplies it faster than `torch.sparse.mm` does."""

    columns: Tensor
    starts: Tensor
    weights: Tensor

    def __init__(self, size: int, rows: Tensor, columns: Tensor, weights: Tensor) -> None:
        super().__init__()
        order = torch.argsort(rows * size + columns)
        counts = torch.bincount(rows, minlength=size)
        self.register_buffer("columns", columns[order].int(), persistent=False)
        self.register_buffer("starts", (counts.cumsum(0) - counts).int(), persistent=False)
        self.register_buffer("weights", weights[order], persistent=False)

    def forward(self, dense: Tensor) -> Tensor:
        dense = dense.detach().contiguous()
        return F.embedding_bag(self.columns, dense, self.starts, mode="sum", per_sample_weights=self.weights)


class _Propagate(torch.autograd.Function):
    """A sparse product whose gradient is the product with the stored transpose."""

    @staticmethod
    def forward(ctx: Any, dense: Tensor, matrix: _SparseRows, transpose: _SparseRows) -> Tensor:
        ctx.matrices = transpose, matrix
        return matrix(dense)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return _Propagate.apply(gradient, *ctx.matrices), None, None
