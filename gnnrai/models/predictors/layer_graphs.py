"""Models with an undirected graph and a head for each layer, which are explained by integrated gradients."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
import torch

from gnnrai.arrays import Arrays, of_kind, under
from gnnrai.models.fit import FitInput
from gnnrai.models.graphs import Graph, altered, correlation_graph, network_graph
from gnnrai.models.large_cohorts import MANY_SAMPLES, at_most
from gnnrai.models.predictors.gene_scores import by_feature, node_attributions
from gnnrai.models.predictors.learner import PredictorLearner, Prepared
from gnnrai.models.predictors.model import Trained
from gnnrai.models.results import Explanation, FitResult
from gnnrai.names import ALL, LINEAR
from gnnrai.nn.predictor import Output
from gnnrai.nn.shared_graph import SharedGraph


def normalised_graph(structure: Arrays, layer: str, size: int) -> SharedGraph:
    pairs = torch.tensor(structure[f"pairs/{layer}"])
    return SharedGraph.normalised(size, pairs, torch.tensor(structure[f"weights/{layer}"]))


def by_head(trained: Trained, values: torch.Tensor) -> Arrays:
    """From [sample, head, ...]. A model of one layer has no integrated head."""
    names = [*trained.model.preprocessor.layers, ALL]
    return {name: of_head.numpy() for name, of_head in zip(names, values.unbind(1), strict=False)}


def _by_layer(trained: Trained, output: Output) -> Arrays:
    return by_head(trained, output.logits) | {ALL: output.prediction().numpy()}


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
                rows = at_most(MANY_SAMPLES, fit.training & inputs.present[:, layer])
                pairs, weights = correlation_graph(inputs.values[layer][rows])
            pairs, weights = altered(pairs, weights, fit.spec, directed=False)
            structure[f"pairs/{name}"] = pairs
            structure[f"weights/{name}"] = weights if fit.spec.edge_weights else np.ones_like(weights)
        return Prepared(preprocessor, inputs, structure)

    def prepare_each(self, fits: Sequence[FitInput]) -> list[Prepared]:
        """Preparing draws no random numbers, so the members of an ensemble share it."""
        prepared: list[Prepared] = []
        for place, fit in enumerate(fits):
            is_like_last = place > 0 and fit.differs_only_in_seed(fits[place - 1])
            prepared.append(prepared[-1] if is_like_last else self.prepare(fit))
        return prepared

    def layer_graphs(self, fit: FitInput, prepared: Prepared) -> dict[str, Graph]:
        weights = of_kind(prepared.structure, "weights")
        return {layer: Graph(pairs, weights[layer]) for layer, pairs in of_kind(prepared.structure, "pairs").items()}

    def result(self, trained: Trained) -> FitResult:
        output = trained.model.outputs(trained.inputs)
        explained = trained.fit.explained
        attributions = node_attributions(trained, explained, self.ranking_steps(trained.fit.spec))
        explanation = Explanation(
            genes=by_feature(trained, attributions.values, attributions.trend, explained),
            embeddings=self.embeddings(trained, output),
            attribution_error=attributions.error,
        )
        logits = _by_layer(trained, output)
        if trained.fit.spec.method.epochs(trained.fit.spec):
            logits |= under(LINEAR, _by_layer(trained, trained.linear_alone(output)))
        return FitResult(logits, trained.model.stored(), explanation)
