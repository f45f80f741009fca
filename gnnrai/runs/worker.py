"""What a worker process does: each step reads the run's folder and saves its result there."""

import os
import time
import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from gnnrai import workspace
from gnnrai.data.cohort import Cohort
from gnnrai.errors import UserError
from gnnrai.peers.elastic_net import elastic_net
from gnnrai.peers.mlp import mlp
from gnnrai.peers.mogonet import mogonet
from gnnrai.peers.path_cnn import path_cnn
from gnnrai.peers.svm import svm
from gnnrai.results.confounding import confounders
from gnnrai.results.metrics import CLINICAL, RIDGE
from gnnrai.runs import significance
from gnnrai.runs.combine import combine, combine_peer
from gnnrai.runs.interactions import rank_interactions
from gnnrai.runs.layout import Fit
from gnnrai.runs.run import Run
from gnnrai.spec import ALL, LEARNED_NETWORKS
from gnnrai.training.fit import FitInput, OnEpoch, evidence
from gnnrai.training.fit_baselines import clinical_logits, fit_ridge
from gnnrai.training.fit_gnnrai import fit_gnnrai, train_gnnrai
from gnnrai.training.fit_multilevel import fit_multilevel, train_multilevel
from gnnrai.training.search import FACTORS, searched

_REPORT_SECONDS = 0.3
_NETWORKS = {"gnnrai": (train_gnnrai, fit_gnnrai), "multilevel": (train_multilevel, fit_multilevel)}
"""How each is trained alone, and trained and explained."""
_PEERS: dict[str, Callable[[FitInput], np.ndarray]] = {
    CLINICAL: clinical_logits,
    "elastic-net": elastic_net,
    "svm": svm,
    "mlp": mlp,
    "mogonet": mogonet,
    "pathcnn": path_cnn,
}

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


def combine_peer_results(path: Path, peer: str) -> None:
    combine_peer(_open(path)[0], peer)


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
        train, _ = _NETWORKS[fit.model]
        model, inputs, _ = train(searched(task, train, device), device, _reporter(run, fit))
        return evidence(task, model, inputs)

    run.permutation_file(number).parent.mkdir(exist_ok=True)
    workspace.write_arrays(run.permutation_file(number), significance.permutation_results(run, number, explain))


def conclude_permutations(path: Path, permutations: int) -> None:
    significance.conclude(_open(path)[0], permutations)


def train_fit(path: Path, fit: Fit, device: str) -> None:
    (run, cohort), start = _open(path), time.monotonic()
    run.work(fit.gene_set).mkdir(parents=True, exist_ok=True)
    try:
        task = fit_input(run, cohort, fit)
        if fit.model in _PEERS:
            results = {f"logits/{ALL}": _PEERS[fit.model](task)}
        else:
            results = _ridge(run, fit, task) if fit.model == RIDGE else _network(run, fit, task, device)
    except UserError as error:
        raise UserError(f"{run.title(fit.gene_set)}: {error}") from None
    workspace.write_arrays(run.work_file(fit), results | {"seconds": np.array([time.monotonic() - start])})


def _ridge(run: Run, fit: Fit, task: FitInput) -> workspace.Arrays:
    """The model over all gene sets is kept, to stand beside the network in new cohorts."""
    preprocessor, model, results = fit_ridge(task)
    if fit.gene_set == ALL:
        arrays, labels = preprocessor.stored()
        run.model_file(fit).parent.mkdir(parents=True, exist_ok=True)
        workspace.write_arrays(run.model_file(fit), arrays | model._asdict(), labels)
    return results


def _network(run: Run, fit: Fit, task: FitInput, device: str) -> workspace.Arrays:
    train, train_and_explain = _NETWORKS[fit.model]
    task = searched(task, train, device)
    model, results = train_and_explain(task, device, _reporter(run, fit))
    run.model_file(fit).parent.mkdir(parents=True, exist_ok=True)
    model.write(run.model_file(fit))
    return results | {f"searched/{name}": np.array([getattr(task.spec.settings, name)]) for name in FACTORS}
