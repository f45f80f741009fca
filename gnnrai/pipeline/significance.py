"""The permutation test: retrain on shuffled outcomes, explain in the same way, and give q-values.

Permutation 0 is the real outcome. All use one seed and one repeat, so the real statistic is exactly like the others.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from gnnrai import atomic
from gnnrai.analysis.run import Run
from gnnrai.arrays import Arrays, of_kind, under
from gnnrai.data.cohort import Cohort
from gnnrai.models.folds import assign_folds
from gnnrai.models.permutation import gene_statistics, permuted
from gnnrai.models.results import Evidence
from gnnrai.names import ALL
from gnnrai.pipeline import fitting, informative, interactions
from gnnrai.pipeline.fit_inputs import fit_inputs
from gnnrai.pipeline.stacks import stacks
from gnnrai.stats.false_discoveries import SIGNIFICANT, q_values
from gnnrai.store import workspace
from gnnrai.store.layout import Fit, RunFolder

_INTERACTIONS = "interactions"
_STATISTICS = "statistics"


class _Permutation(NamedTuple):
    """A sheet with its outcomes shuffled, and the fold in which each of its samples is held out."""

    number: int
    samples: pd.DataFrame
    folds: np.ndarray


class _SetResult(NamedTuple):
    """One permutation's result for one gene set: each feature's `statistics` by layer, and its attributions' sizes."""

    statistics: Arrays
    sizes: informative.Sizes

    def packed(self) -> Arrays:
        return under(_STATISTICS, self.statistics) | self.sizes.packed()


class _Tally:
    """Adds up the held-out evidence of one gene set's models, or of all sets' together."""

    def __init__(self, run: RunFolder, gene_set: str, permutation: _Permutation) -> None:
        self.design = run.manifest.design
        self.permutation = permutation
        self.outcome = run.task.outcome(permutation.samples)
        self.features = {layer: pd.Index(names) for layer, names in run.features(gene_set).items()}
        samples = len(run.samples)
        outputs, contrasts = self.outcome.contrasts.shape
        self.logits = np.zeros((samples, outputs))
        self.models_per_sample = np.zeros(samples)
        self.is_measured = {layer: np.zeros(samples, bool) for layer in self.features}

        def zeros() -> Arrays:
            return {
                layer: np.zeros((contrasts, len(names), samples), "float32") for layer, names in self.features.items()
            }

        self.attributions = zeros()
        self.trends = zeros()
        self.values = zeros()

    def add(self, evidence: Evidence, features: dict[str, pd.Index], fold: int) -> None:
        held_out = self.permutation.folds == fold
        logits = evidence.logits[held_out]
        self.logits[held_out] += np.nan_to_num(logits)
        self.models_per_sample[held_out] += ~np.isnan(logits[:, 0])
        for layer, found in evidence.layers.items():
            places = self.features[layer].get_indexer(features[layer])
            cells = np.ix_(np.arange(len(found.attributions)), places, held_out)
            self.is_measured[layer][held_out] |= ~np.isnan(found.attributions[0, 0])
            self.attributions[layer][cells] += np.nan_to_num(found.attributions)
            self.trends[layer][cells] += found.training_trend[:, :, None]
            self.values[layer][cells] = found.values

    def result(self) -> _SetResult:
        number, samples, folds = self.permutation
        statistics = {}
        for layer, is_measured in self.is_measured.items():
            signed_values = np.where(is_measured, np.sign(self.trends[layer]) * self.values[layer], np.nan)
            statistics[layer] = gene_statistics(signed_values, samples, self.design, folds)
        attributions = {layer: sums / self.models_per_sample.clip(1) for layer, sums in self.attributions.items()}
        is_correct = self.outcome.is_predicted_by(self.logits)
        sizes = informative.relative_sizes(attributions, self.is_measured, is_correct, folds)
        # Only the real outcome's samples are looked at one by one.
        return _SetResult(statistics, sizes._replace(by_layer={}) if number else sizes)


def _permutation(run: RunFolder, number: int, rng: np.random.Generator) -> _Permutation:
    if number == 0:
        return _Permutation(0, run.samples, run.folds[0])
    samples = permuted(run.samples, run.manifest.design, rng)
    folds = assign_folds(samples, run.manifest.design, run.spec.folds, 1, int(rng.integers(2**32)))
    return _Permutation(number, samples, folds[0])


def _retrained(
    run: Run, cohort: Cohort, gene_set: str, permutations: Sequence[_Permutation], device: str
) -> Iterator[tuple[int, int, Evidence]]:
    """Each permutation's number, each fold, and the evidence of that fit."""
    learner = run.method.load()
    spec = run.spec.model_copy(update={"ensemble": 1})
    jobs = [(permutation, fold) for permutation in permutations for fold in range(run.manifest.folds)]
    for stack in stacks(run, gene_set, jobs, device):
        fits = [Fit(spec.model, gene_set, 0, fold, 0) for _, fold in stack]
        inputs = []
        for (permutation, fold), real in zip(stack, fit_inputs(run, cohort, fits), strict=True):
            training = permutation.folds != fold
            seed = real.seed + permutation.number
            inputs.append(replace(real, samples=permutation.samples, training=training, spec=spec, seed=seed))
        with fitting.training(run, fits, device) as on_epoch:
            found = learner.evidence(inputs, device, on_epoch)
        for (permutation, fold), evidence in zip(stack, found, strict=True):
            yield permutation.number, fold, evidence


def permutation_results(run: Run, cohort: Cohort, numbers: Sequence[int], device: str) -> dict[int, Arrays]:
    """By permutation, what its file holds: each gene set's result, and the statistics of any interactions."""
    generators = {number: np.random.default_rng([run.spec.seed, number]) for number in numbers}
    permutations = [_permutation(run, number, rng) for number, rng in generators.items()]
    results: dict[int, Arrays] = {number: {} for number in numbers}

    def new_tallies(gene_set: str) -> dict[int, _Tally]:
        return {permutation.number: _Tally(run, gene_set, permutation) for permutation in permutations}

    def keep(gene_set: str, tallies: dict[int, _Tally]) -> None:
        for number, tally in tallies.items():
            results[number] |= under(run.key(gene_set), tally.result().packed())

    overall = {} if ALL in run.trained_sets else new_tallies(ALL)
    for gene_set in run.trained_sets:
        tallies = new_tallies(gene_set)
        for number, fold, evidence in _retrained(run, cohort, gene_set, permutations, device):
            features = tallies[number].features
            tallies[number].add(evidence, features, fold)
            if overall:
                overall[number].add(evidence, features, fold)
        keep(gene_set, tallies)
    keep(ALL, overall)

    if run.has_interactions:
        stages = interactions.second_stages(run)
        for number, rng in generators.items():
            by_stage = [stage.statistics(rng if number else None) for stage in stages]
            results[number][_INTERACTIONS] = np.max(by_stage, axis=0)
    return results


def conclude(run: RunFolder, permutations: int) -> None:
    """Write the q-values. Each gene set's list, and the overall one, controls its own error rate."""
    files = [workspace.read_arrays(run.permutation_file(number))[0] for number in range(permutations + 1)]
    tests = {gene_set: _gene_tests(run, gene_set, files) for gene_set in (*run.separate_sets, ALL)}
    calls = _informative_calls(run, tests[ALL], files)
    for gene_set, of_set in calls.items():
        tests[gene_set]["informative_share"] = of_set.mean(axis=1).fillna(0).to_numpy(float)
    genes = pd.concat(tests.values()).reset_index()
    pairs = pd.DataFrame({"set_a": [], "set_b": [], "q_value": []})
    if run.has_interactions:
        statistics = np.array([arrays[_INTERACTIONS] for arrays in files])
        pairs = interactions.pairs(run).assign(q_value=q_values(statistics[0], statistics[1:]))
    with atomic.new_folder(run.significance(permutations)) as draft:
        genes.to_parquet(draft / "genes.parquet", index=False)
        pairs.to_parquet(draft / "interactions.parquet", index=False)
        if calls:
            counts = informative.sample_counts([calls[name] for name in run.trained_sets], calls[ALL])
            counts.to_parquet(draft / run.informative_file(permutations).name, index=False)


def _gene_tests(run: RunFolder, gene_set: str, files: list[Arrays]) -> pd.DataFrame:
    """Indexed by layer and gene."""
    features = run.features(gene_set)
    results = [of_kind(of_kind(arrays, run.key(gene_set)), _STATISTICS) for arrays in files]
    statistics = np.array([np.hstack([result[layer] for layer in features]) for result in results])
    rows = [(layer, gene) for layer, names in features.items() for gene in names]
    table = pd.DataFrame(index=pd.MultiIndex.from_tuples(rows, names=["layer", "gene"]))
    return table.assign(gene_set=gene_set, q_value=q_values(statistics[0], statistics[1:]), informative_share=np.nan)


def _informative_calls(run: RunFolder, overall_tests: pd.DataFrame, files: list[Arrays]) -> dict[str, pd.DataFrame]:
    """By gene set. It is empty if some permutations come from a release that stored no relative sizes."""
    significant = overall_tests.index[overall_tests["q_value"] <= SIGNIFICANT]
    calls = {}
    for gene_set in (*run.separate_sets, ALL):
        stored = [informative.Sizes.unpacked(of_kind(arrays, run.key(gene_set))) for arrays in files]
        sizes = [one for one in stored if one is not None]
        if len(sizes) == len(files):
            calls[gene_set] = informative.calls(sizes[0], sizes[1:], run.features(gene_set), significant)
    return calls
