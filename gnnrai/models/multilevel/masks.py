"""Multilevel-GNN's node masks: the paper's (Yan et al. 2024, equation 7), and ours. Both keep its own prediction."""

from typing import Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from gnnrai.nn.adam import Adam
from gnnrai.nn.predictor import Batch, Predictor

_LEARNING_RATE = 0.2
_HALF_MASK_EFFECT = 3.0
"""A gene's mask is one half where its effect is this many times the typical gene's."""


class MaskSettings(Protocol):
    mask_steps: int
    mask_size_weight: float
    mask_entropy_weight: float


def masks_of_effects(effects: np.ndarray, training_effects: np.ndarray) -> np.ndarray:
    """Masks between 0 and 1, from what each gene adds to a prediction. All are [contrast, sample, node].

    In a fitted mask, hidden genes of opposite effect cancel, so it mostly tells whether a gene agrees with the
    prediction. Here each gene is charged for its own hidden effect a, which makes the best mask

        m = argmin (1 - m)² a² + price m² = a² / (a² + price)

    The price is set by the training samples, so held-out samples do not change each other's masks.
    """
    price = _HALF_MASK_EFFECT**2 * np.square(training_effects).mean((1, 2), keepdims=True)
    squares = np.square(effects)
    return squares / (squares + price).clip(1e-30)


def node_masks(network: Predictor, data: Batch, settings: MaskSettings) -> Tensor:
    """[sample, node] between 0 and 1: the smallest, crispest mask m under which the prediction stays what it was.

        loss = distance(f(m x), f(x)) + the mean over nodes of (size_weight m + entropy_weight H(m))
        H(m) = -m log m - (1 - m) log(1 - m)

    Each sample has its own mask and loss, so its companions in the batch do not matter. No label is used.
    """
    values = torch.cat(list(data.values), 1)
    layer_sizes = [layer.shape[1] for layer in data.values]
    with torch.no_grad():
        unmasked = network(data).prediction()
    mask_logits = torch.zeros_like(values, requires_grad=True)
    optimiser = Adam([mask_logits], _LEARNING_RATE, eps=1e-12)
    for _ in range(settings.mask_steps):
        mask = mask_logits.sigmoid()
        masked_layers = (values * mask).split(layer_sizes, 1)
        masked = network(data._replace(values=masked_layers)).prediction()
        entropy = F.binary_cross_entropy_with_logits(mask_logits, mask, reduction="none")
        penalty = settings.mask_size_weight * mask + settings.mask_entropy_weight * entropy
        losses = _distance(masked, unmasked) + penalty.mean(1)
        optimiser.descend(losses.sum())
    return mask_logits.detach().sigmoid()


def _distance(masked: Tensor, unmasked: Tensor) -> Tensor:
    """[sample], from two predictions [sample, output]: their cross-entropy, or half the squared error of one output.

    Up to a constant, both are the Kullback-Leibler divergence: between classes' chances, or between unit normals.
    """
    if masked.shape[1] == 1:
        return (masked - unmasked).square().sum(1) / 2
    return F.cross_entropy(masked, unmasked.softmax(1), reduction="none")
