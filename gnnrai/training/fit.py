"""A fit, the unit of work: one model on one gene set and one fold. It is pure and seeded, and touches no file."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch

from gnnrai.data.cohort import Design
from gnnrai.errors import UserError
from gnnrai.spec import ALL, RunSpec
from gnnrai.training.attribution import attribute
from gnnrai.training.graphs import Graph, correlation_graph, network_graph
from gnnrai.training.loop import train_epochs
from gnnrai.training.model import Model
from gnnrai.training.preprocessing import Inputs, Preprocessor
from gnnrai.training.ridge import ridge_logits

Arrays = dict[str, np.ndarray]
"""A fit's results by "kind/layer", where the layer ALL is the result from all of a sample's layers."""


@dataclass(frozen=True)
class FitInput:
    """`layers` holds the gene set's features. A layer that is not in `networks` gets a correlation graph."""

    layers: dict[str, pd.DataFrame]
    networks: dict[str, pd.DataFrame]
    samples: pd.DataFrame
    training: np.ndarray
    design: Design
    spec: RunSpec
    seed: int

    def preprocess(self, standardise: bool) -> tuple[Preprocessor, Inputs]:
        spec, training = self.spec, self.samples[self.training]
        preprocessor = Preprocessor.fit(self.layers, training, spec.adjust_for, spec.covariates, standardise)
        if not preprocessor.layers:
            raise UserError("None of its genes varies and is measured in half of the training samples. Leave it out.")
        return preprocessor, preprocessor.apply(self.layers, self.samples)


def fit_ridge(task: FitInput) -> Arrays:
    """`logits` [sample, class] from all layers, and from each alone."""
    preprocessor, inputs = task.preprocess(standardise=True)
    labels, donors = task.design.codes(task.samples), task.design.donors(task.samples)

    def logits(layers: list[int]) -> np.ndarray:
        rows = inputs.present[:, layers].any(1)
        result = np.full((len(labels), len(task.design.classes)), np.nan)
        if len(set(labels[rows & task.training])) == result.shape[1]:
            blocks = [inputs.covariates[rows], *(inputs.values[layer][rows] for layer in layers)]
            result[rows] = ridge_logits(blocks, labels[rows], donors[rows], task.training[rows], task.seed)
        return result

    results = {f"logits/{name}": logits([layer]) for layer, name in enumerate(preprocessor.layers)}
    together = logits(list(range(len(results)))) if len(results) > 1 else next(iter(results.values()))
    return results | {f"logits/{ALL}": together}


def fit_gnnrai(task: FitInput, device: str, on_epoch: Callable[[list[float]], object]) -> tuple[Model, Arrays]:
    """Train and explain one network.

    Results: `losses` [epoch]; `logits` [sample, class]; `embeddings` [sample, dimension]; and those of `_explain`.
    """
    settings, classes, labels = task.spec.settings, len(task.design.classes), task.design.codes(task.samples)
    preprocessor, inputs = task.preprocess(settings.standardise)
    torch.manual_seed(task.seed)
    model = Model(preprocessor, _graphs(task, preprocessor, inputs), classes, settings)
    model.network.to(device)
    data, rows = model.batch(inputs), np.flatnonzero(task.training & inputs.present.any(1))
    losses: list[float] = []
    known = torch.as_tensor(labels[rows], device=device)
    for loss in train_epochs(model.network, data.take(torch.as_tensor(rows)), known, classes):
        losses.append(loss)
        on_epoch(losses)
    model.network.requires_grad_(False)

    output = model.outputs(data)
    results = {"losses": np.array(losses)}
    for head, name in enumerate([*preprocessor.layers, ALL][: output.valid.shape[1]]):
        results[f"embeddings/{name}"] = output.embeddings[:, head].numpy()
        results[f"logits/{name}"] = output.logits[:, head].numpy()
    results[f"logits/{ALL}"] = output.prediction().numpy()
    return model, results | _explain(task, model, inputs)


def _graphs(task: FitInput, preprocessor: Preprocessor, inputs: Inputs) -> list[Graph]:
    graphs = [
        network_graph(task.networks[name], scale.features)
        if name in task.networks
        else correlation_graph(values[task.training & present])
        for (name, scale), values, present in zip(
            preprocessor.layers.items(), inputs.values, inputs.present.T, strict=True
        )
    ]
    return graphs if task.spec.edge_weights else [Graph(pairs, np.ones_like(weights)) for pairs, weights in graphs]


def _explain(task: FitInput, model: Model, inputs: Inputs) -> Arrays:
    """Attributions of the held-out samples, from the mean training sample of the reference class.

    `attributions` [class, feature, held-out sample] covers all of the gene set's features: unused ones get 0, and a
    sample that lacks the layer gets NaN. `trend` [class, feature] is positive where higher values push towards the
    class. `completeness` holds the summed error of the attributions, and the summed change that they explain.
    """
    reference = task.training & (task.design.codes(task.samples) == 0)
    baselines = [
        values[present & (reference if (present & reference).any() else task.training)].mean(0)
        for values, present in zip(inputs.values, inputs.present.T, strict=True)
    ]
    data = model.batch(inputs).take(torch.as_tensor(np.flatnonzero(~task.training)))
    start = torch.as_tensor(np.concatenate(baselines), device=data.present.device)
    values, change = (tensor.detach().cpu() for tensor in attribute(model.network, data, start, model.classes))
    results = {"completeness": np.array([(values.sum(2) - change).abs().sum(), change.abs().sum()])}
    per_layer = values.split([len(baseline) for baseline in baselines], 2)
    for layer, (name, scale) in enumerate(model.preprocessor.layers.items()):
        features, used = task.layers[name].columns, per_layer[layer].numpy()
        place = features.get_indexer(scale.features)
        attributions = np.zeros((len(used), len(features), used.shape[1]), "float32")
        attributions[:, place] = used.transpose(0, 2, 1)
        attributions[:, :, ~inputs.present[~task.training, layer]] = np.nan
        trend = np.zeros(attributions.shape[:2])
        trend[:, place] = (used * (inputs.values[layer][~task.training] - baselines[layer])).sum(1)
        results |= {f"attributions/{name}": attributions, f"trend/{name}": trend}
    return results
