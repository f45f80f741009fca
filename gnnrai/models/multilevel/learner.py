"""One fold's Multilevel-GNN. Its averaged networks share the fold's genes and graph."""

import numpy as np
import torch

from gnnrai.arrays import Arrays, under
from gnnrai.models.fit import FitInput
from gnnrai.models.graphs import Graph, altered, correlation_graph, network_graph
from gnnrai.models.multilevel.masks import node_masks
from gnnrai.models.multilevel.method import MultilevelSettings, regulated_layer
from gnnrai.models.multilevel.pathway_scores import pathway_embeddings, pathway_scores
from gnnrai.models.multilevel.preparation import prepare
from gnnrai.models.networks.learner import NetworkLearner
from gnnrai.models.predictors.gene_scores import by_feature, training_trend
from gnnrai.models.predictors.learner import Prepared
from gnnrai.models.predictors.model import Shape, Trained, in_passes
from gnnrai.models.results import Explanation, FitResult
from gnnrai.models.spec import RunSpec
from gnnrai.names import ALL, LINEAR
from gnnrai.nn.multilevel import Multilevel, Pathways
from gnnrai.nn.predictor import Predictor
from gnnrai.nn.shared_graph import SharedGraph


class MultilevelLearner(NetworkLearner):
    def prepare(self, fit: FitInput) -> Prepared:
        return prepare(fit)

    def build(self, shape: Shape, structure: Arrays, spec: RunSpec) -> Predictor:
        tensors = {name: torch.tensor(array) for name, array in structure.items()}
        encoded = tensors["encoded"]
        graph = SharedGraph.averaging(len(encoded), tensors["edges"], tensors["weights"])
        pathways = Pathways(len(tensors["pathways"]), len(shape.sizes), tensors["members"], tensors["initial"], encoded)
        settings = spec.settings_as(MultilevelSettings)
        return Multilevel(graph, pathways, shape.outputs, shape.covariates, spec.ensemble, settings)

    def layer_graphs(self, fit: FitInput, prepared: Prepared) -> dict[str, Graph]:
        """Among all genes that are read, since a gene whose coupling changes need not be informative alone.

        An inferred network reaches only the informative genes, so correlations stand in for it.
        """
        layers = prepared.preprocessor.layers
        name = regulated_layer((layer, fit.kind_of(layer)) for layer in layers)
        if name is None:
            return {}
        if name in fit.networks:
            graph = network_graph(fit.networks[name], layers[name].features)
        else:
            place = list(layers).index(name)
            graph = correlation_graph(prepared.inputs.values[place][fit.training & prepared.inputs.present[:, place]])
        return {name: altered(*graph, fit.spec, directed=False)}

    def result(self, trained: Trained) -> FitResult:
        model = trained.model
        settings = trained.fit.spec.settings_as(MultilevelSettings)
        held_out = model.batch(trained.inputs.take(trained.fit.held_out))
        masks = torch.cat(in_passes(lambda batch: node_masks(model.network, batch, settings), held_out))
        trend = training_trend(trained)
        # One mask serves the whole prediction, so every contrast has the same.
        by_contrast = np.broadcast_to(masks.cpu().numpy(), (len(trend), *masks.shape))
        pathways, error = pathway_scores(trained, settings.attribution_steps)
        explanation = Explanation(
            genes=by_feature(trained, by_contrast, trend),
            embeddings=pathway_embeddings(trained),
            attribution_error=error,
            pathways=pathways,
            are_masks=True,
        )
        output = model.outputs(trained.inputs)
        linear = {ALL: trained.linear_alone(output).prediction().numpy()}
        return FitResult({ALL: output.prediction().numpy()} | under(LINEAR, linear), model.stored(), explanation)
