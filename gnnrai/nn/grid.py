"""Operations on activations [fit, node, sample, channel], where torch's own forms are several times slower."""

import numpy as np
import torch
from torch import Tensor


def across_samples(per_channel: Tensor, samples: int) -> Tensor:
    """[fit, channel] as [fit, 1, sample, channel]. Broadcasting is fastest over one long last axis."""
    return per_channel[:, None, None].expand(-1, 1, samples, -1).contiguous()


def dot_channels(h: Tensor, per_channel: Tensor) -> Tensor:
    """[fit, node, sample] from h and [fit, channel]."""
    return per_channel[:, None].bmm(h.flatten(1, 2).mT).view(h.shape[:3])


def largest(scores: Tensor, keep: int) -> Tensor:
    """The rows, among all of [fit, node, sample], of each sample's best nodes: [fit, keep, sample]."""
    fits, nodes, samples = scores.shape
    by_sample = scores.mT.contiguous()
    if scores.is_cpu:
        chosen = np.argpartition(by_sample.numpy(), nodes - keep)[..., nodes - keep :]
        best = torch.from_numpy(np.sort(chosen.astype("int32")))  # In order, the rows are read far faster.
    else:
        best = by_sample.topk(keep, sorted=False).indices
    starts = torch.arange(fits, device=scores.device)[:, None, None] * nodes * samples
    return (starts + torch.arange(samples, device=scores.device)).add(best.mT.contiguous(), alpha=samples)


def sum_channels(h: Tensor) -> Tensor:
    return h @ h.new_ones(h.shape[-1])


def gather(grid: Tensor, rows: Tensor | None) -> Tensor:
    """The `rows` [fit, kept, sample] of the grid. None keeps all."""
    return grid if rows is None else grid.flatten(0, 2).index_select(0, rows.flatten()).view(*rows.shape, -1)


def scatter(h: Tensor, rows: Tensor | None, nodes: int) -> Tensor:
    """The reverse of `gather`, with zeros elsewhere."""
    return h if rows is None else put(h.new_zeros(len(h), nodes, *h.shape[2:]), rows, h)


def put(grid: Tensor, rows: Tensor, h: Tensor) -> Tensor:
    """Write h to the grid's rows. Rows are copied element by element, so the widest elements are the fastest."""
    wide = torch.complex128 if h.shape[3] * h.element_size() % 16 == 0 else h.dtype
    grid.flatten(0, 2).view(wide).index_copy_(0, rows.flatten(), h.flatten(0, 2).view(wide))
    return grid
