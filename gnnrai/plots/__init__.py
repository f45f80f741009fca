"""Every figure, defined once in Plotly for the pages, the command line and Python."""

from gnnrai.plots.biomarkers import direction_legend, gene_attributions, gene_values, top_biomarkers
from gnnrai.plots.networks import gene_neighbours, graph_figure, graph_page, interaction_heat_map, interactions
from gnnrai.plots.performance import (
    calibration,
    compare_runs,
    confusion,
    experiment_changes,
    gains,
    losses,
    metric_by_group,
    metric_by_layer,
    metric_by_model,
    metric_by_set,
    roc,
)
from gnnrai.plots.samples import cohort_pca, column_by_outcome, embedding
from gnnrai.plots.survival import kaplan_meier
from gnnrai.plots.validation import explanation, validation_grid

__all__ = [
    "calibration",
    "cohort_pca",
    "column_by_outcome",
    "compare_runs",
    "confusion",
    "direction_legend",
    "embedding",
    "experiment_changes",
    "explanation",
    "gains",
    "gene_attributions",
    "gene_neighbours",
    "gene_values",
    "graph_figure",
    "graph_page",
    "interaction_heat_map",
    "interactions",
    "kaplan_meier",
    "losses",
    "metric_by_group",
    "metric_by_layer",
    "metric_by_model",
    "metric_by_set",
    "roc",
    "top_biomarkers",
    "validation_grid",
]
