"""Performance: how well each biodomain and layer predicts held-out samples, beside other methods and variants."""

import streamlit as st

from gnnrai import plots
from gnnrai.analysis import findings, glossary
from gnnrai.analysis.run import Run
from gnnrai.names import ALL
from gnnrai.ui import added_value_panel, comparison_panels, credit_panel, downloads, results, validation_panels, widgets
from gnnrai.ui.fields import Form

run, gene_set = results.begin("Performance")
form = Form("performance")
metrics = run.task.metrics
simulated = run.manifest.about.simulated
layers = list(run.features(gene_set)) if run.separate_sets else []

left, right = st.columns(2)
with left:
    explanation = "\n\n".join(metric.meaning for metric in metrics.values())
    metric = form.select("Measure", metrics, format_func=lambda name: metrics[name].title, help=explanation)
with right:
    layer = form.select("Layer", [ALL, *layers], format_func=widgets.layer_title) if len(layers) > 1 else ALL
st.write(widgets.plain(f"{run.title(gene_set)}. {findings.verdict(run, gene_set, layer)}"))


def held_out_samples() -> None:
    """The task's own figures, two in a row."""
    validation_panels.sites_side_by_side(run, gene_set)
    for place, name in enumerate(run.task.figures):
        if place % 2 == 0:
            columns = st.columns(2)
        with columns[place % 2], widgets.errors_in_place():
            widgets.named_figure(run, name, gene_set=gene_set, layer="" if layer == ALL else layer)
    credit_panel.show(run, gene_set)


def biodomains_and_layers() -> None:
    columns = st.columns(2 if len(layers) > 1 else 1)
    with columns[0]:
        widgets.figure(widgets.cached(plots.metric_by_set, run, metric, layer))
        if not run.separate_sets:
            st.caption("This is one model over all pathways and layers. Experiments can train each layer alone.")
    if len(layers) > 1:
        with columns[1]:
            widgets.figure(widgets.cached(plots.metric_by_layer, run, metric, gene_set))


def calibration() -> None:
    left, _ = st.columns([2, 1])
    with left:
        widgets.figure(widgets.cached(plots.calibration, run, gene_set, layer))


def sample_columns() -> None:
    columns = run.grouping_columns()
    if columns:
        explanation = "Numbers are split into thirds. A group in which the outcome does not vary may have no result."
        column = form.select("Sample column", columns, help=explanation)
        widgets.figure(widgets.cached(plots.metric_by_group, run, column, metric, gene_set, layer))
        table = widgets.cached(Run.metrics_by, run, column, gene_set, layer)
        downloads.csv(table, f"metrics by {column}", simulated, "Download all measures as CSV")
    else:
        st.info("The sample sheet has no other column to split the samples by.")
    confounders = run.confounders()
    if len(confounders):
        st.header("Sample columns on their own", anchor=False)
        st.caption("A column that predicts the outcome by itself is confounded with it: genes may merely follow it.")
        widgets.table(confounders, "confounders", simulated, terms=glossary.run_terms(run))


def all_metrics() -> None:
    table = run.metrics(layer=None if len(run.manifest.layers) > 1 else ALL)
    widgets.table(table, "metrics", simulated, height=420)
    downloads.csv(run.predictions(gene_set, layer), "predictions", simulated, "Download each sample's prediction")


tabs = {
    "Held-out samples": held_out_samples,
    "Added value": lambda: added_value_panel.show(run, gene_set),
    validation_panels.TAB: lambda: validation_panels.of_run(run, gene_set),
    "Biodomains and layers": biodomains_and_layers,
    "Calibration": calibration,
    "Other methods": lambda: comparison_panels.peers(run, metric),
    "Experiments": lambda: comparison_panels.variants(run),
    "Sample columns": sample_columns,
    "All metrics": all_metrics,
}
if run.method.is_locked:
    del tabs["Biodomains and layers"], tabs["Experiments"]
widgets.tabs("performance tab", tabs)
