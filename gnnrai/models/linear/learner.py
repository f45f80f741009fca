"""The graph-guided linear model on its own."""

import numpy as np

from gnnrai.arrays import Arrays, side_by_side
from gnnrai.models.predictors.embeddings import leading_components
from gnnrai.models.predictors.layer_graphs import LayerGraphLearner
from gnnrai.models.predictors.model import Shape, Trained
from gnnrai.models.spec import RunSpec
from gnnrai.names import ALL
from gnnrai.nn.predictor import LinearPredictor, Output, Predictor


class LinearLearner(LayerGraphLearner):
    def build(self, shape: Shape, structure: Arrays, spec: RunSpec) -> Predictor:
        return LinearPredictor(len(shape.sizes), shape.outputs, shape.covariates)

    def embeddings(self, trained: Trained, output: Output) -> Arrays:
        """The leading components of the features, each multiplied by the size of its weight."""
        path = trained.model.network.linear
        assert path is not None
        inputs = trained.inputs
        weights = path.weights[:, -1].cpu().numpy() @ trained.model.contrasts
        weighted = side_by_side(inputs.values) * np.linalg.norm(weights, axis=1).astype("float32")
        embeddings = {}
        for layer, (name, nodes) in enumerate(trained.model.preprocessor.slices().items()):
            embeddings[name] = leading_components(weighted[:, nodes], inputs.present[:, layer], trained.fit)
        if len(embeddings) > 1:
            embeddings[ALL] = leading_components(weighted, inputs.present.sum(1) > 1, trained.fit)
        return embeddings
