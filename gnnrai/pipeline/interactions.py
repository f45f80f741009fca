"""Ranking and testing the interactions between a run's biodomains."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import scipy

from gnnrai.analysis.networks import INTERACTION_KINDS
from gnnrai.arrays import Arrays
from gnnrai.data.tasks.outcome import Outcome
from gnnrai.models.gnnrai.additive import (
    additive_basis,
    draw_outcome,
    fit_additive,
    score_statistics,
    stepwise_statistics,
)
from gnnrai.models.gnnrai.interactions import FoldTokens, held_out_interactions, token_coordinates, whole_tokens
from gnnrai.models.gnnrai.method import GnnraiSettings
from gnnrai.models.gnnrai.pair_scores import beyond_usual, unexplained
from gnnrai.models.large_cohorts import explained_samples
from gnnrai.models.preprocessing import ColumnCode, encode, encode_columns
from gnnrai.names import ALL
from gnnrai.store.layout import RunFolder

INITIALISATIONS = 10
TOP_SHARE = 0.1
LEAST_TIMES = 3
COLUMNS = ["set_a", "set_b", "score", "rank", "times_in_top_tenth", "recurrent", "direction", "kind"]
COLUMNS += ["shared_genes", "correlation", "hessian"]


class SecondStage:
    """A model of one contrast, on the frozen class tokens of each fold's first networks.

    `shared` [sample, pair] is the part of each held-out prediction that comes from the genes of both biodomains.
    All arrays hold only the marked `rows` of the run's samples.
    """

    def __init__(
        self, run: RunFolder, rows: np.ndarray, outcome: Outcome, embeddings: list[Arrays], shared: np.ndarray
    ) -> None:
        self.run = run
        self.samples = run.samples[rows]
        self.fold_of_sample = run.folds[0, rows]
        self.outcome = outcome
        self.held_out = self.fold_of_sample >= 0
        self.folds = [self._tokens(embeddings, fold) for fold in range(run.manifest.folds)]
        # [sample, biodomain]: each sample's leading coordinate, from the fold that held it out.
        leading = np.stack([fold.values[:, :, 0] for fold in self.folds])
        self.scores = leading[self.fold_of_sample, np.arange(len(self.samples))]
        settings = run.spec.settings_as(GnnraiSettings)
        self.published = None if settings.pairwise_path else settings
        if self.published:
            self.folds = [self._with_whole_tokens(embeddings, fold) for fold in range(run.manifest.folds)]
        self.shared = shared
        self.basis = additive_basis(self.scores, encode_columns(run.manifest.design.covariates, self.samples))

    def _tokens(self, embeddings: list[Arrays], fold: int) -> FoldTokens:
        run = self.run
        training = self.fold_of_sample != fold
        response = np.zeros(len(training))
        response[training] = self.outcome.take(training).responses()[:, 0]
        by_biodomain = self._heads(embeddings, fold)
        values = np.stack([token_coordinates(heads, training, response) for heads in by_biodomain], 1)
        codes = [ColumnCode.fit(self.samples[name][training]) for name in run.manifest.design.covariates]
        return FoldTokens(np.nan_to_num(values), ~np.isnan(values[:, :, 0]), encode(codes, self.samples), training)

    def _with_whole_tokens(self, embeddings: list[Arrays], fold: int) -> FoldTokens:
        tokens = self.folds[fold]
        is_baseline = self.outcome.is_baseline()
        by_biodomain = self._heads(embeddings, fold)
        values = np.stack([whole_tokens(heads, tokens.training, is_baseline) for heads in by_biodomain], 1)
        return replace(tokens, values=np.nan_to_num(values), present=~np.isnan(values[:, :, 0]))

    def _heads(self, embeddings: list[Arrays], fold: int) -> list[list[np.ndarray]]:
        """By biodomain, each layer's embeddings and then the class tokens."""
        keys = [f"{fold}/{head}" for head in (*self.run.manifest.layers, ALL)]
        return [[arrays[key] for key in keys if key in arrays] for arrays in embeddings]

    def interactions(self, outcome: Outcome, initialisations: int) -> np.ndarray:
        """[initialisation, held-out sample, pair]"""
        seeds = [[self.run.spec.seed, number] for number in range(initialisations)]
        return held_out_interactions(self.folds, outcome, seeds, self.published)[:, self.held_out]

    def products(self) -> np.ndarray:
        """[held-out sample, pair]: positive where both biodomains point the same way."""
        first, second = np.triu_indices(self.scores.shape[1], 1)
        return (self.scores[:, first] * self.scores[:, second])[self.held_out]

    def correlations(self) -> np.ndarray:
        """[pair]: how alike the two biodomains' held-out scores are."""
        correlations = pd.DataFrame(self.scores[self.held_out]).corr().to_numpy()
        return correlations[np.triu_indices(len(correlations), 1)]

    def lookalikes(self) -> np.ndarray:
        """[pair, held-out sample, term]: what can pass for a pair's interaction, though it lies within one biodomain.

        These are a bend in the effect of either score or of their shared genes, and those genes' product with either.
        """
        first, second = np.triu_indices(self.scores.shape[1], 1)
        a = self.scores[self.held_out].T[first]
        b = self.scores[self.held_out].T[second]
        shared = self.shared[self.held_out].T
        return np.stack([a**2, b**2, shared, shared**2, shared * a, shared * b], axis=-1)

    def confirmation(self, values: np.ndarray) -> np.ndarray:
        """[pair]: from 0 if held-out outcomes contradict these interactions [sample, pair], to 2 if they agree."""
        basis = self.basis[self.held_out]
        z = score_statistics(values, self.lookalikes(), basis, self.outcome.take(self.held_out))
        return 2 * scipy.stats.norm.cdf(z)

    def statistics(self, rng: np.random.Generator | None) -> np.ndarray:
        """Per pair, how much its held-out interactions add to the additive model.

        With `rng`, the second model is retrained on outcomes drawn from that additive model, and scored on them.
        """
        design = self.run.manifest.design
        basis = self.basis
        outcome = self.outcome
        if rng:
            outcome = draw_outcome(fit_additive(basis, outcome), outcome, design.donors(self.samples), rng)
        terms = self.interactions(outcome, 1)[0]
        return stepwise_statistics(terms, self.lookalikes(), basis[self.held_out], outcome.take(self.held_out))


def second_stages(run: RunFolder) -> list[SecondStage]:
    """With more than two classes, there is one for each class against the rest."""
    rows = _rows_of_second_stage(run)
    embeddings = [
        {key: values[rows] for key, values in run.arrays("embeddings", name).items()}
        for name in sorted(run.separate_sets)
    ]
    outcomes = run.task.outcome(run.samples[rows]).one_by_one()
    by_contrast = zip(outcomes, _shared_scores(run, rows), strict=True)
    return [SecondStage(run, rows, outcome, embeddings, shared) for outcome, shared in by_contrast]


def _rows_of_second_stage(run: RunFolder) -> np.ndarray:
    """The samples that have attributions, and as many of those that always train. In most runs that is everyone."""
    contrasts = len(run.task.words.targets)
    by_fold = [explained_samples(run.folds[0] == fold, contrasts) for fold in np.unique(run.folds[0])]
    return np.asarray(np.any(by_fold, axis=0))


def _shared_features(run: RunFolder) -> Iterator[tuple[str, dict[str, np.ndarray]]]:
    """Each biodomain with, by layer, [pair, feature]: which of its features it shares in each of its pairs."""
    features = {name: run.features(name) for name in run.separate_sets}
    table = pairs(run)
    for name, by_layer in features.items():
        partners = table["set_b"].where(table["set_a"] == name, table["set_a"].where(table["set_b"] == name)).dropna()
        shared = {layer: np.zeros((len(table), len(own)), bool) for layer, own in by_layer.items()}
        for pair, partner in partners.items():
            for layer, own in by_layer.items():
                shared[layer][pair] = pd.Index(own).isin(features[partner].get(layer, []))
        yield name, shared


def _shared_counts(run: RunFolder) -> np.ndarray:
    """[pair]: how many features its biodomains share, in the layer where they share most."""
    counts = [is_shared.sum(1) for _, by_layer in _shared_features(run) for is_shared in by_layer.values()]
    return np.max(counts, axis=0)


def _shared_scores(run: RunFolder, chosen: np.ndarray) -> np.ndarray:
    """[contrast, sample, pair]: the shared genes' attributions in both models, summed and standardised in each fold."""
    sums = np.zeros((len(run.task.words.targets), chosen.sum(), len(pairs(run))))
    for name, by_layer in _shared_features(run):
        scores = run.held_out_scores(name)
        for layer, is_shared in by_layer.items():
            sums += (is_shared @ np.nan_to_num(scores[layer].values[:, :, chosen])).swapaxes(1, 2)
    for fold in range(run.manifest.folds):
        rows = run.folds[0, chosen] == fold
        centred = sums[:, rows] - sums[:, rows].mean(1, keepdims=True)
        sums[:, rows] = centred / centred.std(1, keepdims=True).clip(1e-12)
    return sums


def pairs(run: RunFolder) -> pd.DataFrame:
    """`set_a` and `set_b`, in the order of every array over pairs."""
    names = np.array(sorted(run.separate_sets))
    first, second = np.triu_indices(len(names), 1)
    return pd.DataFrame({"set_a": names[first], "set_b": names[second]})


def rank_interactions(run: RunFolder) -> pd.DataFrame:
    """By how often a pair is in an initialisation's top tenth, then by its mean score.

    A score is the size of the interaction that no lookalike explains, over what is usual for those two biodomains,
    and weighted by how far the held-out outcomes confirm it. With the paper's second model, it is the size alone.
    """
    if not run.has_interactions:
        return pd.DataFrame(columns=COLUMNS)
    stages = second_stages(run)
    hessians = []
    scores_by_stage = []
    synergy = np.zeros(())
    for stage in stages:
        values = stage.interactions(stage.outcome, INITIALISATIONS)
        products = stage.products()
        left = unexplained(products, stage.lookalikes())
        share_left = left.std(0) / products.std(0).clip(1e-12)
        hessians.append(np.abs(values).mean((0, 1), dtype=float))
        sizes = np.abs(values).mean(1)
        if stage.published:
            scores_by_stage.append(sizes)
        else:
            relative = np.array([beyond_usual(of_one * share_left) for of_one in sizes])
            scores_by_stage.append(relative * stage.confirmation(values.mean(0)))
        synergy = synergy + (values.sum(0) * left).sum(0)
    scores = pd.DataFrame(np.mean(scores_by_stage, axis=0))
    places = scores.rank(axis=1, ascending=False, method="max")
    times = (places <= np.ceil(TOP_SHARE * scores.shape[1])).sum()
    table = pairs(run).assign(
        score=scores.mean(),
        times_in_top_tenth=times,
        recurrent=times >= LEAST_TIMES,
        direction=np.where(synergy > 0, "more than the sum", "less than the sum"),
        shared_genes=_shared_counts(run),
        correlation=np.mean([stage.correlations() for stage in stages], axis=0),
        hessian=np.mean(hessians, axis=0),
    )
    table = table.sort_values(["times_in_top_tenth", "score"], ascending=False)
    return table.assign(rank=np.arange(1, len(table) + 1), kind=table["direction"].map(INTERACTION_KINDS))[COLUMNS]
