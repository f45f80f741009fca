"""Models with an undirected graph and a head for each layer, which are explained by integrated gradients."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
import torch

from gnnrai.arrays import Arrays, of_kind
from gnnrai.models.fit import FitInput
from gnnrai.models.graphs import altered, correlation_graph, network_graph
from gnnrai.models.linear.solver import Smoother
from gnnrai.models.predictors.gene_scores import by_feature, node_attributions
from gnnrai.models.predictors.learner import PredictorLearner, Prepared
from gnnrai.models.predictors.model import PredictorModel, Trained
from gnnrai.models.results import Explanation, FitResult
from gnnrai.names import ALL
from gnnrai.nn.predictor import Output
from gnnrai.nn.shared_graph import SharedGraph


def normalised_graph(structure: Arrays, layer: str, size: int) -> SharedGraph:
    pairs = torch.tensor(structure[f"pairs/{layer}"])
    return SharedGraph.normalised(size, pairs, torch.tensor(structure[f"weights/{layer}"]))


def by_head(trained: Trained, values: torch.Tensor) -> Arrays:
    """From [sample, head, ...]. A model of one layer has no integrated head."""
    names = [*trained.model.preprocessor.layers, ALL]
    return {name: of_head.numpy() for name, of_head in zip(names, values.unbind(1), strict=False)}


class LayerGraphLearner(PredictorLearner):
    @abstractmethod
    def embeddings(self, trained: Trained, output: Output) -> Arrays: ...

    def prepare(self, fit: FitInput) -> Prepared:
        preprocessor, inputs = fit.preprocess(fit.spec.settings.standardise)
        structure = {}
        for layer, (name, scale) in enumerate(preprocessor.layers.items()):
            if name in fit.networks:
                pairs, weights = network_graph(fit.networks[name], scale.features)
            else:
                pairs, weights = correlation_graph(inputs.values[layer][fit.training & inputs.present[:, layer]])
            pairs, weights = altered(pairs, weights, fit.spec, directed=False)
            structure[f"pairs/{name}"] = pairs
            structure[f"weights/{name}"] = weights if fit.spec.edge_weights else np.ones_like(weights)
        return Prepared(preprocessor, inputs, structure)

    def smoothers(self, model: PredictorModel) -> Sequence[Smoother]:
        layers = model.preprocessor.layers.items()
        return [_two_steps(normalised_graph(model.structure, name, len(scale.features))) for name, scale in layers]

    def coupled_pairs(self, fit: FitInput, prepared: Prepared) -> Arrays:
        return of_kind(prepared.structure, "pairs")

    def result(self, trained: Trained) -> FitResult:
        output = trained.model.outputs(trained.inputs)
        attributions = node_attributions(trained, trained.fit.held_out, self.ranking_steps(trained.fit.spec))
        explanation = Explanation(
            genes=by_feature(trained, attributions.values, attributions.trend),
            embeddings=self.embeddings(trained, output),
            attribution_error=attributions.error,
        )
        logits = by_head(trained, output.logits) | {ALL: output.prediction().numpy()}
        return FitResult(logits, trained.model.stored(), explanation)


def _two_steps(graph: SharedGraph) -> Smoother:
    def smooth(values: np.ndarray) -> np.ndarray:
        smoothed: np.ndarray = graph(graph(torch.tensor(values, dtype=torch.float32))).numpy()
        return smoothed

    return smooth
