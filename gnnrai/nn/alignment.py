"""GNNRAI's two alignment losses, which pull the layers' embeddings towards one meaning."""

from itertools import combinations

import torch
from torch import Tensor


def alignment_loss(embeddings: Tensor, present: Tensor, labels: Tensor) -> Tensor:
    """Minus the paired and the unpaired similarity, summed over pairs of layers.

    embeddings: [..., sample, layer, embedding]. present: [..., sample, layer]. labels: [..., sample].
    """
    loss = embeddings.new_zeros(labels.shape[:-1])
    layers = zip(embeddings.unbind(-2), present.unbind(-1), strict=True)
    for (first, has_first), (second, has_second) in combinations(layers, 2):
        same_class = (labels[..., None] == labels[..., None, :]) & (labels >= 0)[..., None]
        unpaired = (has_first & ~has_second)[..., None] & (has_second & ~has_first)[..., None, :] & same_class
        both = torch.stack([first, second])
        loss = loss - paired_similarity(both, has_first & has_second) - unpaired_similarity(both, unpaired)
    return loss


def paired_similarity(both: Tensor, paired: Tensor) -> Tensor:
    """The mean over dimensions of |Pearson r| across the `paired` samples. Zero below three, where |r| is always 1."""
    mask, count = paired[..., None], paired.sum(-1)
    mean = (both * (mask / count.clamp(min=1)[..., None, None])).sum(-2, keepdim=True)
    first, second = _unit((both - mean) * mask, -2)
    return (first * second).sum(-2).abs().mean(-1) * (count >= 3)


def unpaired_similarity(both: Tensor, pairs: Tensor) -> Tensor:
    """The mean of |Pearson r| across dimensions, over the marked `pairs` [..., sample of first, sample of second]."""
    first, second = _unit(both - both.mean(-1, keepdim=True), -1)
    return ((first @ second.mT).abs() * pairs).sum((-2, -1)) / pairs.sum((-2, -1)).clamp(min=1)


def _unit(values: Tensor, axis: int) -> Tensor:
    return values * (values * values).sum(axis, keepdim=True).clamp(min=1e-12).rsqrt()
