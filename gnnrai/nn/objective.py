"""The prediction loss of each task. For survival, the second of two logits minus the first is the log hazard."""

from typing import NamedTuple

import torch
from torch import Tensor

from gnnrai.data.design import Outcome

_NO_RISK = -1e4


class Objective(NamedTuple):
    """Class-balanced cross-entropy or, with `times`, Cox's loss. `labels` is -1 where the class is unknown."""

    labels: Tensor
    class_weights: Tensor
    times: Tensor | None = None
    events: Tensor | None = None

    @classmethod
    def of(cls, outcome: Outcome, classes: int, device: torch.device | str = "cpu") -> "Objective":
        labels, times, events = (None if part is None else torch.tensor(part, device=device) for part in outcome)
        assert labels is not None
        counts = torch.bincount(labels[labels >= 0], minlength=classes)
        return cls(labels, counts.sum() / (classes * counts.clamp(min=1)), times, events)

    def take(self, rows: Tensor) -> "Objective":
        times, events = (None if part is None else part[rows] for part in (self.times, self.events))
        return Objective(self.labels[rows], self.class_weights, times, events)

    def per_head(self, logits: Tensor, valid: Tensor) -> Tensor:
        """The mean loss per sample [..., head], from logits [..., sample, head, class] where `valid`."""
        samples = valid.any(-1).sum(-1, keepdim=True).clamp(min=1)
        if self.times is not None and self.events is not None:
            return cox_loss(logits.diff()[..., 0], self.times, self.events, valid) / samples
        labels = self.labels.clamp(min=0)
        weights = (self.class_weights.take_along_dim(labels, -1) * (self.labels >= 0))[..., None] * valid
        # With the classes on the first axis, the softmax vectorises.
        chances = logits.movedim(-1, 0).log_softmax(0).take_along_dim(labels[None, ..., None], 0)[0]
        return -(chances * weights).sum(-2) / samples

    def total(self, logits: Tensor) -> Tensor:
        """The loss summed over samples, from logits [sample, class]."""
        return self.per_head(logits[:, None], logits.new_ones(len(logits), 1, dtype=torch.bool))[0] * len(logits)


def cox_loss(risk: Tensor, times: Tensor, events: Tensor, valid: Tensor) -> Tensor:
    """Minus the log partial likelihood [..., head], with Breslow's ties, of risk [..., sample, head] where `valid`."""
    falling, order = (-times).sort()
    risk, counted = (
        part.take_along_dim(order[..., None], -2)
        for part in (risk.masked_fill(~valid, _NO_RISK), valid & events[..., None])
    )
    last_tied = torch.searchsorted(falling, falling, right=True) - 1
    return ((risk.logcumsumexp(-2).take_along_dim(last_tied[..., None], -2) - risk) * counted).sum(-2)
