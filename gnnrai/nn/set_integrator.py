"""GNNRAI's second set transformer (Tripathy et al. 2025), over the biodomains' class tokens."""

import torch
from torch import Tensor, nn

from gnnrai.nn.objective import Objective
from gnnrai.nn.predictor import Batch, Output, Predictor
from gnnrai.nn.set_transformer import SetTransformer
from gnnrai.nn.stacking import Linear

WIDTH = 16
HEADS = 2
TRANSFORMER_GAIN = 0.1
_OUTPUTS = 2


class TokenModel(Predictor):
    """Predicts from one token t_s [sample, dimension] for each biodomain s, which are a batch's values.

    The two logits are 0 and the log-odds. The network is smooth, so it has second derivatives.
    """

    stacks = True

    def __init__(self, sets: int, covariates: int) -> None:
        super().__init__([range(sets)], _OUTPUTS, covariates)

    def log_odds(self, tokens: Tensor, present: Tensor, covariates: Tensor) -> Tensor:
        """[..., sample], from tokens [..., sample, biodomain, dimension] and present [..., sample, biodomain]."""
        raise NotImplementedError

    def forward(self, batch: Batch) -> Output:
        tokens = torch.stack(list(batch.values), -2)
        log_odds = self.log_odds(tokens, batch.present, batch.covariates)
        logits = torch.stack([torch.zeros_like(log_odds), log_odds], -1)[..., None, :]
        no_embeddings = logits[..., :0]
        return Output(no_embeddings, logits, batch.present.any(-1, keepdim=True))

    def loss(self, batch: Batch, objective: Objective) -> Tensor:
        output = self(batch)
        return objective.per_head(output.logits, output.valid)[..., 0]


class TokenTransformer(TokenModel):
    """The paper's model (its equation 2), on whole tokens. Each biodomain's learned origin tells its token apart.

    log_odds = head(transformer({t_s + origin_s})) + slopes . covariates
    """

    def __init__(self, sets: int, dimensions: int, covariates: int, heads: int) -> None:
        super().__init__(sets, covariates)
        self.origin = nn.Parameter(torch.randn(sets, dimensions))
        self.transformer = SetTransformer(dimensions, heads, nn.GELU)
        self.head = _head(dimensions)
        self.slopes = nn.Parameter(torch.zeros(covariates))

    def log_odds(self, tokens: Tensor, present: Tensor, covariates: Tensor) -> Tensor:
        attended = self.head(self.transformer(tokens + self.origin[..., None, :, :], present))
        return (attended + covariates @ self.slopes[..., None])[..., 0]


class SetIntegrator(TokenModel):
    """Our model: mostly a regression on the tokens and on the products of their leading coordinates.

        log_odds = additive . [t, covariates]
                   + the sum over s < u of pairs_su t_s[0] t_u[0]
                   + TRANSFORMER_GAIN * head(transformer({t_s lift_s + identity_s}))

    At full gain and on its own, the transformer would bend the sum of the main effects, and that bend would be read
    as interactions between all of them.
    """

    def __init__(self, sets: int, dimensions: int, covariates: int) -> None:
        super().__init__(sets, covariates)
        self.lift = nn.Parameter(torch.randn(sets, dimensions, WIDTH) * 0.5)
        self.identity = nn.Parameter(torch.randn(sets, WIDTH) * 0.1)
        self.transformer = SetTransformer(WIDTH, HEADS, nn.GELU)
        self.head = _head(WIDTH)
        self.pairs = nn.Parameter(torch.zeros(sets, sets))
        self.additive = nn.Parameter(torch.zeros(sets * dimensions + covariates))

    def log_odds(self, tokens: Tensor, present: Tensor, covariates: Tensor) -> Tensor:
        lifted = torch.einsum("...nsd,...sdw->...nsw", tokens, self.lift)
        members = lifted + self.identity[..., None, :, :]
        inputs = torch.cat([tokens.flatten(-2), covariates], -1)
        additive = inputs @ self.additive[..., None]
        leading = tokens[..., 0]
        pairwise = (leading @ self.pairs.triu(1) * leading).sum(-1)
        attended = self.head(self.transformer(members, present))
        return pairwise + (additive + TRANSFORMER_GAIN * attended)[..., 0]


def _head(width: int) -> nn.Module:
    return nn.Sequential(Linear(width, width), nn.GELU(), Linear(width, 1))
