"""Every figure, defined once in Plotly for the pages, the command line and Python."""

from gnnrai.plots.biomarkers import gene_attributions, gene_neighbours, gene_values, top_biomarkers
from gnnrai.plots.performance import (
    compare_runs,
    confusion,
    losses,
    metric_by_group,
    metric_by_layer,
    metric_by_set,
    roc,
)
from gnnrai.plots.samples import column_by_outcome, embedding
from gnnrai.plots.survival import kaplan_meier

__all__ = [
    "column_by_outcome",
    "compare_runs",
    "confusion",
    "embedding",
    "gene_attributions",
    "gene_neighbours",
    "gene_values",
    "kaplan_meier",
    "losses",
    "metric_by_group",
    "metric_by_layer",
    "metric_by_set",
    "roc",
    "top_biomarkers",
]
