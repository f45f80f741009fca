"""The set transformer with a class token (GNNRAI, equation 2)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from gnnrai.nn.stacking import LayerNorm, Linear


class SetTransformer(nn.Module):
    """One post-norm encoder block over a class token and a set's members, returning the class token.

    members: [..., sample, member, width]. present: [..., sample, member]. Result: [..., sample, width].
    Only the class token's row of the block is computed, since no other is read.
    """

    def __init__(self, width: int, heads: int, activation: type[nn.Module] = nn.ReLU) -> None:
        super().__init__()
        self.heads = heads
        self.token = nn.Parameter(torch.zeros(width))
        self.query = Linear(width, width)
        self.key_value = Linear(width, 2 * width)
        self.merge = Linear(width, width)
        self.attention_norm = LayerNorm(width)
        self.feed_forward = nn.Sequential(Linear(width, 2 * width), activation(), Linear(2 * width, width))
        self.output_norm = LayerNorm(width)

    def forward(self, members: Tensor, present: Tensor) -> Tensor:
        start = self.token[..., None, :]
        tokens = torch.cat([start[..., None, :].expand(*members.shape[:-2], 1, -1), members], -2)
        keys, values = self.key_value(tokens).unflatten(-1, (2, self.heads, -1)).unbind(-3)
        query = self.query(start[..., None, :]).unflatten(-1, (self.heads, -1))
        affinity = (keys * (query / query.shape[-1] ** 0.5)).sum(-1, keepdim=True)
        absent = F.pad(~present, (1, 0))[..., None, None]
        attended = (affinity.masked_fill(absent, -torch.inf).softmax(-3) * values).sum(-3)
        token = self.attention_norm(start + self.merge(attended.flatten(-2)))
        return self.output_norm(token + self.feed_forward(token))
