"""GNNRAI's graph convolution block (Tripathy et al. 2025, equation 1 and figure 7).

In the derivations, dX is the gradient of the loss with respect to X.
"""

from typing import Any

import torch
from torch import Tensor, nn

from gnnrai.nn.grid import across_samples, gather, scatter, sum_channels, sum_nodes_and_samples
from gnnrai.nn.shared_graph import SharedGraph, SparseRows


class GraphBlock(nn.Module):
    """The tuned block: a graph convolution whose weights depend on each node's communities.

        h_i' = h_i + relu(sum_j A_ij h_j W_j + b),  where W_j = sum_c membership_jc W_c

    h and result: [fit, kept, sample, width]. membership: [fit, node, community].
    rows: None while every node is kept. After top-k pooling it is [fit, kept, sample], the place of each row of h
    in the flattened grid of all nodes. A node that was dropped sends zeros.

    The block owns its batch norm, `norm`, but `normalise_and_pool` applies it.
    """

    def __init__(self, width: int, communities: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(communities, width, width).uniform_(-1, 1) / width**0.5)
        self.bias = nn.Parameter(torch.zeros(width))
        self.norm = nn.BatchNorm1d(width)

    def forward(self, h: Tensor, rows: Tensor | None, membership: Tensor, graph: SharedGraph) -> Tensor:
        fits, nodes, communities = membership.shape
        width = h.shape[3]
        # The weights are mixed once per node, not once per node and sample.
        weights = membership.bmm(self.weight.view(fits, communities, -1))
        weights = weights.view(fits, nodes, width, width)
        return _Convolve.apply(h, weights, self.bias.view(fits, width), rows, graph)

    def on_lifted(self, values: Tensor, lifts: Tensor, membership: Tensor, graph: SharedGraph) -> Tensor:
        """The same for h = values [fit, node, sample] times lifts [fit, node, width].

        Here h_j W_j = value_j (lift_j W_j), so W is applied once per node, before the samples come in.
        """
        fits, _, width = lifts.shape
        by_community = lifts[:, None] @ self.weight.view(fits, -1, width, width)
        sent = (by_community * membership.mT[..., None]).sum(1)
        return _ConvolveLifted.apply(values, lifts, sent, self.bias.view(fits, width), graph)


class GeometricBlock(nn.Module):
    """The same block around one of PyTorch Geometric's layers: h' = h + relu(convolution(h)).

    The shapes are those of `GraphBlock`, with one fit. The communities reach it only through the lifts.
    """

    def __init__(self, convolution: str, width: int) -> None:
        from gnnrai.nn.geometric_layer import GeometricLayer

        super().__init__()
        self.convolution = GeometricLayer(convolution, width, width)
        self.norm = nn.BatchNorm1d(width)

    def forward(self, h: Tensor, rows: Tensor | None, membership: Tensor, graph: SharedGraph) -> Tensor:
        samples = h.shape[2]
        kept_nodes = None if rows is None else rows.squeeze(0) // samples
        return h + self.convolution(h.squeeze(0), graph, kept_nodes).relu()

    def on_lifted(self, values: Tensor, lifts: Tensor, membership: Tensor, graph: SharedGraph) -> Tensor:
        return self(values[..., None] * lifts[:, :, None], None, membership, graph)


def _multiply(matrix: SparseRows, grid: Tensor) -> Tensor:
    """The matrix, whose rows are the nodes of all fits, times a grid [fit, node, sample, width]."""
    fits, nodes = grid.shape[:2]
    return matrix(grid.view(fits * nodes, -1)).view_as(grid)


def _through_relu(gradient: Tensor, active: Tensor) -> Tensor:
    """The gradient where the rectifier's result, `active`, is positive, and zero elsewhere."""
    return torch.ops.aten.threshold_backward(gradient.contiguous(), active, 0)


class _Convolve(torch.autograd.Function):
    """The block, written out so that it works in place, because memory traffic is what limits its speed.

    Forward:   M_j = h_j W_j        Z = A M + b         Y = h + relu(Z)
    Backward:  dZ = dY where Z > 0, and 0 elsewhere
               db = the sum of dZ over nodes and samples
               dM = A^T dZ
               dW_j = h_j^T dM_j, a product that sums over the samples
               dh_j = dY_j + dM_j W_j^T, from the residual path and from the messages

    With `rows`, h is scattered to all nodes first and Z is gathered. Each of these is the other's transpose.
    """

    @staticmethod
    def forward(ctx: Any, h: Tensor, weights: Tensor, bias: Tensor, rows: Tensor | None, graph: SharedGraph) -> Tensor:
        nodes = weights.shape[1]
        samples = h.shape[2]
        grid = scatter(h, rows, nodes)
        active = gather(_multiply(graph.incoming, grid @ weights), rows)
        active.add_(across_samples(bias, samples)).relu_()
        is_training = ctx.needs_input_grad[1]
        ctx.save_for_backward(grid if is_training else None, weights, active, rows)
        ctx.graph = graph
        return h + active

    @staticmethod
    def backward(ctx: Any, d_y: Tensor) -> tuple[Tensor | None, ...]:
        grid, weights, active, rows = ctx.saved_tensors
        nodes = weights.shape[1]
        d_z = _through_relu(d_y, active)
        d_messages = _multiply(ctx.graph.outgoing, scatter(d_z, rows, nodes))
        d_h = gather(d_messages @ weights.mT, rows).add_(d_y)
        if grid is None:
            return d_h, None, None, None, None
        d_weights = grid.mT @ d_messages
        d_bias = sum_nodes_and_samples(d_z)
        return d_h, d_weights, d_bias, None, None


class _ConvolveLifted(torch.autograd.Function):
    """As `_Convolve`, where node j holds its value x_j times lift_j, and sends x_j times sent_j.

    Forward:   M_j = x_j sent_j     Z = A M + b         Y_j = x_j lift_j + relu(Z_j)
    Backward:  dZ, db and dM are as in `_Convolve`
               dlift_j = the sum over samples of x_j dY_j
               dsent_j = the sum over samples of x_j dM_j
               dx_j = dY_j . lift_j + dM_j . sent_j
    """

    @staticmethod
    def forward(ctx: Any, values: Tensor, lifts: Tensor, sent: Tensor, bias: Tensor, graph: SharedGraph) -> Tensor:
        samples = values.shape[2]
        messages = values[..., None] * sent[:, :, None]
        active = _multiply(graph.incoming, messages)
        active.add_(across_samples(bias, samples)).relu_()
        ctx.save_for_backward(values, lifts, sent, active)
        ctx.graph = graph
        # The messages are no longer needed, so the result takes their memory.
        return torch.addcmul(active, values[..., None], lifts[:, :, None], out=messages)

    @staticmethod
    def backward(ctx: Any, d_y: Tensor) -> tuple[Tensor | None, ...]:
        values, lifts, sent, active = ctx.saved_tensors
        d_z = _through_relu(d_y, active)
        d_messages = _multiply(ctx.graph.outgoing, d_z)
        d_values = d_lifts = d_sent = d_bias = None
        if ctx.needs_input_grad[1]:
            value_rows = values[:, :, None]
            d_lifts = (value_rows @ d_y).squeeze(2)
            d_sent = (value_rows @ d_messages).squeeze(2)
            d_bias = sum_nodes_and_samples(d_z)
        if ctx.needs_input_grad[0]:
            products = d_messages.mul_(sent[:, :, None])
            products.addcmul_(d_y, lifts[:, :, None])
            d_values = sum_channels(products)
        return d_values, d_lifts, d_sent, d_bias, None
