"""The genes that a model leans on, ranked from their held-out explanations."""

import numpy as np
import pandas as pd

from gnnrai.store.layout import HeldOutScores, RunFolder

STABLE_SHARE = 0.1
"""A gene's stability is the share of fits in which it is in this top share of its layer."""
_COLUMNS = {"gene": object, "layer": object, "score": float, "stability": float}


def genes(run: RunFolder, gene_set: str, scores: dict[str, HeldOutScores]) -> pd.DataFrame:
    """By the mean size of their held-out scores, over samples and contrasts. Unused genes are left out."""
    parts = [
        _layer_rows(names, scores[layer]).assign(layer=layer)
        for layer, names in run.features(gene_set).items()
        if scores[layer].explained.any()
    ]
    table = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=list(_COLUMNS)).astype(_COLUMNS)
    table = table[table["score"] > 0]
    by_layer = table.groupby("layer")["score"]
    z_scores = (table["score"] - by_layer.transform("mean")) / by_layer.transform("std")
    table = table.assign(z_score=z_scores.fillna(0)).sort_values(["score", "gene"], ascending=[False, True])
    return table.assign(model_rank=np.arange(1, len(table) + 1))


def _layer_rows(names: list[str], scores: HeldOutScores) -> pd.DataFrame:
    places = pd.DataFrame(scores.by_fit).rank(axis=1, ascending=False, method="max")
    columns = {
        "gene": names,
        "score": np.abs(scores.values[:, :, scores.explained]).mean((0, 2), dtype=float),
        "stability": (places <= np.ceil(STABLE_SHARE * len(names))).mean().to_numpy(),
    }
    return pd.DataFrame(columns)
