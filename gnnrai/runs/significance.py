"""The permutation job: retrain on shuffled outcomes, explain in the same way, and give q-values.

Permutation 0 is the real outcome. All use one seed and one repeat, so the real statistic is exactly like the others.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from gnnrai import workspace
from gnnrai.results.false_discoveries import MAGNITUDES, informative_threshold, q_values
from gnnrai.runs.combine import mean_present
from gnnrai.runs.interactions import SecondStage
from gnnrai.runs.layout import Fit, RunFolder
from gnnrai.spec import ALL
from gnnrai.training.folds import assign_folds
from gnnrai.training.permutation import contrast, permuted
from gnnrai.workspace import Arrays, of_kind

Explain = Callable[[Fit, pd.DataFrame, np.ndarray], Arrays]
"""Trains a fit on this sheet and these training samples, and returns its integrated gradients and logits."""


def permutation_results(run: RunFolder, number: int, explain: Explain) -> Arrays:
    """Per gene set: each layer's `statistics`, and a `histogram` of the attributions' sizes.

    Permutation 0 also keeps the `sizes` [feature, sample] of the correctly predicted samples.
    """
    design, spec, samples, folds = run.manifest.design, run.manifest.spec, run.samples, run.folds[0]
    rng = np.random.default_rng([spec.seed, number])
    if number:
        samples = permuted(samples, design, rng)
        folds = assign_folds(samples, design, spec.folds, 1, int(rng.integers(2**32)))[0]
    results: Arrays = {}

    def record(gene_set: str, attributions: Arrays, logits: np.ndarray) -> None:
        key, histogram = run.key(gene_set), np.zeros(len(MAGNITUDES) - 1, int)
        correct = (logits.argmax(1) == design.codes(samples)) & ~np.isnan(logits[:, 0])
        for layer, values in attributions.items():
            sizes = np.abs(values).max(0)
            results[f"{key}/statistics/{layer}"] = contrast(values, samples, design, folds)
            histogram += np.histogram(sizes[sizes > 0], MAGNITUDES)[0]
            if not number:
                results[f"{key}/sizes/{layer}"] = sizes[:, correct]
        results[f"{key}/histogram"] = histogram

    features, every_logit = run.features(ALL), []
    overall = _unexplained(run, features)
    for gene_set in run.separate_sets or [ALL]:
        own_features = run.features(gene_set)
        attributions, logits = _unexplained(run, own_features), np.full((len(samples), len(design.classes)), np.nan)
        for fold in range(run.manifest.folds):
            held = folds == fold
            explained = explain(Fit(spec.model, gene_set, 0, fold, 0), samples, ~held)
            logits[held] = explained[f"logits/{ALL}"][held]
            for layer, values in of_kind(explained, "attributions").items():
                attributions[layer][:, :, held] = values
        record(gene_set, attributions, logits)
        every_logit.append(logits)
        for layer, values in attributions.items():
            place, has = pd.Index(features[layer]).get_indexer(own_features[layer]), ~np.isnan(values[0, 0])
            overall[layer][:, :, has & np.isnan(overall[layer][0, 0])] = 0
            overall[layer][:, place] += np.nan_to_num(values)
    if run.separate_sets:
        voters = np.sum([~np.isnan(logits[:, 0]) for logits in every_logit], axis=0).clip(1).astype("float32")
        record(ALL, {layer: values / voters for layer, values in overall.items()}, mean_present(every_logit))
    if run.has_interactions:
        results["interactions"] = SecondStage(run).statistics(rng if number else None)
    return results


def _unexplained(run: RunFolder, features: dict[str, list[str]]) -> Arrays:
    targets = len(run.manifest.design.classes) - 1
    return {
        layer: np.full((targets, len(names), len(run.samples)), np.nan, "float32") for layer, names in features.items()
    }


def conclude(run: RunFolder, permutations: int) -> None:
    """Write the q-values. Each gene set's list, and the overall one, controls its own error rate."""
    real, *null = (workspace.read_arrays(run.permutation_file(number))[0] for number in range(permutations + 1))
    parts = []
    for gene_set in (*run.separate_sets, ALL):
        key, features = run.key(gene_set), run.features(gene_set)
        statistics = np.array(
            [np.hstack([one[f"{key}/statistics/{layer}"] for layer in features]) for one in (real, *null)]
        )
        threshold = informative_threshold(real[f"{key}/histogram"], np.array([one[f"{key}/histogram"] for one in null]))
        sizes = [real[f"{key}/sizes/{layer}"] for layer in features]
        shares = np.hstack([(own >= threshold).sum(1) / np.isfinite(own).sum(1).clip(1) for own in sizes])
        table = pd.DataFrame(
            [(gene, layer) for layer, names in features.items() for gene in names], columns=["gene", "layer"]
        )
        parts.append(
            table.assign(gene_set=gene_set, q_value=q_values(statistics[0], statistics[1:]), informative_share=shares)
        )
    pairs = pd.DataFrame({"set_a": [], "set_b": [], "q_value": []})
    if run.has_interactions:
        first, second = np.array(sorted(run.separate_sets))[np.array(np.triu_indices(len(run.separate_sets), 1))]
        q = q_values(real["interactions"], np.array([one["interactions"] for one in null]))
        pairs = pd.DataFrame({"set_a": first, "set_b": second, "q_value": q})
    with workspace.new_folder(run.significance(permutations)) as draft:
        pd.concat(parts).to_parquet(draft / "genes.parquet", index=False)
        pairs.to_parquet(draft / "interactions.parquet", index=False)
