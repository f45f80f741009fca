"""Carrying out one job: its unfinished steps go to worker processes, or to a cluster."""

import shutil
import threading
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

from gnnrai import atomic
from gnnrai.analysis.run import Run
from gnnrai.jobs import devices
from gnnrai.jobs.memory import bytes_per_worker
from gnnrai.jobs.pool import GPU_TRAINERS, THIS_PROCESS, TRAINERS, ThisProcess, Workers
from gnnrai.jobs.steps import Step, is_tiny, steps_left
from gnnrai.store.status import stored_status, update_status

if TYPE_CHECKING:
    from gnnrai.jobs.cluster import Cluster

_TICK_SECONDS = 0.25
_RESERVED_BYTES = 2**16
"""Freed when the job ends, so that even on a full disk its status can say why."""
_START_SECONDS = 2
"""About how long a worker takes to import torch."""


def carry_out(run: Run, stop: threading.Event) -> bool:
    """Work until the job is done (True), or is cancelled or told to stop (False). A step's error is raised.

    The run's own training comes first, and then what the job adds to it. Each counts its progress from 0 to 1.
    """
    job = stored_status(run.path).job()
    device = devices.resolve(job.device, remote=bool(job.scheduler))
    workers = job.workers or devices.default_workers(bytes_per_worker(run))
    atomic.sweep(run.path, deep=True)
    with ExitStack() as resources:
        resources.enter_context(_live_folder(run))
        cluster = None
        if job.scheduler:
            from gnnrai.jobs.cluster import connected

            cluster = resources.enter_context(connected(job.scheduler, run))
        for part in (job.job(permutations=0, peers=()), job):
            steps, total_cost = steps_left(run, device, part.permutations, part.peers)
            if job.workers or not is_tiny(run, steps):
                dispatcher = _Dispatcher(run, steps, TRAINERS, workers, cluster)
            else:
                dispatcher = _Dispatcher(
                    run, steps, THIS_PROCESS if THIS_PROCESS.is_available else TRAINERS, 1, cluster
                )
            if not dispatcher.work_off(stop, _Progress(run, steps, total_cost)):
                return False
    return True


@contextmanager
def _live_folder(run: Run) -> Iterator[None]:
    """Where workers report their losses while the job lasts."""
    folder = run.path / "live"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    try:
        (folder / "reserve").write_bytes(bytes(_RESERVED_BYTES))
        yield
    finally:
        shutil.rmtree(folder, ignore_errors=True)


class _Dispatcher:
    """Starts each step once the steps that it needs are done.

    Some of the `workers` share the GPU, so that one prepares its fits while another trains. The rest take the steps
    that need no GPU.
    """

    def __init__(
        self, run: Run, steps: list[Step], pool: Workers | ThisProcess, workers: int, cluster: "Cluster | None"
    ) -> None:
        self.run = run
        self.pool = pool
        self.cluster = cluster
        self.workers = min(workers, len(steps))
        gpu_steps = 0 if cluster else sum(step.uses_gpu for step in steps)
        self.gpu_workers = min(self.workers, gpu_steps, devices.gpu_workers()) if gpu_steps else 0
        self.waiting = list(steps)
        self.unfinished = {step.result for step in steps}
        self.local: dict[Future[Any], Step] = {}
        self.remote: dict[Future[Any], Step] = {}

    def work_off(self, stop: threading.Event, progress: "_Progress") -> bool:
        try:
            while self.unfinished:
                if stop.is_set() or (self.run.path / "cancel").exists():
                    return False
                progress.report([*self.waiting, *self.remote.values()], list(self.local.values()))
                self._start_ready_steps()
                self._collect_finished_steps()
            return True
        finally:
            if self.unfinished:
                TRAINERS.stop()
                GPU_TRAINERS.stop()

    def _start_ready_steps(self) -> None:
        for step in list(self.waiting):
            if not self.cluster and len(self.local) >= self.workers:
                return
            if not step.needs.isdisjoint(self.unfinished):
                continue
            if self.cluster and step.portable:
                self.remote[self.cluster.submit(step)] = step
                self.waiting.remove(step)
            elif self._has_room_for(step):
                pool, size = (GPU_TRAINERS, self.gpu_workers) if step.uses_gpu else (self.pool, self.workers)
                future = pool.submit(size, "worker", step.function, self.run.path, *step.arguments)
                self.local[future] = step
                self.waiting.remove(step)

    def _has_room_for(self, step: Step) -> bool:
        if len(self.local) >= self.workers:
            return False
        return not step.uses_gpu or sum(other.uses_gpu for other in self.local.values()) < self.gpu_workers

    def _collect_finished_steps(self) -> None:
        for future in wait([*self.local, *self.remote], _TICK_SECONDS, FIRST_COMPLETED).done:
            written = future.result()
            if self.cluster and future in self.remote:
                step = self.remote.pop(future)
                self.cluster.store(step, written)
            else:
                step = self.local.pop(future)
            self.unfinished.remove(step.result)


class _Progress:
    """Writes into the run's status how far the steps have come, and how long the rest will take."""

    def __init__(self, run: Run, steps: list[Step], total_cost: float) -> None:
        self.run = run
        self.total_cost = total_cost
        self.cost_at_start = sum(step.cost for step in steps)
        self.cost_done = 0.0
        self.earlier_seconds = stored_status(run.path).seconds
        self.started = time.monotonic()
        self.reported = 0.0
        self.expected_end: float | None = None

    def report(self, waiting: list[Step], running: list[Step]) -> None:
        now = time.monotonic()
        if now < self.reported + _TICK_SECONDS:
            return
        self.reported = now
        elapsed = now - self.started
        cost_left = sum(step.cost for step in waiting) + self._cost_left(running)
        if self.cost_at_start - cost_left > self.cost_done and elapsed > 2 * _START_SECONDS:
            self.cost_done = self.cost_at_start - cost_left
            self.expected_end = now + (elapsed - _START_SECONDS) * cost_left / self.cost_done
        update_status(
            self.run.path,
            ("training",),
            progress=1 - cost_left / self.total_cost,
            seconds_left=None if self.expected_end is None else max(0, self.expected_end - now),
            seconds=self.earlier_seconds + elapsed,
        )

    def _cost_left(self, running: list[Step]) -> float:
        epochs_done = {self.run.work_file(fit): len(losses) for fit, losses in self.run.live_losses()}
        epochs = max(1, self.run.method.epochs(self.run.spec))
        return sum(step.cost * (1 - epochs_done.get(step.result, 0) / epochs) for step in running)
