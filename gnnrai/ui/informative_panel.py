"""The genes that are informative in most samples, of one run or of several."""

import streamlit as st

from gnnrai.analysis import informative
from gnnrai.analysis.glossary import Term
from gnnrai.analysis.run import Run
from gnnrai.errors import some
from gnnrai.ui import widgets
from gnnrai.ui.widgets import plain

_SAMPLES = "The correctly predicted samples in which the gene is informative"


def show(runs: list[Run]) -> None:
    """The runs must have had a permutation test."""
    table = informative.rank_across(runs).reset_index()
    earlier = [run.name for run in runs if not run.informative_file(run.permutations()).exists()]
    if earlier:
        st.warning(plain(f"An earlier release tested {some(earlier)}, and its shares are unreliable. Train again."))
    elif table.empty:
        st.info(informative.NONE_FOUND)
    if table.empty:
        return
    st.caption(informative.EXPLANATION)
    terms = {"rank": Term("Rank", "By the mean share")}
    for run in runs:
        terms[f"samples in {run.name}"] = Term(f"Samples in {run.name}", _SAMPLES)
        terms[f"share in {run.name}"] = Term(f"Share in {run.name}", f"{_SAMPLES}, over all such samples", "%.2f")
    order = ["rank", "gene", "mean_share", *table.columns[table.columns.str.startswith("samples in ")]]
    simulated = any(run.manifest.about.simulated for run in runs)
    widgets.table(table, "informative genes", simulated, terms=terms, column_order=order)
