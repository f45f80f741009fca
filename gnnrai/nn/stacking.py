"""Several fits as one network. Their parameters and their inputs gain a leading axis, written `...` in shapes."""

import copy
from collections.abc import Sequence
from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from gnnrai.nn.shared_graph import SharedGraph

Network = TypeVar("Network", bound=nn.Module)


class Linear(nn.Linear):
    def forward(self, inputs: Tensor) -> Tensor:
        if self.weight.dim() == 2:
            return super().forward(inputs)
        rows = inputs.reshape(len(inputs), -1, inputs.shape[-1])
        result = rows.bmm(self.weight.mT) if self.bias is None else self.bias[:, None].baddbmm(rows, self.weight.mT)
        return result.view(*inputs.shape[:-1], -1)


class LayerNorm(nn.LayerNorm):
    def forward(self, inputs: Tensor) -> Tensor:
        """inputs: [..., sample, width]"""
        unit = F.layer_norm(inputs, self.normalized_shape)
        return torch.addcmul(self.bias[..., None, :], unit, self.weight[..., None, :])


def stacked(networks: Sequence[Network]) -> Network:
    """A copy that computes all of these networks, which have the same shapes, in one pass."""
    stack = copy.deepcopy(networks[0])
    states = [network.state_dict() for network in networks]
    for name, tensor in stack.state_dict(keep_vars=True).items():
        tensor.data = torch.stack([state[name] for state in states])
    for name, module in list(stack.named_modules()):
        if isinstance(module, SharedGraph):
            stack.set_submodule(name, SharedGraph.side_by_side([it.get_submodule(name) for it in networks]))  # type: ignore[misc]
    return stack


def unstack(stack: Network, networks: Sequence[Network]) -> None:
    """Give each network its part of the stack's parameters."""
    for place, network in enumerate(networks):
        network.load_state_dict({name: tensor[place] for name, tensor in stack.state_dict().items()})
