"""Ridge-penalised regressions. Each minimises a summed loss plus |weights|² / (2 strength) at several strengths."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import scipy

from gnnrai.stats.least_squares import ridge_weights

Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]
"""From logits [sample, output] to the loss summed over the samples, and its gradient."""
_LARGEST_DECOMPOSED = 1500
_CENTRED = 1e-6
_OPTIONS = {"maxiter": 200, "ftol": 1e-7}


class Linear(NamedTuple):
    """logits = features @ weights + bias, with weights [feature, output] and bias [output]."""

    weights: np.ndarray
    bias: np.ndarray

    def logits(self, features: np.ndarray) -> np.ndarray:
        return features @ self.weights + self.bias


def descended_path(features: np.ndarray, loss: Loss, coding: np.ndarray, strengths: np.ndarray) -> Iterator[Linear]:
    """By L-BFGS, for logits = (features @ weights + bias) @ coding [column, output].

    Each fit starts from the one before. The features are never copied, and are multiplied in their own precision.
    """
    precision = features.dtype
    centre = features.mean(0, dtype=float)
    # The bias is the weight of a constant feature. If that is as large as the others, fewer steps are needed.
    constant = 1 / np.sqrt(features.shape[1])

    def unpacked(parameters: np.ndarray) -> Linear:
        rows = parameters.reshape(-1, len(coding))
        return Linear(rows[:-1], constant * rows[-1] - centre @ rows[:-1])

    def penalised(parameters: np.ndarray, strength: float) -> tuple[float, np.ndarray]:
        weights, bias = unpacked(parameters)
        value, by_logit = loss((features @ weights.astype(precision) + bias) @ coding)
        by_column = by_logit @ coding.T
        total = by_column.sum(0)
        by_weight = (by_column.T.astype(precision) @ features).T - np.outer(centre, total) + weights / strength
        return value + np.square(weights).sum() / (2 * strength), np.append(by_weight, constant * total)

    parameters = np.zeros((features.shape[1] + 1) * len(coding))
    for strength in strengths:
        parameters = scipy.optimize.minimize(penalised, parameters, strength, "L-BFGS-B", jac=True, options=_OPTIONS).x
        weights, bias = unpacked(parameters)
        yield Linear(weights @ coding, bias @ coding)


def hazard_path(features: np.ndarray, loss: Loss, strengths: np.ndarray) -> Iterator[Linear]:
    """The second logit is the log hazard ratio against the mean sample, and the first is always zero."""
    # Cox's loss has no slope in the bias, which therefore stays where it starts.
    return descended_path(features, loss, np.array([[0.0, 1.0]]), strengths)


def least_squares_path(features: np.ndarray, values: np.ndarray, strengths: np.ndarray) -> Iterator[Linear]:
    """With the centred features as U S V', the weights are V S / (S² + 1 / strength) U' values."""
    centre = features.mean(0)
    deviations = values - values.mean()
    if min(features.shape) > _LARGEST_DECOMPOSED or features.dtype == np.float32:
        # Tuning passes features that are centred already, and too large to copy.
        centred = features if np.abs(centre).max() < _CENTRED else features - centre
        by_strength = ridge_weights(centred, deviations[:, None].astype(features.dtype), 1 / strengths)
    else:
        left, singular, right = np.linalg.svd(features - centre, full_matrices=False)
        shrunk = singular / (singular**2 + 1 / strengths[:, None]) * (left.T @ deviations)
        by_strength = (shrunk @ right)[:, :, None]
    for weights in by_strength:
        yield Linear(weights, values.mean() - centre @ weights)
