"""GNNRAI's two alignment losses, which pull the layers' embeddings towards one meaning."""

from itertools import combinations

import torch
from torch import Tensor
from torch.nn import functional as F


def alignment_loss(embeddings: Tensor, present: Tensor, labels: Tensor) -> Tensor:
    """Minus the paired and the unpaired similarity, summed over pairs of layers.

    embeddings: [sample, layer, embedding]. present: [sample, layer]. labels: [sample].
    """
    loss = embeddings.new_zeros(())
    for a, b in combinations(range(present.shape[1]), 2):
        first, second, has_first, has_second = embeddings[:, a], embeddings[:, b], present[:, a], present[:, b]
        same_class = (labels[:, None] == labels) & (labels >= 0)
        unpaired = (has_first & ~has_second)[:, None] & (has_second & ~has_first) & same_class
        loss = loss - paired_similarity(first, second, has_first & has_second)
        loss = loss - unpaired_similarity(first, second, unpaired)
    return loss


def paired_similarity(first: Tensor, second: Tensor, paired: Tensor) -> Tensor:
    """The mean over dimensions of |Pearson r| across the `paired` samples. Zero below three, where |r| is always 1."""
    mask, count = paired[:, None], paired.sum()
    both = torch.stack([first, second]) * mask
    unit = F.normalize((both - both.sum(1, keepdim=True) / count.clamp(min=1)) * mask, dim=1, eps=1e-6)
    return (unit[0] * unit[1]).sum(0).abs().mean() * (count >= 3)


def unpaired_similarity(first: Tensor, second: Tensor, pairs: Tensor) -> Tensor:
    """The mean of |Pearson r| across dimensions, over the marked `pairs` [sample of first, sample of second]."""
    both = torch.stack([first, second])
    unit = F.normalize(both - both.mean(2, keepdim=True), dim=2, eps=1e-6)
    return ((unit[0] @ unit[1].T).abs() * pairs).sum() / pairs.sum().clamp(min=1)
