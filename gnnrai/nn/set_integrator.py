"""GNNRAI's second set transformer, over the biodomains' class tokens. It is smooth, so it has second derivatives."""

import torch
from torch import Tensor, nn

from gnnrai.nn.objective import Objective
from gnnrai.nn.predictor import Batch, Output, Predictor
from gnnrai.nn.set_transformer import SetTransformer
from gnnrai.nn.stacking import Linear

WIDTH = 16
HEADS = 2
TRANSFORMER_GAIN = 0.1


class SetIntegrator(Predictor):
    """A batch's values are one token [sample, dimension] per biodomain. Each biodomain has its own lift to `WIDTH`.

    Beside the transformer run a linear path and a path of pairwise products. At full gain and on its own, the
    transformer bends the sum of the main effects, and that bend would be read as interactions between all of them.
    """

    stacks = True

    def __init__(self, sets: int, dimensions: int, covariates: int) -> None:
        super().__init__([range(sets)], 2, covariates)
        self.lift = nn.Parameter(torch.randn(sets, dimensions, WIDTH) * 0.5)
        self.identity = nn.Parameter(torch.randn(sets, WIDTH) * 0.1)
        self.transformer = SetTransformer(WIDTH, HEADS, nn.GELU)
        self.head = nn.Sequential(Linear(WIDTH, WIDTH), nn.GELU(), Linear(WIDTH, 1))
        self.pairs = nn.Parameter(torch.zeros(sets, sets))
        self.additive = nn.Parameter(torch.zeros(sets * dimensions + covariates))

    def log_odds(self, tokens: Tensor, present: Tensor, covariates: Tensor) -> Tensor:
        """[..., sample] from tokens [..., sample, biodomain, dimension]."""
        members = torch.einsum("...nsd,...sdw->...nsw", tokens, self.lift) + self.identity[..., None, :, :]
        linear, leading = torch.cat([tokens.flatten(-2), covariates], -1) @ self.additive[..., None], tokens[..., 0]
        pairwise = (leading @ self.pairs.triu(1) * leading).sum(-1)
        return pairwise + (linear + TRANSFORMER_GAIN * self.head(self.transformer(members, present)))[..., 0]

    def forward(self, batch: Batch) -> Output:
        odds = self.log_odds(torch.stack(list(batch.values), -2), batch.present, batch.covariates)
        logits = torch.stack([torch.zeros_like(odds), odds], -1)[..., None, :]
        return Output(logits[..., :0], logits, batch.present.any(-1, keepdim=True))

    def loss(self, batch: Batch, objective: Objective) -> Tensor:
        output = self(batch)
        return objective.per_head(output.logits, output.valid)[..., 0]
