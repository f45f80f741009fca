"""The tables that say how groups of samples differ."""

import pandas as pd
import streamlit as st

from gnnrai.analysis.chosen_samples import CIRCULAR
from gnnrai.analysis.glossary import Term
from gnnrai.data.cohort import Cohort
from gnnrai.ui import widgets

_HEIGHT = 320
_TERMS = {
    "column": Term("Sample column"),
    "subtype": Term("Subtype"),
    "p_value": Term("p", "The chance of such a difference if the groups were alike. Each donor counts once."),
    "q_value": Term("q", "The p, allowing for the number of columns. At 0.05 or less, a difference is clear."),
    "effect": Term("Difference", "Their mean less that of the other samples, in the layer's units", "%.2f"),
    "standardised": Term("In standard deviations", "The difference, over the spread within the groups", "%.2f"),
}


def columns(rows: pd.DataFrame, name: str, cohort: Cohort) -> None:
    if rows.empty:
        st.caption("The sample sheet has no column to compare.")
        return
    groups = {group: Term(group) for group in rows.columns.difference(list(_TERMS))}
    height = _HEIGHT if len(rows) > 8 else "auto"
    widgets.table(rows, name, cohort.about.simulated, terms=_TERMS | groups, height=height)


def genes(rows: pd.DataFrame, name: str, cohort: Cohort) -> None:
    st.caption(CIRCULAR)
    widgets.table(rows, name, cohort.about.simulated, terms=_TERMS, height=_HEIGHT)
