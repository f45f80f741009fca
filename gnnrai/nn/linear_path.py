"""A residual path from the genes straight to the logits, whose weights are solved before the network trains."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class LinearPath(nn.Module):
    """Each head's linear logits [sample, head, class].

    weights: [node, head, class], over the layers' nodes in a row. expected: [layer, 1 + covariate, head, class], what
    a layer contributes for a sample that is typical of its covariates; it is taken off where the layer is present.
    """

    weights: Tensor
    expected: Tensor
    bias: Tensor

    def __init__(self, sizes: Sequence[int], heads: int, classes: int, covariates: int) -> None:
        super().__init__()
        self.register_buffer("weights", torch.zeros(sum(sizes), heads, classes))
        self.register_buffer("expected", torch.zeros(len(sizes), 1 + covariates, heads, classes))
        self.register_buffer("bias", torch.zeros(heads, classes))

    def forward(self, values: Sequence[Tensor], present: Tensor, covariates: Tensor) -> Tensor:
        given = present[:, :, None] * F.pad(covariates, (1, 0), value=1)[:, None]
        genes = torch.tensordot(torch.cat(list(values), 1), self.weights, dims=1)
        return genes - torch.tensordot(given, self.expected, dims=2) + self.bias
