"""Choosing among a peer's candidates inside the training samples."""

from collections.abc import Callable

import numpy as np

from gnnrai.data.tasks.outcome import Outcome
from gnnrai.models.fit import FitInput
from gnnrai.models.folds import inner_folds
from gnnrai.models.losses import calibrate
from gnnrai.models.ridge import block_scales
from gnnrai.stats.least_squares import residuals

Candidates = Callable[[np.ndarray, Outcome, np.ndarray], np.ndarray]
"""From training features, their outcome and new features, to the new samples' scores [candidate, sample, output]."""


def tuned_logits(fit: FitInput, candidates: Candidates) -> np.ndarray:
    """From the candidate whose out-of-fold scores follow the outcome best. The features are ridge's."""
    _, inputs = fit.preprocess(standardise=True)
    training = fit.training
    blocks = [inputs.covariates, *inputs.values]
    removed = np.column_stack([np.ones(len(training)), inputs.adjusters])
    features = (np.hstack(blocks) * block_scales(blocks, training)).astype("float32")
    features = residuals(features, removed, training)
    outcome = fit.outcome.take(training)
    scores = candidates(features[training], outcome, features)

    out_of_fold = np.zeros((len(scores), training.sum(), outcome.outputs))
    for held_out in inner_folds(outcome, fit.donors[training], fit.seed):
        inner = residuals(features[training], removed[training], ~held_out)
        out_of_fold[:, held_out] = candidates(inner[~held_out], outcome.take(~held_out), inner[held_out])
    return best_calibrated(scores, out_of_fold, outcome)


def best_calibrated(scores: np.ndarray, out_of_fold: np.ndarray, outcome: Outcome) -> np.ndarray:
    """Both arrays are [candidate, sample, output]. `out_of_fold` and `outcome` hold the training samples alone."""
    centred = out_of_fold - out_of_fold.mean(1, keepdims=True)
    agreement = (centred * outcome.targets()).sum((1, 2)) / np.linalg.norm(centred, axis=(1, 2)).clip(1e-12)
    best = agreement.argmax()
    gain, bias = calibrate(out_of_fold[best], outcome)
    return gain * scores[best] + bias
