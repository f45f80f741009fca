"""What goes into a test of each feature against an outcome, and what comes out."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

_CELLS_PER_PASS = 2**21
_SMALLEST_P = 1e-300


class TestDesign(NamedTuple):
    """What a test allows for. `fixed` [sample, column] and `batches` [sample] are held fixed.

    `batches` and `donors` number the samples that belong together.
    """

    fixed: np.ndarray
    batches: np.ndarray
    donors: np.ndarray


@dataclass(frozen=True)
class FeatureTests:
    """Each feature's own test. Everything is NaN for a feature that cannot be tested, but its residuals are 0.

    Args:
        effects, errors: [contrast, feature], the estimates and their standard errors.
        z: [contrast, feature], the standard normal value that has the sign and the p-value of each effect.
        freedom: [feature], the degrees of freedom of an effect's t distribution. It may be infinite.
        p_values: [feature], of all contrasts together.
        residuals: [row, feature], what the outcome, the fixed columns and the donors leave, scaled to unit length.
            residuals' residuals estimates the correlation between the features' z.
        row_keys: [row], what each stands for: a donor's number or, for a sample's difference from its donor's mean,
            -1 minus that sample's position.
        residual_freedom: How many of those rows are independent.
        units: [feature], the change in the feature that an effect refers to, where the outcome is what changes.
    """

    effects: np.ndarray
    errors: np.ndarray
    z: np.ndarray
    freedom: np.ndarray
    p_values: np.ndarray
    residuals: np.ndarray
    row_keys: np.ndarray
    residual_freedom: int
    units: np.ndarray

    def margins(self) -> np.ndarray:
        """[contrast, feature]: half the width of each effect's 95% interval."""
        return self.errors * scipy.stats.t.ppf(0.975, self.freedom)


def z_of(p_values: np.ndarray, signs: np.ndarray, sizes: np.ndarray | float = 0) -> np.ndarray:
    """The standard normal values with these two-sided p-values and these signs.

    In a large cohort many p-values are too small to be held. Their z then have these `sizes`, and so keep their order.
    """
    exact = -scipy.special.ndtri(np.maximum(p_values, _SMALLEST_P) / 2)
    return np.sign(signs) * np.where(p_values < _SMALLEST_P, np.fmax(sizes, exact), exact)


def unit_length(columns: np.ndarray) -> np.ndarray:
    """Columns of zeros stay as they are."""
    return columns / np.linalg.norm(columns, axis=0).clip(1e-30)


def passes(positions: np.ndarray, cells_each: int) -> Iterator[np.ndarray]:
    """The positions in parts that are small enough to work on at once."""
    size = max(1, _CELLS_PER_PASS // max(1, cells_each))
    for start in range(0, len(positions), size):
        yield positions[start : start + size]


def membership(groups: np.ndarray) -> scipy.sparse.csr_array:
    """[group, sample], with a 1 where the sample is in the group. Groups come in the order of their numbers."""
    _, codes = np.unique(groups, return_inverse=True)
    return scipy.sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))


def group_means(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """[group, column]: the mean of each group's values [sample, column], and NaN where it has none."""
    members = membership(groups)
    with np.errstate(invalid="ignore"):
        return (members @ np.nan_to_num(values)) / (members @ ~np.isnan(values))
