"""Titles that say what a figure shows, since its files are named after them, and the labels of genes."""

import pandas as pd

from gnnrai.analysis import titles
from gnnrai.analysis.run import Run
from gnnrai.data.column_titles import column_title
from gnnrai.names import ALL


def title(what: str, gene_set: str = ALL, layer: str = ALL, *others: str | None) -> str:
    """Such as "ROC curve: Synapse, mRNA". All gene sets, and all layers, go without saying."""
    parts = [titles.gene_set(gene_set, for_all=""), titles.layer(layer, for_all=""), *others]
    subject = ", ".join(part for part in parts if part)
    return f"{what}: {subject}" if subject else what


def gene_in_layer(gene: str, layer: str) -> str:
    return f"{gene} ({titles.layer(layer)})"


def gene_labels(run: Run, rows: pd.DataFrame) -> list[str]:
    """Each row's gene and, if the run has several, its layer."""
    if len(run.spec.layers) == 1:
        return list(rows["gene"])
    return [gene_in_layer(gene, layer) for gene, layer in zip(rows["gene"], rows["layer"], strict=True)]


def column(run: Run, name: str) -> str:
    return column_title(name, run.spec.cohort)
