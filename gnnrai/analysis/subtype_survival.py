"""How subtypes fare. They are found without any outcome, so these tests are not circular."""

import pandas as pd

from gnnrai.analysis import hazards, survival
from gnnrai.data.cohort import Cohort
from gnnrai.data.selection import one_per_donor
from gnnrai.data.tasks.survival_columns import EVENT, TIME
from gnnrai.late_imports import IMPORTING


def patients(cohort: Cohort, groups: pd.Series) -> pd.DataFrame:
    """One row for each donor, with the time, the event and the `group`. It is empty if there is nothing to compare."""
    task = cohort.design.task
    if not task.is_timed:
        return pd.DataFrame()
    sheet = cohort.samples.loc[groups.index]
    sheet = one_per_donor(sheet[task.is_known(sheet)], cohort.design)
    sheet = sheet[[TIME, EVENT]].assign(group=groups[sheet.index].cat.remove_unused_categories())
    return sheet if sheet["group"].nunique() > 1 and sheet[EVENT].any() else pd.DataFrame()


def log_rank_p(sheet: pd.DataFrame) -> float:
    """Of all groups of `patients` at once."""
    with IMPORTING:
        from lifelines.statistics import multivariate_logrank_test

    return float(multivariate_logrank_test(sheet[TIME], sheet["group"].cat.codes, sheet[EVENT]).p_value)


def table(cohort: Cohort, groups: pd.Series) -> pd.DataFrame:
    """Each hazard ratio is over the first subtype's hazard, with nothing adjusted for."""
    sheet = patients(cohort, groups)
    if sheet.empty:
        return sheet
    reference, *others = sheet["group"].cat.categories
    ratios = {}
    for name in others:
        pair = sheet[sheet["group"].isin([reference, name])]
        ratios[name] = hazards.hazard_ratio(pair.assign(group=(pair["group"] == name).astype(float)), pair[[]])
    ratio_table = pd.DataFrame(ratios, ["hazard_ratio", "ci_low", "ci_high", "p_value"]).T
    counts = survival.curve_table(survival.curves_by(sheet, sheet["group"]))
    return counts.join(ratio_table, "group").rename(columns={"group": "subtype"})
