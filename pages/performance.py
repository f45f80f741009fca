"""Performance: how well each biodomain and layer predicts held-out samples, beside ridge regression."""

import streamlit as st

from gnnrai import plots
from gnnrai.plots.performance import METRIC_TITLES
from gnnrai.results import findings
from gnnrai.runs.run import Run
from gnnrai.spec import ALL
from gnnrai.ui import choice, widgets

run, gene_set = choice.results("Performance")
simulated, layers = run.manifest.about.simulated, list(run.features(gene_set))

left, right = st.columns(2)
explanation = (
    "AUC: the chance that a case scores above a control; 0.5 is a coin toss. Accuracy: the share classed rightly."
)
metric = left.selectbox("Measure", list(METRIC_TITLES), format_func=METRIC_TITLES.__getitem__, help=explanation)
layer = right.selectbox("Layer", [ALL, *layers], format_func=widgets.layer_title) if len(layers) > 1 else ALL
st.write(widgets.plain(f"{findings.set_title(gene_set)}. {findings.verdict(run, gene_set, layer)}"))

left, right = st.columns(2)
with left:
    widgets.figure(widgets.cached(plots.roc, run, gene_set, layer))
with right:
    widgets.figure(widgets.cached(plots.confusion, run, gene_set, layer))
widgets.figure(widgets.cached(plots.metric_by_set, run, metric, layer))
if len(layers) > 1:
    widgets.figure(widgets.cached(plots.metric_by_layer, run, metric, gene_set))

if columns := run.grouping_columns():
    st.header("By sample column", anchor=False)
    column = st.selectbox(
        "Sample column", columns, help="Numbers are split into thirds. An AUC needs both classes in a group."
    )
    widgets.figure(widgets.cached(plots.metric_by_group, run, column, metric, gene_set, layer))
    widgets.download(widgets.cached(Run.metrics_by, run, column, gene_set, layer), f"metrics by {column}", simulated)

if len(confounders := run.confounders()):
    st.header("Sample columns on their own", anchor=False)
    st.caption(
        "A column that predicts the outcome by itself is confounded with it: genes may merely follow that column."
    )
    p_value = st.column_config.NumberColumn(format="%.2g")
    widgets.table(confounders, "confounders", simulated, column_config={"p_value": p_value})

st.header("All metrics", anchor=False)
widgets.table(run.metrics(layer=None if len(run.manifest.networks) > 1 else ALL), "metrics", simulated, height=320)
widgets.download(run.predictions(gene_set, layer), "predictions", simulated, "Download each sample's prediction")
