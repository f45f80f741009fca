"""Joining the held-out results of a gene set's fits, or of all gene sets."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from gnnrai.arrays import Arrays, mean_present, under
from gnnrai.names import ALL
from gnnrai.store.layout import HeldOutScores, RunFolder


class Pooled(NamedTuple):
    """By layer: logits [repeat, sample, output], scores, and any pathways' importances [gene set, sample].

    embeddings: [sample, dimension], as "FOLD/LAYER". edges: the first fit's, within layers. training: a row per fit.
    """

    logits: Arrays
    scores: dict[str, HeldOutScores]
    pathways: Arrays
    embeddings: Arrays
    edges: pd.DataFrame
    training: pd.DataFrame


def held_out_logits(run: RunFolder, gene_set: str, model: str) -> Arrays:
    """[repeat, sample, output] by layer, averaged over each fold's members."""
    by_layer = defaultdict(list)
    for fit in run.fits(gene_set, model):
        for layer, logits in run.fit_result(fit).logits.items():
            placed = np.full((run.spec.repeats, *logits.shape), np.nan)
            placed[fit.repeat, run.held_out(fit)] = logits[run.held_out(fit)]
            by_layer[layer].append(placed)
    return {layer: mean_present(parts) for layer, parts in by_layer.items()}


def _zero_scores(run: RunFolder, gene_set: str) -> dict[str, HeldOutScores]:
    contrasts = len(run.task.words.targets)
    fits = len(run.fits(run.trained_sets[0], run.spec.model))
    return {
        layer: HeldOutScores(
            values=np.zeros((contrasts, len(names), len(run.samples)), "float32"),
            trend=np.zeros((contrasts, len(names))),
            by_fit=np.zeros((fits, len(names)), "float32"),
        )
        for layer, names in run.features(gene_set).items()
    }


def over_fits(run: RunFolder, gene_set: str) -> Pooled:
    fits = run.fits(gene_set, run.spec.model)
    scores = _zero_scores(run, gene_set)
    times_explained = {layer: np.zeros(len(run.samples)) for layer in scores}
    pathways = defaultdict(list)
    embeddings: Arrays = {}
    training = []
    for index, fit in enumerate(fits):
        result = run.fit_result(fit)
        explanation = result.explanation
        assert explanation is not None
        held_out = run.held_out(fit)
        for layer, genes in explanation.genes.items():
            is_explained = ~np.isnan(genes.by_sample[0, 0])
            values = genes.by_sample[:, :, is_explained]
            places = np.flatnonzero(held_out)[is_explained]
            scores[layer].values[:, :, places] += values
            scores[layer].trend[:] += genes.trend
            scores[layer].by_fit[index] = np.abs(values).sum((0, 2))
            times_explained[layer][places] += 1
        for layer, importances in explanation.pathways.items():
            placed = np.full((len(importances), len(held_out)), np.nan, "float32")
            placed[:, held_out] = importances
            pathways[layer].append(placed)
        if fit.repeat == 0 and fit.member == 0:
            embeddings |= under(str(fit.fold), explanation.embeddings)
        record = {
            "losses": np.array(result.losses, float),
            "seconds": result.seconds,
            "attribution_error": explanation.attribution_error,
        }
        training.append(fit._asdict() | record | result.tuned)
    for layer, count in times_explained.items():
        scores[layer].values[:] /= np.where(count, count, np.nan).astype("float32")

    edges = run.method.graph(run.stored_model(fits[0])).edges
    return Pooled(
        logits=held_out_logits(run, gene_set, run.spec.model),
        scores=scores,
        pathways={layer: mean_present(parts) for layer, parts in pathways.items()},
        embeddings=embeddings,
        edges=edges[edges["layer"] == edges["target_layer"]].drop(columns="target_layer"),
        training=pd.DataFrame(training),
    )


def over_gene_sets(run: RunFolder) -> Pooled:
    """The mean logit of the gene sets' models, and each gene's attribution to that mean."""
    names = run.separate_sets
    features = run.features(ALL)
    scores = _zero_scores(run, ALL)
    is_explained = {layer: np.zeros(len(run.samples), bool) for layer in features}
    importances = {layer: np.zeros((len(names), len(run.samples))) for layer in features}
    for index, name in enumerate(names):
        of_set = run.held_out_scores(name)
        for layer, genes in run.features(name).items():
            place = pd.Index(features[layer]).get_indexer(genes)
            scores[layer].values[:, place] += np.nan_to_num(of_set[layer].values)
            scores[layer].trend[:, place] += of_set[layer].trend
            scores[layer].by_fit[:, place] += of_set[layer].by_fit
            importances[layer][index] = _importance(of_set[layer].values)
            is_explained[layer] |= of_set[layer].explained

    logits = [run.arrays("logits", name) for name in names]
    models_per_sample = np.sum([~np.isnan(of_set[ALL][:, :, 0]).all(0) for of_set in logits], axis=0)
    for layer, explained in is_explained.items():
        divisor = np.where(explained, models_per_sample, np.nan)
        scores[layer].values[:] /= divisor
        importances[layer] /= divisor

    embeddings = _gathered([run.arrays("embeddings", name) for name in names])
    return Pooled(
        logits={layer: mean_present(parts) for layer, parts in _gathered(logits).items()},
        scores=scores,
        pathways=importances,
        embeddings={key: np.hstack(parts) for key, parts in embeddings.items()},
        edges=pd.concat(run.table("edges", name) for name in names).drop_duplicates(["layer", "source", "target"]),
        training=pd.concat(run.table("training", name) for name in names),
    )


def _gathered(by_gene_set: list[Arrays]) -> dict[str, list[np.ndarray]]:
    gathered = defaultdict(list)
    for arrays in by_gene_set:
        for key, array in arrays.items():
            gathered[key].append(array)
    return gathered


def _importance(attributions: np.ndarray) -> np.ndarray:
    """[sample], from [contrast, gene, sample]: the genes' sum or, over several contrasts, the sums' mean size."""
    sums = attributions.sum(1)
    return sums[0] if len(sums) == 1 else np.abs(sums).mean(0)


def summed_by_gene_set(run: RunFolder, scores: dict[str, HeldOutScores]) -> Arrays:
    """[gene set, sample] by layer: the importance of its genes to the model over all sets."""
    importances = {}
    for layer, genes in run.features(ALL).items():
        index = pd.Index(genes)
        places = [index.get_indexer(run.features(name).get(layer, [])) for name in run.manifest.gene_sets]
        importances[layer] = np.array([_importance(scores[layer].values[:, place]) for place in places])
    return importances
