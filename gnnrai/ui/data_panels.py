"""The Data page's panels."""

import shutil
import tempfile
from pathlib import Path

import streamlit as st

from gnnrai import plots
from gnnrai.csv_text import file_name
from gnnrai.data import catalogue, library
from gnnrai.data import summary as summaries
from gnnrai.data.cohort import Cohort
from gnnrai.data.importing import import_study
from gnnrai.ui import choice, navigation, widgets
from gnnrai.ui.widgets import plain

SHOW_COHORT = "show cohort"


def _open(cohort: str) -> None:
    choice.choose(cohort=cohort)
    st.session_state[SHOW_COHORT] = True
    st.rerun()


def _credit(entry: catalogue.Entry) -> None:
    size = f"{entry.size / 1e6:.1f} MB" if entry.size else "A large download"
    st.caption(f"{size} from [its source]({entry.source}). Terms: {entry.terms} Cite: {entry.citation}.")


def entries(*kinds: str) -> None:
    """Catalogue entries side by side."""
    chosen = [entry for entry in catalogue.entries().values() if entry.kind in kinds]
    for column, entry in zip(st.columns(len(chosen), border=True), chosen, strict=True):
        with column:
            st.markdown(f"**{entry.title}**")
            st.write(entry.description)
            _credit(entry)
            missing, is_cohort = library.needs_download(entry.name), entry.name in library.offered(Cohort)
            if not missing and not is_cohort:
                st.badge("Downloaded", icon=":material/check:")
            elif st.button(plain(f"{'Download' if missing else 'Use'} {entry.name}"), type="primary"):
                widgets.fetch(entry.name)
                _open(entry.name) if is_cohort else st.rerun()


def built_in(*names: str) -> None:
    for column, name in zip(st.columns(len(names), border=True), names, strict=True):
        with column:
            st.markdown(f"**{name}**, built in")
            st.write(plain(library.load_cohort(name).about.description))
            if st.button(f"Use {name}"):
                _open(name)


def other_study() -> None:
    st.subheader("Another cBioPortal study")
    left, right = st.columns(2, gap="large")
    study = left.text_input("Study id", placeholder="brca_tcga", help="The id in the study's address on cBioPortal.")
    if left.button("Download the study", disabled=not study.strip()):
        widgets.fetch(study.strip().lower())
        _open(study.strip().lower())
    upload = right.file_uploader("Or its .tar.gz archive, if you have it")
    if upload and right.button("Import the archive"):
        with tempfile.TemporaryDirectory() as folder, st.spinner("Reading the study..."):
            path = Path(folder) / f"{file_name(upload.name.split('.')[0])}.tar.gz"
            with path.open("wb") as file:
                shutil.copyfileobj(upload, file)
            cohort = import_study(path.name.split(".")[0], path)
        _open(cohort.name)


def summary(cohort: Cohort) -> None:
    about, design, entry = cohort.about, cohort.design, catalogue.entries().get(cohort.name)
    st.header(plain(entry.title if entry else cohort.name), anchor=False)
    st.write(plain(f"{entry.description if entry else about.description} {summaries.outcome(cohort)}"))
    if entry:
        _credit(entry)
    if about.caveat:
        st.warning(plain(about.caveat))
    navigation.link("Train", "Train on this cohort")
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Layers")
        widgets.table(summaries.layers(cohort), f"{cohort.name} layers", about.simulated)
        st.subheader("Samples by the layers that they have")
        widgets.table(summaries.samples(cohort), f"{cohort.name} classes", about.simulated)
    with right:
        if columns := list(dict.fromkeys([*design.possible_confounders, *cohort.samples.columns.drop(design.label)])):
            widgets.figure(plots.column_by_outcome(cohort, st.selectbox("Compare the classes by", columns)))
    st.subheader("Sample sheet")
    widgets.table(cohort.samples, f"{cohort.name} samples", about.simulated, height=280)
    if about.notes:
        with st.expander("What was dropped, merged or transformed"):
            st.markdown("\n".join(f"- {plain(note)}" for note in about.notes))
