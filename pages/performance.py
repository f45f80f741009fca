"""Performance: how well each biodomain and layer predicts held-out samples, beside ridge regression."""

import streamlit as st

from gnnrai import plots
from gnnrai.results import findings
from gnnrai.results.metrics import metrics_of
from gnnrai.runs.run import Run
from gnnrai.spec import ALL
from gnnrai.ui import choice, widgets

run, gene_set = choice.results("Performance")
design, simulated = run.manifest.design, run.manifest.about.simulated
layers = list(run.features(gene_set)) if run.separate_sets else []

left, right = st.columns(2)
explanation = (
    "AUC: the chance that a case, or a short survivor, scores above a control; 0.5 is a coin toss. Concordance: the "
    "chance that, of two patients, the one who has the event first scores higher. Accuracy: the share classed rightly."
)
metric = left.selectbox(
    "Measure", list(metrics_of(design)), format_func=findings.METRIC_TITLES.__getitem__, help=explanation
)
layer = right.selectbox("Layer", [ALL, *layers], format_func=widgets.layer_title) if len(layers) > 1 else ALL
st.write(widgets.plain(f"{run.title(gene_set)}. {findings.verdict(run, gene_set, layer)}"))

left, right = st.columns(2)
with left:
    widgets.figure(widgets.cached(plots.roc, run, gene_set, layer))
with right:
    if design.survival:
        widgets.figure(widgets.cached(plots.kaplan_meier, run, None, gene_set))
    else:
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
    widgets.table(confounders, "confounders", simulated)

st.header("All metrics", anchor=False)
widgets.table(run.metrics(layer=None if len(run.manifest.layers) > 1 else ALL), "metrics", simulated, height=320)
widgets.download(run.predictions(gene_set, layer), "predictions", simulated, "Download each sample's prediction")
