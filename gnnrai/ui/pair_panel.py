"""The edges whose coupling changes with the outcome: their table, and each one's scatter plot."""

import streamlit as st

from gnnrai import plots
from gnnrai.analysis import findings
from gnnrai.analysis.run import Run
from gnnrai.ui import actions, widgets
from gnnrai.ui.fields import Form

_CHOICES = 50
_HIDDEN = ["layer_a", "layer_b", "edges_tested", "p_value"]


def show(form: Form, run: Run) -> None:
    st.write(
        "Disease can change how closely two linked genes follow each other, without moving either's mean: a complex "
        "falls apart, a factor loses its target, or a protein stops following its mRNA."
    )
    table = run.pairs()
    if table.empty:
        st.info("No edge was tested. That happens near the end of training, in a run that has a graph or two layers.")
        return
    st.write(findings.changed_edges(run))
    leading = table.head(max(_CHOICES, len(findings.significant(table))))
    titles = {row.rank: f"{row.rank}. {row.gene_a} and {row.gene_b} ({row.layer})" for row in leading.itertuples()}
    left, right = st.columns([3, 2], gap="large")
    with left:
        order = list(table.columns.drop(_HIDDEN))
        widgets.table(table, "pairs", run.manifest.about.simulated, column_order=order, height=440)
    with right:
        rank = form.part(actions.identity(run)).select("Edge", titles, format_func=titles.get)
        with widgets.errors_in_place():
            widgets.figure(widgets.cached(plots.changed_pair, run, rank))
