"""A support vector machine, with a linear or a Gaussian kernel. It classifies, regresses or, for survival, ranks."""

from itertools import product

import numpy as np
from scipy.optimize import minimize
from sklearn.metrics.pairwise import linear_kernel, rbf_kernel
from sklearn.svm import SVC, SVR

from gnnrai.data.tasks.outcome import Outcome
from gnnrai.models.fit import FitInput
from gnnrai.models.peers.tuning import tuned_logits

_COSTS = (0.1, 0.3, 1, 3, 10, 30)


def svm(fit: FitInput) -> np.ndarray:
    return tuned_logits(fit, _candidates)


def _candidates(features: np.ndarray, outcome: Outcome, new: np.ndarray) -> np.ndarray:
    count = len(features)
    everyone = np.vstack([features, new]) / (np.sqrt(features.var(0).sum()) or 1)
    kernels = [linear_kernel(everyone, everyone[:count]), rbf_kernel(everyone, everyone[:count], gamma=0.5)]
    candidates = []
    for kernel, cost in product(kernels, _COSTS):
        if outcome.is_categorical:
            machine = SVC(C=cost, kernel="precomputed", class_weight="balanced").fit(kernel[:count], outcome.groups)
            scores = machine.decision_function(kernel[count:])
        elif outcome.is_relative:
            scores = kernel[count:] @ ranking_weights(kernel[:count], cost, **outcome.loss_terms())
        else:
            machine = SVR(C=cost, kernel="precomputed").fit(kernel[:count], outcome.targets()[:, -1])
            scores = machine.predict(kernel[count:])
        candidates.append(scores if scores.ndim > 1 else outcome.as_logits(scores[:, None]))
    return np.array(candidates)


def ranking_weights(kernel: np.ndarray, cost: float, times: np.ndarray, events: np.ndarray) -> np.ndarray:
    """The a for which the risks r = K a minimise the ranking loss of Pölsterl et al. (2015):

        a' K a / 2 + cost n / pairs * the sum over comparable pairs of max(0, 1 - (r[i] - r[j]))² / 2

    A pair is comparable if i had the event before j's time. The search is in the kernel's principal components.
    """
    earlier, later = np.nonzero(events[:, None] & (times[:, None] < times))
    count = len(times)
    weight = cost * count / max(1, len(earlier))
    variances, axes = np.linalg.eigh(kernel.astype(float))
    spanned = variances > 1e-6 * variances.max()
    lengths = np.sqrt(variances[spanned])
    components = axes[:, spanned] * lengths

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        risks = components @ weights
        shortfalls = (1 - risks[earlier] + risks[later]).clip(0)
        by_risk = np.bincount(later, shortfalls, count) - np.bincount(earlier, shortfalls, count)
        loss = (weights @ weights + weight * shortfalls @ shortfalls) / 2
        return loss, weights + weight * by_risk @ components

    best = minimize(loss_and_gradient, np.zeros(len(lengths)), jac=True, method="L-BFGS-B", tol=1e-6).x
    return axes[:, spanned] @ (best / lengths)
