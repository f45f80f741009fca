"""The baseline: ridge-penalised logistic or Cox regression, tuned inside the training samples."""

import warnings
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from gnnrai.data.design import Outcome
from gnnrai.nn.objective import Objective
from gnnrai.training.folds import stratified_folds

_STRENGTHS = np.logspace(-2, 3, 11)
"""Inverse penalties, for blocks of unit total variance."""
_INNER_FOLDS = 5


def ridge_logits(
    blocks: Sequence[np.ndarray],
    outcome: Outcome,
    donors: np.ndarray,
    training: np.ndarray,
    seed: int,
    adjusters: np.ndarray | None = None,
) -> np.ndarray:
    """[sample, class] logits. Each block [sample, feature] gets the same total variance.

    Only the `training` rows' outcomes are read. `adjusters` are the columns that were regressed out of the blocks.
    """
    features = np.hstack([block / (np.sqrt(block[training].var(0).sum()) or 1) for block in blocks], dtype=float)
    if features.shape[1] > training.sum():
        # The solution lies in the span of the training samples, so nothing is lost.
        kernel = features @ features[training].T
        variances, axes = np.linalg.eigh(kernel[training])
        spanned = variances > 1e-9 * variances.max()
        features = kernel @ (axes[:, spanned] / np.sqrt(variances[spanned]))
    removed = np.column_stack([np.ones(len(features)), *([] if adjusters is None else [adjusters])])
    known = outcome.take(training)
    best = _tune(features[training], known, donors[training], removed[training], seed)
    *_, logits = _path(features[training], known, features, _STRENGTHS[: best + 1])
    return logits


def _tune(features: np.ndarray, outcome: Outcome, donors: np.ndarray, removed: np.ndarray, seed: int) -> int:
    """The place in `_STRENGTHS` with the least loss in an inner cross-validation.

    The search ends when the loss has risen twice, since weak penalties are the slow ones to fit.
    """
    counts = np.bincount(outcome.labels[outcome.labels >= 0])
    folds, objective = min(_INNER_FOLDS, counts.min(), len(set(donors))), Objective.of(outcome, len(counts))
    inner = stratified_folds(outcome.strata, donors, folds, seed) if folds > 1 else np.zeros(len(donors))
    paths = []
    for held in (inner == fold for fold in np.unique(inner)):
        if len(set(outcome.labels[~held]) - {-1}) == len(counts):
            # Residuals of one regression lean against each other, so each inner fold regresses on its own.
            own = features - removed @ np.linalg.lstsq(removed[~held], features[~held], rcond=1e-9)[0]
            paths.append((torch.as_tensor(held), _path(own[~held], outcome.take(~held), own[held], _STRENGTHS)))
    losses: list[float] = []
    while paths and len(losses) < len(_STRENGTHS) and (len(losses) < 3 or min(losses[-2:]) <= min(losses)):
        losses.append(sum(_loss(objective.take(held), torch.tensor(next(path)).float()).item() for held, path in paths))
    return int(np.argmin(losses)) if losses else len(_STRENGTHS) // 2


def _loss(objective: Objective, logits: torch.Tensor) -> torch.Tensor:
    return objective.per_head(logits[:, None], torch.ones(len(logits), 1, dtype=torch.bool))[0] * len(logits)


def _path(features: np.ndarray, outcome: Outcome, new: np.ndarray, strengths: np.ndarray) -> Iterator[np.ndarray]:
    """The `new` samples' logits at each strength, each fit starting from the one before."""
    if outcome.times is not None:
        weights = np.zeros(features.shape[1])
        for strength in strengths:
            weights = cox_weights(features, outcome, 1 / strength, weights)
            yield np.outer((new - features.mean(0)) @ weights, [0, 1])
        return
    model = LogisticRegression(class_weight="balanced", warm_start=True, max_iter=200)
    for strength in strengths:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.set_params(C=strength).fit(features, outcome.labels)
        scores = model.decision_function(new)
        yield scores if scores.ndim > 1 else np.outer(scores, [0, 1])


def cox_weights(features: np.ndarray, outcome: Outcome, penalty: float, start: np.ndarray) -> np.ndarray:
    """Minimise Cox's loss plus penalty / 2 times the squared weights."""
    objective = Objective.of(outcome, 2)

    @torch.enable_grad()
    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = torch.tensor(np.outer(features @ weights, [0, 1]), requires_grad=True)
        loss = _loss(objective, logits)
        slope = torch.autograd.grad(loss, logits)[0][:, 1].numpy()
        return loss.item() + penalty / 2 * weights @ weights, slope @ features + penalty * weights

    return minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options={"maxiter": 200, "ftol": 1e-7}).x
