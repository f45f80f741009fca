"""Regression under priors that trust the graph, or a few strong genes, or neither.

Under one prior the weights are w = S D u, where u is ridge regression on the features X S D. S smooths over the graph
or is the identity. D is diagonal: constant, or each feature's absolute correlation with the outcome. One
decomposition gives every penalty. The priors and penalties are then averaged by how well they predict in inner folds,
which lets the data decide whether the graph helps.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from gnnrai.arrays import blocks, side_by_side
from gnnrai.data.tasks.outcome import Outcome
from gnnrai.models.folds import inner_folds
from gnnrai.models.losses import calibrate
from gnnrai.stats.least_squares import remove_in_place, residuals, ridge_weights, slopes

PENALTIES = np.logspace(-1, 2.5, 8)
"""For features whose variances add up to 1."""
SHARPNESS = (0, 2)
"""Powers of a feature's correlation with the outcome, to which its prior variance is proportional."""
PLAIN_SHARE = 0.4
"""What the first prior, plain ridge, always keeps. In a small cohort another can lead by chance."""

Smoother = Callable[[np.ndarray], np.ndarray]
"""A symmetric linear map of [node, ...] that spreads values over a graph."""


class Layer(NamedTuple):
    """values: [sample, node], zero where the layer is not `present`."""

    values: np.ndarray
    present: np.ndarray
    smoother: Smoother | None


class Solution(NamedTuple):
    """weights: [node, output] per layer. expected: [layer, known column, output]. bias: [output]. See `LinearPath`.

    out_of_fold_logits: [sample, output], each training sample's logits from a solution that left out its inner fold.
    """

    weights: list[np.ndarray]
    expected: np.ndarray
    bias: np.ndarray
    out_of_fold_logits: np.ndarray


def solve(
    layers: Sequence[Layer],
    known_columns: np.ndarray,
    outcome: Outcome,
    offset: np.ndarray,
    donors: np.ndarray,
    seed: int,
) -> Solution:
    """All arguments hold training samples alone.

    The genes explain what the `known_columns` [sample, column] leave, of which the first is 1. The result is scaled
    to suit the loss when it is added to the logits `offset` [sample, output].
    """
    targets = outcome.targets()
    everyone = np.ones(len(targets), bool)
    folds = inner_folds(outcome, donors, seed)
    by_prior = _fit_priors([layer._replace(smoother=None) for layer in layers], known_columns, targets, folds)
    if any(layer.smoother for layer in layers):
        by_prior += _fit_priors(layers, known_columns, targets, folds)

    inner_predictions = np.array([fitted.inner_predictions for fitted in by_prior])
    errors = np.square(inner_predictions - residuals(targets, known_columns, everyone)).sum((2, 3))
    shares = _shares(errors, len(set(donors)))
    out_of_fold_scores = np.tensordot(shares, inner_predictions, 2)
    gain, bias = calibrate(out_of_fold_scores, outcome, offset)

    parts = [
        fitted.basis.on_nodes(gain * np.tensordot(share, fitted.weights, 1))
        for share, fitted in zip(shares, by_prior, strict=True)
    ]
    weights = [np.sum(of_layer, axis=0) for of_layer in zip(*parts, strict=True)]
    expected = [
        slopes(layer.values @ of_layer.astype(layer.values.dtype), known_columns, layer.present)
        for layer, of_layer in zip(layers, weights, strict=True)
    ]
    return Solution(weights, np.array(expected), bias, gain * out_of_fold_scores + bias)


def _shares(errors: np.ndarray, donors: int) -> np.ndarray:
    """[prior, penalty], in proportion to the Gaussian likelihood: squared error ^ (-donors / 2)."""
    log_likelihood = -donors / 2 * np.log(errors + 1e-12)
    shares = (1 - PLAIN_SHARE) * softmax(log_likelihood)
    shares[0] += PLAIN_SHARE * softmax(log_likelihood[0])
    return shares


class _Basis(NamedTuple):
    """Turns the layers' values into features: smoothed where there is a smoother, and then multiplied by `scales`."""

    smoothers: list[Smoother | None]
    scales: list[np.ndarray]

    def on_nodes(self, weights: np.ndarray) -> list[np.ndarray]:
        """Weights of the features, as weights of each layer's own values."""
        ends = np.cumsum([len(scale) for scale in self.scales])
        result = []
        for part, scale, smoother in zip(np.split(weights, ends[:-1]), self.scales, self.smoothers, strict=True):
            scaled = part * scale[:, None]
            result.append(smoother(scaled) if smoother else scaled)
        return result


class _PriorFit(NamedTuple):
    """inner_predictions: [penalty, sample, output]. weights: [penalty, feature, output], from all samples."""

    basis: _Basis
    inner_predictions: np.ndarray
    weights: np.ndarray


def _fit_priors(
    layers: Sequence[Layer], known_columns: np.ndarray, targets: np.ndarray, folds: list[np.ndarray]
) -> list[_PriorFit]:
    """One for each sharpness. No more than one copy of the values is held beside the smoothed ones."""
    smoothed = [layer._replace(values=_smoothed(layer)) for layer in layers]
    basis = _Basis([layer.smoother for layer in layers], [_scales(layer) for layer in smoothed])
    scales = np.concatenate(basis.scales)

    predictions = np.zeros((len(SHARPNESS), len(PENALTIES), *targets.shape))
    for held_out in folds:
        by_known = [slopes(layer.values, known_columns, ~held_out & layer.present) for layer in smoothed]
        features = partial(_features, smoothed, known_columns, by_known)
        weights = _weights(features(~held_out), scales, residuals(targets, known_columns, ~held_out)[~held_out])
        predictions[:, :, held_out] = _products(features(held_out), scales[:, None] * weights)

    everyone = np.ones(len(targets), bool)
    by_known = [slopes(layer.values, known_columns, layer.present) for layer in smoothed]
    left = residuals(targets, known_columns, everyone)
    weights = _weights(_features(smoothed, known_columns, by_known, everyone), scales, left)
    return [_PriorFit(basis, *of_sharpness) for of_sharpness in zip(predictions, weights, strict=True)]


def _smoothed(layer: Layer) -> np.ndarray:
    if not layer.smoother:
        return layer.values
    smoothed = np.empty(layer.values.shape, "float32")
    for rows in blocks(len(smoothed), layer.values.shape[1]):
        smoothed[rows] = layer.smoother(layer.values[rows].T).T
    return smoothed


def _scales(layer: Layer) -> np.ndarray:
    """They give each layer a total variance of 1, which its features share equally."""
    rows = layer.present if layer.present.any() else ~layer.present
    samples, nodes = layer.values.shape
    spreads = np.concatenate([layer.values[rows, columns].std(0) for columns in blocks(nodes, samples)])
    return np.asarray(1 / (spreads * np.sqrt(nodes)).clip(1e-6), "float32")


def _features(
    layers: Sequence[Layer], known_columns: np.ndarray, by_known: list[np.ndarray], rows: np.ndarray
) -> np.ndarray:
    """A copy of the marked rows, less what the known columns predict of them with these slopes."""
    parts = []
    for layer, of_layer in zip(layers, by_known, strict=True):
        values = layer.values[rows]
        remove_in_place(values, (known_columns * layer.present[:, None])[rows], of_layer)
        parts.append(values)
    return side_by_side(parts)


def _weights(features: np.ndarray, scales: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """[sharpness, penalty, feature, output], for the features times their `scales`. It overwrites the features."""
    targets = targets.astype("float32")
    squared_lengths = (np.einsum("sf,sf->f", features, features) * scales**2).clip(1e-12)
    explained = np.square(scales * (targets.T @ features)).sum(0) / squared_lengths
    features *= scales
    weights = []
    applied = np.ones_like(scales)
    for sharpness in SHARPNESS:
        variances = explained ** (sharpness / 2)
        spreads = np.sqrt(variances * len(targets) / max(variances @ squared_lengths, 1e-12))
        features *= spreads / applied.clip(1e-30)
        applied = spreads
        weights.append(spreads[:, None] * ridge_weights(features, targets, PENALTIES))
    return np.array(weights)


def _products(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """[..., sample, output] from weights [..., feature, output], in one pass over the features."""
    return np.moveaxis(np.tensordot(features, weights, (1, -2)), 0, -2)
