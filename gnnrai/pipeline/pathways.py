"""A run's ranked gene sets: the test of each, beside its importance to the model."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from gnnrai.analysis import gene_sets
from gnnrai.arrays import Arrays
from gnnrai.stats.false_discoveries import SIGNIFICANT
from gnnrai.store.layout import RunFolder


def tables(run: RunFolder, layers: Mapping[str, gene_sets.TestedLayer], importances: Arrays) -> dict[str, pd.DataFrame]:
    """By the names under which they are stored."""
    return {"pathways": _ranked(run, layers, importances), "enrichment": gene_sets.reactome_tests(run, layers)}


def _ranked(run: RunFolder, layers: Mapping[str, gene_sets.TestedLayer], importances: Arrays) -> pd.DataFrame:
    """By p-value. The sets that are too small to test come last, in the model's order."""
    table = _by_importance(run, importances).merge(gene_sets.own_tests(run, layers), "left", ["pathway", "layer"])
    table = table.sort_values("p_value", kind="stable")
    return table.assign(rank=np.arange(1, len(table) + 1), key=table["q_value"] <= SIGNIFICANT)


def _by_importance(run: RunFolder, importances: Arrays) -> pd.DataFrame:
    """The `score` is the median over samples of the importance's size, which grows with the number of genes."""
    rows = []
    for layer, by_gene_set in importances.items():
        for (name, sizes), values in zip(run.manifest.gene_sets.items(), by_gene_set, strict=True):
            known = values[~np.isnan(values)]
            if layer in sizes and len(known):
                rows.append((name, layer, sizes[layer], np.median(np.abs(known))))
    table = pd.DataFrame(rows, columns=["pathway", "layer", "genes", "score"])
    by_layer = table.groupby("layer")["score"]
    z_scores = (table["score"] - by_layer.transform("mean")) / by_layer.transform("std")
    table = table.assign(z_score=z_scores.fillna(0)).sort_values("score", ascending=False, kind="stable")
    return table.assign(model_rank=np.arange(1, len(table) + 1))
