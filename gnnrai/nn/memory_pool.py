"""Memory pooling (Khasahmadi et al. 2020)."""

import torch
from torch import Tensor, nn


class MemoryPool(nn.Module):
    """Softly assigns nodes to clusters by a Student's t kernel to learned keys, and sums each cluster.

    h: [node, sample, width] becomes [sample, cluster, width].
    """

    def __init__(self, width: int, heads: int, clusters: int) -> None:
        super().__init__()
        self.keys = nn.Parameter(torch.empty(heads, clusters, width).uniform_(-1, 1))
        self.head_weights = nn.Parameter(torch.empty(heads).uniform_(-1, 1) / heads**0.5)
        self.linear = nn.Linear(width, width, bias=False)

    def forward(self, h: Tensor) -> Tensor:
        nodes, samples, _ = h.shape
        heads, clusters, _ = self.keys.shape
        flat, keys = h.flatten(0, 1), self.keys.flatten(0, 1)
        # Nodes stay on the last axis, so that the sums over a few clusters vectorise.
        lengths = (keys.square().sum(1, keepdim=True) + 1) + (flat * flat).sum(1)
        kernel = torch.addmm(lengths, keys, flat.T, alpha=-2).reciprocal().view(heads, clusters, -1)
        shares = kernel * (self.head_weights.view(-1, 1, 1) / kernel.sum(1, keepdim=True))
        assignment = shares.sum(0).softmax(0).view(clusters, nodes, samples)
        return self.linear(torch.bmm(assignment.permute(2, 0, 1).contiguous(), h.transpose(0, 1)))
