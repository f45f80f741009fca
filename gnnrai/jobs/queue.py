"""The training queue. It lives on disk, in the runs' statuses, so any process can add to it or work it off."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from filelock import Timeout
from loky import BrokenProcessPool

from gnnrai import atomic
from gnnrai.analysis.damage import require_sound
from gnnrai.analysis.listing import list_runs, statuses
from gnnrai.analysis.run import Run
from gnnrai.errors import UserError, in_plain_words
from gnnrai.jobs import devices
from gnnrai.jobs.job import carry_out
from gnnrai.jobs.manage import free_name
from gnnrai.jobs.repeating import require_same_spec
from gnnrai.models.spec import RunSpec
from gnnrai.pipeline.plan import write_plan
from gnnrai.store import presence, workspace
from gnnrai.store.status import (
    Job,
    Record,
    Status,
    duration,
    mark_interrupted,
    planning_lock,
    queue_lock,
    status_lock,
    update_status,
    write_status,
)

DEFAULT_PERMUTATIONS = {"default": 20, "paper": 300}
"""Twenty is the fewest with which a lone gene can reach a q of 0.05."""
WORKER_LOST = "A worker was stopped, most often for lack of memory. Resume the run, with fewer workers if it recurs."
OnStatus = Callable[[Status], object]
_POLL_SECONDS = 0.3
_USUAL = Job()
_log = logging.getLogger(__name__)


def _queued(job: Job) -> Record:
    """Raises if the job's device is not there."""
    devices.resolve(job.device, remote=bool(job.scheduler))
    return Record(state="queued", queued_at=time.time(), queued_by=presence.Process.this(), **dict(job.job()))


def _require_trainable(spec: RunSpec) -> None:
    if spec.method.is_locked:
        raise UserError("A panel is made in one go. Add this to the run that it came from.")


def submit(spec: RunSpec, name: str, job: Job = _USUAL) -> Run:
    """Queue a new run. If one of this name and spec exists, only what it still lacks is queued."""
    _require_trainable(spec)
    queued = _queued(job)
    with planning_lock():
        run = Run(workspace.location("runs", name))
        if run.path.exists():
            require_same_spec(run, spec)
            resume(run, job)
        else:
            with atomic.new_folder(run.path, name) as draft:
                write_plan(spec, draft)
                write_status(draft, queued)
    return run


def submit_new(spec: RunSpec, wish: str, job: Job = _USUAL) -> Run:
    """Queue a run of its own, whose name is numbered if it is taken."""
    with planning_lock():
        return submit(spec, free_name(wish), job)


def resume(run: Run, job: Job | None = None) -> None:
    """Queue what a run lacks: its unfinished fits, and the job's permutations and peers. Finished ones are kept.

    Without a `job`, the one that stopped goes on, whether that was the run's training or an extra job.
    """
    job = job or run.status().job(workers=None)
    if job.additions:
        _require_trainable(run.spec)
    queued = _queued(job)
    with planning_lock():
        require_sound(run)
        if run.status().state != "finished" or job.undone(run).additions:
            run.cohort()
        with status_lock():
            status = run.status()
            undone = job.undone(run)
            if status.active:
                if undone.permutations > status.permutations or set(undone.peers) - set(status.peers):
                    raise UserError(f"Run '{run.name}' is queued or training. Add to it when it is done.")
            elif status.stopped or undone.additions:
                (run.path / "cancel").unlink(missing_ok=True)
                write_status(run.path, queued.model_copy(update={"seconds": status.seconds}))
            elif status.extra:
                # This job has nothing to do, and takes the place of the extra job that stopped.
                write_status(run.path, Record(state="finished", progress=1, seconds=status.seconds, **dict(job.job())))


def permutations_for(run: Run, asked: int | None) -> int:
    return asked or DEFAULT_PERMUTATIONS[run.spec.preset]


def permutation_cost(run: Run, permutations: int) -> str:
    """How long a finished run would take to reach this many permutations, from how long its fits took."""
    missing = sum(not run.permutation_file(number).exists() for number in range(permutations + 1))
    seconds = sum(run.table("training", name)["seconds"].sum() for name in run.trained_sets)
    each = seconds / (run.spec.ensemble * run.spec.repeats)
    return duration(each * math.ceil(missing / devices.default_workers()))


def cancel(run: Run) -> None:
    """Stop a run's training, or its extra job. A finished run stays finished."""
    with status_lock():
        was_queued = update_status(run.path, ("queued",), state="cancelled")
        if not was_queued and run.status().active:
            (run.path / "cancel").touch()


def _train_next(stop: threading.Event, only: Run | None) -> None:
    """If no other process is training, train the run that has waited longest."""
    queued_at = {
        run: status.queued_at
        for run, status in statuses().items()
        if status.current.state == "queued" and only in (None, run)
    }
    if not queued_at:
        return
    # Another process can cancel, rename or delete a run at any moment.
    with suppress(Timeout, UserError), queue_lock():
        for other in list_runs():
            mark_interrupted(other.path)
        run = min(queued_at, key=lambda run: queued_at[run])
        if update_status(run.path, ("queued",), state="training"):
            outcome = _outcome(run, stop)
            update_status(run.path, ("training",), seconds_left=None, **outcome)


def _outcome(run: Run, stop: threading.Event) -> dict[str, object]:
    try:
        if carry_out(run, stop):
            return {"state": "finished", "progress": 1.0}
        return {"state": "interrupted" if stop.is_set() else "cancelled"}
    except BrokenProcessPool:
        return {"state": "interrupted", "message": WORKER_LOST}
    except (UserError, OSError, MemoryError) as error:
        message = in_plain_words(error)
    except Exception as error:
        _log.exception("Training '%s' failed", run.name)
        message = f"Training met an unexpected error: {error}"
    return {"state": "failed", "message": message}


@contextmanager
def serving(only: Run | None = None) -> Iterator[deque[OSError]]:
    """Work off the queue, or `only` one run, in a background thread for the length of the block.

    Yields the latest error, if any, that could not even be written into a run's status.
    """
    stop = threading.Event()
    unrecorded: deque[OSError] = deque(maxlen=1)

    def serve() -> None:
        while not stop.is_set():
            try:
                _train_next(stop, only)
            except OSError as error:
                if not unrecorded:
                    _log.warning("The queue is stuck. %s", in_plain_words(error))
                unrecorded.append(error)
            stop.wait(_POLL_SECONDS)

    thread = threading.Thread(target=serve, name="gnnrai-queue", daemon=True)
    with presence.announced(only.path if only else None):
        thread.start()
        try:
            yield unrecorded
        finally:
            stop.set()
            thread.join()


def finish(run: Run, on_status: OnStatus | None = None) -> Run:
    """Wait for a queued run and its extra job, training here unless the dashboard gets to it first."""
    try:
        with serving(only=run) as unrecorded:
            status = run.status()
            while status.active and not unrecorded:
                if on_status:
                    on_status(status)
                time.sleep(_POLL_SECONDS / 3)
                status = run.status()
    except KeyboardInterrupt:
        update_status(run.path, ("queued",), state="interrupted")
        raise
    if unrecorded:
        raise UserError(in_plain_words(unrecorded[0]))
    if status.current.stopped:
        raise UserError(_why_it_stopped(run, status))
    return run


def _why_it_stopped(run: Run, status: Status) -> str:
    if status.extra:
        advice = status.extra.message or "Resume it to go on."
        return f"Run '{run.name}' is finished, but its {status.extra.title} stopped ({status.extra.state}). {advice}"
    return status.message or f"Run '{run.name}' was {status.state}. Resume it, or train it again, to go on."
