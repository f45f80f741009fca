"""How a page of results begins: with the truth about how far its run has come, and the way to go on."""

from functools import partial

import streamlit as st

from gnnrai.analysis import set_nouns
from gnnrai.analysis.panel import PanelRun
from gnnrai.analysis.run import Run
from gnnrai.jobs import queue
from gnnrai.names import ALL
from gnnrai.store.status import Job, Status
from gnnrai.ui import actions, choice, downloads, navigation
from gnnrai.ui.widgets import mark_simulated, plain


def begin(title: str, for_panels: bool = True) -> tuple[Run, str]:
    """The chosen run and biodomain. If they have no results, the page ends with the way to get some."""
    chosen = choice.current()
    st.title(title)
    mark_simulated(chosen.simulated)
    if chosen.run is None or chosen.gene_set is None:
        explain_absence(chosen.run)
        st.stop()
    if chosen.run.method.is_locked and not for_panels:
        _point_to_source(PanelRun.of(chosen.run))
        st.stop()
    note_progress(chosen.run)
    downloads.name_files_after(chosen.run.name, "" if chosen.gene_set == ALL else chosen.gene_set)
    return chosen.run, chosen.gene_set


def _point_to_source(panel: PanelRun) -> None:
    st.info("This run is a panel of a few markers. This page is for the run that it was made from.")
    source = panel.source()
    with st.container(horizontal=True, vertical_alignment="center"):
        if source:
            st.button(plain(f"Open '{source.name}'"), on_click=choice.choose_run, args=(source,))
        navigation.link("Panel", "See the panel's markers")


def note_progress(run: Run) -> None:
    """For a run that has some results."""
    # The container stays, so that the rest of the page keeps its place when the note goes.
    with st.container():
        finished = run.gene_sets()
        if ALL in finished:
            return
        status = run.status()
        so_far = f"{len(finished)} of {len(run.separate_sets)} {set_nouns.of_run(run)}s are finished."
        if status.stopped:
            offer_to_resume(run, status, so_far)
        elif status.active:
            st.info(f"{so_far} The result over all of them comes last.")
        else:
            _say_results_are_lost(run)


def explain_absence(run: Run | None) -> None:
    """For a run that has no results, or no run at all."""
    if run is None:
        st.info("This cohort has no run yet.")
    else:
        status = run.status()
        if status.stopped:
            offer_to_resume(run, status, "It has no results so far.")
        elif status.active:
            st.info(plain(f"Run '{run.name}' is {status.state}. Results appear here as soon as there are some."))
        else:
            _say_results_are_lost(run)
    navigation.link("Train", "Go to Train")


def _say_results_are_lost(run: Run) -> None:
    st.error(plain(f"Run '{run.name}' has lost some of its results. The Train page's Runs tab says which."))


def offer_to_resume(run: Run, status: Status, detail: str = "") -> None:
    """Say that the run, or its extra job, has stopped."""
    stage = status.current
    subject = f"The {status.extra.title} of '{run.name}'" if status.extra else f"Run '{run.name}'"
    sentences = [f"{subject} stopped: {stage.state} at {stage.progress:.0%}.", stage.message, detail]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.warning(plain(" ".join(sentence for sentence in sentences if sentence)))
        for label, job in _ways_to_resume(status).items():
            key = f"{label} {actions.identity(run)} {status.queued_at}"
            actions.button(label, key, partial(queue.resume, run, job), icon=":material/resume:")


def _ways_to_resume(status: Status) -> dict[str, Job]:
    jobs = {"Resume": status.job(workers=None)}
    if status.scheduler:
        jobs["Resume on this machine"] = status.job(device="auto", workers=None, scheduler=None)
    elif "memory" in status.current.message:
        jobs["Resume with one worker"] = status.job(workers=1)
    return jobs
