"""The null hypothesis for interactions: the biodomains' effects on a single contrast only add up."""

import numpy as np

from gnnrai.data.tasks.outcome import Outcome
from gnnrai.models.losses import numpy_loss

_CLEAR_Z = 3
_MOST_STEPS = 10


def additive_basis(scores: np.ndarray, covariates: np.ndarray) -> np.ndarray:
    """Columns that let each biodomain's held-out score [sample, biodomain] act along a curve of its own."""
    bent = np.tanh(scores)
    return np.hstack([scores, bent**2 - (bent**2).mean(0), scores - bent, covariates])


def fit_additive(basis: np.ndarray, outcome: Outcome) -> np.ndarray:
    """Each sample's fitted log-odds, log hazard or value."""
    return outcome.regression(basis, numpy_loss(outcome))


def draw_outcome(fitted: np.ndarray, outcome: Outcome, donors: np.ndarray, rng: np.random.Generator) -> Outcome:
    """New outcomes under the additive model. A donor's samples share their random numbers."""
    return outcome.drawn(fitted, rng.random((2, donors.max() + 1))[:, donors])


def stepwise_statistics(terms: np.ndarray, lookalikes: np.ndarray, basis: np.ndarray, outcome: Outcome) -> np.ndarray:
    """As `score_statistics`, but a clear term joins the model before the rest are tested.

    A real interaction that is left out shows up in the tests of the pairs that share a biodomain with it.
    """
    statistics = np.empty(terms.shape[1])
    waiting = np.arange(terms.shape[1])
    for _ in range(_MOST_STEPS):
        statistics[waiting] = score_statistics(terms[:, waiting], lookalikes[waiting], basis, outcome)
        best = waiting[statistics[waiting].argmax()]
        if statistics[best] < _CLEAR_Z or len(waiting) == 1:
            break
        basis = np.column_stack([basis, 3 * terms[:, best] / terms[:, best].std()])
        waiting = waiting[waiting != best]
    return statistics


def score_statistics(terms: np.ndarray, lookalikes: np.ndarray, basis: np.ndarray, outcome: Outcome) -> np.ndarray:
    """For each of terms [sample, pair], the score test for adding it to the additive model.

    z = sum(slope * t) / sqrt(sum(curvature * t²)), where t is what the term's weighted regression on the basis and on
    its own lookalikes [pair, sample, term] leaves.
    """
    slopes, curvatures = outcome.score_terms(fit_additive(basis, outcome))
    root = np.sqrt(curvatures)[:, None]

    def left_by(design: np.ndarray, values: np.ndarray) -> np.ndarray:
        return values - design @ (np.linalg.pinv(design * root, rcond=1e-8) @ (values * root))

    additive = np.column_stack([np.ones(len(basis)), basis])
    of_each_pair = left_by(additive, terms).T[..., None]
    unexplained = left_by(left_by(additive, lookalikes), of_each_pair)[..., 0].T
    return slopes @ unexplained / np.sqrt(curvatures @ unexplained**2).clip(1e-12)
