"""Memory pooling (Khasahmadi et al. 2020)."""

from typing import Any

import torch
from torch import Tensor, nn

from gnnrai.nn.grid import sum_channels
from gnnrai.nn.stacking import Linear


class MemoryPool(nn.Module):
    """Softly assigns nodes to clusters by a Student's t kernel to learned keys, and sums each cluster.

    h: [fit, node, sample, width] becomes [fit, sample, cluster, width].
    """

    def __init__(self, width: int, heads: int, clusters: int) -> None:
        super().__init__()
        self.keys = nn.Parameter(torch.empty(heads, clusters, width).uniform_(-1, 1))
        self.head_weights = nn.Parameter(torch.empty(heads).uniform_(-1, 1) / heads**0.5)
        self.linear = Linear(width, width, bias=False)

    def forward(self, h: Tensor) -> Tensor:
        (fits, nodes, samples, width), (heads, clusters) = h.shape, self.keys.shape[-3:-1]
        keys = self.keys.view(fits, -1, width)
        # Nodes stay on the last axis, so that the sums over a few clusters vectorise.
        kernel = _Kernel.apply(h.flatten(1, 2), keys).view(fits, heads, clusters, -1)
        shares = kernel * (self.head_weights.view(fits, -1, 1, 1) / kernel.sum(2, keepdim=True))
        assignment = shares.sum(1).softmax(1).view(fits, clusters, nodes, samples)
        return self.linear(assignment.permute(0, 3, 1, 2) @ h.transpose(1, 2))


class _Kernel(torch.autograd.Function):
    """1 / (1 + squared distance) [fit, key, row], from rows [fit, row, width] and keys [fit, key, width]."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, keys: Tensor) -> Tensor:
        lengths = (keys.square().sum(2, keepdim=True) + 1) + sum_channels(rows * rows)[:, None]
        kernel = lengths.baddbmm_(keys, rows.mT, alpha=-2).reciprocal_()
        ctx.save_for_backward(rows, keys, kernel)
        return kernel

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor | None]:
        rows, keys, kernel = ctx.saved_tensors
        pulls = (gradient * kernel).mul_(kernel)
        of_rows = (rows * pulls.sum(1)[:, :, None]).baddbmm_(pulls.mT, keys, beta=-2, alpha=2)
        of_keys = (
            (keys * pulls.sum(2, keepdim=True)).baddbmm_(pulls, rows, beta=-2, alpha=2)
            if ctx.needs_input_grad[1]
            else None
        )
        return of_rows, of_keys
