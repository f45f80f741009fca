"""GNNRAI's graph convolution block (equation 1 and figure 7)."""

from typing import Any

import torch
from torch import Tensor, nn

from gnnrai.nn.grid import across_samples, gather, scatter, sum_channels
from gnnrai.nn.shared_graph import SharedGraph


class GraphBlock(nn.Module):
    """h + relu(A (h W_node) + b), where W_node mixes the communities' weights by the node's membership.

    h: [fit, kept, sample, width]. membership: [fit, node, community]. `rows` is None while every node is kept; after
    top-k pooling it is [fit, kept, sample], the place of each row of h in the flattened grid of all nodes.
    `norm` is applied by `normalise_and_pool`.
    """

    def __init__(self, width: int, communities: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(communities, width, width).uniform_(-1, 1) / width**0.5)
        self.bias = nn.Parameter(torch.zeros(width))
        self.norm = nn.BatchNorm1d(width)

    def forward(self, h: Tensor, rows: Tensor | None, membership: Tensor, graph: SharedGraph) -> Tensor:
        # Mixed once per node, not once per node and sample.
        weights = membership.bmm(self.weight.view(len(h), membership.shape[2], -1))
        return _Convolve.apply(h, weights, self.bias.view(len(h), -1), rows, graph)

    def on_lifted(self, values: Tensor, lifts: Tensor, membership: Tensor, graph: SharedGraph) -> Tensor:
        """The same for h = values [fit, node, sample] times lifts [fit, node, width], applying W before the samples."""
        by_community = lifts[:, None] @ self.weight.view(len(lifts), *self.weight.shape[-3:])
        sent = (by_community * membership.mT[..., None]).sum(1)
        return _ConvolveLifted.apply(values, lifts, sent, self.bias.view(len(lifts), -1), graph)


def _through(matrix: nn.Module, grid: Tensor) -> Tensor:
    return matrix(grid.view(grid.shape[0] * grid.shape[1], -1)).view_as(grid)


def _where_active(gradient: Tensor, active: Tensor) -> Tensor:
    return torch.ops.aten.threshold_backward(gradient.contiguous(), active, 0)


class _Convolve(torch.autograd.Function):
    """Written out, with its gradient, so that it works in place: memory traffic is what limits its speed."""

    @staticmethod
    def forward(ctx: Any, h: Tensor, weights: Tensor, bias: Tensor, rows: Tensor | None, graph: SharedGraph) -> Tensor:
        weights = weights.view(*weights.shape[:2], h.shape[3], -1)
        grid = scatter(h, rows, weights.shape[1])
        active = gather(_through(graph.incoming, grid @ weights), rows).add_(across_samples(bias, h.shape[2])).relu_()
        ctx.save_for_backward(grid if ctx.needs_input_grad[1] else None, weights, active, rows)
        ctx.graph = graph
        return h + active

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        grid, weights, active, rows = ctx.saved_tensors
        passed = _where_active(gradient, active)
        returned = _through(ctx.graph.outgoing, scatter(passed, rows, weights.shape[1]))
        of_h = gather(returned @ weights.mT, rows).add_(gradient)
        if grid is None:
            return of_h, None, None, None, None
        return of_h, (grid.mT @ returned).flatten(2), passed.sum(1).sum(1), None, None


class _ConvolveLifted(torch.autograd.Function):
    """As `_Convolve`, where each node sends its value times the vector `sent`."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, lifts: Tensor, sent: Tensor, bias: Tensor, graph: SharedGraph) -> Tensor:
        messages = values[..., None] * sent[:, :, None]
        active = _through(graph.incoming, messages).add_(across_samples(bias, values.shape[2])).relu_()
        ctx.save_for_backward(values, lifts, sent, active)
        ctx.graph = graph
        return torch.addcmul(active, values[..., None], lifts[:, :, None], out=messages)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        values, lifts, sent, active = ctx.saved_tensors
        of_values = of_lifts = of_sent = of_bias = None
        passed = _where_active(gradient, active)
        returned = _through(ctx.graph.outgoing, passed)
        if ctx.needs_input_grad[1]:
            of_lifts, of_sent = ((values[:, :, None] @ own)[:, :, 0] for own in (gradient, returned))
            of_bias = passed.sum(1).sum(1)
        if ctx.needs_input_grad[0]:
            of_values = sum_channels(returned.mul_(sent[:, :, None]).addcmul_(gradient, lifts[:, :, None]))
        return of_values, of_lifts, of_sent, of_bias, None
