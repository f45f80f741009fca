"""Training and explaining one GNNRAI network."""

import numpy as np

from gnnrai.spec import ALL
from gnnrai.training.fit import FitInput, OnEpoch, integrated_gradients, train_model
from gnnrai.training.graphs import altered, correlation_graph, network_graph
from gnnrai.training.model import Model
from gnnrai.training.preprocessing import Inputs, Preprocessor
from gnnrai.workspace import Arrays


def train_gnnrai(task: FitInput, device: str, on_epoch: OnEpoch) -> tuple[Model, Inputs, np.ndarray]:
    preprocessor, inputs = task.preprocess(task.spec.settings.standardise)
    return train_model(task, preprocessor, _graphs(task, preprocessor, inputs), inputs, device, on_epoch)


def fit_gnnrai(task: FitInput, device: str, on_epoch: OnEpoch) -> tuple[Model, Arrays]:
    """Results: `losses` [epoch], `logits` [sample, class], `embeddings` [sample, dimension], and attributions."""
    model, inputs, losses = train_gnnrai(task, device, on_epoch)
    output, results = model.outputs(model.batch(inputs)), {"losses": losses}
    for head, name in enumerate([*model.preprocessor.layers, ALL][: output.valid.shape[1]]):
        results[f"embeddings/{name}"] = output.embeddings[:, head].numpy()
        results[f"logits/{name}"] = output.logits[:, head].numpy()
    results[f"logits/{ALL}"] = output.prediction().numpy()
    return model, results | integrated_gradients(task, model, inputs)


def _graphs(task: FitInput, preprocessor: Preprocessor, inputs: Inputs) -> Arrays:
    structure = {}
    for layer, (name, scale) in enumerate(preprocessor.layers.items()):
        if name in task.networks:
            pairs, weights = network_graph(task.networks[name], scale.features)
        else:
            pairs, weights = correlation_graph(inputs.values[layer][task.training & inputs.present[:, layer]])
        pairs, weights = altered(pairs, weights, task.spec, directed=False)
        structure[f"pairs/{name}"] = pairs
        structure[f"weights/{name}"] = weights if task.spec.edge_weights else np.ones_like(weights)
    return structure
