"""How groups of a cohort's samples differ, in their sample columns and in their features.

Groups that were picked from the measurements differ in them by construction. So features get effects and no p-values.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
import scipy

from gnnrai.analysis.gene_tests import tested_values
from gnnrai.analysis.number_formats import column_format
from gnnrai.analysis.sample_space import some_rows, with_named_batches
from gnnrai.data.cohort import Cohort
from gnnrai.data.column_titles import column_title
from gnnrai.data.columns import as_text, is_number
from gnnrai.data.layer_kinds import layer_title
from gnnrai.data.selection import MAX_GROUPS, one_per_donor
from gnnrai.models.normalisation import background
from gnnrai.models.preprocessing import encode_columns
from gnnrai.stats.associations import benjamini_hochberg

_MOST_COMPARED = 2000
"""Of all groups together. More would hardly change an effect."""
_LEAST_VALUES = 3
_LEAST_SPREAD_SHARE = 0.1
_LEAST_EXPECTED = 5
_RANDOM_TABLES = 1999
_LEAST_GAP_RANGE = 0.01
_SURE_BELOW = 0.001
_LEAST_SEPARATION = 0.7


def described_columns(cohort: Cohort, ids: pd.Index, layers: Sequence[str]) -> pd.DataFrame:
    """The sample columns that can describe a group, and each layer's share of missing values.

    A survival time is no plain number, since many are censored. So it is not among them.
    """
    design = cohort.design
    sheet = with_named_batches(cohort).loc[ids]
    unsuited = [design.group, *(design.task.columns if design.task.is_timed else ())]
    most_levels = max(min(MAX_GROUPS, len(sheet) / 2), len(sheet) / 4)
    columns = {name: column for name, column in sheet.items() if is_number(column) or column.nunique() <= most_levels}
    for layer in layers:
        missing = 100 * background(cohort.layers[layer]).isna().mean(axis=1).reindex(ids)
        if missing.max() - missing.min() >= 100 * _LEAST_GAP_RANGE:
            columns[missing_values_name(layer)] = missing
    kept = {name: column for name, column in columns.items() if name not in unsuited and column.nunique() > 1}
    return pd.DataFrame(kept, ids)


def missing_values_name(layer: str) -> str:
    return f"missing {layer_title(layer)} values (%)"


def column_differences(cohort: Cohort, groups: pd.Series, columns: pd.DataFrame) -> pd.DataFrame:
    """A row for each of the `described_columns`, with its values in each group. Its test counts each donor once."""
    independent = one_per_donor(cohort.samples.loc[groups.index], cohort.design).index
    rows = []
    for name, column in columns.loc[groups.index].items():
        p_value = _p_value(column[independent], groups[independent])
        rows.append({"column": column_title(name, cohort.name), **_by_group(column, groups), "p_value": p_value})
    table = pd.DataFrame(rows, columns=["column", *groups.cat.categories, "p_value"]).astype({"p_value": float})
    table["q_value"] = benjamini_hochberg(table["p_value"])
    return table.sort_values("p_value", kind="stable", ignore_index=True)


def _has_many_numbers(column: pd.Series) -> bool:
    return is_number(column) and column.nunique() > 2


def _by_group(column: pd.Series, groups: pd.Series) -> dict[str, str]:
    """A number's median. Of categories, the one that the group has most in excess or, of just two, the same one."""
    if _has_many_numbers(column):
        medians = column.groupby(groups, observed=True).median().dropna()
        form = column_format(medians.to_numpy(float), None)
        return {group: f"median {form % median}" for group, median in medians.items()}
    shares = pd.crosstab(groups, as_text(column), normalize="index")
    levels = (shares - shares.mean()).idxmax(axis=1)
    if shares.shape[1] <= 2 or len(shares) == 2:
        levels = pd.Series(levels.iloc[0], levels.index)
    return {group: f"{shares.loc[group, level]:.0%} {level}" for group, level in levels.items()}


def _p_value(column: pd.Series, groups: pd.Series) -> float:
    """Kruskal-Wallis for numbers, else chi-squared. A table with sparse cells is compared with random ones."""
    known = column.dropna()
    codes = groups[known.index].cat.codes
    if known.nunique() < 2 or codes.nunique() < 2:
        return np.nan
    if _has_many_numbers(known):
        return float(scipy.stats.kruskal(*(values for _, values in known.groupby(codes))).pvalue)
    counts = pd.crosstab(as_text(known), codes).to_numpy()
    test = scipy.stats.chi2_contingency(counts, correction=False)
    expected = test.expected_freq
    if expected.min() >= _LEAST_EXPECTED:
        return float(test.pvalue)
    tables = scipy.stats.random_table(counts.sum(1), counts.sum(0), seed=0).rvs(_RANDOM_TABLES)
    as_extreme = (((tables - expected) ** 2 / expected).sum((1, 2)) >= test.statistic - 1e-9).sum()
    return float((1 + as_extreme) / (1 + _RANDOM_TABLES))


def told_apart(column: pd.Series, groups: pd.Series) -> list[tuple[str, str]]:
    """The pairs of groups that this column alone mostly tells apart. Each sample must be of another donor."""
    known = column[groups.index].dropna()
    pairs = []
    for first, second in combinations(groups.cat.categories, 2):
        values = known[groups[known.index].isin([first, second])]
        is_first = groups[values.index] == first
        is_separate = is_first.nunique() == 2 and _separation(values, is_first) >= _LEAST_SEPARATION
        if is_separate and _p_value(values, groups) <= _SURE_BELOW:
            pairs.append((first, second))
    return pairs


def _separation(values: pd.Series, is_first: pd.Series) -> float:
    """From 0 to 1: the sensitivity plus the specificity, less 1, of the best rule from these values."""
    if _has_many_numbers(values):
        return float(scipy.stats.ks_2samp(values[is_first], values[~is_first], method="asymp").statistic)
    shares = pd.crosstab(as_text(values), is_first, normalize="columns")
    return float((shares[True] - shares[False]).abs().sum() / 2)


def feature_effects(
    cohort: Cohort, groups: pd.Series, layers: Sequence[str], adjust_for: Sequence[str] = ()
) -> pd.DataFrame:
    """A row for each group and feature, with the largest `standardised` effects of each group first.

    `effect` is the group's mean minus that of all other samples, and `standardised` is that in standard deviations.
    """
    most = _MOST_COMPARED // len(groups.cat.categories)
    sheet = with_named_batches(cohort)
    parts = []
    for layer in layers:
        measured = groups[groups.index.isin(cohort.layers[layer].index)]
        if measured.nunique() < 2:
            continue
        compared = pd.concat(some_rows(part, most) for _, part in measured.groupby(measured, observed=True))
        values = tested_values(cohort, layer, sheet.loc[compared.index])
        values = _adjusted(values, encode_columns(adjust_for, sheet.loc[compared.index]))
        weights = (measured.value_counts() / compared.value_counts())[compared].to_numpy()
        for name in compared.unique():
            effects = _effects(values, (compared == name).to_numpy(), weights)
            parts.append(effects.assign(group=name, layer=layer))
    columns = ["group", "gene", "layer", "effect", "standardised"]
    table = pd.concat(parts)[columns].dropna() if parts else pd.DataFrame(columns=columns)
    table = table.sort_values("standardised", key=np.abs, ascending=False, kind="stable")
    return table.sort_values("group", kind="stable", ignore_index=True)


def _adjusted(values: pd.DataFrame, adjusters: np.ndarray) -> pd.DataFrame:
    """Less what the centred `adjusters` [sample, column] explain. Gaps stay."""
    if not adjusters.shape[1]:
        return values
    deviations = (values - values.mean()).fillna(0).to_numpy()
    return values - adjusters @ np.linalg.lstsq(adjusters, deviations, rcond=1e-9)[0]


def _effects(values: pd.DataFrame, is_member: np.ndarray, weights: np.ndarray) -> pd.DataFrame:
    """`weights` say for how many samples each row stands."""
    members = values[is_member]
    others = values[~is_member]
    other_weights = weights[~is_member]
    other_mean = (other_weights @ others.fillna(0)) / (other_weights @ others.notna()).replace(0, np.nan)
    effect = members.mean() - other_mean
    within = members.var(ddof=0) * members.count() + others.var(ddof=0) * others.count()
    spread = np.sqrt(within / (values.count() - 2).clip(1)).clip(_LEAST_SPREAD_SHARE * values.std())
    is_known = members.count() >= min(_LEAST_VALUES, len(members))
    is_known &= others.count() >= min(_LEAST_VALUES, len(others))
    table = pd.DataFrame({"effect": effect, "standardised": effect / spread})[is_known]
    return table.rename_axis("gene").reset_index()
