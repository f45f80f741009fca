"""Some of a cohort's samples, compared with the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gnnrai.analysis import sample_groups
from gnnrai.data import selection
from gnnrai.data.cohort import Cohort
from gnnrai.data.columns import find_columns
from gnnrai.errors import UserError, counted, some
from gnnrai.names import SAMPLE_ID
from gnnrai.sources import library
from gnnrai.spelling import spelled
from gnnrai.stats.false_discoveries import SIGNIFICANT

SELECTED = "Selected"
REST = "The rest"
CIRCULAR = (
    "Samples that are picked from their measurements differ in those by construction. So genes get the size of their "
    "difference, and no p-value."
)


@dataclass(frozen=True, eq=False)
class SampleComparison:
    """How some samples differ from the rest. `compare_samples` gives one.

    Args:
        cohort: The cohort that they are from.
        groups: For each sample that was compared, "Selected" or "The rest".
        columns: Each sample column in both groups, with a `p_value` and a `q_value` that count each donor once. They
            mean nothing for a column by which the samples were chosen.
        genes: Each feature's `effect`, the mean of the selected less that of the rest, and the same as `standardised`
            by the spread within the groups. The largest come first. There is no p-value, which would be circular.

    Example:
        >>> gnnrai.compare_samples("tcga-acc", {"sex": "female"}).genes.head()
    """

    cohort: Cohort
    groups: pd.Series
    columns: pd.DataFrame
    genes: pd.DataFrame

    def summary(self) -> str:
        """The finding in plain sentences."""
        counts = self.groups.value_counts()
        linked = self.columns["column"][self.columns["q_value"] <= SIGNIFICANT]
        columns = f"They differ in {some(linked)}." if len(linked) else "No sample column clearly differs."
        genes = f"The largest differences are in {some(self.genes['gene'].unique()[:5])}." if len(self.genes) else ""
        return f"{counted(counts[SELECTED], 'sample')} against the other {counts[REST]:,}. {columns} {genes}".strip()

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table, by the name of its file."""
        samples = self.groups.rename_axis(SAMPLE_ID).to_frame("group")
        return {"samples": samples, "columns": self.columns, "genes": self.genes}


def compare_samples(
    cohort: str | Cohort,
    selected: Sequence[str] | Mapping[str, Any],
    *,
    among: Sequence[str] | None = None,
    layers: Sequence[str] = (),
    adjust_for: Sequence[str] = (),
) -> SampleComparison:
    """Compare some samples with the rest, in their sample columns and their genes.

    Args:
        cohort: A cohort, or a stored one's name.
        selected: Sample ids or, by sample column, the values that a sample must have. "60..90" is a range.
        among: The ids of all samples to compare. By default, the whole cohort.
        layers: The layers to compare. By default, all.
        adjust_for: Sample columns to regress out of every feature first.

    Returns:
        The comparison, with its tables.

    Example:
        >>> gnnrai.compare_samples("tcga-acc", {"age": "60.."}).columns
    """
    data = library.load_cohort(cohort) if isinstance(cohort, str) else cohort
    sheet = data.samples if among is None else selection.choose(data.samples, {SAMPLE_ID: list(among)}, {})
    rules = selection.as_rules(selected if isinstance(selected, Mapping) else {SAMPLE_ID: selected})
    is_selected = sheet.index.isin(selection.choose(sheet, rules, {}).index)
    if is_selected.all() or not is_selected.any():
        raise UserError("Select some of the samples, but not all: they are compared with the rest.")
    groups = pd.Series(pd.Categorical(np.where(is_selected, SELECTED, REST), [SELECTED, REST]), sheet.index)
    layers = spelled(layers, list(data.layers), "layer") or list(data.layers)
    columns = sample_groups.described_columns(data, groups.index, layers)
    effects = sample_groups.feature_effects(data, groups, layers, find_columns(sheet, adjust_for))
    genes = effects[effects["group"] == SELECTED].drop(columns="group").reset_index(drop=True)
    return SampleComparison(data, groups, sample_groups.column_differences(data, groups, columns), genes)
