"""The elastic net (Zou and Hastie 2005), on the outcome's least-squares targets or, for survival, under Cox's loss."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet, enet_path

from gnnrai.data.tasks.outcome import Outcome
from gnnrai.models.fit import FitInput
from gnnrai.models.peers.tuning import tuned_logits

_L1_SHARES = (0.05, 0.5)
_PENALTIES = np.geomspace(0.7, 0.005, 12)
"""As shares of the least penalty that leaves no feature in."""
_REWEIGHTINGS = 2
_LEAST_CURVATURE = 0.01
_COX_PENALTIES = 9
"""Beyond these, the partial likelihood of more features than events has no useful maximum."""


def elastic_net(fit: FitInput) -> np.ndarray:
    return tuned_logits(fit, _candidates)


def _candidates(features: np.ndarray, outcome: Outcome, new: np.ndarray) -> np.ndarray:
    if outcome.is_relative:
        return outcome.as_logits(_reweighted_path(features, outcome, new)[..., None])
    targets = outcome.targets().T
    if outcome.contrasts.shape[1] == 1:
        return outcome.as_logits(_path(features, targets[-1], new)[..., None])
    return np.stack([_path(features, target, new) for target in targets], 2)


def _path(features: np.ndarray, target: np.ndarray, new: np.ndarray) -> np.ndarray:
    """[candidate, new sample]"""
    target = ((target - target.mean()) / (target.std() or 1)).astype(features.dtype)
    largest = max(np.abs(target @ features).max() / len(target), 1e-9)
    weights = []
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for share in _L1_SHARES:
            weights.append(
                enet_path(features, target, l1_ratio=share, alphas=_PENALTIES * largest / share, tol=1e-3)[1]
            )
    return (new @ np.hstack(weights)).T


def _reweighted_path(features: np.ndarray, outcome: Outcome, new: np.ndarray) -> np.ndarray:
    """[candidate, new sample], as glmnet solves it (Simon et al. 2011), with each penalty starting from the last.

    Each step is the elastic net of risk + slope / curvature, weighted by the log likelihood's curvature.
    """
    features = np.asfortranarray(features)
    count = len(features)
    largest = max(np.abs(outcome.score_terms(np.zeros(count))[0] @ features).max(), 1e-9)
    scores = []
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for share in _L1_SHARES:
            model = ElasticNet(l1_ratio=share, warm_start=True, tol=1e-3)
            risks = np.zeros(count)
            for penalty in np.repeat(_PENALTIES[:_COX_PENALTIES], _REWEIGHTINGS):
                slopes, curvatures = outcome.score_terms(risks)
                curvatures = curvatures.clip(_LEAST_CURVATURE)
                model.alpha = penalty * largest / share / curvatures.sum()
                model.fit(features, risks + slopes / curvatures, sample_weight=curvatures)
                risks = features @ model.coef_
                scores.append(new @ model.coef_)
    return np.array(scores[_REWEIGHTINGS - 1 :: _REWEIGHTINGS])
