"""Ridge-penalised regression under an outcome's own loss, tuned inside the training samples."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from gnnrai import arrays
from gnnrai.data.tasks.outcome import Outcome
from gnnrai.models.folds import inner_folds
from gnnrai.models.losses import calibrate, numpy_loss, objective_of
from gnnrai.stats.least_squares import remove_in_place, slopes
from gnnrai.stats.ridge import Linear

_STRENGTHS = np.logspace(-2, 3, 11)
"""Inverse penalties, for blocks of unit total variance."""
_LARGEST_KERNEL = 1500
_MOST_IN_DOUBLE_PRECISION = 2**22


def block_scales(blocks: Sequence[np.ndarray], training: np.ndarray) -> np.ndarray:
    """Per feature, the factor that gives each block [sample, feature] a total variance of 1."""
    spreads = [np.sqrt(_total_variance(block, training)) or 1 for block in blocks]
    return 1 / np.repeat(np.array(spreads, float), [block.shape[1] for block in blocks])


def _total_variance(block: np.ndarray, training: np.ndarray) -> float:
    return float(sum(block[training, columns].var(0).sum() for columns in arrays.blocks(*block.shape[::-1])))


def _scaled(blocks: Sequence[np.ndarray], training: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """The training rows of the blocks side by side. A tall table is kept in single precision, to halve the work."""
    places = np.flatnonzero(training)
    is_tall = len(places) >= _LARGEST_KERNEL and len(places) * len(scales) > _MOST_IN_DOUBLE_PRECISION
    features = np.empty((len(places), len(scales)), "float32" if is_tall else float)
    for rows in arrays.blocks(*features.shape):
        features[rows] = np.hstack([block[places[rows]] for block in blocks]) * scales
    return features


def ridge_model(
    blocks: Sequence[np.ndarray],
    outcome: Outcome,
    donors: np.ndarray,
    training: np.ndarray,
    seed: int,
    adjusters: np.ndarray | None = None,
    calibrated: bool = False,
) -> Linear:
    """For the blocks side by side, from the `training` rows alone. `adjusters` were regressed out of the blocks.

    Folds that choose different penalties give logits of very different sizes and levels, which cannot be pooled. If
    `calibrated`, the logits are scaled and shifted to suit the inner folds, as those of every other method are.
    """
    scales = block_scales(blocks, training)
    features = _scaled(blocks, training, scales)
    outcome = outcome.take(training)
    removed = np.ones((len(features), 1))
    if adjusters is not None:
        removed = np.hstack([removed, adjusters[training]])

    def fit(columns: np.ndarray) -> Linear:
        best, out_of_fold_scores = _tune(columns, outcome, donors[training], removed, seed)
        model = list(_path(columns, outcome, _STRENGTHS[: best + 1]))[-1]
        if not calibrated or out_of_fold_scores is None:
            return model
        gain, bias = calibrate(out_of_fold_scores, outcome)
        return Linear(gain * model.weights, bias - gain * columns.mean(0, dtype=float) @ model.weights)

    if len(features) >= min(features.shape[1], _LARGEST_KERNEL):
        weights, bias = fit(features)
        return Linear(scales[:, None] * weights, bias)
    # The solution lies in the span of the training samples, so nothing is lost by fitting their principal components.
    variances, axes = np.linalg.eigh(features @ features.T)
    spanned = variances > 1e-9 * variances.max()
    lengths = np.sqrt(variances[spanned])
    weights, bias = fit(axes[:, spanned] * lengths)
    return Linear(scales[:, None] * (features.T @ (axes[:, spanned] / lengths @ weights)), bias)


def _path(features: np.ndarray, outcome: Outcome, strengths: np.ndarray) -> Iterator[Linear]:
    return outcome.ridge_path(features, strengths, numpy_loss(outcome))


def _tune(
    features: np.ndarray, outcome: Outcome, donors: np.ndarray, removed: np.ndarray, seed: int
) -> tuple[int, np.ndarray | None]:
    """The place in `_STRENGTHS` with the least loss in an inner cross-validation, and its scores there.

    The scores are logits without the intercept, whose size depends on the penalty.
    The search ends when the loss has risen twice, since weak penalties are the slow ones to fit.
    """
    folds = inner_folds(outcome, donors, seed)
    if not folds:
        return len(_STRENGTHS) // 2, None
    objective = objective_of(outcome)
    scorers = [objective.take(torch.as_tensor(held_out)) for held_out in folds]

    def held_out_scores(held_out: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        by_removed = slopes(features, removed, ~held_out)
        adjusted = features[~held_out]
        remove_in_place(adjusted, removed[~held_out], by_removed)
        for model in _path(adjusted, outcome.take(~held_out), _STRENGTHS):
            weights = model.weights.astype(features.dtype)
            yield (features @ weights - removed @ (by_removed @ weights))[held_out], model.bias

    losses: list[float] = []
    scores = np.zeros((len(_STRENGTHS), len(features), outcome.outputs))
    for place, by_fold in enumerate(zip(*map(held_out_scores, folds), strict=True)):
        losses.append(0)
        for held_out, scorer, (of_fold, bias) in zip(folds, scorers, by_fold, strict=True):
            scores[place, held_out] = of_fold
            losses[-1] += scorer.total(torch.tensor(of_fold + bias).float()).item()
        if len(losses) > 2 and min(losses[-2:]) > min(losses):
            break
    best = int(np.argmin(losses))
    return best, scores[best]
