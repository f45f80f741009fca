"""Training and predicting from Python."""

from typing import Any

import pandas as pd

from gnnrai.data import library, selection
from gnnrai.data.cohort import Cohort
from gnnrai.runs import queue
from gnnrai.runs.choices import build_spec
from gnnrai.runs.manage import free_name
from gnnrai.runs.run import Run
from gnnrai.spec import Device


def train(
    cohort: str | Cohort,
    name: str | None = None,
    *,
    device: Device = "auto",
    workers: int | None = None,
    permutations: int = 0,
    **choices: Any,
) -> Run:
    """Train in worker processes and return the finished run. A stopped run of the same name and spec is resumed.

    `choices` go to `build_spec`. They are the options of `gnnrai train`, and any of the model's settings.
    """
    spec = build_spec(cohort, **choices)
    return queue.finish(queue.submit(spec, name or free_name(f"{spec.cohort} run"), device, workers, permutations))


def permute(run: Run, permutations: int | None = None, *, device: Device = "auto", workers: int | None = None) -> Run:
    """Give a run's genes and interactions q-values, from this many permutations in all."""
    queue.resume(run, device, workers, permutations or queue.DEFAULT_PERMUTATIONS[run.spec.preset])
    return queue.finish(run)


def predict(run: Run, cohort: str | Cohort, keep: selection.Rules | None = None) -> pd.DataFrame:
    """Score a cohort's samples, each by the models that never trained on it or on its donor."""
    from gnnrai.runs import predict

    return predict.predict(run, library.load_cohort(cohort) if isinstance(cohort, str) else cohort, keep)
