"""A bilinear layer over the graph's edges: how closely each sample's genes follow their neighbours."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

TERMS = 256
"""The most edges that one head reads. It can read as many single genes."""
LARGEST_Z = 3.5
"""Products of extreme values would outweigh all others."""
Values = TypeVar("Values", Tensor, np.ndarray)


def coupling_terms(first: Values, second: Values, correlations: Values) -> Values:
    """A sample's influence on the correlation r of two standardised genes a and b:

        a b - r (a² + b²) / 2

    Its mean is 0 where they are coupled as usual, even if both vary more or less than usual. For a gene paired with
    itself r is set to 0, which leaves a²: how far the sample is from typical, in either direction.
    """
    return first * second - correlations * (first * first + second * second) / 2


class CouplingPath(nn.Module):
    """Each head's logits [sample, head, output]:

        z = clip((values - centres) / spreads)
        logits = sum over terms t of (coupling_terms(z[a_t], z[b_t], r_t) - means_t) weights_t + bias

    A term counts only for the samples that have the layers of both of its ends. centres, spreads: [node], over the
    layers' nodes in a row. ends: [2, head, term]. correlations, means: [head, term]. weights: [head, term, output],
    zero for an unused term. bias: [head, output].
    """

    centres: Tensor
    spreads: Tensor
    ends: Tensor
    correlations: Tensor
    means: Tensor
    weights: Tensor
    bias: Tensor
    layer_of_node: Tensor

    def __init__(self, sizes: Sequence[int], heads: int, outputs: int) -> None:
        super().__init__()
        terms = 2 * min(TERMS, sum(sizes) ** 2)
        self.register_buffer("centres", torch.zeros(sum(sizes)))
        self.register_buffer("spreads", torch.ones(sum(sizes)))
        self.register_buffer("ends", torch.zeros(2, heads, terms, dtype=torch.long))
        self.register_buffer("correlations", torch.zeros(heads, terms))
        self.register_buffer("means", torch.zeros(heads, terms))
        self.register_buffer("weights", torch.zeros(heads, terms, outputs))
        self.register_buffer("bias", torch.zeros(heads, outputs))
        self.register_buffer("layer_of_node", torch.repeat_interleave(torch.tensor(sizes)), persistent=False)

    def forward(self, values: Sequence[Tensor], present: Tensor) -> Tensor:
        # Most paths use few of their terms, or none. One is always read, so that no tensor is empty.
        is_used = self.weights.any(2).any(0)
        is_used[0] = True
        used = is_used.nonzero()[:, 0]
        all_ends = self.ends[:, :, used]
        nodes = torch.cat(list(values), 1)
        first, second = (self._standardised(nodes, ends) for ends in all_ends)
        terms = coupling_terms(first, second, self.correlations[:, used]) - self.means[:, used]
        is_measured = present[:, self.layer_of_node[all_ends]].all(1)
        return torch.einsum("sht,hto->sho", terms * is_measured, self.weights[:, used]) + self.bias

    def _standardised(self, nodes: Tensor, chosen: Tensor) -> Tensor:
        values = nodes.index_select(1, chosen.flatten()).unflatten(1, chosen.shape)
        return ((values - self.centres[chosen]) / self.spreads[chosen]).clamp(-LARGEST_Z, LARGEST_Z)
