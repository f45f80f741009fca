"""Multilevel-GNN's learnable pathway aggregation and its cosine loss (Yan et al. 2024)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from gnnrai.nn.settings import Aggregation


class PathwayAggregation(nn.Module):
    """Each component of a group, which is one pathway in one layer, is a weighted sum over the group's nodes.

        result[group, component] = the sum over the group's members m of weight[m, component] * z[node of m]

    members: [2, member] groups, in rising order, and nodes. initial: [member, component] weights. A component that
    starts at zero throughout its group does not exist, and stays zero.
    z: [node, sample, channel]. Result: [sample, group, component, channel].

    The kind "learned" trains the weights, and "pca" keeps the initial ones. "max" and "mean" use none. With
    "none" the nodes stay apart, as [sample, node, 1, channel].
    """

    group: Tensor
    nodes: Tensor
    starts: Tensor
    exists: Tensor

    def __init__(self, groups: int, members: Tensor, initial: Tensor, kind: Aggregation = "learned") -> None:
        super().__init__()
        member_groups, member_nodes = members
        member_count, components = initial.shape
        self.kind = kind
        self.weight = nn.Parameter(initial.clone(), requires_grad=kind == "learned")

        # `embedding_bag` sums one bag for each component and group, from a list that repeats the members.
        group_sizes = torch.bincount(member_groups, minlength=groups)
        group_starts = group_sizes.cumsum(0) - group_sizes
        component_starts = member_count * torch.arange(components)
        bag_starts = component_starts[:, None] + group_starts
        total_sizes = initial.new_zeros(groups, components).index_add(0, member_groups, initial.abs())
        self.register_buffer("group", member_groups, persistent=False)
        self.register_buffer("nodes", member_nodes.repeat(components), persistent=False)
        self.register_buffer("starts", bag_starts.flatten(), persistent=False)
        self.register_buffer("exists", total_sizes > 0, persistent=False)

    def _weights(self) -> Tensor:
        return self.weight * self.exists[self.group]

    def forward(self, z: Tensor) -> Tensor:
        groups, components = self.exists.shape
        _, samples, channels = z.shape
        if self.kind == "none":
            return z.transpose(0, 1)[:, :, None]
        if self.kind in ("max", "mean"):
            bags = F.embedding_bag(self.nodes, z.flatten(1), self.starts, mode=self.kind)
        else:
            weights = self._weights().T.flatten()
            bags = F.embedding_bag(self.nodes, z.flatten(1), self.starts, mode="sum", per_sample_weights=weights)
        return bags.view(components, groups, samples, channels).permute(2, 1, 0, 3)

    def by_group(self, values: Tensor) -> Tensor:
        """[sample, group, ...], of values that begin with the result's first two axes. Nodes that are apart add up."""
        if self.kind != "none":
            return values
        of_members = values[:, self.nodes[: len(self.group)]]
        return values.new_zeros(len(values), len(self.exists), *values.shape[2:]).index_add(1, self.group, of_members)

    def cosine_loss(self) -> Tensor:
        """The mean of |u . v| / (|u| |v|), over all pairs u, v of weight vectors of two components of one group."""
        groups, components = self.exists.shape
        weights = self._weights()
        member_products = weights[:, :, None] * weights[:, None]
        dot_products = weights.new_zeros(groups, components, components).index_add(0, self.group, member_products)
        inverse_lengths = dot_products.diagonal(dim1=1, dim2=2).clamp(min=1e-12).rsqrt()
        cosines = dot_products * inverse_lengths[:, :, None] * inverse_lengths[:, None]
        pairs = (self.exists[:, :, None] & self.exists[:, None]).triu(1)
        return (cosines.abs() * pairs).sum() / pairs.sum().clamp(min=1)
