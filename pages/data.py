"""Data: the catalogue, and the chosen cohort's summary."""

import streamlit as st

from gnnrai.ui import choice, data_panels, widgets

st.title("Data")
if st.session_state.pop(data_panels.SHOW_COHORT, False):
    st.session_state["data tab"] = "Chosen cohort"
titles = ["Alzheimer's", "Cancer", "Prior knowledge", "Your own files", "Chosen cohort"]
alzheimers, cancer, priors, own, chosen = st.tabs(titles, key="data tab", on_change="rerun")

if alzheimers.open:
    with alzheimers:
        data_panels.entries("cohort")
        data_panels.built_in("demo-alzheimers")
elif cancer.open:
    with cancer:
        data_panels.built_in("tcga-acc", "demo-cancer")
        data_panels.entries("cancer")
        data_panels.other_study()
elif priors.open:
    with priors:
        data_panels.entries("gene sets", "network")
elif own.open:
    with own:
        st.write("Import CSV or TSV files in a terminal. The cohort then appears in the sidebar.")
        st.code("gnnrai import my-cohort --omics protein=proteins.csv --samples samples.csv --label diagnosis", None)
        st.code(
            "gnnrai import my-cancer --omics mrna=genes.tsv --samples clinical.tsv --time months --event died", None
        )
else:
    with chosen:
        widgets.mark_simulated(choice.current().simulated)
        if cohort := choice.cohort():
            data_panels.summary(cohort)
