"""Whether a set's genes follow the outcome more than the other genes do, whatever its size and co-expression.

docs/gene-sets.md has the equations.
"""

from typing import NamedTuple

import numpy as np
import scipy

from gnnrai.stats import rotations

MIN_GENES = 5
"""A set is tested if it has this many measured genes, and leaves as many outside."""
PATTERNS = ("up", "down", "mixed")
_ROTATIONS = 2000
_LARGEST_SCORE = 3.5
"""No gene counts for more than this many standard deviations, so that one gene cannot make a set significant."""
_MAD_TO_SD = 1.4826
_BACKGROUND_GENES = 5000


class SetTests(NamedTuple):
    """By set: the p-value, and the index in `PATTERNS` of the pattern that gave it."""

    p_values: np.ndarray
    patterns: np.ndarray


def set_tests(z: np.ndarray, residuals: np.ndarray, freedom: int, members: scipy.sparse.csr_array) -> SetTests:
    """Test each row of members [set, gene], from the genes' z and their unit residuals [row, gene].

    A set's mean score must be unusual in two ways, and the larger p counts. Rotations of the outcome keep the set's
    co-expression. Random sets of its size keep the cohort's real effects.
    """
    sizes = members.sum(1)
    averages = (scipy.sparse.diags_array(1 / sizes) @ members).astype("float32")
    correlations = rotations.correlations(z, freedom)
    scores = _scores(correlations[None])[:, 0]
    observed = scores @ averages.T

    blocks = rotations.null_draws(correlations, residuals, _ROTATIONS)
    rotated = np.hstack([[draws @ averages.T for draws in _scores(block)] for block in blocks])
    by_rotation = rotations.upper_tail(observed, rotated.mean(1), rotated.std(1), scipy.stats.skew(rotated, 1))
    by_sampling = _among_random_sets(observed, scores, sizes)

    p_values = np.maximum(by_rotation, by_sampling)
    return SetTests(best_of(p_values), p_values.argmin(0))


def best_of(p_values: np.ndarray) -> np.ndarray:
    """The least of several tests' p-values [test, set], corrected for the choice: 1 - (1 - p)^tests (Šidák)."""
    return -np.expm1(len(p_values) * np.log1p(-p_values.min(0).clip(max=1 - 1e-12)))


def _scores(statistics: np.ndarray) -> np.ndarray:
    """[pattern, draw, gene]: each gene's distance from the typical gene of its draw, as is, negated and squared.

    Each is centred on its mean over all genes. Otherwise a large set would differ between draws as its layer does.
    """
    background = statistics[:, :: 1 + statistics.shape[1] // _BACKGROUND_GENES]
    centre = np.median(background, axis=1, keepdims=True)
    spread = _MAD_TO_SD * np.median(np.abs(background - centre), axis=1, keepdims=True)
    distance = ((statistics - centre) / spread.clip(1e-9)).clip(-_LARGEST_SCORE, _LARGEST_SCORE)
    scores = np.stack([distance, -distance, distance**2])
    return scores - scores.mean(2, keepdims=True)


def _among_random_sets(observed: np.ndarray, scores: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """[pattern, set]: the chance of such a mean in m of the G genes, drawn without replacement."""
    genes = scores.shape[1]
    shrinkage = (genes - sizes) / (sizes * (genes - 1))
    spread = scores.std(1, keepdims=True) * np.sqrt(shrinkage)
    skew = scipy.stats.skew(scores, 1, keepdims=True) * (genes - 2 * sizes) / ((genes - 2) * sizes * np.sqrt(shrinkage))
    return rotations.upper_tail(observed, np.zeros(()), spread, skew)
