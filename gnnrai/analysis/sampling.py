"""Where a large run worked on a random part of its samples, or trained briefly, in plain text."""

import numpy as np

from gnnrai.models.large_cohorts import MANY_SAMPLES, most_explained
from gnnrai.models.settings import LoopSettings
from gnnrai.store.layout import RunFolder


def _draws_samples(run: RunFolder) -> bool:
    """A panel uses every sample, and so did the releases that made no gene list."""
    return run.has_gene_list and not run.method.is_locked


def _fold_sizes(run: RunFolder) -> np.ndarray:
    folds = run.folds[0]
    return np.bincount(folds[folds >= 0])


def sentences(run: RunFolder) -> list[str]:
    """For the findings."""
    if not _draws_samples(run):
        return []
    return [*_explained_samples(run), *brief_training(run)]


def brief_training(run: RunFolder) -> list[str]:
    return run.method.describe_economies(run.spec) if _draws_samples(run) else []


def _explained_samples(run: RunFolder) -> list[str]:
    """It is empty unless some held-out samples have no explanation."""
    sizes = _fold_sizes(run)
    explained = sizes.clip(max=most_explained(len(run.task.words.targets))).sum()
    if explained == sizes.sum():
        return []
    subject = "The model's gene scores and interactions" if run.has_interactions else "The model's gene scores"
    return [
        f"{subject} come from {explained:,} of the {sizes.sum():,} held-out samples, chosen at random. "
        "The predictions and the genes' tests use them all."
    ]


def method_sentences(run: RunFolder) -> list[str]:
    """For the methods: each step that used only some of the samples."""
    if not _draws_samples(run):
        return []
    most_training = len(run.samples) - _fold_sizes(run).min()
    settings = run.spec.settings
    result = _explained_samples(run)
    if isinstance(settings, LoopSettings) and most_training > settings.epoch_samples:
        result.append(f"Each epoch of the GNN drew {settings.epoch_samples:,} training samples afresh.")
    if most_training > MANY_SAMPLES:
        result.append(
            f"Reference features, learned graphs and principal components came from at most {MANY_SAMPLES:,} random "
            "training samples. The linear models used them all, and were tuned in three inner folds."
        )
    return result
