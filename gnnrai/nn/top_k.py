"""Batch norm, then top-k pooling (Gao and Ji 2019). They are one step, so that only the kept nodes are normalised."""

from typing import Any

import torch
from torch import Tensor, nn

from gnnrai.nn.grid import across_samples, dot_channels, gather, largest, put, sum_channels


class TopK(nn.Module):
    """Keeps each sample's `keep` nodes that score best along `direction`, each scaled by the tanh of its score."""

    def __init__(self, width: int, keep: int) -> None:
        super().__init__()
        self.keep = keep
        self.direction = nn.Parameter(torch.empty(width).uniform_(-1, 1) / width**0.5)


def normalise_and_pool(
    h: Tensor, real: Tensor, norm: nn.BatchNorm1d, pool: TopK | None
) -> tuple[Tensor, Tensor | None]:
    """h: [fit, node, sample, width]. Only the `real` [fit, sample] samples count in a batch's statistics.

    Returns the kept nodes' activations and, with a pool, their rows of h.
    """
    weight, bias = norm.weight.view(len(h), -1), norm.bias.view(len(h), -1)
    with torch.no_grad():
        mean, inverse_spread, shares = _statistics(h, real, norm)
    if pool is None:
        return _Normalise.apply(h, weight, bias, None, None, mean, inverse_spread, shares), None
    direction = nn.functional.normalize(pool.direction.view(len(h), -1), dim=1)
    with torch.no_grad():
        scores = dot_channels(h, weight * inverse_spread * direction)
        rows = largest(scores, pool.keep)
        shift = ((bias - mean * weight * inverse_spread) * direction).sum(1)
        gates = (scores.take(rows) + shift[:, None, None]).tanh()
    return _Normalise.apply(h, weight, bias, direction, (rows, gates), mean, inverse_spread, shares), rows


def _statistics(h: Tensor, real: Tensor, norm: nn.BatchNorm1d) -> tuple[Tensor, Tensor, Tensor | None]:
    """Each channel's mean and inverse spread [fit, width] and, in training, each sample's share in them."""
    assert norm.running_mean is not None and norm.running_var is not None and norm.momentum is not None
    mean, variance = norm.running_mean.view(len(h), -1), norm.running_var.view(len(h), -1)
    if not norm.training:
        return mean, (variance + norm.eps).rsqrt(), None
    count = h.shape[1] * real.sum(1, keepdim=True, dtype=h.dtype)
    own = (count > 1).to(h.dtype)  # One gene of one sample has no variance of its own.
    shares = (real * (own / count.clamp(min=1)))[:, :, None]
    batch_mean = (h.sum(1) * shares).sum(1)
    batch_variance = (((h * h).sum(1) * shares).sum(1) - batch_mean.square()).clamp(min=0)
    result = mean.lerp(batch_mean, own), (variance.lerp(batch_variance, own) + norm.eps).rsqrt(), shares
    mean.lerp_(batch_mean, own * norm.momentum)
    variance.lerp_(batch_variance * (count / (count - 1).clamp(min=1)), own * norm.momentum)
    return result


class _Normalise(torch.autograd.Function):
    """y = (h - mean) * inverse_spread * weight + bias at the kept rows, times their gates tanh(y . direction).

    The statistics and the gates come in as plain values. The gradient accounts for how they depend on the rest.
    """

    @staticmethod
    def forward(
        ctx: Any,
        h: Tensor,
        weight: Tensor,
        bias: Tensor,
        direction: Tensor | None,
        pooling: tuple[Tensor, Tensor] | None,
        mean: Tensor,
        inverse_spread: Tensor,
        shares: Tensor | None,
    ) -> Tensor:
        scale, samples = weight * inverse_spread, h.shape[2]
        kept = gather(h, pooling[0] if pooling else None)
        y = torch.addcmul(across_samples(bias - mean * scale, samples), kept, across_samples(scale, samples))
        ctx.save_for_backward(h, kept, direction)
        ctx.fixed = scale, mean, inverse_spread, shares, pooling and (*pooling, y)
        return y if pooling is None else y * pooling[1][..., None]

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (h, kept, direction), (scale, mean, inverse_spread, shares, pooling) = ctx.saved_tensors, ctx.fixed
        of_weight = of_bias = of_direction = None
        if pooling:
            rows, gates, y = pooling
            of_scores = sum_channels(gradient * y) * (1 - gates * gates)
            gradient = (gradient * gates[..., None]).addcmul_(of_scores[..., None], direction[:, None, None])
            of_direction = (of_scores[:, :, None] @ y).sum((1, 2)) if ctx.needs_input_grad[3] else None
        if shares is not None or ctx.needs_input_grad[1]:
            of_bias = gradient.sum(1).sum(1)
            of_weight = inverse_spread * ((gradient * kept).sum(1).sum(1) - mean * of_bias)
        scales = across_samples(scale, h.shape[2])
        if shares is None:
            of_h = torch.zeros_like(h)
        else:
            slope = -scale * inverse_spread * of_weight
            intercept = -scale * of_bias - slope * mean
            of_h = torch.addcmul((shares * intercept[:, None])[:, None], h, (shares * slope[:, None])[:, None])
        if pooling:
            put(of_h, rows, gather(of_h, rows).addcmul_(gradient, scales))
        else:
            of_h.addcmul_(gradient, scales)
        return of_h, of_weight, of_bias, of_direction, None, None, None, None
