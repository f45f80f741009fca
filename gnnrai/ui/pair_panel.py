"""The edges whose coupling changes with the outcome: their table, and each one's scatter plot."""

import streamlit as st

from gnnrai import plots
from gnnrai.analysis import pair_findings
from gnnrai.analysis.run import Run
from gnnrai.ui import actions, widgets
from gnnrai.ui.fields import Form
from gnnrai.ui.widgets import plain

_CHOICES = 50
_HIDDEN = ["layer_a", "layer_b", "edges_tested", "p_value"]


def show(form: Form, run: Run) -> None:
    table = run.pairs()
    if table.empty:
        st.info(
            "No edge was tested. That happens near the end of training, in a run with a gene network or two layers."
        )
        return
    st.write(plain(pair_findings.summary(run)))
    if pair_findings.changed(run).empty:
        st.write("The edges below came closest. They are not findings.")
    st.caption(
        "An edge links two genes, or two layers of one gene. Its coupling is how closely they follow each other. "
        "Disease can change that without moving either's mean: a complex falls apart, a factor loses its target, or a "
        "protein stops following its mRNA."
    )
    order = list(dict.fromkeys(["rank", *table.columns.drop(_HIDDEN)]))
    widgets.table(table, "changed edges", run.manifest.about.simulated, column_order=order, height=280)
    leading = table.head(max(_CHOICES, len(pair_findings.changed(run))))
    titles = {pair["rank"]: f"{pair['rank']}. {pair_findings.title(pair)}" for _, pair in leading.iterrows()}
    rank = form.part(actions.identity(run)).select("Edge", titles, format_func=titles.get, width=480)
    with widgets.errors_in_place():
        widgets.figure(widgets.cached(plots.changed_pair, run, rank))
