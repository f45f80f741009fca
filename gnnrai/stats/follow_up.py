"""The order in which to follow features up: by an estimate of each one's true z. docs/significance.md derives it.

    estimate = own trust * z + pattern trust * pattern + the sum over the other sources of trust * source

The trusts are those that best predict one part of the study from the rest, within each layer.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gnnrai.stats.feature_tests import FeatureTests
from gnnrai.stats.side_information import Links, Noise, Outside

LEAST_FEATURES = 30
"""A smaller layer has too few features to learn from, and is ranked by its own tests."""
_MOST_DEMOTION = 1.75
_CLEAR_Z = 4
_SCORE_POWER = 7
_SCORE_LEADERS = 5
_SPLITS = 12
_HELD_OUT_SHARE = 0.25
_USUAL_TRUSTS = np.array([0.2, 0.4])
"""In a feature's own z and in the pattern, before the data are seen."""
_SCALE_DOUBT = 1 / 3
_BALANCE_DOUBT = 0.05
_SOURCE_DOUBT = 0.2
_LEAST_OWN_TRUST = 0.05
_LEAST_OWN_SHARE = 0.2
_CLEAR_TRUST = 3
"""In standard errors. A source with less is not used."""


class Priorities(NamedTuple):
    """shares: [source, feature], what the pattern, and then each other source, adds to the size of a feature's own z.

    trusts: [source], on a scale on which the feature's own z and the pattern have 1 together.
    """

    shares: np.ndarray
    trusts: np.ndarray


def priorities(z: np.ndarray, noise: Noise, layer: np.ndarray, sources: Sequence[Links | Outside]) -> Priorities:
    """For the features at the positions `layer`, from all features' z, which is 0 where there is none."""
    if len(layer) < LEAST_FEATURES:
        return Priorities(np.zeros((1 + len(sources), len(layer))), np.zeros(1 + len(sources)))
    predictors = _predictors(z[None], np.zeros((1, len(z))), noise, layer, sources)[:, 0]
    trusts = _trusts(z, predictors, noise, layer, sources)
    trusts /= trusts[:2].sum()

    own = z[layer]
    predictors[1] -= own
    return Priorities(np.sign(own) * trusts[1:, None] * predictors[1:], trusts[1:])


def limited(shares: np.ndarray, z: np.ndarray) -> np.ndarray:
    """Shares [source, ...], scaled down where together they would take too much from a feature's own z.

    So a lone strong feature stays on top. The limit falls once a z is too large to be luck.
    """
    limit = _MOST_DEMOTION * _CLEAR_Z / np.abs(z).clip(_CLEAR_Z)
    return shares * limit / np.maximum(-shares.sum(0), limit)


def with_pattern(tests: FeatureTests, layer: np.ndarray) -> np.ndarray:
    """[contrast, feature]: the estimate from the features' own z and the pattern alone."""
    noise = Noise(tests.residuals, tests.residual_freedom).condensed()
    z = np.nan_to_num(tests.z)
    shares = np.array([priorities(of_contrast, noise, layer, []).shares[0] for of_contrast in z])
    return z[:, layer] + np.sign(z[:, layer]) * shares


def _predictors(
    z: np.ndarray, spent: np.ndarray, noise: Noise, layer: np.ndarray, sources: Sequence[Links | Outside]
) -> np.ndarray:
    """[predictor, split, feature] from z [split, feature]: z itself, the pattern, and the sources."""
    own = z[:, layer]
    predictors = [own, _pattern(own, spent[:, layer], noise.residuals[:, layer], noise.freedom)]
    for source in sources:
        if isinstance(source, Links):
            predictors.append((source.averaging @ z.T).T[:, layer])
        elif source.is_signed:
            predictors.append(np.broadcast_to(source.values[layer], own.shape))
        else:
            predictors.append(source.values[layer] * own)
    return np.array(predictors, "float32")


def _pattern(z: np.ndarray, spent: np.ndarray, residuals: np.ndarray, freedom: int) -> np.ndarray:
    """[split, feature]: the z that each feature's covariance with a score of the strongest other features predicts.

    The score weighs features by a high power of their z, in which the few leading ones count alike. Covariances are
    taken among the residuals (Haufe et al. 2014), without the draw of noise that each split has `spent`.
    """
    cap = np.partition(np.abs(z), -_SCORE_LEADERS, axis=1)[:, [-_SCORE_LEADERS]].clip(1e-12)
    weights = ((z / cap).clip(-1, 1) ** _SCORE_POWER).astype("float32")
    covariances = (weights @ residuals.T) @ residuals - weights
    spent_terms = spent * weights
    covariances -= spent * (spent_terms.sum(1, keepdims=True) - spent_terms) / freedom
    slopes = (covariances * z).sum(1) / (covariances**2).sum(1).clip(1e-12)
    return slopes.clip(0)[:, None] * covariances


def _trusts(
    z: np.ndarray,
    predictors: np.ndarray,
    noise: Noise,
    layer: np.ndarray,
    sources: Sequence[Links | Outside],
) -> np.ndarray:
    """Regress a held-out part's z on the rest's predictors.

    With e a draw of the features' correlated noise, and h the held-out share, sqrt(1 - h) z + sqrt(h) e and
    sqrt(h) z - sqrt(1 - h) e are independent, as the z of two parts of the samples would be. So a source earns no
    trust by sharing a feature's noise.
    """
    draws = noise.draws(_SPLITS)
    draws = np.vstack([draws, -draws])
    kept = np.sqrt(1 - _HELD_OUT_SHARE)
    held_out = np.sqrt(_HELD_OUT_SHARE)
    known = _predictors(kept * z + held_out * draws, draws, noise, layer, sources).reshape(len(predictors), -1)
    targets = (held_out * z - kept * draws)[:, layer].ravel() * kept / held_out
    products = known.astype(float) @ known.T / len(draws)
    scores = known @ targets / len(draws)
    shared_noise = (predictors @ noise.residuals[:, layer].T).astype(float)
    score_covariance = shared_noise @ shared_noise.T

    sizes = np.sqrt((predictors[2:] ** 2).mean(1))
    doubts = _SOURCE_DOUBT * z[layer].std() / np.where(sizes > 0, sizes, np.inf)
    is_alike = np.array([isinstance(source, Links) and source.alike for source in sources], bool)
    while True:
        trusts, errors = _posterior(products, scores, score_covariance, doubts)
        support = np.where(is_alike, trusts[2:], np.abs(trusts[2:])) / errors[2:].clip(1e-12)
        is_unclear = (doubts > 0) & (support < _CLEAR_TRUST)
        if not is_unclear.any():
            break
        doubts[np.where(is_unclear, support, np.inf).argmin()] = 0
    trusts[1] = max(trusts[1], 0)
    trusts[0] = max(trusts[0], _LEAST_OWN_TRUST, trusts[1] * _LEAST_OWN_SHARE / (1 - _LEAST_OWN_SHARE))
    return trusts


def _posterior(
    products: np.ndarray, scores: np.ndarray, score_covariance: np.ndarray, source_doubts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The trusts' means and standard errors, where scores ~ N(products * trusts, score covariance).

    Co-expressed features count as few observations in that covariance, so a small study stays near the usual trusts.
    """
    usual = np.append(_USUAL_TRUSTS, np.zeros(len(source_doubts)))
    deviations = np.diag([0, 0, *source_doubts])
    deviations[0, :2] = _SCALE_DOUBT * _USUAL_TRUSTS
    deviations[1, :2] = [_BALANCE_DOUBT, -_BALANCE_DOUBT]
    prior = deviations.T @ deviations
    gain = prior @ products @ np.linalg.pinv(products @ prior @ products + score_covariance, hermitian=True)
    variances = np.diag(prior - gain @ products @ prior)
    return usual + gain @ (scores - products @ usual), np.sqrt(variances.clip(0))
