"""Embeddings for models whose own features are too many to store."""

import numpy as np

from gnnrai.late_imports import IMPORTING
from gnnrai.models.fit import FitInput
from gnnrai.models.large_cohorts import MANY_SAMPLES, at_most

_DIMENSIONS = 16


def leading_components(features: np.ndarray, present: np.ndarray, fit: FitInput) -> np.ndarray:
    """Features [sample, ...] on the training samples' leading principal axes, with NaN where they are not present."""
    with IMPORTING:
        from sklearn.decomposition import PCA

    flat = features.reshape(len(features), -1)
    training = flat[at_most(MANY_SAMPLES, present & fit.training)]
    if len(training) < 2:
        return np.full((len(flat), 1), np.nan)
    pca = PCA(min(_DIMENSIONS, *training.shape), svd_solver="randomized", random_state=fit.seed % 2**32)
    with np.errstate(invalid="ignore"):
        pca.fit(training)
    return np.where(present[:, None], pca.transform(flat), np.nan)
