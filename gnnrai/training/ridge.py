"""The baseline: ridge-penalised logistic regression, tuned inside the training samples."""

import warnings
from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from gnnrai.training.folds import stratified_folds

_STRENGTHS = np.logspace(-2, 3, 8)
"""Inverse penalties, for blocks of unit total variance."""
_INNER_FOLDS = 5


def ridge_logits(
    blocks: Sequence[np.ndarray], labels: np.ndarray, donors: np.ndarray, training: np.ndarray, seed: int
) -> np.ndarray:
    """[sample, class] log-probabilities. Each block [sample, feature] gets the same total variance.

    Only the `training` rows' labels are read. Every class must be among them.
    """
    features = np.hstack([block / (np.sqrt(block[training].var(0).sum()) or 1) for block in blocks], dtype=float)
    known, groups = labels[training], donors[training]
    if features.shape[1] > len(known):
        # The solution lies in the span of the training samples, so nothing is lost.
        kernel = features @ features[training].T
        variances, axes = np.linalg.eigh(kernel[training])
        spanned = variances > 1e-9 * variances.max()
        features = kernel @ (axes[:, spanned] / np.sqrt(variances[spanned]))
    best = _tune(features[training], known, groups, seed)
    *_, logits = _path(features[training], known, features, _STRENGTHS[: best + 1])
    return logits


def _tune(features: np.ndarray, labels: np.ndarray, donors: np.ndarray, seed: int) -> int:
    """The place in `_STRENGTHS` with the least class-balanced log loss in an inner cross-validation."""
    counts, losses = np.bincount(labels), np.zeros(len(_STRENGTHS))
    folds = min(_INNER_FOLDS, counts.min(), len(set(donors)))
    inner = stratified_folds(labels, donors, folds, seed) if folds > 1 else np.zeros(len(labels))
    for held in (inner == fold for fold in np.unique(inner)):
        if len(set(labels[~held])) == len(counts):
            for place, logits in enumerate(_path(features[~held], labels[~held], features[held], _STRENGTHS)):
                losses[place] -= (logits[np.arange(held.sum()), labels[held]] / counts[labels[held]]).sum()
    return int(losses.argmin()) if losses.any() else len(_STRENGTHS) // 2


def _path(features: np.ndarray, labels: np.ndarray, new: np.ndarray, strengths: np.ndarray) -> Iterator[np.ndarray]:
    model = LogisticRegression(class_weight="balanced", warm_start=True, max_iter=200)
    for strength in strengths:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.set_params(C=strength).fit(features, labels)
        yield np.log(model.predict_proba(new).clip(1e-300))
