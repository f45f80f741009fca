"""Worker processes. They load torch, so that a crash or a full memory cannot take the dashboard down."""

import gc
import importlib
import os
import threading
import time
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

import loky
import psutil
from threadpoolctl import threadpool_limits

from gnnrai.errors import UserError, out_of_memory
from gnnrai.late_imports import collect_garbage_rarely
from gnnrai.store import workspace

_WATCH_SECONDS = 0.25
_IDLE_SECONDS = 120
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_ENVIRONMENT = dict.fromkeys(_THREAD_VARIABLES, "1") | {
    # Otherwise glibc hands each large tensor back to the system, and faults it in again on the next step.
    "MALLOC_TRIM_THRESHOLD_": str(2**30),
    "MALLOC_MMAP_THRESHOLD_": str(2**28),
    # Loky would take the memory so kept for a leak, and restart the worker.
    "LOKY_MAX_MEMORY_LEAK_SIZE": str(2**40),
}


def _start_worker(parent: int) -> None:
    """Yield the CPU to the pages, be the first to go when memory runs out, and never outlive the parent."""
    collect_garbage_rarely()
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    with suppress(psutil.Error):
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 19))
    owner = psutil.Process(parent)

    def watch() -> None:
        with suppress(psutil.Error):
            while owner.is_running() and owner.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_WATCH_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def new_pool(workers: int) -> loky.ProcessPoolExecutor:
    """Idle workers end after a while, and start again when there is work."""
    return loky.ProcessPoolExecutor(
        workers, timeout=_IDLE_SECONDS, initializer=_start_worker, initargs=(os.getpid(),), env=_ENVIRONMENT
    )


class Workers:
    """A pool that outlasts one job, since a new worker takes seconds to import torch."""

    def __init__(self) -> None:
        self._pool: loky.ProcessPoolExecutor | None = None
        self._size = 0
        self._lock = threading.Lock()

    def submit(self, size: int, module: str, function: str, *arguments: Any) -> Future[Any]:
        """`perform`, in a pool of at least this size. A larger size must not be asked for while there is work."""
        call = (_perform_at, str(workspace.home()), module, function, *arguments)
        with self._lock:
            if self._pool and size <= self._size:
                with suppress(loky.BrokenProcessPool):  # An idle worker was killed.
                    return self._pool.submit(*call)
            self.stop()
            self._pool = new_pool(size)
            self._size = size
            return self._pool.submit(*call)

    def stop(self) -> None:
        """End the workers at once, whatever they are doing."""
        pool = self._pool
        if pool:
            self._pool = None
            pool.shutdown(kill_workers=True)


class ThisProcess:
    """Stands in for the workers where a job takes less time than they need to start.

    Only a command that ends with its job makes it available, since a fit changes torch's settings for the process.
    """

    is_available = False

    def submit(self, size: int, module: str, function: str, *arguments: Any) -> Future[Any]:
        """On one thread, as in a worker, so that the rounding is the same. The step is done when this returns."""
        os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))
        done: Future[Any] = Future()
        with threadpool_limits(1):
            done.set_result(perform(module, function, *arguments))
        return done


THIS_PROCESS = ThisProcess()
TRAINERS = Workers()
GPU_TRAINERS = Workers()
"""Only these touch the GPU, since each process that does holds some of its memory."""
_PREDICTORS = Workers()


def stop_all() -> None:
    TRAINERS.stop()
    GPU_TRAINERS.stop()
    _PREDICTORS.stop()


def _perform_at(home: str, module: str, function: str, *arguments: Any) -> Any:
    os.environ["GNNRAI_HOME"] = home
    try:
        return perform(module, function, *arguments)
    finally:
        gc.collect(0)


def perform(module: str, function: str, *arguments: Any) -> Any:
    """Call a function of a module in `gnnrai.pipeline` by name, so that the sender need not import it."""
    try:
        return getattr(importlib.import_module(f"gnnrai.pipeline.{module}"), function)(*arguments)
    except RuntimeError as error:
        if out_of_memory(error):
            raise MemoryError from None
        raise


def in_worker(module: str, function: str, *arguments: Any) -> Any:
    """`perform` in a worker of its own, which does not wait for any training."""
    try:
        return _PREDICTORS.submit(1, module, function, *arguments).result()
    except loky.BrokenProcessPool:
        raise UserError("The worker stopped, most often for lack of memory. Try again with fewer samples.") from None


def confined(memory: float, seconds: float, module: str, function: str, *arguments: Any) -> Any:
    """`perform` in a new worker. Past these bytes of memory or seconds of CPU time, it ends with a MemoryError."""
    pool = new_pool(1)
    try:
        worker = psutil.Process(pool.submit(os.getpid).result())
        future = pool.submit(perform, module, function, *arguments)
        while not wait([future], 0.02).done:
            with suppress(psutil.NoSuchProcess):
                used = worker.cpu_times()
                if worker.memory_info().rss > memory or used.user + used.system > seconds:
                    raise MemoryError
        return future.result()
    finally:
        pool.shutdown(kill_workers=True)
