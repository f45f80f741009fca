"""The Data page's panels."""

import shutil
import tempfile
from functools import partial
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gnnrai.csv_text import SAMPLE_LEVEL
from gnnrai.data.cohort import Cohort
from gnnrai.errors import counted, some
from gnnrai.exports.cohort_tables import cohort_tables
from gnnrai.jobs import manage
from gnnrai.sources import catalogue, library, tcga
from gnnrai.sources.studies import read_study
from gnnrai.ui import actions, choice, cohort_panels, deleting, downloads, navigation, uploads, widgets
from gnnrai.ui.fields import Form
from gnnrai.ui.uploads import Upload
from gnnrai.ui.widgets import plain

TAB_KEY = "data tab"
IMPORT_TAB = "Your own files"
COHORT_TAB = "Chosen cohort"
_LONGEST_STUDY_NAME = 70


def open_cohort(name: str) -> None:
    choice.choose(cohort=name)
    st.session_state[TAB_KEY] = COHORT_TAB


def _credit(entry: catalogue.Entry) -> None:
    size = f"{entry.size / 1e6:.1f} MB" if entry.size else "A large download"
    st.caption(f"{size} from [its source]({entry.source}). Terms: {entry.terms} Cite: {entry.citation}.")


def _card() -> list[DeltaGenerator]:
    """A place for a description, and one for its button."""
    return st.container(border=True).columns([3, 1], vertical_alignment="center")


def entries(*kinds: str) -> None:
    """The catalogue's entries of these kinds, one below the other."""
    for entry in catalogue.entries().values():
        if entry.kind not in kinds:
            continue
        about, action = _card()
        with about:
            st.markdown(f"**{entry.title}**  \n{entry.description}")
            _credit(entry)
        with action:
            _get_entry(entry)


def _get_entry(entry: catalogue.Entry, called: str | None = None) -> None:
    name = entry.name
    is_cohort = entry.kind in ("cohort", "cancer")
    called = called or (name if entry.kind == "cohort" else entry.title)
    is_absent = name not in library.available(Cohort) if is_cohort else library.needs_download(name)
    if is_absent:
        then = open_cohort if is_cohort else None
        actions.button(
            plain(f"Download {called}"),
            f"fetch {name} as {called}",
            partial(widgets.fetch, name),
            then,
            width="stretch",
            wrap=True,
        )
    elif is_cohort:
        st.button(
            plain(f"Use {called}"), type="primary", on_click=open_cohort, args=(name,), width="stretch", wrap=True
        )
    else:
        st.badge("Downloaded", icon=":material/check:")


def built_in(*names: str) -> None:
    for name in names:
        about, action = _card()
        with about, widgets.errors_in_place():
            st.markdown(f"**{name}**, built in  \n{plain(library.load_cohort(name).about.description)}")
            action.button(f"Use {name}", on_click=open_cohort, args=(name,), width="stretch", wrap=True)


def any_cancer() -> None:
    about, action = st.container(border=True).columns([3, 1], vertical_alignment="bottom")
    with about:
        label = "Any cancer of The Cancer Genome Atlas"
        study = Form("cancer").optional(label, tcga.CANCERS, nothing="Choose one", title=tcga.CANCERS.__getitem__)
    if study:
        with action:
            _get_entry(catalogue.study(study), "this cancer")


def other_study() -> None:
    form = Form("study")

    def arrived(name: str) -> None:
        form.clear()
        open_cohort(name)

    st.subheader("Another cBioPortal study", anchor=False)
    left, right = st.columns(2, gap="large")
    with left:
        explanation = "The id in the study's address on cBioPortal."
        study = form.text("Study id", placeholder="brca_tcga", help=explanation, live=True).lower()
        actions.button(
            "Download the study", "fetch a study", partial(widgets.fetch, study), arrived, disabled=not study
        )
    with right:
        files = uploads.several(form, "Or its .tar.gz archive, or its data files")
        if files:
            actions.button("Import the study", "import a study", partial(_import_study, files), arrived)


def _import_study(files: list[Upload]) -> str:
    if len(files) == 1:
        archive = files[0].path
        name = archive.name.split(".")[0][:_LONGEST_STUDY_NAME]
        return library.store_beside(read_study(name, archive))
    with tempfile.TemporaryDirectory() as folder:
        for file in files:
            shutil.copy(file.path, folder)
        return library.store_beside(read_study("study", Path(folder)))


def summary(cohort: Cohort) -> None:
    entry = catalogue.entries().get(cohort.name)
    st.header(plain(entry.title if entry else cohort.name), anchor=False)
    st.write(plain(entry.description if entry else cohort.about.description))
    if entry:
        _credit(entry)
    if cohort.about.caveat:
        st.warning(plain(cohort.about.caveat))
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        if not cohort.samples.columns.empty:
            navigation.link("Train", "Train on this cohort")
        navigation.link("Predict", "Predict it", samples=cohort.name)
        _offer_tables(cohort)
        if not library.is_provided(cohort.name):
            _delete(cohort)
    cohort_panels.checks(Form("cohort", cohort.name), cohort)
    cohort_panels.sample_sheet(cohort)


def _offer_tables(cohort: Cohort) -> None:
    with st.popover("Download its tables", icon=":material/download:"), widgets.errors_in_place():
        for name, text in cohort_tables(cohort).items():
            title = "Sample sheet" if name == "samples" else f"Values of {widgets.layer_title(name)}"
            downloads.button(plain(title), text, f"{cohort.name} {name}", ".csv", key=f"cohort table {name}")
        st.caption(SAMPLE_LEVEL)


def _delete(cohort: Cohort) -> None:
    runs = [run.name for run in manage.runs_of(cohort.name)]
    # The key names the runs too, so that none is deleted which the question did not name.
    key = f"cohort {cohort.name} {cohort.checksum} {runs}"
    with st.popover("Delete this cohort", icon=":material/delete:", key=f"deleting cohort {cohort.name}"):
        st.write(plain(f"Delete the cohort '{cohort.name}'?"))
        with_runs = False
        if runs:
            its_runs = counted(len(runs), "run")
            st.write(plain(f"It has {its_runs}: {some(runs, 20)}. {manage.RUNS_KEEP}"))
            with_runs = st.checkbox(f"Delete its {its_runs} too", key=f"with runs of {key}")
        deleting.confirm(key, partial(manage.delete_cohort, cohort.name, with_runs=with_runs))
