"""Subtypes: groups of a cohort's samples that are distinct in their measurements. No outcome helps to find them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gnnrai.analysis import sample_groups, subtype_findings, subtype_survival
from gnnrai.analysis.sample_space import SampleSpace, sample_space, some_rows, usual_adjustment
from gnnrai.data import replicates, selection
from gnnrai.data.cohort import Cohort
from gnnrai.errors import UserError
from gnnrai.sources import library
from gnnrai.stats import consensus

LEAST_PEOPLE = 20
MOST_CLUSTERED = 1000
_COMPONENTS = 10
_PEOPLE_PER_COMPONENT = 4


@dataclass(frozen=True, eq=False)
class Subtypes:
    """A search for subtypes, and what it found. `subtypes` gives one.

    Args:
        space: The samples on the principal components in which they were clustered.
        samples: For each sample, its `subtype`, whether it was `clustered` or only placed beside those that were, and
            its `stability`: how often resampling put it with its subtype. An `outlier` has no subtype.
        candidates: For each number of `subtypes`, the `separation` of the two closest, its `p_value` against clouds
            without subtypes, the `stability` of the least stable, and whether all that makes them `distinct`.
        count: The number of subtypes. It is 0 if there are none.
        together: Clustered samples by clustered samples: how often resampling put the two in one subtype.

    Example:
        >>> found = gnnrai.subtypes("tcga-acc")
        >>> found.verdict()
    """

    space: SampleSpace
    samples: pd.DataFrame
    candidates: pd.DataFrame
    count: int
    together: pd.DataFrame

    @property
    def cohort(self) -> Cohort:
        """The cohort that was searched."""
        return self.space.cohort

    @property
    def groups(self) -> pd.Series:
        """The subtype of each sample that has one."""
        return self.samples["subtype"].dropna()

    @property
    def is_distinct(self) -> bool:
        """Whether the subtypes passed the test. A `count` that was asked for may not."""
        return bool(self.candidates["distinct"][self.candidates["subtypes"] == self.count].any())

    @cached_property
    def described(self) -> pd.DataFrame:
        """The sample columns that can describe a subtype, and each layer's share of missing values."""
        return sample_groups.described_columns(self.cohort, self.samples.index, self.space.layers)

    @cached_property
    def markers(self) -> pd.DataFrame:
        """Each feature's `effect` in each `subtype` against the others, with the largest `standardised` ones first.

        There is no p-value: the subtypes were made from these features, so any test of them would be circular.
        """
        self.require_some()
        effects = sample_groups.feature_effects(self.cohort, self.groups, self.space.layers, self.space.adjusted_for)
        return effects.rename(columns={"group": "subtype"})

    @cached_property
    def columns(self) -> pd.DataFrame:
        """Each sample column in each subtype, with a test that counts each donor once."""
        self.require_some()
        return sample_groups.column_differences(self.cohort, self.groups, self.described)

    @cached_property
    def survival(self) -> pd.DataFrame:
        """Each subtype's patients, events, median and hazard ratio. It is empty without subtypes or survival times."""
        return subtype_survival.table(self.cohort, self.groups)

    def verdict(self) -> str:
        """The finding in plain sentences."""
        return subtype_findings.verdict(self)

    def warnings(self) -> list[str]:
        """Whether the subtypes merely follow a site, a batch, sex or missing values."""
        return subtype_findings.warnings(self)

    def notes(self) -> list[str]:
        """What was searched, and who was left out."""
        return subtype_findings.notes(self)

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table that is not empty, by the name of its file."""
        tables = {"samples": self.samples, "candidates": self.candidates}
        if self.count:
            tables |= {"markers": self.markers, "columns": self.columns, "survival": self.survival}
        return {name: table for name, table in tables.items() if not table.empty}

    def require_some(self) -> None:
        """Raise a `UserError` if no subtypes were found."""
        if not self.count:
            raise UserError(f"No subtypes were found in '{self.cohort.name}'. To cut it anyway, give a number.")


def subtypes(
    cohort: str | Cohort,
    *,
    layers: Sequence[str] = (),
    adjust_for: Sequence[str] | None = None,
    keep: Mapping[str, Any] | None = None,
    drop: Mapping[str, Any] | None = None,
    count: int | None = None,
) -> Subtypes:
    """Look for subtypes: consensus clusters of the samples, tested against single clouds of the same covariance.

    Args:
        cohort: A cohort, or a stored one's name. It needs no outcome and no run.
        layers: The layers to use. By default, those that most samples have.
        adjust_for: Sample columns to regress out first. By default, the cohort's batch and its own such columns.
        keep: By sample column, the values that a sample must have. "60..90" is a range.
        drop: By sample column, the values of samples to leave out.
        count: Cut the cohort into this many groups, from 2 to 8, even if they are not distinct. By default it is the
            largest number that are distinct, if any.

    Returns:
        The subtypes, with their stability, markers and survival, or the verdict that there are none.

    Example:
        >>> found = gnnrai.subtypes("tcga-acc", count=2)
        >>> found.markers.head()
    """
    data = library.load_cohort(cohort) if isinstance(cohort, str) else cohort
    chosen = selection.choose(data.samples, selection.as_rules(keep), selection.as_rules(drop))
    adjust_for = usual_adjustment(data) if adjust_for is None else adjust_for
    return Search.of(sample_space(data, layers, adjust_for, chosen.index)).subtypes(count)


@dataclass(frozen=True, eq=False)
class Search:
    """Keeps the costly part, from which any number of subtypes can be read. `points` has all samples."""

    space: SampleSpace
    points: pd.DataFrame
    is_outlier: np.ndarray
    clustered: pd.Index

    @classmethod
    def of(cls, space: SampleSpace) -> "Search":
        independent = _independent(space)
        _require_enough(len(independent))
        if space.scores.shape[1] < _COMPONENTS:
            raise UserError(f"A search for subtypes needs {_COMPONENTS} features or more that vary. Add a layer.")
        points = space.scores.iloc[:, : min(_COMPONENTS, len(independent) // _PEOPLE_PER_COMPONENT)]
        is_outlier = consensus.is_lone(points.to_numpy(), points.loc[independent].to_numpy())
        clustered = independent.difference(points.index[is_outlier], sort=False)
        return cls(space, points, is_outlier, clustered)

    @cached_property
    def clustered_points(self) -> np.ndarray:
        return self.points.loc[self.clustered].to_numpy()

    @cached_property
    def candidates(self) -> dict[int, consensus.Candidate]:
        return consensus.candidates(self.clustered_points, np.random.default_rng(0))

    def subtypes(self, count: int | None = None) -> Subtypes:
        if count is None:
            count = max((number for number, found in self.candidates.items() if found.is_real), default=0)
        elif count not in self.candidates:
            raise UserError(f"These samples can be cut into 2 to {max(self.candidates, default=2)} groups.")
        ids = self.points.index
        codes = pd.Series(-1, ids)
        stability = pd.Series(np.nan, ids)
        together = pd.DataFrame()
        if count:
            found = self.candidates[count]
            codes[:] = consensus.nearest_labels(self.points.to_numpy(), self.clustered_points, found.labels)
            codes[self.clustered] = found.labels
            codes[self.is_outlier] = -1
            stability[self.clustered] = found.point_stability
            together = pd.DataFrame(found.together, self.clustered, self.clustered)
        columns = {
            "subtype": pd.Categorical.from_codes(codes, [f"Subtype {number + 1}" for number in range(count)]),
            "stability": stability,
            "clustered": ids.isin(self.clustered),
            "outlier": self.is_outlier,
        }
        return Subtypes(self.space, pd.DataFrame(columns, ids), self._table(), count, together)

    def _table(self) -> pd.DataFrame:
        rows = [
            (count, found.depth, found.p_value, found.stability, found.is_real)
            for count, found in self.candidates.items()
        ]
        return pd.DataFrame(rows, columns=["subtypes", "separation", "p_value", "stability", "distinct"])


def _independent(space: SampleSpace) -> pd.Index:
    """One sample of each donor, and of each set of replicates. Their likeness would otherwise pass for subtypes."""
    design = space.cohort.design
    sheet = some_rows(selection.one_per_donor(space.samples, design), MOST_CLUSTERED)
    sheet, design = replicates.as_one_donor(sheet, design, replicates.near_identical(space.cohort, sheet, design))
    return selection.one_per_donor(sheet, design).index


def _require_enough(people: int) -> None:
    if people < LEAST_PEOPLE:
        raise UserError(f"A search for subtypes needs samples of {LEAST_PEOPLE} people or more. These are of {people}.")
