"""One fit's model: its preprocessing, its graphs and its network, stored as one safetensors file."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from gnnrai import workspace
from gnnrai.nn.gnnrai import GNNRAI, Batch, Output
from gnnrai.nn.shared_graph import SharedGraph
from gnnrai.spec import Settings
from gnnrai.training.graphs import Graph
from gnnrai.training.preprocessing import Inputs, Preprocessor

_ROWS_PER_PASS = 64


class Model:
    def __init__(self, preprocessor: Preprocessor, graphs: Sequence[Graph], classes: int, settings: Settings) -> None:
        self.preprocessor, self.graphs, self.classes = preprocessor, graphs, classes
        operators = [
            SharedGraph.normalised(len(scale.features), torch.tensor(graph.pairs), torch.tensor(graph.weights))
            for scale, graph in zip(preprocessor.layers.values(), graphs, strict=True)
        ]
        covariates = sum(len(code.means) for code in preprocessor.covariates)
        self.network = GNNRAI(operators, classes, covariates, settings)

    def batch(self, inputs: Inputs) -> Batch:
        """The inputs on the network's device."""
        device = self.network.covariate_weights.device
        present, covariates, *values = (
            torch.as_tensor(array, device=device) for array in (inputs.present, inputs.covariates, *inputs.values)
        )
        return Batch(values, present, covariates)

    @torch.no_grad()
    def outputs(self, data: Batch) -> Output:
        """Every head's result on the CPU, with NaN where a head does not apply to a sample."""
        parts = [self.network(data.take(rows)) for rows in torch.arange(len(data.present)).split(_ROWS_PER_PASS)]
        embeddings, logits, valid = (torch.cat(tensors).cpu() for tensors in zip(*parts, strict=True))
        absent = ~valid[:, :, None]
        return Output(embeddings.masked_fill(absent, np.nan), logits.masked_fill(absent, np.nan), valid)

    def write(self, path: Path) -> None:
        arrays, labels = self.preprocessor.stored()
        arrays |= {f"network/{name}": tensor.cpu().numpy() for name, tensor in self.network.state_dict().items()}
        for layer, graph in zip(self.preprocessor.layers, self.graphs, strict=True):
            arrays |= {f"pairs/{layer}": graph.pairs, f"weights/{layer}": graph.weights}
        workspace.write_arrays(path, arrays, labels)

    @classmethod
    def read(cls, path: Path, classes: int, settings: Settings) -> "Model":
        arrays, labels = workspace.read_arrays(path)
        preprocessor = Preprocessor.restore(arrays, labels)
        graphs = [Graph(arrays[f"pairs/{layer}"], arrays[f"weights/{layer}"]) for layer in preprocessor.layers]
        model = cls(preprocessor, graphs, classes, settings)
        network = model.network.eval()
        network.load_state_dict({name: torch.tensor(arrays[f"network/{name}"]) for name in network.state_dict()})
        return model
