"""Carrying out one run: its unfinished steps go to worker processes."""

import shutil
import threading
import time
from concurrent.futures import FIRST_COMPLETED, Future, wait

from gnnrai.runs import devices
from gnnrai.runs.pool import new_pool, perform
from gnnrai.runs.run import Run
from gnnrai.runs.status import stored_status, update_status
from gnnrai.runs.steps import Step, steps_left

_TICK_SECONDS = 0.25
_START_SECONDS = 3
"""About how long a worker takes to import torch."""


def carry_out(run: Run, stop: threading.Event) -> bool:
    """Train until the run is finished (True), or is cancelled or told to stop (False). A step's error is raised."""
    status, started = stored_status(run.path), time.monotonic()
    waiting, total = steps_left(run, devices.resolve(status.device), status.permutations, status.peers)
    unfinished, at_start = {step.result for step in waiting}, sum(step.cost for step in waiting)
    workers = max(1, min(status.workers or devices.default_workers(status.device), len(waiting)))
    running: dict[Future[None], Step] = {}
    shutil.rmtree(run.path / "live", ignore_errors=True)
    (run.path / "live").mkdir()
    pool = new_pool(workers)
    end, done = None, 0.0
    try:
        while unfinished:
            if stop.is_set() or (run.path / "cancel").exists():
                return False
            while len(running) < workers and (
                step := next((s for s in waiting if s.needs.isdisjoint(unfinished)), None)
            ):
                waiting.remove(step)
                running[pool.submit(perform, "worker", step.function, run.path, *step.arguments)] = step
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
