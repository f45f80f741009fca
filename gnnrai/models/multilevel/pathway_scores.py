"""What a trained Multilevel-GNN makes of each pathway."""

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch import Tensor

from gnnrai.arrays import Arrays
from gnnrai.models.large_cohorts import MANY_SAMPLES, at_most
from gnnrai.models.multilevel.members import structure_of
from gnnrai.models.multilevel.method import MultilevelSettings
from gnnrai.models.predictors.attribution import integrate, relative_error
from gnnrai.models.predictors.embeddings import leading_components
from gnnrai.models.predictors.model import Trained, in_passes
from gnnrai.names import ALL
from gnnrai.nn.multilevel import Member, Multilevel
from gnnrai.nn.predictor import Batch

_FEATURES_PER_PASS = 2**21


def _network(trained: Trained) -> Multilevel:
    assert isinstance(trained.model.network, Multilevel)
    return trained.model.network


def pathway_scores(trained: Trained, steps: int) -> tuple[Arrays, float]:
    """By layer, [pathway, held-out sample]; and the attributions' relative error.

    A score is the mean absolute attribution of the pathway's features, with its genes' share of the linear path.
    """
    fit = trained.fit
    model = trained.model
    network = _network(trained)
    settings = fit.spec.settings_as(MultilevelSettings)
    present = trained.inputs.present[fit.explained]
    samples, layers = present.shape
    members = network.members()
    # [pathway, layer, sample]
    importance = np.zeros((fit.pathways["pathway"].max() + 1, layers, samples), "float32")
    errors = []
    for number, member in enumerate(members):
        sizes, error = _attribution_sizes(member, trained, steps)
        pathways = structure_of(number, model.structure)["pathways"]
        importance[pathways] += sizes.T.reshape(-1, layers, samples) * network.gain.item() / len(members)
        errors.append(error)

    scores = {}
    for layer, name in enumerate(model.preprocessor.layers):
        of_layer = importance[:, layer] + _linear_shares(trained, layer, name)
        features_per_pathway = len(members) * settings.components * settings.sage_out
        scores[name] = np.full((len(importance), fit.held_out.sum()), np.nan, "float32")
        of_explained = np.where(present[:, layer], of_layer / features_per_pathway, np.nan)
        scores[name][:, fit.explained[fit.held_out]] = of_explained
    return scores, relative_error(torch.stack(errors).sum(0))


def _attribution_sizes(member: Member, trained: Trained, steps: int) -> tuple[np.ndarray, Tensor]:
    """[explained sample, pathway * layer]: the summed sizes of its features' attributions. Also `error_and_change`."""
    model = trained.model
    baseline_samples = model.batch(trained.inputs.take(at_most(MANY_SAMPLES, trained.fit.baseline_samples)))
    totals = in_passes(lambda batch: member.features(batch).sum(0), baseline_samples)
    baseline = torch.stack(totals).sum(0) / len(baseline_samples.present)
    rows_per_pass = max(1, _FEATURES_PER_PASS // baseline.numel())

    def attribute(batch: Batch) -> tuple[Tensor, Tensor]:
        features = member.features(batch)
        others = (batch.covariates,)
        attribution = integrate(member.head, features, baseline, others, model.contrasts, steps, rows_per_pass)
        # The axes are contrast, sample, pathway * layer, component and channel.
        sizes = attribution.values.abs().sum((3, 4)).mean(0)
        return member.encoder.aggregation.by_group(sizes).cpu(), attribution.error_and_change()

    sizes, errors = zip(*in_passes(attribute, model.batch(trained.inputs.take(trained.fit.explained))), strict=True)
    return torch.cat(sizes).numpy(), torch.stack(errors).sum(0)


def _linear_shares(trained: Trained, layer: int, name: str) -> np.ndarray | float:
    """[pathway, explained sample]: the size of what its genes add on the linear path, averaged over the contrasts.

    A gene's term is divided among the pathways that hold it.
    """
    fit = trained.fit
    model = trained.model
    if model.network.linear is None:
        return 0
    features = pd.Index(model.preprocessor.layers[name].features)
    weights = model.network.linear.weights[model.preprocessor.slices()[name], 0].cpu().numpy() @ model.contrasts
    members = fit.pathways[(fit.pathways["layer"] == name) & fit.pathways["feature"].isin(features)]
    nodes = features.get_indexer(members["feature"])
    shape = (fit.pathways["pathway"].max() + 1, len(features))
    shares = sparse.csr_array((1 / np.bincount(nodes)[nodes], (members["pathway"], nodes)), shape)
    values = trained.inputs.values[layer]
    shifts = values[fit.explained] - values.mean(0, float, where=fit.baseline_samples[:, None])
    return np.mean([np.abs(shares @ (shifts * of_contrast).T) for of_contrast in weights.T], axis=0)


def pathway_embeddings(trained: Trained) -> Arrays:
    """From the pathway features of the first of the averaged networks."""
    member = _network(trained).members()[0]
    present = trained.inputs.present
    data = trained.model.batch(trained.inputs)
    passes = in_passes(lambda batch: member.encoder.aggregation.by_group(member.features(batch)).cpu(), data)
    # [sample, pathway, layer, component * channel]
    features = torch.cat(passes).flatten(2).unflatten(1, (-1, present.shape[1])).numpy()
    embeddings = {
        name: leading_components(features[:, :, layer], present[:, layer], trained.fit)
        for layer, name in enumerate(trained.model.preprocessor.layers)
    }
    if len(embeddings) > 1:
        embeddings[ALL] = leading_components(features, present.sum(1) > 0, trained.fit)
    return embeddings
