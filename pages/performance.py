"""Performance: how well each gene set and layer predicts held-out samples, beside other methods and variants."""

from functools import partial

import streamlit as st

from gnnrai import plots
from gnnrai.analysis import findings, glossary
from gnnrai.analysis.run import Run
from gnnrai.data.column_titles import column_title
from gnnrai.names import ALL
from gnnrai.ui import added_value_panel, comparison_panels, credit_panel, downloads, results, validation_panels, widgets
from gnnrai.ui.fields import Form

run, gene_set = results.begin("Performance")
form = Form("performance")
metrics = run.task.metrics
simulated = run.manifest.about.simulated
title_of = partial(column_title, cohort=run.spec.cohort)
layers = list(run.features(gene_set)) if run.separate_sets else []

layer = ALL
if len(layers) > 1:
    layer = form.select("Layer", [ALL, *layers], format_func=widgets.layer_title, width=260)
accuracy, *comparisons = widgets.cached(findings.verdict_sentences, run, gene_set, layer)
widgets.lead(accuracy if gene_set == ALL else f"{run.title(gene_set)}. {accuracy}")


def choose_metric() -> str:
    """The tabs share one answer."""
    metric = form.select("Measure", metrics, format_func=lambda name: metrics[name].title, width=260)
    st.caption(widgets.plain(metrics[metric].meaning))
    return metric


def held_out_samples() -> None:
    """The task's own figures and the calibration, two in a row."""
    widgets.bullets(comparisons)
    st.caption(widgets.plain(f"{metrics[run.task.main_metric].meaning} {glossary.INTERVAL} {glossary.RIDGE}"))
    validation_panels.sites_side_by_side(run, gene_set)
    for place, name in enumerate([*run.task.figures, "calibration"]):
        if place % 2 == 0:
            columns = st.columns(2)
        with columns[place % 2], widgets.errors_in_place():
            widgets.named_figure(run, name, gene_set=gene_set, layer="" if layer == ALL else layer)
    credit_panel.show(run, gene_set)


def sets_and_layers() -> None:
    st.write("How well does each part of the data predict on its own?")
    metric = choose_metric()
    widgets.figure(widgets.cached(plots.metric_by_set, run, metric, layer))
    if not run.separate_sets:
        st.caption("This is one model over all gene sets and layers. Experiments can train each layer alone.")
    if len(layers) > 1:
        widgets.figure(widgets.cached(plots.metric_by_layer, run, metric, gene_set))


def sample_columns() -> None:
    columns = run.grouping_columns()
    if columns:
        st.write("Does the model work as well in every kind of sample?")
        metric = choose_metric()
        explanation = "Numbers are split into thirds. A group in which the outcome does not vary may have no result."
        column = form.select("Sample column", columns, format_func=title_of, help=explanation, width=260)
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
    order = [column for column in table if column not in ("gene_set", "layer") or table[column].nunique() > 1]
    st.caption("A lead is the model's own value less that of the other method, in the same samples.")
    widgets.table(table, "metrics", simulated, terms=glossary.run_terms(run), column_order=order, height=420)
    downloads.csv(run.predictions(gene_set, layer), "predictions", simulated, "Download each sample's prediction")


tabs = {
    "Held-out samples": held_out_samples,
    "Added value": lambda: added_value_panel.show(run, gene_set),
    validation_panels.TAB: lambda: validation_panels.of_run(run, gene_set),
    "Sets and layers": sets_and_layers,
    "Other methods": lambda: comparison_panels.peers(run, choose_metric),
    "Experiments": lambda: comparison_panels.variants(run),
    "Sample columns": sample_columns,
    "All measures": all_metrics,
}
if run.method.is_locked:
    del tabs["Sets and layers"], tabs["Experiments"]
widgets.tabs("performance tab", tabs)
