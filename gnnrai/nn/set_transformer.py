"""The set transformer with a class token (GNNRAI, equation 2)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class SetTransformer(nn.Module):
    """One post-norm encoder block over a class token and a set's members, returning the class token.

    members: [sample, member, width]. present: [sample, member]. Result: [sample, width].
    Only the class token's row of the block is computed, since no other is read.
    """

    def __init__(self, width: int, heads: int, activation: type[nn.Module] = nn.ReLU) -> None:
        super().__init__()
        self.heads = heads
        self.token = nn.Parameter(torch.zeros(width))
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width)
        self.merge = nn.Linear(width, width)
        self.attention_norm = nn.LayerNorm(width)
        self.feed_forward = nn.Sequential(nn.Linear(width, 2 * width), activation(), nn.Linear(2 * width, width))
        self.output_norm = nn.LayerNorm(width)

    def forward(self, members: Tensor, present: Tensor) -> Tensor:
        tokens = torch.cat([self.token.expand(len(members), 1, -1), members], 1)
        keys, values = self.key_value(tokens).unflatten(2, (2, self.heads, -1)).unbind(2)
        query = self.query(self.token).view(self.heads, -1)
        affinity = (keys * query).sum(3, keepdim=True) / query.shape[1] ** 0.5
        absent = F.pad(~present, (1, 0))[:, :, None, None]
        attended = (affinity.masked_fill(absent, -torch.inf).softmax(1) * values).sum(1)
        token = self.attention_norm(self.token + self.merge(attended.flatten(1)))
        return self.output_norm(token + self.feed_forward(token))
