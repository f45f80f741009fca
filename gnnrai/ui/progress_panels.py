"""What is training now, and what became of the chosen run."""

from functools import partial

import streamlit as st

from gnnrai import plots
from gnnrai.analysis import set_nouns
from gnnrai.analysis.damage import run_problem
from gnnrai.analysis.listing import statuses
from gnnrai.analysis.run import Run
from gnnrai.jobs import devices, queue
from gnnrai.store.status import Status
from gnnrai.ui import actions, navigation, results, widgets
from gnnrai.ui.widgets import plain


@st.fragment(run_every=1)
def live() -> None:
    active = {run: status for run, status in statuses().items() if status.active}
    in_turn = sorted(active, key=lambda run: (active[run].current.state == "queued", active[run].queued_at))
    for run in in_turn:
        status = active[run]
        with st.container(border=True), widgets.errors_in_place():
            if status.state != "training" or not run.method.epochs(run.spec):
                _progress(run, status)
                continue
            left, right = st.columns([2, 3])
            with left:
                _progress(run, status)
            with right:
                widgets.chart(plots.losses(run))


def bar(run: Run) -> None:
    """How far the run has come, if it is at work."""
    if run.status().active:
        _live_bar(run)


@st.fragment(run_every=2)
def _live_bar(run: Run) -> None:
    with widgets.errors_in_place():
        _draw_bar(run.status())


def _draw_bar(status: Status) -> None:
    progress = status.current.progress
    st.progress(progress, f"{progress:.0%}, {status.summary()}")


def _progress(run: Run, status: Status) -> None:
    st.subheader(plain(run.name), anchor=False)
    _draw_bar(status)
    sentences = []
    if status.extra:
        sentences.append("The run itself is finished.")
    elif run.separate_sets:
        sentences.append(f"{len(run.gene_sets())} of {len(run.separate_sets)} {set_nouns.of_run(run)}s finished.")
    sentences.append(f"Device: {devices.describe(status.device, status.workers, status.scheduler)}.")
    st.caption(plain(" ".join(sentences)))
    label = f"Cancel the {status.extra.title}" if status.extra else "Cancel"
    key = f"cancel {actions.identity(run)} {status.queued_at}"
    actions.button(label, key, partial(queue.cancel, run), icon=":material/stop:")


def outcome(run: Run) -> None:
    """What became of the chosen run, and what to do next."""
    if run_problem(run):
        st.warning(plain(f"Run '{run.name}' is damaged. The Runs tab says how."))
        return
    status = run.status()
    if status.state == "finished":
        with st.container(horizontal=True, vertical_alignment="center"):
            st.success(plain(f"Run '{run.name}' is finished."))
            navigation.link("Home", "See its findings")
    elif status.active and run.has_gene_list:
        navigation.link("Home", plain(f"The genes of '{run.name}' are tested. See them now"))
    if status.current.stopped:
        results.offer_to_resume(run, status)
