"""Carrying out one run: its unfinished steps go to worker processes, in an order that yields results early."""

import importlib
import os
import shutil
import threading
import time
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import loky
import psutil

from gnnrai.runs import devices
from gnnrai.runs.run import Run
from gnnrai.runs.status import stored_status, update_status
from gnnrai.spec import ALL

_TICK_SECONDS = 0.25
_START_SECONDS = 3
"""About how long a worker takes to import torch."""
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_WORKER_ENVIRONMENT = dict.fromkeys(_THREAD_VARIABLES, "1") | {
    # Otherwise glibc hands each large tensor back to the system, and faults it in again on the next step.
    "MALLOC_TRIM_THRESHOLD_": str(2**30),
    "MALLOC_MMAP_THRESHOLD_": str(2**28),
    # Loky would take the memory so kept for a leak, and restart the worker.
    "LOKY_MAX_MEMORY_LEAK_SIZE": str(2**40),
}
_NODES_AS_SLOW_AS_A_LAYER = 250
"""The fixed cost of a layer's step, for estimating the time left."""


@dataclass(frozen=True)
class Step:
    """A call of a function in `gnnrai.runs.worker`. It is done once `result` exists, and waits for its `needs`."""

    function: str
    arguments: tuple[Any, ...]
    result: Path
    needs: frozenset[Path] = frozenset()
    cost: float = 0


def _results(steps: list[Step]) -> frozenset[Path]:
    return frozenset(step.result for step in steps)


def _steps(run: Run, device: str, permutations: int) -> tuple[list[Step], float]:
    """The steps still to do, and the cost of all steps."""
    confounders = Step("check_confounders", (), run.path / "confounders.parquet")
    steps, costs = [confounders], {}
    for gene_set in (*run.separate_sets, ALL):
        sizes = run.manifest.gene_sets.get(gene_set, {ALL: 0})
        cost: float = sum(size + _NODES_AS_SLOW_AS_A_LAYER for size in sizes.values())
        fits = [
            Step("train_fit", (fit, device), run.work_file(fit), cost=cost * (model == run.spec.model))
            for model in run.models(gene_set)
            for fit in run.fits(gene_set, model)
        ]
        costs[gene_set] = sum(step.cost for step in fits)
        if gene_set == ALL:
            steps.append(Step("explain_interactions", (), run.path / "interactions.parquet", _results(steps)))
        if not run.results(gene_set).exists():
            needs = _results([*(steps if gene_set == ALL else [confounders]), *fits])
            steps += [*fits, Step("combine_results", (gene_set,), run.results(gene_set), needs)]
    total = sum(costs.values())
    if permutations > run.permutations():
        cost, needs = total / (run.spec.ensemble * run.spec.repeats), frozenset([run.results(ALL)])
        nulls = [
            Step("train_permutation", (n, device), run.permutation_file(n), needs, cost)
            for n in range(permutations + 1)
        ]
        steps += [
            *nulls,
            Step("conclude_permutations", (permutations,), run.significance(permutations), _results(nulls)),
        ]
        total = total * (not run.results(ALL).exists()) + cost * len(nulls)
    return [step for step in steps if not step.result.exists()], total


def _start_worker(parent: int) -> None:
    """Yield the CPU to the pages, and never outlive the process that started this one."""
    with suppress(psutil.Error):
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10))
    owner = psutil.Process(parent)

    def watch() -> None:
        with suppress(psutil.Error):
            while owner.is_running() and owner.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_TICK_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _perform(path: Path, function: str, arguments: tuple[Any, ...]) -> None:
    """Imports by name, so that only workers ever load torch."""
    getattr(importlib.import_module("gnnrai.runs.worker"), function)(path, *arguments)


def carry_out(run: Run, stop: threading.Event) -> bool:
    """Train until the run is finished (True), or is cancelled or told to stop (False). A step's error is raised."""
    status, started = stored_status(run.path), time.monotonic()
    waiting, total = _steps(run, devices.resolve(status.device), status.permutations)
    unfinished, at_start = {step.result for step in waiting}, sum(step.cost for step in waiting)
    workers = max(1, min(status.workers or devices.default_workers(status.device), len(waiting)))
    running: dict[Future[None], Step] = {}
    shutil.rmtree(run.path / "live", ignore_errors=True)
    (run.path / "live").mkdir()
    pool = loky.ProcessPoolExecutor(
        workers, initializer=_start_worker, initargs=(os.getpid(),), env=_WORKER_ENVIRONMENT
    )
    end, done = None, 0.0
    try:
        while unfinished:
            if stop.is_set() or (run.path / "cancel").exists():
                return False
            while len(running) < workers and (
                step := next((s for s in waiting if s.needs.isdisjoint(unfinished)), None)
            ):
                waiting.remove(step)
                running[pool.submit(_perform, run.path, step.function, step.arguments)] = step
            for future in wait(running, _TICK_SECONDS, FIRST_COMPLETED).done:
                future.result()
                unfinished.remove(running.pop(future).result)

            epochs = {run.work_file(fit): len(losses) for fit, losses in run.live_losses()}
            left = sum(step.cost for step in waiting) + sum(
                step.cost * (1 - epochs.get(step.result, 0) / run.spec.settings.epochs) for step in running.values()
            )
            now = time.monotonic()
            if at_start - left > done and now > started + 2 * _START_SECONDS:
                done = at_start - left
                end = now + (now - started - _START_SECONDS) * left / done
            estimate = end and max(0, end - now)
            seconds = status.seconds + now - started
            update_status(run.path, ("training",), progress=1 - left / total, seconds_left=estimate, seconds=seconds)
        return True
    finally:
        pool.shutdown(kill_workers=True)
        shutil.rmtree(run.path / "live", ignore_errors=True)
