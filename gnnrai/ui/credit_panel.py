"""Which part of the model earned its score."""

import streamlit as st

from gnnrai.analysis import credit
from gnnrai.analysis.run import Run
from gnnrai.ui import widgets


def show(run: Run, gene_set: str) -> None:
    table = widgets.cached(credit.steps, run, gene_set)
    if len(table):
        st.markdown("**What each part of the model adds**")
        st.caption(credit.MEANING)
        widgets.table(table, "model steps", run.manifest.about.simulated)
