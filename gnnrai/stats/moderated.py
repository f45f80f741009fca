"""Moderated t and F tests of linear models (Smyth 2004), for all features at once.

Where donors have several samples, the data are split into two independent strata: the donors' means, and each sample's
difference from its donor's mean. Each stratum has its own moderated variance s², and gives

    information = X'X / s²    score = X'y / s²

for the tested columns X and a feature y, both freed of the fixed columns. The strata's are added, and the estimate is
information⁻¹ score. An outcome that is constant within donors is thus tested on their means, and a fully paired design
within donors. Anything between draws on both, with Satterthwaite's degrees of freedom.
"""

from typing import NamedTuple

import numpy as np
import scipy

from gnnrai import arrays
from gnnrai.stats.feature_tests import FeatureTests, TestDesign, group_means, membership, passes, unit_length, z_of

_NEGLIGIBLE = 1e-9
"""A sum of squares counts as zero below this share of the columns' own."""
_ROUNDING = 1e-6
"""Values are stored with seven digits, so differences below this share of their size mean nothing."""


class Stratum(NamedTuple):
    """Least squares for each feature.

    products: [feature, tested, tested], X'X. scores: [feature, tested], X'y. residuals: [row, feature], 0 in a gap.
    squares: [feature], their sum of squares. freedom: [feature], which is 0 for a feature that does not vary.
    """

    products: np.ndarray
    scores: np.ndarray
    residuals: np.ndarray
    squares: np.ndarray
    freedom: np.ndarray


def moderated_tests(values: np.ndarray, tested: np.ndarray, contrasts: np.ndarray, design: TestDesign) -> FeatureTests:
    """Regress each feature on the `tested` columns [sample, column], in the samples where it is measured.

    `values` is [sample, feature], with NaN for a gap. The effects are the coefficients times `contrasts`
    [column, contrast].
    """
    scales = tested.std(0).clip(1e-300)
    strata, row_keys = _strata(values, (tested - tested.mean(0)) / scales, design)
    contrasts = contrasts / scales[:, None]
    precisions, freedoms = zip(*map(_moderated_precision, strata), strict=True)
    informations = [precision[:, None, None] * fit.products for fit, precision in zip(strata, precisions, strict=True)]
    score = sum(precision[:, None] * fit.scores for fit, precision in zip(strata, precisions, strict=True))

    information = np.sum(informations, axis=0)
    eigenvalues = np.linalg.eigvalsh(information)
    is_testable = eigenvalues[:, 0] > _NEGLIGIBLE * eigenvalues[:, -1]
    covariance = np.full_like(information, np.nan)
    covariance[is_testable] = np.linalg.inv(information[is_testable])
    coefficients = np.einsum("fab,fb->fa", covariance, score)
    effects = (coefficients @ contrasts).T
    errors = np.sqrt(np.einsum("ac,fab,bc->cf", contrasts, covariance, contrasts))

    columns = tested.shape[1]
    shares = np.array([np.einsum("fab,fba->f", covariance, part) / columns for part in informations]).clip(0)
    freedom = 1 / (shares**2 / np.maximum(freedoms, 1)).sum(0)
    weights = np.sqrt(np.nan_to_num(shares)).astype("float32")
    used = [index for index in range(len(strata)) if weights[index].any()] or [0]
    t = np.abs(effects / errors)
    # Far out in the tail this is the z of t, by Wallace's (1959) approximation.
    large_z = np.sqrt((freedom - 0.5) * np.log1p(t**2 / freedom))
    for index in used:
        _scale_in_place(strata[index].residuals, weights[index])
    return FeatureTests(
        effects=effects,
        errors=errors,
        z=z_of(2 * scipy.stats.t.sf(t, freedom), effects, large_z),
        freedom=freedom,
        p_values=scipy.stats.f.sf((coefficients * score).sum(1) / columns, columns, freedom),
        residuals=np.vstack([strata[index].residuals for index in used])
        if len(used) > 1
        else strata[used[0]].residuals,
        row_keys=np.concatenate([row_keys[index] for index in used]),
        residual_freedom=int(sum(strata[index].freedom.max(initial=0) for index in used)),
        units=np.ones(values.shape[1]),
    )


def _scale_in_place(columns: np.ndarray, lengths: np.ndarray) -> None:
    for part in arrays.blocks(columns.shape[1], len(columns)):
        columns[:, part] = lengths[part] * unit_length(columns[:, part])


def _strata(values: np.ndarray, tested: np.ndarray, design: TestDesign) -> tuple[list[Stratum], list[np.ndarray]]:
    """The fits, and each one's `FeatureTests.row_keys`."""
    fixed, batches, donors = design
    donor_numbers, first_of_donor, donor_of = np.unique(donors, return_index=True, return_inverse=True)
    if len(donor_numbers) == len(donors):
        return [fit_stratum(values, tested, fixed, batches)], [donors]
    batch_of_donor = batches[first_of_donor]
    if (batch_of_donor[donor_of] != batches).any():
        fixed = np.hstack([fixed, membership(batches).T.toarray()])
        batch_of_donor = np.zeros_like(batch_of_donor)

    def fit_means(groups: np.ndarray, blocks: np.ndarray) -> Stratum:
        return fit_stratum(group_means(values, groups), group_means(tested, groups), group_means(fixed, groups), blocks)

    # A donor's samples with one outcome may be mere replicates, so they count once.
    _, first_alike, alike = np.unique(np.column_stack([donors, tested]), return_index=True, return_inverse=True, axis=0)
    between = fit_means(donors, batch_of_donor)
    within = fit_means(alike.ravel(), donors[first_alike])
    return [between, within], [donor_numbers, -1 - first_alike]


def fit_stratum(values: np.ndarray, tested: np.ndarray, fixed: np.ndarray, blocks: np.ndarray) -> Stratum:
    """With a mean of its own for each of the `blocks` [row]."""
    rows, features = values.shape
    columns = np.hstack([tested, fixed])
    count = tested.shape[1]
    fit = Stratum(
        products=np.zeros((features, count, count)),
        scores=np.zeros((features, count)),
        residuals=np.zeros((rows, features), "float32"),
        squares=np.zeros(features),
        freedom=np.zeros(features),
    )
    has_gaps = np.isnan(values).any(0)
    # The complete features share one pattern of gaps, and every other feature has its own.
    for part in passes(np.flatnonzero(~has_gaps), rows):
        _fit_patterns(values[:, None, part], columns, blocks, fit, part)
    for part in passes(np.flatnonzero(has_gaps), rows * columns.shape[1]):
        _fit_patterns(values[:, part, None], columns, blocks, fit, part)
    return fit


def _fit_patterns(values: np.ndarray, columns: np.ndarray, blocks: np.ndarray, fit: Stratum, part: np.ndarray) -> None:
    """Fill in this `part` of the fit's features from their values [row, pattern of gaps, feature]."""
    rows, _, features_each = values.shape
    count = fit.scores.shape[1]
    observed = ~np.isnan(values[:, :, :1])
    values = np.nan_to_num(values).astype(float)
    members = membership(blocks)
    sizes = members @ observed[:, :, 0]

    def centred(array: np.ndarray) -> np.ndarray:
        """[pattern, row, column]"""
        sums = (members @ array.reshape(rows, -1)).reshape(-1, *array.shape[1:])
        means = members.T @ (sums / sizes.clip(1)[:, :, None]).reshape(len(sums), -1)
        return ((array - means.reshape(array.shape)) * observed).swapaxes(0, 1)

    design = centred(columns[:, None] * observed)
    fixed_basis, fixed_rank = _orthonormal(design[:, :, count:])
    tested = _without(design[:, :, :count], fixed_basis)
    tested_basis, tested_rank = _orthonormal(tested)
    tested = tested - _without(tested, tested_basis)  # What rounding left of a confounded column goes.
    adjusted = _without(centred(values), fixed_basis)
    residuals = _without(adjusted, tested_basis)

    freedom = observed.sum((0, 2)) - (sizes > 0).sum(0) - fixed_rank - tested_rank
    varies = (adjusted**2).sum(1) > _ROUNDING**2 * (values**2).sum(0)
    fit.products[part] = (tested.mT @ tested).repeat(features_each, axis=0)
    fit.scores[part] = (adjusted.mT @ tested).reshape(-1, count)
    fit.squares[part] = (residuals**2).sum(1).ravel()
    fit.freedom[part] = (freedom[:, None] * varies).ravel()
    fit.residuals[:, part] = residuals.swapaxes(0, 1).reshape(rows, -1) * (fit.freedom[part] > 0)


def _orthonormal(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For [pattern, row, column], a basis of the same shape, with zeros for dependent columns, and each one's rank."""
    eigenvalues, axes = np.linalg.eigh(columns.mT @ columns)
    is_kept = eigenvalues > _NEGLIGIBLE * columns.shape[1]
    scales = np.where(is_kept, eigenvalues, np.inf) ** -0.5
    return columns @ (axes * scales[:, None]), is_kept.sum(1)


def _without(columns: np.ndarray, basis: np.ndarray) -> np.ndarray:
    return columns - basis @ (basis.mT @ columns)


def _moderated_precision(fit: Stratum) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's 1 / s², or 0 if it has no degrees of freedom, and the degrees of freedom of s².

    s² = (prior freedom * prior variance + the sum of squares) / (prior freedom + freedom)
    """
    known = fit.freedom > 0
    precision = np.zeros(len(known))
    if not known.any():
        return precision, fit.freedom
    prior_freedom, prior_variance = _variance_prior(fit.squares[known] / fit.freedom[known], fit.freedom[known])
    if np.isinf(prior_freedom):
        precision[known] = 1 / prior_variance
    else:
        pooled_squares = prior_freedom * prior_variance + fit.squares[known]
        precision[known] = (prior_freedom + fit.freedom[known]) / pooled_squares.clip(1e-30)
    return precision, np.minimum(fit.freedom + prior_freedom, fit.freedom.sum())


def _variance_prior(variances: np.ndarray, freedom: np.ndarray) -> tuple[float, float]:
    """The degrees of freedom and the scale of the features' true variances, from the moments of their logarithms."""
    if len(variances) < 3:
        return 0, 0
    variances = np.maximum(variances, 1e-5 * (np.median(variances) or 1))
    logs = np.log(variances) - scipy.special.digamma(freedom / 2) + np.log(freedom / 2)
    excess = logs.var(ddof=1) - scipy.special.polygamma(1, freedom / 2).mean()
    if excess <= 1e-8:
        return np.inf, variances.mean()
    half = scipy.optimize.brentq(lambda x: scipy.special.polygamma(1, x) - excess, 1e-8, 1e9)
    return 2 * half, np.exp(logs.mean() + scipy.special.digamma(half) - np.log(half))
