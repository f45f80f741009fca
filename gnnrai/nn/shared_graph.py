"""Message passing over one graph that every sample shares.

It is tested against PyTorch Geometric, but does not import it: that takes longer than a small run's training.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class SharedGraph(nn.Module):
    """Sums each node's incoming messages, as a product with one sparse matrix A.

        result[target] = sum over sources of A[target, source] * values[source]

    edges: [2, edge] sources and targets, and weights: [edge], are the entries of A.
    values and result: [node, ...].

    `edge_index` and `edge_weight` hold the graph before it was normalised, for layers that normalise in their own way.
    """

    edge_index: Tensor
    edge_weight: Tensor

    def __init__(self, nodes: int, edges: Tensor, weights: Tensor) -> None:
        super().__init__()
        self.nodes = nodes
        self.incoming = SparseRows(nodes, edges.flip(0), weights)
        self.outgoing = SparseRows(nodes, edges, weights)
        self.register_buffer("edge_index", edges, persistent=False)
        self.register_buffer("edge_weight", weights, persistent=False)

    @classmethod
    def normalised(cls, nodes: int, pairs: Tensor, weights: Tensor) -> "SharedGraph":
        """The operator of Kipf and Welling (2017), for undirected pairs [2, pair] that are each listed once.

        A = D^(-1/2) (W + I) D^(-1/2), where W holds the weights and D the row sums of W + I.
        """
        edges, weights = _in_order(nodes, torch.cat([pairs, pairs.flip(0)], 1).long(), weights.repeat(2))
        looped_edges = torch.cat([edges, torch.arange(nodes, device=edges.device).expand(2, -1)], 1)
        looped_weights = torch.cat([weights, weights.new_ones(nodes)])
        sources, targets = looped_edges
        scales = weights.new_zeros(nodes).index_add_(0, targets, looped_weights).pow(-0.5)
        graph = cls(nodes, looped_edges, scales[sources] * looped_weights * scales[targets])
        graph.edge_index = edges
        graph.edge_weight = weights
        return graph

    @classmethod
    def averaging(cls, nodes: int, edges: Tensor, weights: Tensor) -> "SharedGraph":
        """The mean of each node's weighted incoming messages, for directed edges [2, edge].

        A[target, source] = weight / the number of edges into the target.
        """
        targets = edges[1]
        in_degree = targets.bincount(minlength=nodes)
        graph = cls(nodes, edges, weights / in_degree[targets])
        graph.edge_weight = weights
        return graph

    @classmethod
    def side_by_side(cls, graphs: Sequence["SharedGraph"]) -> "SharedGraph":
        """One graph whose matrix has these graphs' matrices along its diagonal."""
        nodes = 0
        edges = []
        for graph in graphs:
            edges.append(graph.outgoing.places() + nodes)
            nodes += graph.nodes
        return cls(nodes, torch.cat(edges, 1), torch.cat([graph.outgoing.weights for graph in graphs]))

    def forward(self, values: Tensor) -> Tensor:
        sums = _Propagate.apply(values.flatten(1), self.incoming, self.outgoing)
        return sums.view(values.shape)


def _in_order(size: int, places: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """A square matrix's entries by row and then by column. Entries at one place are added."""
    matrix = torch.sparse_coo_tensor(places, weights, (size, size), check_invariants=False).coalesce()
    return matrix.indices(), matrix.values()


class SparseRows(nn.Module):
    """A square sparse matrix in compressed rows. `embedding_bag` multiplies it faster than `torch.sparse.mm` does.

    places: [2, entry] rows and columns. weights: [entry].
    """

    columns: Tensor
    starts: Tensor
    weights: Tensor

    def __init__(self, size: int, places: Tensor, weights: Tensor) -> None:
        super().__init__()
        places, weights = _in_order(size, places, weights)
        rows, columns = places
        row_lengths = rows.bincount(minlength=size)
        starts = row_lengths.cumsum(0) - row_lengths
        self.register_buffer("columns", columns.int(), persistent=False)
        self.register_buffer("starts", starts.int(), persistent=False)
        self.register_buffer("weights", weights, persistent=False)

    def places(self) -> Tensor:
        """[2, entry]: the row and the column of each of `weights`."""
        positions = torch.arange(len(self.columns), dtype=torch.int32, device=self.columns.device)
        rows = torch.searchsorted(self.starts, positions, right=True) - 1
        return torch.stack([rows, self.columns.long()])

    def forward(self, dense: Tensor) -> Tensor:
        """The matrix times dense [row, column]. Autograd does not follow this product."""
        dense = dense.detach().contiguous()
        return F.embedding_bag(self.columns, dense, self.starts, mode="sum", per_sample_weights=self.weights)


class _Propagate(torch.autograd.Function):
    """Y = A X, for a fixed sparse A.

    Gradient: Y[i] = sum_j A[i, j] X[j], so dL/dX[j] = sum_i A[i, j] dL/dY[i], which is dL/dX = A^T dL/dY. That is
    this same function with the stored transpose, so higher derivatives work too.
    """

    @staticmethod
    def forward(ctx: Any, dense: Tensor, matrix: SparseRows, transpose: SparseRows) -> Tensor:
        ctx.matrix = matrix
        ctx.transpose = transpose
        return matrix(dense)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return _Propagate.apply(gradient, ctx.transpose, ctx.matrix), None, None
