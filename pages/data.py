"""Data: the chosen cohort's summary, and the catalogue."""

import streamlit as st

from gnnrai import plots
from gnnrai.data import catalogue, library, summary
from gnnrai.data.cohort import Cohort
from gnnrai.ui import choice, navigation, widgets
from gnnrai.ui.widgets import plain


def show_entry(entry: catalogue.Entry) -> None:
    st.markdown(f"**{entry.title}**")
    st.write(entry.description)
    st.caption(f"`{entry.name}`, {entry.size / 1e6:.1f} MB, from [its source]({entry.source}).")
    st.caption(f"Terms: {entry.terms} Cite: {entry.citation}.")
    missing = library.needs_download(entry.name)
    if not missing and entry.kind != "cohort":
        st.badge("Downloaded", icon=":material/check:")
    elif st.button(f"{'Download' if missing else 'Use'} {entry.name}", type="primary" if missing else "secondary"):
        widgets.fetch(entry.name)
        if entry.kind == "cohort":
            choice.choose(cohort=entry.name)
            st.session_state["show cohort"] = True
        st.rerun()


def show_cohort(cohort: Cohort) -> None:
    about, design, entry = cohort.about, cohort.design, catalogue.entries().get(cohort.name)
    st.header(plain(entry.title if entry else cohort.name), anchor=False)
    st.write(plain(entry.description if entry else about.description))
    if entry:
        st.caption(f"From [its source]({entry.source}). Terms: {entry.terms} Cite: {entry.citation}.")
    if about.caveat:
        st.warning(plain(about.caveat))
    navigation.link("Train", "Train on this cohort")
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Layers")
        widgets.table(summary.layers(cohort), f"{cohort.name} layers", about.simulated)
        st.subheader("Samples by the layers that they have")
        widgets.table(summary.samples(cohort), f"{cohort.name} classes", about.simulated)
    with right:
        if columns := [
            name for name in dict.fromkeys([*design.possible_confounders, *cohort.samples]) if name != design.label
        ]:
            widgets.figure(plots.column_by_outcome(cohort, st.selectbox("Compare the classes by", columns)))
    st.subheader("Sample sheet")
    widgets.table(cohort.samples, f"{cohort.name} samples", about.simulated, height=280)
    if about.notes:
        with st.expander("What was dropped, merged or transformed"):
            st.markdown("\n".join(f"- {plain(note)}" for note in about.notes))


chosen = choice.current()
st.title("Data")
if st.session_state.pop("show cohort", False):
    st.session_state["data tab"] = "Chosen cohort"
listed, summarised = st.tabs(["Catalogue", "Chosen cohort"], key="data tab", on_change="rerun")

if listed.open:
    with listed:
        st.caption("Nothing is downloaded until you ask. Each file is checked against its checksum and converted once.")
        for heading, is_cohort in (("Cohorts", True), ("Prior knowledge", False)):
            st.subheader(heading)
            entries = [entry for entry in catalogue.entries().values() if (entry.kind == "cohort") == is_cohort]
            for column, entry in zip(st.columns(len(entries), border=True), entries, strict=True):
                with column:
                    show_entry(entry)
        st.subheader("Your own files")
        st.write("Import CSV or TSV files in a terminal. The cohort then appears in the sidebar.")
        st.code("gnnrai import my-cohort --omics protein=proteins.csv --samples samples.csv --label diagnosis", None)
else:
    with summarised:
        widgets.mark_simulated(chosen.simulated)
        if cohort := choice.cohort():
            show_cohort(cohort)
