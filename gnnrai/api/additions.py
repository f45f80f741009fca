"""Adding to a run that exists: finishing it, testing it, and comparing it."""

from collections.abc import Sequence

import pandas as pd

from gnnrai.analysis import experiments
from gnnrai.analysis.run import Run
from gnnrai.jobs import queue
from gnnrai.jobs.variants import submit_variants
from gnnrai.models.spec import Device
from gnnrai.models.table import PEERS
from gnnrai.store.status import Job

_NO_SCHEDULER = "none"


def resume(
    run: Run,
    *,
    device: Device | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    on_status: queue.OnStatus | None = None,
) -> Run:
    """Finish what stopped: a run's training, or its permutation test or other methods. Finished fits are kept.

    Args:
        run: A run that was cancelled, was interrupted or failed, or whose extra job was. Any other is left as it is.
        device: "auto", "cpu" or "cuda". By default, the one that the job had.
        workers: How many worker processes. By default, one per core.
        scheduler: The address of a Dask scheduler. By default, the one that the job had; "none" is this machine.
        on_status: Called with the run's status several times a second.

    Returns:
        The finished run.

    Example:
        >>> run = gnnrai.resume(gnnrai.load_run("large"), workers=2)
    """
    earlier = run.status()
    scheduler = None if scheduler == _NO_SCHEDULER else scheduler or earlier.scheduler
    job = earlier.job(device=device or earlier.device, workers=workers, scheduler=scheduler)
    return _carry_out(run, job, on_status)


def permute(
    run: Run,
    permutations: int | None = None,
    *,
    device: Device = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
    on_status: queue.OnStatus | None = None,
) -> Run:
    """Test the model's genes and interactions, by training again on shuffled outcomes.

    Args:
        run: A run whose cohort is in the workspace.
        permutations: How many in all, counting those that it has. By default 20, or 300 for the preset "paper".
        device: "auto", "cpu" or "cuda".
        workers: How many worker processes. By default, one per core.
        scheduler: The address of a Dask scheduler, whose workers then do the fits.
        on_status: Called with the run's status several times a second.

    Returns:
        The same run, whose genes now have a `permutation_q`, and whose interactions a `q_value`.

    Example:
        >>> gnnrai.permute(run, 100).biomarkers()
    """
    permutations = queue.permutations_for(run, permutations)
    job = Job.checked(device=device, workers=workers, scheduler=scheduler, permutations=permutations)
    return _carry_out(run, job, on_status)


def compare(
    run: Run, peers: Sequence[str] = PEERS, *, workers: int | None = None, on_status: queue.OnStatus | None = None
) -> Run:
    """Train other methods on a run's folds.

    Args:
        run: A run whose cohort is in the workspace.
        peers: The methods' names. By default, all of them.
        workers: How many worker processes. By default, one per core.
        on_status: Called with the run's status several times a second.

    Returns:
        The same run, whose predictions and metrics now have rows for those methods.

    Example:
        >>> gnnrai.compare(run, ["svm"]).metrics()
    """
    return _carry_out(run, Job.checked(workers=workers, peers=peers), on_status)


def _carry_out(run: Run, job: Job, on_status: queue.OnStatus | None) -> Run:
    queue.resume(run, job)
    return queue.finish(run, on_status)


def experiment(
    run: Run,
    name: str,
    *,
    device: Device = "auto",
    workers: int | None = None,
    on_status: queue.OnStatus | None = None,
) -> pd.DataFrame:
    """Train a run again with one thing changed. Each variant is a run of its own.

    Args:
        run: A run whose cohort is in the workspace.
        name: The experiment, such as "no-graph" or "single-layers".
        device: "auto", "cpu" or "cuda".
        workers: How many worker processes. By default, one per core.
        on_status: Called with the current variant's status several times a second.

    Returns:
        A row per variant, with its held-out performance and its paired change from the run.

    Example:
        >>> gnnrai.experiment(run, "shuffled-graph")
    """
    for variant in submit_variants(run, name, Job.checked(device=device, workers=workers)):
        queue.finish(variant, on_status)
    rows = experiments.comparison(run)
    return rows[rows["experiment"] == name]
