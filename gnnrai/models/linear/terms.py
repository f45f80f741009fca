"""Solving the linear terms of any `Predictor`. This is how a network composes with the linear model."""

from collections.abc import Sequence

import numpy as np
import torch

from gnnrai.data.tasks.outcome import Outcome
from gnnrai.models.fit import FitInput
from gnnrai.models.graphs import Graph
from gnnrai.models.linear.solver import Layer, Smoother, solve
from gnnrai.models.preprocessing import Inputs
from gnnrai.models.ridge import ridge_model
from gnnrai.nn.linear_path import LinearPath
from gnnrai.nn.predictor import Predictor
from gnnrai.nn.shared_graph import SharedGraph


def solve_covariate_model(network: Predictor, fit: FitInput, inputs: Inputs) -> None:
    if inputs.covariates.size:
        alone = ridge_model([inputs.covariates], fit.outcome, fit.donors, fit.training, fit.seed)
        network.covariate_model.copy_(torch.as_tensor(alone.weights))


def smoother_of(graph: Graph | None, nodes: int) -> Smoother | None:
    """Two steps over the graph."""
    if graph is None:
        return None
    step = SharedGraph.normalised(nodes, torch.tensor(graph.pairs), torch.tensor(graph.weights))

    def smooth(values: np.ndarray) -> np.ndarray:
        smoothed: np.ndarray = step(step(torch.tensor(values, dtype=torch.float32))).numpy()
        return smoothed

    return smooth


def solve_linear_path(
    path: LinearPath,
    network: Predictor,
    fit: FitInput,
    inputs: Inputs,
    outcome: Outcome,
    train_mask: np.ndarray,
    smoothers: Sequence[Smoother | None],
) -> np.ndarray:
    """Set each head's path. Returns its out-of-fold logits [sample, head, output], for the samples of `train_mask`."""
    known_columns = np.column_stack([np.ones(len(train_mask)), inputs.covariates, inputs.adjusters])
    covariate_logits = inputs.covariates @ network.covariate_model.cpu().numpy()
    starts = np.cumsum([0, *(values.shape[1] for values in inputs.values)])
    state = {name: np.zeros(tensor.shape, "float32") for name, tensor in path.state_dict().items()}
    out_of_fold_logits = np.zeros((len(train_mask), *path.bias.shape), "float32")

    for head, places in enumerate(network.head_layers):
        rows = train_mask & inputs.present[:, places].any(1)
        if not rows.any():
            continue
        layers = [Layer(inputs.values[place][rows], inputs.present[rows, place], smoothers[place]) for place in places]
        solution = solve(
            layers, known_columns[rows], outcome.take(rows), covariate_logits[rows], fit.donors[rows], fit.seed
        )
        state["weights"][starts[places[0]] : starts[places[-1] + 1], head] = np.vstack(solution.weights)
        # The adjusters are already regressed out of the inputs, so only the intercept and the covariates remain.
        state["expected"][places, :, head] = solution.expected[:, : path.expected.shape[1]]
        state["bias"][head] = solution.bias
        out_of_fold_logits[rows, head] = solution.out_of_fold_logits

    path.load_state_dict({name: torch.tensor(array) for name, array in state.items()})
    return out_of_fold_logits[train_mask]
