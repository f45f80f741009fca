"""What a worker process does: each step reads the run's folder and saves its result there."""

import os
import time
import zlib
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from gnnrai import workspace
from gnnrai.data.cohort import Cohort
from gnnrai.errors import UserError
from gnnrai.results.confounding import confounders
from gnnrai.results.metrics import CLINICAL, RIDGE
from gnnrai.runs import significance
from gnnrai.runs.combine import combine
from gnnrai.runs.interactions import rank_interactions
from gnnrai.runs.layout import Fit
from gnnrai.runs.run import Run
from gnnrai.spec import LEARNED_NETWORKS
from gnnrai.training.fit import FitInput, OnEpoch, evidence
from gnnrai.training.fit_baselines import fit_clinical, fit_ridge
from gnnrai.training.fit_gnnrai import fit_gnnrai, train_gnnrai
from gnnrai.training.fit_multilevel import fit_multilevel, train_multilevel

_REPORT_SECONDS = 0.3
_NETWORKS = {"gnnrai": fit_gnnrai, "multilevel": fit_multilevel}
_TRAINERS = {"gnnrai": train_gnnrai, "multilevel": train_multilevel}
_BASELINES = {RIDGE: fit_ridge, CLINICAL: fit_clinical}

# Denormal numbers, which a saturated loss produces, are very slow on CPUs.
torch.set_flush_denormal(True)


@lru_cache(maxsize=1)
def _open(path: Path) -> tuple[Run, Cohort]:
    run = Run(path)
    return run, run.cohort()


def check_confounders(path: Path) -> None:
    run, _ = _open(path)
    table = confounders(run.samples, run.manifest.design, run.folds)
    workspace.write_bytes(path / "confounders.parquet", table.to_parquet())


def combine_results(path: Path, gene_set: str) -> None:
    combine(*_open(path), gene_set)


def fit_input(run: Run, cohort: Cohort, fit: Fit) -> FitInput:
    manifest, edges = run.manifest, run.table("network")
    members = run.table("features")
    members["pathway"] = pd.Index(manifest.gene_sets).get_indexer(members["gene_set"])
    entropy = [manifest.spec.seed, zlib.crc32(fit.gene_set.encode()), fit.repeat, fit.fold, fit.member]
    return FitInput(
        layers={layer: cohort.layers[layer][genes] for layer, genes in run.features(fit.gene_set).items()},
        networks={
            layer: edges[edges["layer"] == layer]
            for layer, it in manifest.networks.items()
            if it not in LEARNED_NETWORKS
        },
        pathways=members[members["pathway"] >= 0],
        samples=run.samples,
        training=run.folds[fit.repeat] != fit.fold,
        design=manifest.design,
        spec=manifest.spec,
        seed=int(np.random.SeedSequence(entropy).generate_state(1)[0]),
    )


def _reporter(run: Run, fit: Fit) -> OnEpoch:
    reported = 0.0

    def report(losses: list[float]) -> None:
        nonlocal reported
        if time.monotonic() > reported + _REPORT_SECONDS or len(losses) == run.manifest.spec.settings.epochs:
            reported = time.monotonic()
            run.report_losses(os.getpid(), fit, losses)

    return report


def explain_interactions(path: Path) -> None:
    workspace.write_bytes(path / "interactions.parquet", rank_interactions(_open(path)[0]).to_parquet(index=False))


def train_permutation(path: Path, number: int, device: str) -> None:
    run, cohort = _open(path)
    single = run.spec.model_copy(update={"ensemble": 1})

    def explain(fit: Fit, samples: pd.DataFrame, training: np.ndarray) -> workspace.Arrays:
        task = fit_input(run, cohort, fit)
        task = replace(task, samples=samples, training=training, spec=single, seed=task.seed + number)
        model, inputs, _ = _TRAINERS[fit.model](task, device, _reporter(run, fit))
        return evidence(task, model, inputs)

    run.permutation_file(number).parent.mkdir(exist_ok=True)
    workspace.write_arrays(run.permutation_file(number), significance.permutation_results(run, number, explain))


def conclude_permutations(path: Path, permutations: int) -> None:
    significance.conclude(_open(path)[0], permutations)


def train_fit(path: Path, fit: Fit, device: str) -> None:
    (run, cohort), start = _open(path), time.monotonic()
    run.work(fit.gene_set).mkdir(parents=True, exist_ok=True)
    try:
        if fit.model in _BASELINES:
            results = _BASELINES[fit.model](fit_input(run, cohort, fit))
        else:
            model, results = _NETWORKS[fit.model](fit_input(run, cohort, fit), device, _reporter(run, fit))
            run.model_file(fit).parent.mkdir(parents=True, exist_ok=True)
            model.write(run.model_file(fit))
    except UserError as error:
        raise UserError(f"{run.title(fit.gene_set)}: {error}") from None
    workspace.write_arrays(run.work_file(fit), results | {"seconds": np.array([time.monotonic() - start])})
