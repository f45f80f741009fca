"""Top-k pooling (Gao and Ji 2019) on a shared graph."""

import torch
from torch import Tensor, nn


class TopK(nn.Module):
    """Keeps each sample's `keep` best-scoring nodes, each scaled by the tanh of its score.

    h: [kept, sample, width] becomes [keep, sample, width]. `rows` is as in `GraphBlock`.
    """

    def __init__(self, width: int, keep: int) -> None:
        super().__init__()
        self.keep = keep
        self.direction = nn.Parameter(torch.empty(width).uniform_(-1, 1) / width**0.5)

    def forward(self, h: Tensor, rows: Tensor | None) -> tuple[Tensor, Tensor]:
        samples = h.shape[1]
        direction = self.direction / self.direction.norm()
        with torch.no_grad():
            best = (h @ direction).topk(self.keep, dim=0, sorted=False).indices
            chosen = (best * samples + torch.arange(samples, device=h.device)).flatten()
        kept = h.flatten(0, 1).index_select(0, chosen)
        gated = kept * (kept @ direction).tanh()[:, None]
        return gated.view(self.keep, samples, -1), chosen if rows is None else rows[chosen]
