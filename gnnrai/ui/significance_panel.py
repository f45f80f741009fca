"""Where a run's permutation test stands, and the button that starts or extends it."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from gnnrai.analysis.run import Run
from gnnrai.jobs import queue
from gnnrai.names import ALL
from gnnrai.store.layout import MAX_PERMUTATIONS
from gnnrai.store.status import Job, Status
from gnnrai.ui import actions, results
from gnnrai.ui.fields import Form
from gnnrai.ui.widgets import plain

_UNTESTED = "This is a ranking. Nothing here has been tested for significance."


def show(run: Run, summary: Callable[[], str], untested: str = _UNTESTED) -> None:
    """`summary` says what was found. It is called only once there are permutations, and `untested` shows until then."""
    done = run.permutations()
    status = run.status()
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
            if done:
                st.write(f"{plain(summary())} Based on {done} permutations.")
            else:
                st.write(untested)
            if ALL not in run.gene_sets():
                return
            is_under_way = status.permutations > done
            if status.active and is_under_way:
                st.caption(_progress(status))
            elif status.active:
                st.caption("A test can start once this run's other job is done.")
            elif done:
                _add_permutations(run, status)
            elif not is_under_way:
                _start(run, status, queue.DEFAULT_PERMUTATIONS[run.spec.preset], "Test significance")
        if is_under_way and status.current.stopped:
            results.offer_to_resume(run, status)


def _progress(status: Status) -> str:
    if status.current.state == "queued":
        return f"A test with {status.permutations} permutations is waiting for its turn."
    return f"Testing with {status.permutations} permutations. The sidebar shows the progress."


def _add_permutations(run: Run, status: Status) -> None:
    done = run.permutations()
    if done >= MAX_PERMUTATIONS:
        return
    with st.popover("Add permutations"):
        form = Form("significance", actions.identity(run))
        guess = min(2 * done, MAX_PERMUTATIONS)
        wanted = form.number("Permutations in all", guess, min_value=done + 1, max_value=MAX_PERMUTATIONS, step=10)
        _start(run, status, wanted, "Add them")


def _start(run: Run, status: Status, permutations: int, label: str) -> None:
    explanation = (
        f"Retrains on {permutations} shuffled outcomes, in the background, to see what chance alone would find."
    )
    cost = "on the cluster" if status.scheduler else queue.permutation_cost(run, permutations)
    job = Job(permutations=permutations, scheduler=status.scheduler)
    key = f"test {actions.identity(run)}"
    # A run with a gene list has its q-values already, so the test is no next step there.
    emphasis = "secondary" if run.has_gene_list else "primary"
    actions.button(f"{label} ({cost})", key, partial(queue.resume, run, job), type=emphasis, help=explanation)
