"""The Train form's section that chooses the samples."""

from collections.abc import Mapping, Sequence
from functools import partial

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gnnrai.data import selection
from gnnrai.data.cohort import Cohort
from gnnrai.data.column_titles import column_title, column_titles
from gnnrai.data.columns import as_text, is_number
from gnnrai.data.design import Design
from gnnrai.errors import counted, some
from gnnrai.models.spec import RunSpec
from gnnrai.names import SAMPLE_ID
from gnnrai.ui import widgets
from gnnrai.ui.fields import Form
from gnnrai.ui.widgets import plain

_MOST_LISTED_NUMBERS = 10

Rules = dict[str, list[str]]


def ask(
    form: Form, cohort: Cohort, samples: pd.DataFrame, design: Design, start: RunSpec, remarks: DeltaGenerator
) -> dict[str, Rules]:
    """The spec's `keep` and `drop`. `samples` and `design` hold the run's outcome. The count goes to `remarks`."""
    sheet = samples.assign(**{SAMPLE_ID: samples.index})
    with st.expander("Samples", expanded=bool(start.keep or start.drop)):
        left, right = st.columns(2)
        with left:
            keep = _rules(form, "Keep", cohort.name, sheet, start.keep)
        with right:
            drop = _rules(form, "Drop", cohort.name, sheet, start.drop)
        outliers = _outliers(form, cohort)
    if outliers:
        drop[SAMPLE_ID] = list(dict.fromkeys([*drop.get(SAMPLE_ID, []), *outliers]))
    # This stands outside the section, which may be folded while its rules still apply.
    with remarks, widgets.errors_in_place():
        if keep or drop:
            _count_chosen(cohort.name, samples, design, keep, drop)
    return {"keep": keep, "drop": drop}


def _rules(form: Form, verb: str, cohort: str, sheet: pd.DataFrame, start: Mapping[str, Sequence[str]]) -> Rules:
    filled = sheet.columns[sheet.notna().any()]
    title = partial(column_title, cohort=cohort)
    rules = {}
    for name in form.several(f"{verb} samples by", filled, start, format_func=title, placeholder="Choose columns"):
        values = _values(form, plain(f"{verb} where {title(name)} is"), sheet[name], start.get(name, ()))
        if values:
            rules[name] = values
    return rules


def _values(form: Form, label: str, column: pd.Series, start: Sequence[str]) -> list[str]:
    if is_number(column) and column.nunique() > _MOST_LISTED_NUMBERS and not start:
        whole_range = (float(column.min()), float(column.max()))
        low, high = form.part("ranges").slider(label, *whole_range, whole_range)
        return [] if (low, high) == whole_range else [f"{low}..{high}"]
    options = dict.fromkeys([*start, *as_text(column.dropna().sort_values())])
    return form.several(label, options, start)


def _outliers(form: Form, cohort: Cohort) -> list[str]:
    explanation = "Samples whose values, over all genes of a layer, lie far from the others'."
    if not form.checkbox("Drop outliers", help=explanation):
        return []
    outliers = widgets.remember(selection.outliers, cohort.checksum, cohort)
    st.caption(plain(f"Outliers: {some(outliers, 8) or 'none found'}."))
    return outliers


def _count_chosen(cohort: str, samples: pd.DataFrame, design: Design, keep: Rules, drop: Rules) -> None:
    chosen = selection.choose(samples, keep=keep, drop=drop)
    known = chosen[design.task.is_known(chosen)]
    counts = f"{counted(len(known), 'sample')} ({design.task.counts(known)})" if len(known) else "no samples"
    st.caption(plain(f"Chosen by {some(column_titles(keep | drop, cohort))}: {counts}."))
