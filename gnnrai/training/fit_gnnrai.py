"""Training and explaining one GNNRAI network."""

import numpy as np
import torch

from gnnrai.spec import ALL
from gnnrai.training.attribution import attribute
from gnnrai.training.fit import FitInput, OnEpoch, rows_of, spread_over_features, train_model
from gnnrai.training.graphs import correlation_graph, network_graph
from gnnrai.training.model import Model
from gnnrai.training.preprocessing import Inputs, Preprocessor
from gnnrai.workspace import Arrays


def fit_gnnrai(task: FitInput, device: str, on_epoch: OnEpoch) -> tuple[Model, Arrays]:
    """Results: `losses` [epoch]; `logits` [sample, class]; `embeddings` [sample, dimension]; those of `_explain`."""
    preprocessor, inputs = task.preprocess(task.spec.settings.standardise)
    model, losses = train_model(task, preprocessor, _graphs(task, preprocessor, inputs), inputs, device, on_epoch)
    output, results = model.outputs(model.batch(inputs)), {"losses": losses}
    for head, name in enumerate([*preprocessor.layers, ALL][: output.valid.shape[1]]):
        results[f"embeddings/{name}"] = output.embeddings[:, head].numpy()
        results[f"logits/{name}"] = output.logits[:, head].numpy()
    results[f"logits/{ALL}"] = output.prediction().numpy()
    return model, results | _explain(task, model, inputs)


def _graphs(task: FitInput, preprocessor: Preprocessor, inputs: Inputs) -> Arrays:
    structure = {}
    for layer, (name, scale) in enumerate(preprocessor.layers.items()):
        if name in task.networks:
            pairs, weights = network_graph(task.networks[name], scale.features)
        else:
            pairs, weights = correlation_graph(inputs.values[layer][task.training & inputs.present[:, layer]])
        structure[f"pairs/{name}"] = pairs
        structure[f"weights/{name}"] = weights if task.spec.edge_weights else np.ones_like(weights)
    return structure


def _explain(task: FitInput, model: Model, inputs: Inputs) -> Arrays:
    """Integrated gradients of the held-out samples, from the mean reference sample.

    `completeness` holds the summed error of the attributions, and the summed change that they explain.
    """
    reference, layers = task.reference, zip(inputs.values, inputs.present.T, strict=True)
    baseline = np.concatenate(
        [values[has & (reference if (has & reference).any() else task.training)].mean(0) for values, has in layers]
    )
    data = rows_of(model.batch(inputs), ~task.training)
    start, steps = torch.as_tensor(baseline, device=data.present.device), task.spec.settings.attribution_steps
    values, change = (tensor.cpu().numpy() for tensor in attribute(model.network, data, start, steps))
    trend = (values * (np.hstack(inputs.values)[~task.training] - baseline)).sum(1)
    completeness = np.array([np.abs(values.sum(2) - change).sum(), np.abs(change).sum()])
    return spread_over_features(task, model, inputs, values, trend) | {"completeness": completeness}
