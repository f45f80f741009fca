"""The hazard ratio of two groups of patients, as numbers and in words."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import scipy

from gnnrai.analysis.run import Run
from gnnrai.analysis.survival import Split, cox_model, groups, inflation_of, risk_terms, times_and_events
from gnnrai.data.column_titles import column_titles
from gnnrai.data.columns import find_columns
from gnnrai.data.tasks.survival_columns import EVENT
from gnnrai.errors import UserError
from gnnrai.models.preprocessing import encode_columns
from gnnrai.names import ALL


def ratio_text(ratio: float) -> str:
    """Two decimals, or two figures of a ratio that is far from 1."""
    if ratio >= 100:
        return f"{ratio:,.0f}" if ratio < 1e6 else f"{ratio:.1e}"
    return f"{ratio:.2f}" if ratio >= 0.1 else f"{ratio:.2g}"


def ratio_note(sheet: pd.DataFrame, split: Split | None, inflation: float = 1) -> str:
    """The hazard ratio of `groups` in words, or why there is none."""
    obstacle = _why_no_ratio(sheet)
    if obstacle:
        return f"No hazard ratio: {obstacle}"
    is_adjusted = split is not None and split.basis == "importance"
    terms = risk_terms(sheet["risk"]) if is_adjusted else sheet[[]]
    ratio, low, high, _ = hazard_ratio(sheet, terms, inflation)
    if np.isnan(ratio):
        return "No hazard ratio: it cannot be estimated"
    name = "Hazard ratio, high to low, adjusted for predicted risk" if is_adjusted else "Hazard ratio, high to low"
    return f"{name}: {ratio_text(ratio)} (95% interval {ratio_text(low)} to {ratio_text(high)})"


def _why_no_ratio(sheet: pd.DataFrame) -> str | None:
    """Cox's estimate is 0 or infinite unless each group has an event while the other is still followed."""
    times, events = times_and_events(sheet)
    is_high = (sheet["group"] == 1).to_numpy()
    if not events.any():
        return "there are no events"
    for name, members in (("low", ~is_high), ("high", is_high)):
        if not events[members].any():
            return f"the {name} group has no events"
        if times[members & events].min() > times[~members].max():
            return f"the {name} group has no events while the other is followed"
    return None


def hazard_ratio(sheet: pd.DataFrame, terms: pd.DataFrame, inflation: float = 1) -> list[float]:
    """Beside these terms: the ratio, the ends of Wald's interval, and its p. All are NaN if there is no finite one."""
    model = None if _why_no_ratio(sheet) else cox_model(sheet, terms.assign(group=sheet["group"]))
    if model is None:
        return [np.nan] * 4
    log_ratio = model.params_["group"]
    error = model.standard_errors_["group"] * np.sqrt(inflation)
    margin = scipy.stats.norm.ppf(0.975) * error
    with np.errstate(over="ignore"):
        ratios = np.exp([log_ratio, log_ratio - margin, log_ratio + margin])
    return [*ratios, 2 * scipy.stats.norm.sf(abs(log_ratio) / error)]


def hazard_ratios(
    run: Run, split: Split | None = None, gene_set: str = ALL, columns: Sequence[str] = ()
) -> pd.DataFrame:
    """The high group's hazard over the low group's: alone, and adjusted for the chosen sample columns.

    A split by importance is always adjusted for predicted risk. Intervals and p allow for cross-validation as the
    log-rank test does. The numbers are missing if a group has no events.
    """
    sheet = groups(run, split, gene_set)
    inflation = inflation_of(run, split.basis if split else None)
    adjustments = [[], find_columns(run.samples, columns)] if columns else [[]]
    rows = []
    for names in adjustments:
        terms = pd.DataFrame(encode_columns(names, run.samples.loc[sheet.index]), sheet.index).rename(columns=str)
        if terms.shape[1] > sheet[EVENT].sum() / 2:
            raise UserError("These columns have too many values for the number of events. Adjust for fewer.")
        titles = column_titles(names, run.spec.cohort)
        if split and split.basis == "importance":
            terms = terms.join(risk_terms(sheet["risk"]))
            titles = ["predicted risk", *titles]
        rows.append((", ".join(titles) or "nothing", *hazard_ratio(sheet, terms, inflation)))
    return pd.DataFrame(rows, columns=["adjusted_for", "hazard_ratio", "ci_low", "ci_high", "p_value"])
