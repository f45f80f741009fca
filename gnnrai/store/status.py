"""A run's place in the queue. Only the process that holds the queue's lock trains.

status.json records the latest job on a run: its training, what is added afterwards, or both. A `Status` sets that
record beside the results on disk, and so tells the run's own state from that of an extra job.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import Field, field_validator

from gnnrai import atomic
from gnnrai.errors import some
from gnnrai.frozen import Frozen
from gnnrai.models.spec import Device
from gnnrai.models.table import PEERS
from gnnrai.names import ALL
from gnnrai.store import presence, workspace
from gnnrai.store.layout import MAX_PERMUTATIONS, RunFolder

State = Literal["queued", "training", "finished", "cancelled", "interrupted", "failed"]
ACTIVE: tuple[State, ...] = ("queued", "training")
STOPPED: tuple[State, ...] = ("cancelled", "interrupted", "failed")


class Job(Frozen):
    """Where a run trains, and what is added to it. None of it changes the network's results."""

    device: Device = "auto"
    workers: int | None = Field(default=None, ge=1)
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers then do the fits."""
    permutations: int = Field(default=0, ge=0, le=MAX_PERMUTATIONS)
    peers: tuple[str, ...] = ()

    @field_validator("peers")
    @classmethod
    def _are_known(cls, peers: tuple[str, ...]) -> tuple[str, ...]:
        if set(peers) - set(PEERS):
            raise ValueError(f"the other methods are {some(PEERS, 20)}")
        return peers

    def job(self, **changes: object) -> "Job":
        """The same job, with some options changed."""
        options = self.model_dump(include=set(Job.model_fields))
        return Job.checked(**options | changes)

    def undone(self, run: RunFolder) -> "Job":
        """The same job, without the permutations and peers that the run already has."""
        permutations = self.permutations if self.permutations > run.permutations() else 0
        trained = run.peers()
        return self.job(permutations=permutations, peers=[peer for peer in self.peers if peer not in trained])

    @property
    def additions(self) -> str:
        """What the job adds to a run, in words. It is empty if the job only trains."""
        titles = []
        if self.permutations:
            titles.append("permutation test")
        if self.peers:
            titles.append("comparison with other methods")
        return " and ".join(titles)


class Stage(Frozen):
    """How far a piece of work has come."""

    state: State
    message: str = ""
    progress: float = 0
    seconds_left: float | None = None

    @property
    def stopped(self) -> bool:
        """Whether it ended before it was done, and can be resumed."""
        return self.state in STOPPED

    def summary(self) -> str:
        if self.state == "queued":
            return "waiting for its turn"
        if self.state != "training":
            return self.state
        if self.seconds_left is None:
            return "estimating the time left"
        return f"{duration(self.seconds_left)} left"


class Record(Job, Stage):
    """What status.json holds."""

    queued_at: float = 0
    queued_by: presence.Process | None = None
    seconds: float = 0
    """Time spent training, over all attempts."""


class Extra(Stage):
    """A job that adds to a finished run."""

    title: str
    """Such as "permutation test"."""


class Status(Record):
    """The state, progress and message are the run's own. A finished run stays finished, whatever is added to it."""

    extra: Extra | None = None
    """The latest extra job, while it is queued, training or stopped."""

    @property
    def current(self) -> Stage:
        """The extra job if there is one, and else the run's own training."""
        return self.extra or self

    @property
    def active(self) -> bool:
        """Whether the run or its extra job is queued or training."""
        return self.current.state in ACTIVE

    def summary(self) -> str:
        if self.extra:
            return f"{self.extra.title}, {self.extra.summary()}"
        return super().summary()

    def label(self) -> str:
        """The state for a table, such as "finished; permutation test cancelled"."""
        if self.extra is None:
            return self.state
        state = "running" if self.extra.state == "training" else self.extra.state
        return f"{self.state}; {self.extra.title} {state}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"about {max(5, 5 * round(seconds / 5))} s"
    if seconds < 7200:
        return f"about {seconds / 60:.0f} min"
    return f"about {seconds / 3600:.0f} hours"


def queue_lock() -> FileLock:
    return workspace.lock("queue", blocking=False)


def planning_lock() -> FileLock:
    """Held by whoever queues a run or deletes a cohort, so that no run is queued on data that is going."""
    return workspace.lock("planning", is_singleton=True)


def status_lock() -> FileLock:
    """Held briefly by whoever changes a status, or renames or deletes a run."""
    return workspace.lock("status", is_singleton=True)


@contextmanager
def exclusively() -> Iterator[None]:
    """Keep everyone else from queueing, storing, renaming and deleting. The locks are always taken in this order."""
    with planning_lock(), workspace.library_lock(), status_lock():
        yield


def stored_status(folder: Path) -> Record:
    path = folder / "status.json"
    with workspace.reading(path):
        return Record.model_validate_json(atomic.read(path))


def write_status(folder: Path, record: Record) -> None:
    atomic.write(folder / "status.json", record.model_dump_json(indent=1, include=set(Record.model_fields)))


def update_status(folder: Path, only_from: tuple[State, ...], **changes: object) -> bool:
    """Change the record if it is in one of the given states, and say whether it was."""
    with status_lock():
        record = stored_status(folder)
        if record.state not in only_from:
            return False
        write_status(folder, record.model_copy(update=changes))
        return True


def mark_interrupted(folder: Path) -> None:
    """For the holder of the queue's lock: nobody else can be training this run."""
    update_status(folder, ("training",), state="interrupted", seconds_left=None)


def _corrected_record(folder: Path) -> Record:
    """The record, corrected if the process that was to do the job has died, even where that cannot be written down."""
    record = stored_status(folder)
    interrupted = {"state": "interrupted", "seconds_left": None}
    if record.state == "queued" and record.queued_by and record.queued_by.has_ended():
        # It stays queued on disk, so that a dashboard which starts again takes up its queue.
        return record if presence.is_served(folder) else record.model_copy(update=interrupted)
    if record.state == "training":
        with suppress(Timeout, OSError), queue_lock():
            record = stored_status(folder)
            if record.state == "training":
                record = record.model_copy(update=interrupted)
                mark_interrupted(folder)
    return record


def read_status(folder: Path) -> Status:
    record = _corrected_record(folder)
    status = Status(**dict(record))
    run = RunFolder(folder)
    if record.state == "finished" or not run.results(ALL).exists():
        return status
    title = record.undone(run).additions
    if record.state in ACTIVE:
        # The last result is written a moment before the job ends.
        title = title or record.additions
        if not title:
            return status
    extra = Extra(title=title, **record.model_dump(include=set(Stage.model_fields))) if title else None
    finished = Stage(state="finished", progress=1)
    return status.model_copy(update={**dict(finished), "extra": extra})
