"""A run's place in the queue. Only the process that holds the queue's lock trains."""

from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from gnnrai import workspace
from gnnrai.spec import Device, Frozen, Peer

State = Literal["queued", "training", "finished", "cancelled", "interrupted", "failed"]


class Status(Frozen):
    state: State
    message: str = ""
    queued_at: float = 0
    device: Device = "auto"
    workers: int | None = None
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers then do the fits."""
    permutations: int = 0
    """How many are asked for."""
    peers: tuple[Peer, ...] = ()
    progress: float = 0
    seconds_left: float | None = None
    seconds: float = 0
    """Time spent training, over all attempts."""

    @property
    def active(self) -> bool:
        return self.state in ("queued", "training")

    def summary(self) -> str:
        if self.state != "training":
            return "waiting for its turn" if self.state == "queued" else self.state
        return "estimating the time left" if self.seconds_left is None else f"{duration(self.seconds_left)} left"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"about {max(5, 5 * round(seconds / 5))} s"
    return f"about {seconds / 60:.0f} min" if seconds < 7200 else f"about {seconds / 3600:.0f} hours"


def queue_lock() -> FileLock:
    return FileLock(workspace.home() / "locks" / "queue", blocking=False)


def status_lock() -> FileLock:
    """Held briefly by whoever changes a status, or renames or deletes a run."""
    return FileLock(workspace.home() / "locks" / "status", is_singleton=True, poll_interval=0.005)


def stored_status(folder: Path) -> Status:
    return Status.model_validate_json((folder / "status.json").read_bytes())


def write_status(folder: Path, status: Status) -> None:
    workspace.write_json(folder / "status.json", status.model_dump())


def update_status(folder: Path, only_from: tuple[State, ...], **changes: object) -> bool:
    """Change the status if it is in one of the given states, and say whether it was."""
    with status_lock():
        status = stored_status(folder)
        if status.state in only_from:
            write_status(folder, status.model_copy(update=changes))
        return status.state in only_from


def mark_interrupted(folder: Path) -> None:
    """For the holder of the queue's lock: nobody else can be training this run."""
    update_status(folder, ("training",), state="interrupted", seconds_left=None)


def read_status(folder: Path) -> Status:
    """The status, corrected if the process that was training has died."""
    if stored_status(folder).state == "training":
        try:
            with queue_lock():
                mark_interrupted(folder)
        except Timeout:
            pass
    return stored_status(folder)
