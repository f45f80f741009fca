"""What is known of a feature beside its own test: the tests of linked features, and outside evidence.

Linked features share noise as well as signal. `residuals` [row, feature] has columns of unit length, whose products
estimate the correlations between the features' z, and so tell the two apart.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy

from gnnrai.stats.feature_tests import passes, unit_length

NEIGHBOURS = 10
_MOST_CANDIDATES = 4000
_MOST_ROWS = 600
_EMPTY_LINKS = 3
"""A mean over links counts this many more with a z of 0, so that one neighbour says less than twenty."""
_CLEAR_CORRELATION = 3
"""In standard errors."""
_MOST_CORRELATION = 0.99
_MOST_Z = 5
_MOST_EVIDENCE = 4
_LEAST_COMPARED = 30
_LISTS_AGREE = 0.9


class Noise(NamedTuple):
    """The features' residuals [row, feature], and how many of the rows are independent."""

    residuals: np.ndarray
    freedom: int

    def draws(self, count: int) -> np.ndarray:
        """[draw, feature]: what the features' z could be without any effect. They are the same at every call."""
        return np.random.default_rng(0).standard_normal((count, len(self.residuals)), "float32") @ self.residuals

    def condensed(self) -> "Noise":
        """With many rows, sums of them under random signs, which keep the correlations to within about 0.04."""
        rows = len(self.residuals)
        if rows <= _MOST_ROWS:
            return self
        signs = np.random.default_rng(0).choice([-1, 1], rows).astype("float32")
        sums = scipy.sparse.csr_array((signs, (np.arange(rows) % _MOST_ROWS, np.arange(rows))))
        return Noise(unit_length(sums @ self.residuals), round(1 / (1 / self.freedom + 1 / _MOST_ROWS)))


class Outside(NamedTuple):
    """Evidence [feature] from other people, standardised, and 0 where there is none.

    If it `is_signed`, it speaks of an effect's direction, and otherwise of its size.
    """

    values: np.ndarray
    is_signed: bool


@dataclass(frozen=True, eq=False)
class Links:
    """Each of the `features` [link] listens to one of the `others` [link], with a weight between -1 and 1.

    If the links are `alike`, linked features are expected to move the same way, unless the weight is negative or their
    residuals clearly move against each other. Otherwise the data tell which way they go.

    Links that were `inferred` from the residuals look more correlated than they are. That only makes `direction`
    cautious, but it would make `strength` follow the feature's own z.
    """

    features: np.ndarray
    others: np.ndarray
    weights: np.ndarray
    noise: Noise
    alike: bool
    inferred: bool = False

    @cached_property
    def _correlations(self) -> np.ndarray:
        by_feature = np.ascontiguousarray(self.noise.residuals.T)
        correlations = np.zeros(len(self.features))
        for part in passes(np.arange(len(correlations)), by_feature.shape[1]):
            correlations[part] = np.einsum("lr,lr->l", by_feature[self.features[part]], by_feature[self.others[part]])
        return correlations.clip(-_MOST_CORRELATION, _MOST_CORRELATION)

    @cached_property
    def _shares(self) -> np.ndarray:
        totals = np.bincount(self.features, np.abs(self.weights))
        usual = np.abs(self.weights).mean()
        return self.weights / (totals[self.features] + _EMPTY_LINKS * usual)

    @cached_property
    def averaging(self) -> scipy.sparse.csr_array:
        """[feature, feature], which turns z into each feature's mean over its links."""
        shares = self._shares
        if self.alike:
            is_clear = np.abs(self._correlations) * np.sqrt(self.noise.freedom) > _CLEAR_CORRELATION
            shares = np.where(is_clear, np.copysign(shares, self._correlations), shares)
        count = self.noise.residuals.shape[1]
        return scipy.sparse.csr_array((shares.astype("float32"), (self.features, self.others)), (count, count))

    def direction(self, z: np.ndarray) -> np.ndarray:
        """The z of each feature's mean over its links, when the feature itself is held fixed."""
        residuals = self.noise.residuals
        mean_residuals = (self.averaging @ residuals.T).T
        spreads = np.linalg.norm(mean_residuals, axis=0).clip(1e-12)
        correlations = (mean_residuals * residuals).sum(0) / spreads
        return self._beyond(self.averaging @ z / spreads, z, correlations.clip(-_MOST_CORRELATION, _MOST_CORRELATION))

    def strength(self, z: np.ndarray) -> np.ndarray:
        """How far the linked features' z² exceed chance, whatever their signs, when the feature is held fixed."""
        excess = self._beyond(z[self.others], z[self.features], self._correlations) ** 2 - 1
        return np.bincount(self.features, np.abs(self._shares) * excess, len(z))

    def _beyond(self, other: np.ndarray, own: np.ndarray, correlations: np.ndarray) -> np.ndarray:
        """(other - r own) / sqrt((1 - r²) (1 + own² / freedom)), which is independent of a null feature's own z.

        The last factor allows for the error in r.
        """
        variance = (1 - correlations**2) * (1 + own**2 / self.noise.freedom)
        return ((other - correlations * own) / np.sqrt(variance)).clip(-_MOST_Z, _MOST_Z)


def coexpression(noise: Noise, members: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Links from each of the `members` to those whose residuals correlate most with its own, as `Links` takes them.

    Of many members, only the best connected can be linked to, so that the work grows in step with their number.
    """
    residuals = noise.residuals[:, members]
    connectedness = ((residuals @ residuals.T) @ residuals * residuals).sum(0)
    candidates = np.argsort(-connectedness, kind="stable")[:_MOST_CANDIDATES]
    count = min(NEIGHBOURS, len(candidates) - 1)
    nearest = np.zeros((len(members), count), int)
    weights = np.zeros((len(members), count))
    of_candidates = residuals[:, candidates]
    for part in passes(np.arange(len(members)), len(candidates)):
        correlations = residuals[:, part].T @ of_candidates
        correlations[part[:, None] == candidates] = 0
        nearest[part] = np.argpartition(-np.abs(correlations), count, axis=1)[:, :count]
        weights[part] = np.take_along_axis(correlations, nearest[part], 1)
    return members.repeat(count), members[candidates[nearest.ravel()]], weights.ravel()


def standardised_evidence(values: np.ndarray) -> Outside:
    """From values [feature] with NaN where there is none. Without both signs, only their order counts."""
    known = ~np.isnan(values)
    is_signed = bool((values < 0).any() and (values > 0).any())
    if is_signed:
        scores = np.nan_to_num(values)
        spread = np.sqrt((scores[known] ** 2).mean())
    else:
        sizes = np.abs(values)
        # A short table lists what was found, so a feature that it lacks ranks last.
        is_short = known.mean() < 0.5 or np.ptp(sizes[known]) == 0
        ranks = scipy.stats.rankdata(np.where(known, sizes, -1 if is_short else np.nanmedian(sizes)))
        scores = scipy.special.ndtri(ranks / (len(ranks) + 1))
        scores -= scores.mean()
        spread = scores.std()
    return Outside((scores / max(spread, 1e-12)).clip(-_MOST_EVIDENCE, _MOST_EVIDENCE), is_signed)


def mirrors(evidence: Outside, z: np.ndarray, scales: np.ndarray, draws: np.ndarray) -> bool:
    """Whether the evidence follows the order of z * scales too closely to come from other samples.

    Even the true effects could hardly follow it better than it follows itself once one of the `draws` [draw, feature]
    of noise is added. A short list of the true genes could, so a list must all but coincide with the top.
    """
    _, repeats = np.unique(evidence.values, return_counts=True)
    is_list = repeats.max() > len(z) / 2
    compared = is_list | (evidence.values != 0)
    values = evidence.values[compared]
    if len(values) < _LEAST_COMPARED or np.ptp(values) == 0:
        return False
    versions = (np.vstack([z, z + draws]) * scales)[:, compared]
    places = (versions if evidence.is_signed else np.abs(versions)).argsort(1).argsort(1)
    own, *noisier = np.sort(values)[places]
    agreements = np.corrcoef([own, values, *noisier])[0]
    return bool(abs(agreements[1]) > max(agreements[2:].max(), _LISTS_AGREE if is_list else 0))
