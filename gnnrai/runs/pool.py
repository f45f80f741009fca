"""Worker processes. Only they load torch, so that a crash or a full memory cannot take the dashboard down."""

import importlib
import os
import threading
import time
from contextlib import suppress
from typing import Any

import loky
import psutil

from gnnrai.errors import UserError

_WATCH_SECONDS = 0.25
_IDLE_SECONDS = 300
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_ENVIRONMENT = dict.fromkeys(_THREAD_VARIABLES, "1") | {
    # Otherwise glibc hands each large tensor back to the system, and faults it in again on the next step.
    "MALLOC_TRIM_THRESHOLD_": str(2**30),
    "MALLOC_MMAP_THRESHOLD_": str(2**28),
    # Loky would take the memory so kept for a leak, and restart the worker.
    "LOKY_MAX_MEMORY_LEAK_SIZE": str(2**40),
}


def _start_worker(parent: int) -> None:
    """Yield the CPU to the pages, and never outlive the process that started this one."""
    with suppress(psutil.Error):
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10))
    owner = psutil.Process(parent)

    def watch() -> None:
        with suppress(psutil.Error):
            while owner.is_running() and owner.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_WATCH_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def new_pool(workers: int) -> loky.ProcessPoolExecutor:
    return loky.ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(os.getpid(),), env=_ENVIRONMENT)


def perform(module: str, function: str, *arguments: Any) -> Any:
    """Call a function of a module in `gnnrai.runs` by name, so that the sender need not import it."""
    return getattr(importlib.import_module(f"gnnrai.runs.{module}"), function)(*arguments)


def in_worker(module: str, function: str, *arguments: Any) -> Any:
    """`perform` in a worker that stays for a few minutes, so that the next call is quick."""
    pool = loky.get_reusable_executor(
        1, timeout=_IDLE_SECONDS, initializer=_start_worker, initargs=(os.getpid(),), env=_ENVIRONMENT
    )
    try:
        return pool.submit(perform, module, function, *arguments).result()
    except loky.BrokenProcessPool:
        raise UserError("The worker stopped, most often for lack of memory. Try again with fewer samples.") from None
