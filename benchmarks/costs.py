"""What a piece of work costs this process and all of its children together."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil

_WATCH_SECONDS = 0.25


@dataclass
class Cost:
    """`seconds` is wall time. `gib` is the most resident memory that the processes held at one moment."""

    seconds: float = 0
    cpu_seconds: float = 0
    gib: float = 0


@contextmanager
def measured() -> Iterator[Cost]:
    """The cost is complete once the block has ended."""
    cost = Cost(gib=_resident_gib())
    done = threading.Event()

    def watch() -> None:
        while not done.wait(_WATCH_SECONDS):
            cost.gib = max(cost.gib, _resident_gib())

    cpu_at_start = _cpu_seconds()
    start = time.perf_counter()
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield cost
    finally:
        done.set()
    cost.seconds = time.perf_counter() - start
    cost.cpu_seconds = _cpu_seconds() - cpu_at_start
    cost.gib = max(cost.gib, _resident_gib())


def _processes() -> list[psutil.Process]:
    this = psutil.Process()
    return [this, *this.children(recursive=True)]


def _resident_gib() -> float:
    held = 0
    for process in _processes():
        with suppress(psutil.Error):
            held += process.memory_info().rss
    return held / 2**30


def _cpu_seconds() -> float:
    """A process that has ended counts among its parent's children."""
    total = 0.0
    for process in _processes():
        with suppress(psutil.Error):
            times = process.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total
