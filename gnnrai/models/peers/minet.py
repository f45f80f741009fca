"""MiNet (Hao et al. 2019): a network whose first layers are a gene's measurements, genes, and pathways."""

import math

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from gnnrai.data.feature_names import genes_of
from gnnrai.models.fit import FitInput
from gnnrai.models.folds import inner_folds
from gnnrai.models.peers.plain import Plain, as_batch
from gnnrai.models.peers.tuning import best_calibrated
from gnnrai.models.settings import LoopSettings
from gnnrai.nn.pathway_aggregation import PathwayAggregation

_STOPS = (10, 20, 40, 80)
_SETTINGS = LoopSettings.checked(epochs=_STOPS[-1], learning_rate=1e-2, norm_penalty=0.01, batch_size=1024)
_HIDDEN = (22, 5)
_DROPOUT = (0.7, 0.5)
_INNER_FOLDS = 3
_LEAST_PATHWAY_UNITS = 100
"""The published single unit per pathway would leave almost nothing where there are only a few gene sets."""


class SparseLayer(nn.Module):
    """[sample, input] to [sample, group * unit], along the `links` [2, link] of groups, in rising order, and inputs."""

    def __init__(self, groups: int, links: np.ndarray, units: int = 1) -> None:
        super().__init__()
        members = torch.tensor(links)
        group_sizes = torch.bincount(members[0])[members[0], None]
        self.sums = PathwayAggregation(groups, members, torch.randn(len(group_sizes), units) / group_sizes.sqrt())

    def forward(self, values: Tensor) -> Tensor:
        return self.sums(values.T.contiguous()[:, :, None]).flatten(1)


def minet(fit: FitInput) -> np.ndarray:
    """The mean of one network for each inner fold. The samples that they left out choose when all of them stop."""
    preprocessor, inputs = fit.preprocess(standardise=True)
    names = [(layer, feature) for layer, scale in preprocessor.layers.items() for feature in scale.features]
    features = pd.DataFrame(names, columns=["layer", "feature"])
    features["gene"] = pd.factorize(features["feature"].map(genes_of))[0]
    values, gene_links = _with_interactions(np.hstack(inputs.values), features)
    members = fit.pathways[["pathway", "layer", "feature"]].merge(features)
    pathway_links = np.unique(members[["pathway", "gene"]].to_numpy("int64").T, axis=1)

    training = np.flatnonzero(fit.training)
    outcome = fit.outcome.take(training)
    everyone = as_batch(values, inputs.covariates)
    folds = inner_folds(outcome, fit.donors[training], fit.seed, _INNER_FOLDS) or [np.zeros(len(training), bool)]
    # [stop, sample, output]
    scores = np.zeros((len(_STOPS), len(values), outcome.outputs))
    out_of_fold = np.zeros((len(_STOPS), len(training), outcome.outputs))
    for number, held_out in enumerate(folds):
        torch.manual_seed(fit.seed + number)
        network = _network(gene_links, pathway_links, inputs.covariates.shape[1], outcome.outputs)
        rows = training[~held_out]
        epochs = network.epochs(everyone.take(torch.tensor(rows)), outcome.take(~held_out), _SETTINGS)
        for epoch, _ in enumerate(epochs, 1):
            if epoch in _STOPS:
                logits = network.logits(everyone)
                centred = outcome.as_logits((logits - logits[rows].mean(0)) @ outcome.contrasts)
                scores[_STOPS.index(epoch)] += centred / len(folds)
                out_of_fold[_STOPS.index(epoch), held_out] = centred[training[held_out]]
    return best_calibrated(scores, out_of_fold, outcome)


def _with_interactions(values: np.ndarray, features: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The values and the products of a gene's values in two layers, with the links [2, column] from genes to them."""
    placed = features.assign(place=np.arange(len(features)))
    pairs = placed.merge(placed, on="gene")
    pairs = pairs[pairs["layer_x"] < pairs["layer_y"]]
    products = values[:, pairs["place_x"]] * values[:, pairs["place_y"]]
    genes = np.concatenate([features["gene"], pairs["gene"]])
    columns = np.argsort(genes, kind="stable")
    return np.hstack([values, products]), np.array([genes[columns], columns], "int64")


def _network(gene_links: np.ndarray, pathway_links: np.ndarray, covariates: int, outputs: int) -> Plain:
    genes = int(gene_links[0].max()) + 1
    pathways = int(pathway_links[0].max()) + 1
    units = math.ceil(_LEAST_PATHWAY_UNITS / pathways)
    first, second = _HIDDEN
    body = nn.Sequential(
        _rectified(SparseLayer(genes, gene_links), genes),
        _rectified(SparseLayer(pathways, pathway_links, units), pathways * units),
        nn.Dropout(_DROPOUT[0]),
        _rectified(nn.Linear(pathways * units, first), first),
        nn.Dropout(_DROPOUT[1]),
        _rectified(nn.Linear(first, second), second),
    )
    return Plain(body, nn.Linear(second + covariates, outputs))


def _rectified(layer: nn.Module, outputs: int) -> nn.Module:
    """A batch is usually the whole training set, so the last one's statistics are the ones to keep."""
    return nn.Sequential(layer, nn.BatchNorm1d(outputs, momentum=1), nn.ReLU())
