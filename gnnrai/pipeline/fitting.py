"""From a run's plan to the inputs of its fits, and on to their results."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import torch

from gnnrai.analysis.run import Run
from gnnrai.data.cohort import Cohort
from gnnrai.errors import UserError
from gnnrai.models.learner import OnEpoch
from gnnrai.models.results import FitResult
from gnnrai.models.table import METHODS
from gnnrai.pipeline.fit_inputs import fit_inputs
from gnnrai.store.layout import Fit

_REPORT_SECONDS = 0.3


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
    except np.linalg.LinAlgError:
        problem = "A linear model could not be solved. Check the data for extreme values."
        raise UserError(f"{run.title(fits[0].gene_set)}: {problem}") from None
