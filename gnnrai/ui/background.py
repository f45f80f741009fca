"""Work of a few seconds, done off the page's thread so that the page answers at once."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st

T = TypeVar("T")

_KEPT = 16
_PATIENCE_SECONDS = 0.05
_POLL_SECONDS = 0.3
_ABANDONED_SECONDS = 5

_workers = ThreadPoolExecutor(2, "page work")
_lock = threading.Lock()


@dataclass
class _Work:
    future: "Future[Any]"
    last_wanted: float = field(default_factory=time.monotonic)


_works: OrderedDict[Hashable, _Work] = OrderedDict()


def result(key: Hashable, compute: Callable[[], T], waiting: str, height: int = 120) -> T | None:
    """What `compute` gives, shared between visits by its `key`. It must make no call to Streamlit.

    Until it is done this is None, a box of this `height` says `waiting`, and the page is then drawn again by itself.
    """
    work = _work_for(key, compute)
    wait([work.future], _PATIENCE_SECONDS)
    if not work.future.done() or work.future.cancelled():
        with st.container(border=True, height=height, vertical_alignment="center", horizontal_alignment="center"):
            _watch(work, waiting, first_drawing=[True])
        return None
    if work.future.exception():
        with _lock:
            _works.pop(key, None)  # Memory, for one, may be free at the next try.
    value: T = work.future.result()
    return value


def _work_for(key: Hashable, compute: Callable[[], Any]) -> _Work:
    """Work that nobody waits for any longer gives up its place in the queue."""
    with _lock:
        for other in _works.values():
            if time.monotonic() - other.last_wanted > _ABANDONED_SECONDS:
                other.future.cancel()
        if key not in _works or _works[key].future.cancelled():
            _works[key] = _Work(_workers.submit(compute))
        _works.move_to_end(key)
        if len(_works) > _KEPT:
            _works.popitem(last=False)
        _works[key].last_wanted = time.monotonic()
        return _works[key]


@st.fragment(run_every=_POLL_SECONDS)
def _watch(work: _Work, waiting: str, first_drawing: list[bool]) -> None:
    """The page's own call never starts the page again: that would drop a click which it has yet to act on."""
    work.last_wanted = time.monotonic()
    if not first_drawing and work.future.done():
        st.rerun()
    first_drawing.clear()
    st.caption(f":material/hourglass_top: {waiting}", text_alignment="center")
