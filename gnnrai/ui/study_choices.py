"""Home's ways to start a study. One click fetches a cohort and its priors, trains, and opens the findings."""

from functools import partial
from typing import Any, NamedTuple

import streamlit as st

from gnnrai.data.cohort import Cohort
from gnnrai.data.priors import PAPER_BIODOMAINS
from gnnrai.errors import UserError
from gnnrai.jobs import usual_run
from gnnrai.jobs.usual_run import Started
from gnnrai.sources import catalogue, library, simulate, tcga
from gnnrai.sources.built_in import TCGA_ACC
from gnnrai.sources.catalogue import DownloadFailed
from gnnrai.ui import actions, choice, data_panels, message_bar, navigation
from gnnrai.ui.fields import Form
from gnnrai.ui.widgets import plain

TAB_KEY = "home tab"
FINDINGS_TAB = "Findings"
_FAILURE_KEY = "failed study"
_CANCERS = {TCGA_ACC: "Adrenocortical carcinoma (built in)"} | tcga.CANCERS
_BIODOMAIN = "A biodomain is a set of genes with one role in Alzheimer's disease, such as the synapse."


class _Study(NamedTuple):
    cohort: str
    biodomain: str | None = None


def show() -> None:
    form = Form("new study")
    st.write(
        "Find the genes that mark a diagnosis, a score or survival, in multi-omics cohorts. Choose where to start."
    )
    with st.container():
        _explain_failure()
    left, right = st.columns(2, border=True)
    with left:
        _cancer(form)
    with right:
        _alzheimers(form)
    with st.container(border=True):
        _own_files()
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        _start_button("Try the simulated demo", _Study(simulate.COHORT), type="tertiary", icon=":material/science:")
        st.caption("Its genes and people are invented.")


def _cancer(form: Form) -> None:
    st.subheader("A cancer", anchor=False)
    st.write("Which genes go with survival, in The Cancer Genome Atlas (TCGA)?")
    cohort = form.select("Cancer", _CANCERS, format_func=_CANCERS.get)
    _start_button("Find survival genes", _Study(cohort), type="primary")
    if cohort == TCGA_ACC:
        st.caption("92 real patients and 198 cancer genes. It needs no connection.")
    else:
        _credit(catalogue.study(cohort))


def _alzheimers(form: Form) -> None:
    entries = {name: entry for name, entry in catalogue.entries().items() if entry.kind == "cohort"}
    st.subheader("Alzheimer's disease", anchor=False)
    st.write("Which genes differ between people with the disease and controls?")
    cohort = form.select("Alzheimer's cohort", entries, format_func=lambda name: entries[name].short_title)
    biodomain = None
    with st.container():
        if entries[cohort].fills_biodomains:
            offered = ["", *PAPER_BIODOMAINS]
            every = f"All {len(PAPER_BIODOMAINS)} biodomains"
            biodomain = form.select(
                "Biodomain to study", offered, format_func=lambda name: name or every, help=_BIODOMAIN
            )
        else:
            st.caption("It measured too few genes to study one biodomain.")
    _start_button("Find Alzheimer's genes", _Study(cohort, biodomain or None), type="primary")
    _credit(entries[cohort])


def _own_files() -> None:
    st.subheader("Your own files", anchor=False)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("Tables of measurements, and a sample sheet with the outcome.", width="content")
        navigation.link("Data", ":primary[**Import your files**]", tab=data_panels.IMPORT_TAB)


def _credit(entry: catalogue.Entry) -> None:
    size = f"Downloads {entry.size / 1e6:.1f} MB" if entry.size else "A large download"
    origin = "Downloaded" if entry.name in library.available(Cohort) else size
    st.caption(f"{origin} from [its source]({entry.source}). Cite: {entry.citation}. Terms: {entry.terms}")


def _start_button(label: str, study: _Study, **options: Any) -> None:
    actions.button(label, f"{label} {study}", partial(_start, study), partial(_arrive, study), **options)


def _start(study: _Study) -> Started | DownloadFailed:
    """A failed download is a result, since the page then has something else to offer."""
    try:
        return usual_run.start_usual(study.cohort, study.biodomain, _fetch)
    except DownloadFailed as failure:
        return failure


def _fetch(name: str) -> None:
    bar = st.empty()
    try:
        library.fetch(name, lambda share, text: bar.progress(share, plain(text)))
    except UserError:
        bar.empty()
        raise


def _arrive(study: _Study, result: Started | DownloadFailed) -> None:
    if isinstance(result, DownloadFailed):
        st.session_state[_FAILURE_KEY] = result
        return
    _forget_failure()
    choice.choose_run(result.run)
    choice.choose(biodomain=study.biodomain or "")
    st.session_state[TAB_KEY] = FINDINGS_TAB
    if result.warning:
        message_bar.post(result.warning, warning=True)


def _forget_failure() -> None:
    st.session_state.pop(_FAILURE_KEY, None)


def _explain_failure() -> None:
    failure: DownloadFailed | None = st.session_state.get(_FAILURE_KEY)
    if failure is None:
        return
    st.error(plain(f"{failure.summary} Check your connection and try again, or start with real data that is built in."))
    with st.container(horizontal=True, vertical_alignment="center"):
        _start_button("Use the built-in cancer cohort", _Study(TCGA_ACC), type="primary")
        with st.popover("Supply the file by hand"):
            st.write(plain(failure.by_hand, links=True))
        st.button("Close", type="tertiary", on_click=_forget_failure)
