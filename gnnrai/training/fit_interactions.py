"""Interactions between biodomains: a second model on each fold's frozen class tokens, and its integrated Hessians."""

from dataclasses import dataclass

import numpy as np
import torch

from gnnrai.data.design import Outcome
from gnnrai.nn.objective import Objective
from gnnrai.nn.predictor import Batch
from gnnrai.nn.set_integrator import SetIntegrator
from gnnrai.spec import Settings
from gnnrai.training.guidance import principal_axes
from gnnrai.training.hessians import integrated_hessians
from gnnrai.training.loop import train_epochs

DIMENSIONS = 2
SETTINGS = Settings.checked(epochs=40, learning_rate=0.03, batch_size=1024, input_noise=0, norm_penalty=0.05)
_STEPS = 6
_LEAST_SPREAD = 1e-4
"""With nothing to learn, the norm penalty leaves a network constant. Scaling it up would only show its rounding."""
_ROWS_PER_PASS = 256


@dataclass(frozen=True)
class FoldTokens:
    """values: [sample, biodomain, dimension], zero at the mean training sample. present: [sample, biodomain]."""

    values: np.ndarray
    present: np.ndarray
    covariates: np.ndarray
    training: np.ndarray


def token_coordinates(heads: list[np.ndarray], training: np.ndarray, response: np.ndarray) -> np.ndarray:
    """[sample, dimension] from one biodomain's embeddings [sample, embedding], which are NaN where a head is absent.

    A sample's token is its class token or, with one layer, that layer's embedding: the last head that it has. Each
    head has a space of its own, so each is turned onto its leading principal axes, pointing towards the cases.
    """
    tokens = np.full((len(training), DIMENSIONS), np.nan)
    for embeddings in heads:
        has = ~np.isnan(embeddings[:, 0])
        if (known := has & training).sum() > DIMENSIONS:
            centred = embeddings - embeddings[known].mean(0, dtype=float)
            turned = centred @ principal_axes(centred[known], DIMENSIONS)
            towards = np.where(response[known] @ turned[known] < 0, -1, 1)
            spread = turned[known, 0].std()
            tokens[has] = turned[has] * towards / spread if spread > _LEAST_SPREAD else 0
    return tokens


def held_out_interactions(folds: list[FoldTokens], outcome: Outcome, seed: list[int]) -> np.ndarray:
    """[sample, pair] for one initialisation, pairs as in `np.triu_indices`. Each sample's come from its own fold."""
    sets = folds[0].present.shape[1]
    first, second = np.triu_indices(sets, 1)
    result = np.zeros((len(outcome.labels), len(first)), "float32")
    for number, fold in enumerate(folds):
        tokens, clinical = (torch.tensor(array, dtype=torch.float32) for array in (fold.values, fold.covariates))
        present, known = torch.tensor(fold.present), torch.as_tensor(np.flatnonzero(fold.training))
        torch.manual_seed(np.random.SeedSequence([*seed, number]).generate_state(1)[0])
        network = SetIntegrator(sets, DIMENSIONS, clinical.shape[1])
        data = Batch(tokens.unbind(1), present, clinical).take(known)
        for _ in train_epochs(network, data, Objective.of(outcome.take(fold.training), 2), SETTINGS):
            pass
        network.requires_grad_(False)
        for rows in torch.as_tensor(np.flatnonzero(~fold.training)).split(_ROWS_PER_PASS):
            pooled = integrated_hessians(network.log_odds, tokens[rows], (present[rows], clinical[rows]), _STEPS)
            result[rows.numpy()] = 2 * pooled[:, first, second].numpy()
    return result
