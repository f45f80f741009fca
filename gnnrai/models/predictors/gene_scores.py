"""A trained model's attributions, as scores of its fit's features."""

from typing import NamedTuple

import numpy as np
import torch

from gnnrai.models.predictors.attribution import attribute, relative_error
from gnnrai.models.predictors.model import Trained
from gnnrai.models.results import GeneScores

_TREND_STEPS = 2


class NodeAttributions(NamedTuple):
    """values: [contrast, sample, node]. trend: [contrast, node], the sum of attribution * (value - baseline)."""

    values: np.ndarray
    trend: np.ndarray
    error: float


def node_attributions(trained: Trained, rows: np.ndarray, steps: int) -> NodeAttributions:
    """Of the marked samples, from the mean of the fit's baseline samples."""
    model = trained.model
    baseline = _baseline(trained)
    inputs = trained.inputs.take(rows)
    data = model.batch(inputs)
    start = torch.as_tensor(baseline, device=data.present.device)
    attribution = attribute(model.network, data, start, model.contrasts, steps)
    values = attribution.values.cpu().numpy()
    trend = (values * (np.hstack(inputs.values) - baseline)).sum(1)
    return NodeAttributions(values, trend, relative_error(attribution.error_and_change()))


def _baseline(trained: Trained) -> np.ndarray:
    """In a layer that no baseline sample has, all training samples stand in."""
    means = []
    for values, present in zip(trained.inputs.values, trained.inputs.present.T, strict=True):
        rows = present & trained.fit.baseline_samples
        if not rows.any():
            rows = present & trained.fit.training
        means.append(values.mean(0, float, where=rows[:, None]).astype("float32"))
    return np.concatenate(means)


def training_trend(trained: Trained) -> np.ndarray:
    """[contrast, node]: positive where higher values raise the training samples' contrast."""
    return node_attributions(trained, trained.fit.explained_training, _TREND_STEPS).trend


def by_feature(
    trained: Trained, values: np.ndarray, trend: np.ndarray, rows: np.ndarray | None = None
) -> dict[str, GeneScores]:
    """From values [contrast, sample, node] and a trend [contrast, node], over all of the fit's features.

    The values are those of the held-out samples, or of the marked `rows` among them.
    """
    preprocessor = trained.model.preprocessor
    held_out = trained.fit.held_out
    present = trained.inputs.present[held_out]
    has_values = (held_out if rows is None else rows)[held_out]
    scores = {}
    for layer, (name, nodes) in enumerate(preprocessor.slices().items()):
        features = trained.fit.layers[name].columns
        used = features.get_indexer(preprocessor.layers[name].features)
        of_rows = np.zeros((len(values), len(features), values.shape[1]), "float32")
        of_rows[:, used] = values[:, :, nodes].transpose(0, 2, 1)
        by_sample = np.full((len(values), len(features), len(present)), np.nan, "float32")
        by_sample[:, :, has_values] = of_rows
        by_sample[:, :, ~present[:, layer]] = np.nan
        layer_trend = np.zeros((len(trend), len(features)))
        layer_trend[:, used] = trend[:, nodes]
        scores[name] = GeneScores(by_sample, layer_trend)
    return scores
