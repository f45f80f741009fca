"""MOGONET (Wang et al. 2021): a graph of patients per layer, joined by a view correlation discovery network."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from gnnrai.data.tasks.outcome import Outcome
from gnnrai.errors import UserError
from gnnrai.models.fit import FitInput
from gnnrai.models.losses import objective_of
from gnnrai.models.multilevel.selection import gaussian_information

FEATURES = 200
NEIGHBOURS = 1
"""Beside the sample itself: the authors' k = 2."""
WIDTHS = (200, 200, 100)
PRETRAINING = 50
EPOCHS = 150
_MAX_COMBINATIONS = 4096


class _View(nn.Module):
    """Three graph convolutions and a classifier.

    Every sample hears from training samples alone, so that a held-out sample changes nobody else's result.
    """

    def __init__(self, values: Tensor, training_rows: Tensor, outputs: int) -> None:
        super().__init__()
        self.values = values
        self.training_rows = training_rows
        self.links = _patient_graph(values, training_rows)
        self.convolutions = nn.ModuleList(nn.Linear(*sizes) for sizes in pairwise((values.shape[1], *WIDTHS)))
        self.classifier = nn.Linear(WIDTHS[-1], outputs)

    def forward(self) -> Tensor:
        self_weights = 1 - self.links.sum(1, keepdim=True)
        h = self.values
        for convolution in self.convolutions:
            h = convolution(F.dropout(h, 0.5, self.training))
            h = F.leaky_relu(self_weights * h + self.links @ h[self.training_rows], 0.25)
        return self.classifier(h)


def _patient_graph(values: Tensor, training_rows: Tensor) -> Tensor:
    """[sample, training sample]: cosine similarities above the level that leaves `NEIGHBOURS` each on average.

    With a sample's own weight of 1, each row is scaled to sum to 1.
    """
    unit = F.normalize(values, dim=1)
    similarity = unit @ unit[training_rows].T
    similarity[training_rows, torch.arange(len(training_rows))] = 0
    among_training = similarity[training_rows].flatten()
    least = among_training.topk(min(len(among_training), NEIGHBOURS * len(training_rows))).values[-1].clamp(min=0)
    links = similarity * (similarity >= least)
    return links / (1 + links.sum(1, keepdim=True))


def _view_values(values: np.ndarray, training: np.ndarray, outcome: Outcome, covariates: np.ndarray) -> Tensor:
    """The features that follow the outcome most, and the covariates, scaled to the training samples' range."""
    best = np.argsort(-gaussian_information(values[training], outcome.take(training)))[:FEATURES]
    chosen = np.hstack([values[:, best], covariates])
    return torch.tensor((chosen - chosen[training].mean(0)) / np.ptp(chosen[training], axis=0).clip(1e-9))


def _cross_products(logits: Tensor, present: Tensor) -> Tensor:
    """[sample, combination]: the outer product, over the views, of their class probabilities.

    A view that predicts a number gives 1 and that number in their place. A view that is absent knows nothing.
    """
    known = logits * present[:, :, None]
    opinions = known.softmax(2) if logits.shape[2] > 1 else F.pad(known, (1, 0), value=1)
    products = opinions[:, 0]
    for view in range(1, opinions.shape[1]):
        products = (products[:, :, None] * opinions[:, view, None]).flatten(1)
    return products


def mogonet(fit: FitInput) -> np.ndarray:
    """For survival it has Cox's loss. Each layer's risk is centred, so that the last network can read it as chances."""
    _, inputs = fit.preprocess(standardise=True)
    outcome = fit.outcome.take(fit.training)
    combinations = max(2, outcome.outputs) ** len(inputs.values)
    if combinations > _MAX_COMBINATIONS:
        raise UserError(f"MOGONET takes at most {_MAX_COMBINATIONS:,} combinations of classes over layers.")
    torch.manual_seed(fit.seed)
    views = nn.ModuleList()
    for values, has_layer in zip(inputs.values, inputs.present.T, strict=True):
        rows = fit.training & has_layer
        view_values = _view_values(values, rows, fit.outcome, inputs.covariates)
        views.append(_View(view_values, torch.tensor(np.flatnonzero(rows)), outcome.outputs))
    hidden = max(combinations, 8)
    joiner = nn.Sequential(nn.Linear(combinations, hidden), nn.LeakyReLU(0.25), nn.Linear(hidden, outcome.outputs))
    present = torch.tensor(inputs.present)
    training = torch.tensor(fit.training)
    objective = objective_of(outcome)

    def centred(logits: Tensor) -> Tensor:
        return logits - logits[training].mean(0) if outcome.is_relative else logits

    def joined(logits: Tensor) -> Tensor:
        return centred(joiner(_cross_products(centred(logits), present)))

    optimiser = torch.optim.Adam(views.parameters(), 3e-4, fused=True)
    optimiser.add_param_group({"params": joiner.parameters(), "lr": 1e-2})
    for epoch in range(PRETRAINING + EPOCHS):
        logits = torch.stack([view() for view in views], 1)
        loss = objective.per_head(logits[training], present[training]).sum()
        if epoch >= PRETRAINING:
            loss = loss + objective.total(joined(logits.detach())[training]) / training.sum()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    with torch.no_grad():
        logits = torch.stack([view() for view in views.eval()], 1)
        return (joined(logits) if len(views) > 1 else centred(logits[:, 0])).numpy()
