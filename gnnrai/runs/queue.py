"""The training queue. It lives on disk, in the runs' statuses, so any process can add to it or work it off."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from filelock import Timeout
from loky import BrokenProcessPool

from gnnrai import workspace
from gnnrai.errors import UserError
from gnnrai.runs import devices
from gnnrai.runs.job import carry_out
from gnnrai.runs.layout import MAX_PERMUTATIONS
from gnnrai.runs.plan import write_plan
from gnnrai.runs.run import Run, list_runs, load_run
from gnnrai.runs.status import (
    State,
    Status,
    duration,
    mark_interrupted,
    queue_lock,
    status_lock,
    stored_status,
    update_status,
    write_status,
)
from gnnrai.spec import Device, RunSpec

STOPPED: tuple[State, ...] = ("cancelled", "interrupted", "failed")
DEFAULT_PERMUTATIONS = {"default": 20, "paper": 300}
"""Twenty is the fewest with which a lone gene can reach a q of 0.05."""
_POLL_SECONDS = 0.3
_log = logging.getLogger(__name__)


def _queued(
    device: Device, workers: int | None, permutations: int, peers: Sequence[str], scheduler: str | None
) -> Status:
    if workers is not None and workers < 1:
        raise UserError("At least one worker is needed.")
    if not 0 <= permutations <= MAX_PERMUTATIONS:
        raise UserError(f"The number of permutations must be from 1 to {MAX_PERMUTATIONS:,}.")
    devices.resolve(device, remote=bool(scheduler))
    return Status.checked(
        state="queued",
        queued_at=time.time(),
        device=device,
        workers=workers,
        permutations=permutations,
        peers=peers,
        scheduler=scheduler,
    )


def submit(
    spec: RunSpec,
    name: str,
    device: Device = "auto",
    workers: int | None = None,
    permutations: int = 0,
    peers: Sequence[str] = (),
    scheduler: str | None = None,
) -> Run:
    """Queue a new run. If one of this name and spec exists, only what it still lacks is queued."""
    folder = workspace.location("runs", name)
    if folder.exists():
        run = load_run(name)
        if run.spec != spec:
            raise UserError(f"A run called '{name}' exists with other settings. Choose another name, or delete it.")
        resume(run, device, workers, permutations, peers, scheduler)
        return run
    with workspace.new_folder(folder) as draft:
        write_plan(spec, draft)
        write_status(draft, _queued(device, workers, permutations, peers, scheduler))
    return Run(folder)


def resume(
    run: Run,
    device: Device = "auto",
    workers: int | None = None,
    permutations: int = 0,
    peers: Sequence[str] = (),
    scheduler: str | None = None,
) -> None:
    """Queue what a run lacks: its unfinished fits, `permutations` in all, and `peers`. Finished ones are kept."""
    run.cohort()
    queued = _queued(device, workers, permutations, peers, scheduler)
    with status_lock():
        status = run.status()
        lacking = set(peers) - set(run.peers())
        if status.active and (permutations > max(status.permutations, run.permutations()) or lacking - {*status.peers}):
            raise UserError(f"Run '{run.name}' is queued or training. Add to it when it is done.")
        if status.state in STOPPED or (status.state == "finished" and (permutations > run.permutations() or lacking)):
            (run.path / "cancel").unlink(missing_ok=True)
            write_status(run.path, queued.model_copy(update={"seconds": status.seconds}))


def permutation_cost(run: Run, permutations: int, device: Device = "auto") -> str:
    """How long a finished run would take to reach this many permutations, from how long its fits took."""
    missing = sum(not run.permutation_file(number).exists() for number in range(permutations + 1))
    seconds = sum(run.table("training", name)["seconds"].sum() for name in run.trained_sets)
    each = seconds / (run.spec.ensemble * run.spec.repeats)
    return duration(each * math.ceil(missing / devices.default_workers(device)))


def cancel(run: Run) -> None:
    with status_lock():
        if not update_status(run.path, ("queued",), state="cancelled") and run.status().state == "training":
            (run.path / "cancel").touch()


def _train_next(stop: threading.Event, only: Run | None) -> None:
    """If no other process is training, train the run that has waited longest."""
    statuses = {run: stored_status(run.path) for run in list_runs()}
    queued = [run for run, status in statuses.items() if status.state == "queued" and only in (None, run)]
    if not queued:
        return
    with suppress(Timeout), queue_lock():
        for other in list_runs():
            mark_interrupted(other.path)
        run = min(queued, key=lambda run: statuses[run].queued_at)
        if update_status(run.path, ("queued",), state="training"):
            update_status(run.path, ("training",), seconds_left=None, **_outcome(run, stop))


def _outcome(run: Run, stop: threading.Event) -> dict[str, object]:
    try:
        if carry_out(run, stop):
            return {"state": "finished", "progress": 1.0}
        return {"state": "interrupted" if stop.is_set() else "cancelled"}
    except UserError as error:
        message = str(error)
    except (BrokenProcessPool, MemoryError):
        message = "A worker stopped, most often for lack of memory. Resume with fewer workers."
    except OSError as error:
        message = f"The run could not be saved: {error.strerror or error}."
    except Exception as error:
        _log.exception("Training '%s' failed", run.name)
        message = f"Training met an unexpected error: {error}"
    return {"state": "failed", "message": message}


@contextmanager
def serving(only: Run | None = None) -> Iterator[None]:
    """Work off the queue, or `only` one run, in a background thread for the length of the block."""
    stop = threading.Event()

    def serve() -> None:
        while not stop.is_set():
            with suppress(OSError):  # Another process can rename or delete a run at any moment.
                _train_next(stop, only)
            stop.wait(_POLL_SECONDS)

    thread = threading.Thread(target=serve, name="gnnrai-queue", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def finish(run: Run, on_status: Callable[[Status], object] = lambda _: None) -> Run:
    """Wait for a queued run, training it here unless the dashboard gets to it first."""
    with serving(only=run):
        while (status := run.status()).active:
            on_status(status)
            time.sleep(_POLL_SECONDS)
    if status.state != "finished":
        raise UserError(status.message or f"Run '{run.name}' was {status.state}. Train it again to resume.")
    return run
