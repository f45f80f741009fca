"""From a run's plan to the inputs of its fits, and on to their results."""

import os
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd
import torch

from gnnrai.analysis.run import Run
from gnnrai.data.cohort import Cohort
from gnnrai.errors import UserError
from gnnrai.models.fit import FitInput
from gnnrai.models.learner import OnEpoch
from gnnrai.models.normalisation import background
from gnnrai.models.results import FitResult
from gnnrai.models.table import METHODS
from gnnrai.names import LEARNED_NETWORKS
from gnnrai.store.layout import Fit

_REPORT_SECONDS = 0.3


def fit_inputs(run: Run, cohort: Cohort, fits: Sequence[Fit]) -> list[FitInput]:
    """For fits of one gene set."""
    manifest = run.manifest
    layers = {layer: cohort.layers[layer][genes] for layer, genes in run.features(fits[0].gene_set).items()}
    backgrounds = {layer: background(cohort.layers[layer]) for layer in layers}
    edges = run.table("network")
    networks = {
        layer: edges[edges["layer"] == layer]
        for layer, source in manifest.networks.items()
        if source not in LEARNED_NETWORKS
    }
    members = run.table("features")
    members["pathway"] = pd.Index(manifest.gene_sets).get_indexer(members["gene_set"])
    pathways = members[members["pathway"] >= 0]
    return [
        FitInput(
            layers=layers,
            networks=networks,
            pathways=pathways,
            samples=run.samples,
            training=~run.held_out(fit),
            design=manifest.design,
            spec=run.spec,
            seed=_seed(run, fit),
            kinds=manifest.kinds,
            backgrounds=backgrounds,
        )
        for fit in fits
    ]


def _seed(run: Run, fit: Fit) -> int:
    """It depends on the gene set's name, not on its place, so that other gene sets change nothing."""
    names = run.separate_sets
    name = names[0] if len(names) == 1 else fit.gene_set  # A lone set's baselines are fitted as those of ALL.
    entropy = [run.spec.seed, zlib.crc32(name.encode()), fit.repeat, fit.fold, fit.member]
    return int(np.random.SeedSequence(entropy).generate_state(1)[0])


def results(run: Run, cohort: Cohort, fits: Sequence[Fit], device: str) -> list[FitResult]:
    """Of fits of one method and gene set, in the outcome's own units."""
    learner = METHODS[fits[0].model].load()
    started = time.monotonic()
    inputs = fit_inputs(run, cohort, fits)
    with training(run, fits, device) as on_epoch:
        learned = learner.fit(inputs, device, on_epoch)
    seconds = (time.monotonic() - started) / len(fits)
    return [replace(result.in_units(fit.units), seconds=seconds) for fit, result in zip(inputs, learned, strict=True)]


@contextmanager
def training(run: Run, fits: Sequence[Fit], device: str) -> Iterator[OnEpoch]:
    """Surrounds the training of these fits. It yields what reports their losses, and names their gene set in errors."""
    if device == "cuda" and not torch.cuda.is_available():
        raise UserError("A worker has no CUDA device. Train on the CPU, or install a CUDA build of PyTorch there.")
    torch.set_flush_denormal(True)  # Denormal numbers, which a saturated loss produces, are very slow on CPUs.
    last_report = 0.0

    def report(place: int, losses: list[float]) -> None:
        nonlocal last_report
        if time.monotonic() > last_report + _REPORT_SECONDS or len(losses) == run.method.epochs(run.spec):
            last_report = time.monotonic()
            run.report_losses(os.getpid(), fits[place], losses)

    try:
        yield report
    except UserError as error:
        raise UserError(f"{run.title(fits[0].gene_set)}: {error}") from None
