"""A guard for features with only two values, such as mutations, whose t-test is too bold when carriers are few."""

from dataclasses import replace

import numpy as np
import scipy

from gnnrai.stats.feature_tests import FeatureTests, z_of

_ENOUGH_EXPECTED = 5


def no_bolder_than_exact(tests: FeatureTests, values: np.ndarray, classes: np.ndarray) -> FeatureTests:
    """Where a class expects under five of either value, no p-value is below that of Fisher's exact test (mid-p).

    With more than two `classes` [sample], that is the smallest of each class against the rest, times their number.
    """
    observed = ~np.isnan(values)
    is_high = values == np.fmax.reduce(values, 0)
    is_two_valued = (is_high | (values == np.fmin.reduce(values, 0)) | ~observed).all(0)
    features = np.flatnonzero(is_two_valued & ~np.isnan(tests.p_values))
    if not len(features):
        return tests
    members = (classes == np.unique(classes)[:, None]).astype(float)
    sizes = members @ observed[:, features]
    carriers = members @ is_high[:, features]
    total = sizes.sum(0)
    all_carriers = carriers.sum(0)
    is_sparse = sizes.min(0) * np.minimum(all_carriers, total - all_carriers) < _ENOUGH_EXPECTED * total

    chance = scipy.stats.hypergeom(total, all_carriers, sizes)
    tails = np.minimum(chance.cdf(carriers - 1), chance.sf(carriers)) + chance.pmf(carriers) / 2
    comparisons = len(members) if len(members) > 2 else 1
    exact = np.zeros(values.shape[1])
    exact[features] = is_sparse * (2 * comparisons * tails.min(0)).clip(max=1)
    largest_z = np.where(exact > 0, z_of(exact / comparisons, np.ones(1)), np.inf)
    return replace(tests, p_values=np.maximum(tests.p_values, exact), z=tests.z.clip(-largest_z, largest_z))
