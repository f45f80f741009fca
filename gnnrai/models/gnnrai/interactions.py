"""Interactions between biodomains: a second model on each fold's frozen class tokens, and its integrated Hessians."""

from dataclasses import dataclass

import numpy as np
import torch

from gnnrai.data.tasks.outcome import Outcome
from gnnrai.models.gnnrai.hessians import integrated_hessians
from gnnrai.models.gnnrai.method import GnnraiSettings
from gnnrai.models.losses import objective_of
from gnnrai.models.multilevel.guidance import principal_axes
from gnnrai.models.networks.loop import TrainingSet
from gnnrai.models.networks.stack import train_all
from gnnrai.models.settings import LoopSettings
from gnnrai.nn.predictor import Batch
from gnnrai.nn.set_integrator import SetIntegrator, TokenModel, TokenTransformer

DIMENSIONS = 2
SETTINGS = LoopSettings.checked(epochs=40, learning_rate=0.03, batch_size=1024, epoch_samples=2048, norm_penalty=0.05)
_LOOP_SETTINGS = {"epochs", "learning_rate", "batch_size", "norm_penalty"}
_STEPS = 6
_TRANSFORMER_STEPS = 16
"""On its own, the transformer bends more sharply along the path."""
_LEAST_SPREAD = 1e-4
"""With nothing to learn, the norm penalty leaves a network constant. Scaling it up would only show its rounding."""
_ROWS_PER_PASS = 256
_TOKENS_PER_STACK = 2**15


@dataclass(frozen=True)
class FoldTokens:
    """values: [sample, biodomain, dimension], zero at the Hessians' baseline. present: [sample, biodomain]."""

    values: np.ndarray
    present: np.ndarray
    covariates: np.ndarray
    training: np.ndarray

    def batch(self, rows: np.ndarray) -> Batch:
        tokens = torch.tensor(self.values[rows], dtype=torch.float32)
        covariates = torch.tensor(self.covariates[rows], dtype=torch.float32)
        return Batch(tokens.unbind(1), torch.tensor(self.present[rows]), covariates)


def token_coordinates(heads: list[np.ndarray], training: np.ndarray, response: np.ndarray) -> np.ndarray:
    """[sample, dimension] from one biodomain's embeddings [sample, embedding], which are NaN where a head is absent.

    A sample's token is its class token or, with one layer, that layer's embedding: the last head that it has. Each
    head has a space of its own, so each is turned onto its leading principal axes, pointing towards the cases.
    """
    tokens = np.full((len(training), DIMENSIONS), np.nan)
    for embeddings in heads:
        present = ~np.isnan(embeddings[:, 0])
        known = present & training
        if known.sum() <= DIMENSIONS:
            continue
        centred = embeddings - embeddings[known].mean(0, dtype=float)
        turned = centred @ principal_axes(centred[known], DIMENSIONS)
        signs = np.where(response[known] @ turned[known] < 0, -1, 1)
        spread = turned[known, 0].std()
        tokens[present] = turned[present] * signs / spread if spread > _LEAST_SPREAD else 0
    return tokens


def whole_tokens(heads: list[np.ndarray], training: np.ndarray, is_baseline: np.ndarray) -> np.ndarray:
    """As `token_coordinates`, but with every dimension, and zero at the mean of the baseline training samples."""
    tokens = np.full(heads[0].shape, np.nan)
    for embeddings in heads:
        present = ~np.isnan(embeddings[:, 0])
        known = present & training
        if not (known & is_baseline).any():
            continue
        centred = embeddings[present] - embeddings[known & is_baseline].mean(0, dtype=float)
        spread = np.sqrt(embeddings[known].var(0).mean())
        tokens[present] = centred / spread if spread > _LEAST_SPREAD else 0
    return tokens


def held_out_interactions(
    folds: list[FoldTokens], outcome: Outcome, seeds: list[list[int]], published: GnnraiSettings | None = None
) -> np.ndarray:
    """[initialisation, sample, pair], pairs as in `np.triu_indices`. Each sample's come from its own fold.

    With `published`, the second model is the paper's transformer alone, and is trained with those settings.
    """
    samples, biodomains = folds[0].present.shape
    sets = {
        (initialisation, number): _training_set(fold, outcome, [*entropy, number], published)
        for number, fold in enumerate(folds)
        for initialisation, entropy in enumerate(seeds)
    }
    waiting = list(sets.values())
    stack_size = max(1, _TOKENS_PER_STACK // (samples * biodomains))
    for start in range(0, len(waiting), stack_size):
        train_all(waiting[start : start + stack_size])

    steps = _TRANSFORMER_STEPS if published else _STEPS
    first, second = np.triu_indices(biodomains, 1)
    result = np.zeros((len(seeds), samples, len(first)), "float32")
    for (initialisation, number), trained in sets.items():
        assert isinstance(trained.network, TokenModel)
        held_out = np.flatnonzero(~folds[number].training)
        for start in range(0, len(held_out), _ROWS_PER_PASS):
            rows = held_out[start : start + _ROWS_PER_PASS]
            batch = folds[number].batch(rows)
            tokens = torch.stack(list(batch.values), 1)
            hessians = integrated_hessians(trained.network.log_odds, tokens, (batch.present, batch.covariates), steps)
            # A pair's interaction is split evenly between its two places in the symmetric matrix.
            result[initialisation, rows] = 2 * hessians[:, first, second].numpy()
    return result


def _training_set(
    fold: FoldTokens, outcome: Outcome, entropy: list[int], published: GnnraiSettings | None
) -> TrainingSet:
    seed = int(np.random.SeedSequence(entropy).generate_state(1)[0])
    torch.manual_seed(seed)
    _, biodomains, dimensions = fold.values.shape
    covariates = fold.covariates.shape[1]
    network: TokenModel
    if published:
        network = TokenTransformer(biodomains, dimensions, covariates, published.heads)
        settings = LoopSettings.checked(**published.model_dump(include=_LOOP_SETTINGS))
    else:
        network = SetIntegrator(biodomains, dimensions, covariates)
        settings = SETTINGS
    known = outcome.take(fold.training)
    objective = objective_of(known.in_units(known.units()))
    return TrainingSet(network, fold.batch(fold.training), objective, settings, seed)
