"""One fold's Multilevel-GNN."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch

from gnnrai.arrays import Arrays, under
from gnnrai.models.fit import FitInput
from gnnrai.models.graphs import Graph, altered, correlation_graph, network_graph
from gnnrai.models.large_cohorts import MANY_SAMPLES, at_most
from gnnrai.models.learner import OnEpoch
from gnnrai.models.multilevel.masks import masks_of_effects, node_masks
from gnnrai.models.multilevel.members import structure_of
from gnnrai.models.multilevel.method import MultilevelSettings, regulated_layer
from gnnrai.models.multilevel.pathway_scores import pathway_embeddings, pathway_scores
from gnnrai.models.multilevel.preparation import prepare
from gnnrai.models.multilevel.training import train_members
from gnnrai.models.networks.learner import NetworkLearner
from gnnrai.models.predictors.gene_scores import by_feature, node_attributions, training_trend
from gnnrai.models.predictors.learner import Prepared, Started
from gnnrai.models.predictors.model import Shape, Trained, in_passes
from gnnrai.models.results import Explanation, FitResult
from gnnrai.models.spec import RunSpec
from gnnrai.names import ALL, LINEAR
from gnnrai.nn.multilevel import Multilevel, Wiring
from gnnrai.nn.predictor import Predictor
from gnnrai.nn.shared_graph import SharedGraph

_EFFECT_STEPS = 4
_TRAINING_EFFECT_STEPS = 2


class MultilevelLearner(NetworkLearner):
    def prepare(self, fit: FitInput) -> Prepared:
        return prepare(fit)

    def build(self, shape: Shape, structure: Arrays, spec: RunSpec) -> Predictor:
        wirings = [_wiring(structure_of(member, structure), len(shape.sizes)) for member in range(spec.ensemble)]
        return Multilevel(wirings, shape.outputs, shape.covariates, spec.settings_as(MultilevelSettings))

    def finish(self, started: Sequence[Started], on_epoch: OnEpoch) -> list[Trained]:
        return [
            one.trained._replace(losses=train_members(one, partial(on_epoch, place)))
            for place, one in enumerate(started)
        ]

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
            rows = at_most(MANY_SAMPLES, fit.training & prepared.inputs.present[:, place])
            graph = correlation_graph(prepared.inputs.values[place][rows])
        return {name: altered(*graph, fit.spec, directed=False)}

    def result(self, trained: Trained) -> FitResult:
        model = trained.model
        settings = trained.fit.spec.settings_as(MultilevelSettings)
        masks, trend = _fitted_masks(trained) if settings.fit_masks else _solved_masks(trained)
        pathways, error = pathway_scores(trained, settings.attribution_steps)
        explanation = Explanation(
            genes=by_feature(trained, masks, trend, trained.fit.explained),
            embeddings=pathway_embeddings(trained),
            attribution_error=error,
            pathways=pathways,
            are_masks=True,
        )
        output = model.outputs(trained.inputs)
        linear = {ALL: trained.linear_alone(output).prediction().numpy()}
        return FitResult({ALL: output.prediction().numpy()} | under(LINEAR, linear), model.stored(), explanation)


def _wiring(structure: Arrays, layers: int) -> Wiring:
    tensors = {name: torch.tensor(array) for name, array in structure.items()}
    graph = SharedGraph.averaging(len(tensors["encoded"]), tensors["edges"], tensors["weights"])
    return Wiring(graph, tensors["encoded"], len(tensors["pathways"]), layers, tensors["members"], tensors["initial"])


def _fitted_masks(trained: Trained) -> tuple[np.ndarray, np.ndarray]:
    """Masks [contrast, explained sample, node], and the training samples' trend [contrast, node]."""
    model = trained.model
    settings = trained.fit.spec.settings_as(MultilevelSettings)
    held_out = model.batch(trained.inputs.take(trained.fit.explained))
    masks = torch.cat(in_passes(lambda batch: node_masks(model.network, batch, settings), held_out))
    trend = training_trend(trained)
    # One mask serves the whole prediction, so every contrast has the same.
    return np.broadcast_to(masks.cpu().numpy(), (len(trend), *masks.shape)), trend


def _solved_masks(trained: Trained) -> tuple[np.ndarray, np.ndarray]:
    """The same, in closed form."""
    training = node_attributions(trained, trained.fit.explained_training, _TRAINING_EFFECT_STEPS)
    held_out = node_attributions(trained, trained.fit.explained, _EFFECT_STEPS)
    return masks_of_effects(held_out.values, training.values), training.trend
