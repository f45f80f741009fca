"""A cohort's samples, or a model's embeddings of them, in two dimensions."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from gnnrai.analysis.run import Run
from gnnrai.analysis.sample_space import SampleSpace
from gnnrai.errors import UserError
from gnnrai.names import ALL
from gnnrai.stats.flattening import principal_axes, tsne

Projection = Literal["pca", "tsne"]


class Projected(NamedTuple):
    """`points` has `x` and `y` for each sample."""

    method: Projection
    points: pd.DataFrame
    axis_titles: tuple[str, str]


def project_space(space: SampleSpace, method: Projection = "pca") -> Projected:
    return _flattened(space.scores, space.shares, method)


def project(
    run: Run, gene_set: str = ALL, layer: str | None = None, method: Projection = "pca", fold: int = 0
) -> Projected:
    """From one fit of the fold, with `held_out` for each sample. By default, the integrated embedding if any.

    PCA's axes are learned from that fit's training samples. t-SNE has no axes to learn, and places all samples.
    """
    embeddings = run.embeddings(gene_set, fold)
    layer = layer or next(iter(embeddings))
    if layer not in embeddings:
        raise UserError(f"Choose a layer among: {', '.join(embeddings)}.")
    ids = embeddings[layer].index
    values = embeddings[layer].to_numpy(float)
    held_out = pd.Series(run.folds[0] == fold, run.samples.index)[ids]
    if (~held_out).sum() < 3:
        raise UserError("Too few training samples have this embedding to draw it. Choose another layer.")
    centred = values - values[~held_out].mean(0)
    scores = centred @ principal_axes(centred[~held_out])
    projected = _flattened(pd.DataFrame(scores, ids), scores.var(0) / (centred.var(0).sum() or 1), method)
    return projected._replace(points=projected.points.assign(held_out=held_out))


def _flattened(scores: pd.DataFrame, shares: np.ndarray, method: Projection) -> Projected:
    if method == "pca":
        points = scores.to_numpy()[:, :2]
        titles = (f"PC1 ({shares[0]:.0%} of the variance)", f"PC2 ({shares[1]:.0%} of the variance)")
    elif method == "tsne":
        points = tsne(scores.to_numpy())
        titles = ("t-SNE 1", "t-SNE 2")
    else:
        raise UserError("Choose the method pca or tsne.")
    return Projected(method, pd.DataFrame(points, scores.index, ["x", "y"]), titles)
