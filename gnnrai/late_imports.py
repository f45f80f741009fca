"""Slow libraries are imported where they are first needed, which may be in two threads at once."""

import gc
import threading

IMPORTING = threading.RLock()
"""Hold this around a late import of a library's submodule.

Python locks the submodule before its package. If another thread is loading the package, and that needs the submodule,
one of the two gets it half initialised and fails.
"""

_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_USUAL_THRESHOLDS = gc.get_threshold()


def collect_garbage_rarely() -> None:
    """For a process of our own. At Python's usual pace, looking for garbage takes a good part of every import."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


def collect_garbage_as_usual() -> None:
    """For a process that lasts for weeks."""
    gc.set_threshold(*_USUAL_THRESHOLDS)
