"""Ridge-penalised logistic regression, for two or more classes.

    minimise  sum over samples i of weight[i] (log sum exp(logits[i]) - logits[i, label[i]]) + |w|² / (2 strength)

With two classes the first logit is always zero. The intercepts are not penalised.
"""

from collections.abc import Iterator

import numpy as np
from scipy import special

from gnnrai.stats.ridge import Linear, Loss, descended_path

_MOST_NEWTON_COLUMNS = 200
"""Beyond this, forming the Hessian costs more than the steps that it saves."""
_MOST_NEWTON_CELLS = 2**17
_MOST_STEPS = 100
_SETTLED = 1e-5
"""Newton's method ends with a step that lowers the objective by less than this."""
_SAFE_CHANGE = 0.5
"""A step that moves no log-odds further than this is sure to lower the objective."""


def logistic_path(features: np.ndarray, labels: np.ndarray, strengths: np.ndarray, balanced: bool) -> Iterator[Linear]:
    """Each fit starts from the one before. If `balanced`, every class weighs the same."""
    _, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    sample_weights = (len(codes) / (len(sizes) * sizes))[codes] if balanced else np.ones(len(codes))
    if len(sizes) > 2:
        return descended_path(features, _cross_entropy(codes, sample_weights), np.eye(len(sizes)), strengths)
    if features.shape[1] > _MOST_NEWTON_COLUMNS or features.size > _MOST_NEWTON_CELLS:
        return descended_path(features, _cross_entropy(codes, sample_weights), np.array([[0.0, 1.0]]), strengths)
    return _newton_path(features, codes, sample_weights, strengths)


def _cross_entropy(codes: np.ndarray, sample_weights: np.ndarray) -> Loss:
    samples = np.arange(len(codes))

    def loss(logits: np.ndarray) -> tuple[float, np.ndarray]:
        # With the classes on the first axis, the sums vectorise.
        shifted = logits.T.copy()
        shifted -= shifted.max(0)
        odds = np.exp(shifted)
        totals = odds.sum(0)
        errors = odds / totals
        errors[codes, samples] -= 1
        return sample_weights @ (np.log(totals) - shifted[codes, samples]), (errors * sample_weights).T

    return loss


def _newton_path(
    features: np.ndarray, is_case: np.ndarray, sample_weights: np.ndarray, strengths: np.ndarray
) -> Iterator[Linear]:
    """For two classes. A step that raises the objective is halved."""
    design = np.column_stack([features, np.ones(len(features))])
    is_penalised = np.append(np.ones(features.shape[1]), 0)

    def objective(parameters: np.ndarray, penalties: np.ndarray) -> float:
        log_odds = design @ parameters
        return float(sample_weights @ (np.logaddexp(0, log_odds) - is_case * log_odds) + penalties @ parameters**2 / 2)

    parameters = np.zeros(design.shape[1])
    for strength in strengths:
        penalties = is_penalised / strength
        for _ in range(_MOST_STEPS):
            chances = special.expit(design @ parameters)
            gradient = (sample_weights * (chances - is_case)) @ design + penalties * parameters
            curvatures = (sample_weights * chances * (1 - chances)).clip(1e-12)
            step = np.linalg.solve((design.T * curvatures) @ design + np.diag(penalties), gradient)
            is_settled = gradient @ step / 2 < _SETTLED
            while np.abs(design @ step).max() > _SAFE_CHANGE:
                if objective(parameters - step, penalties) < objective(parameters, penalties):
                    break
                step /= 2
            parameters = parameters - step
            if is_settled:
                break
        yield Linear(np.outer(parameters[:-1], [0, 1]), np.array([0, parameters[-1]]))
