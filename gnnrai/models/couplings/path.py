"""Solving the coupling path of any `Predictor`, on what its linear path leaves."""

import numpy as np
import torch

from gnnrai.arrays import side_by_side
from gnnrai.data.tasks.outcome import Outcome
from gnnrai.models.couplings.solver import Nodes, Solution, solve
from gnnrai.models.fit import FitInput
from gnnrai.models.folds import inner_folds
from gnnrai.models.preprocessing import Inputs
from gnnrai.nn.predictor import Predictor


def solve_coupling_path(
    network: Predictor,
    fit: FitInput,
    inputs: Inputs,
    outcome: Outcome,
    train_mask: np.ndarray,
    edges: np.ndarray,
    linear_logits: np.ndarray,
) -> np.ndarray:
    """Set each head's path: first along the `edges` [2, edge], then for single genes.

    `linear_logits` [sample, head, output] are out of fold, for the samples of `train_mask`. Returns them with the
    path's own added.
    """
    path = network.couplings
    assert path is not None
    inputs = inputs.take(train_mask)
    outcome = outcome.take(train_mask)
    layer_of_node = path.layer_of_node.cpu().numpy()
    values = side_by_side(inputs.values)
    nodes = Nodes.of(values, inputs.present[:, layer_of_node])
    state = {name: tensor.cpu().numpy().copy() for name, tensor in path.state_dict().items()}
    state |= {"centres": nodes.centres, "spreads": nodes.spreads}
    known_columns = np.column_stack([np.ones(len(values)), inputs.covariates, inputs.adjusters])
    covariate_logits = inputs.covariates @ network.covariate_model.cpu().numpy()
    logits = linear_logits.copy()

    for head, layers in enumerate(network.head_layers):
        rows = inputs.present[:, layers].sum(1) > 0
        of_head = nodes.among(rows)
        head_outcome = outcome.take(rows)
        donors = fit.donors[train_mask][rows]
        folds = inner_folds(head_outcome, donors, fit.seed)
        is_read = np.isin(layer_of_node, layers)
        single_genes = np.tile(np.flatnonzero(is_read), (2, 1))
        first_free = 0
        for ends in (edges[:, is_read[edges].all(0)], single_genes):
            offset = covariate_logits[rows] + logits[rows, head]
            solution = solve(of_head, ends, known_columns[rows], head_outcome, offset, folds, len(set(donors)))
            if solution:
                logits[rows, head] += solution.out_of_fold_logits
                first_free = _store(solution, state, head, first_free)

    path.load_state_dict({name: torch.tensor(array) for name, array in state.items()})
    return logits


def _store(solution: Solution, state: dict[str, np.ndarray], head: int, start: int) -> int:
    """Write the terms from the place `start` on, and return the place after them."""
    end = start + len(solution.weights)
    state["ends"][:, head, start:end] = solution.terms.ends
    state["correlations"][head, start:end] = solution.terms.correlations
    state["means"][head, start:end] = solution.terms.means
    state["weights"][head, start:end] = solution.weights
    state["bias"][head] += solution.bias
    return end
