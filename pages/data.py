"""Data: the catalogue, importing, and the chosen cohort's summary."""

import streamlit as st

from gnnrai.ui import choice, data_panels, import_form, prior_forms, widgets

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
        prior_forms.show()
elif own.open:
    with own:
        if saved := import_form.show():
            data_panels.open_cohort(saved)
else:
    with chosen:
        widgets.mark_simulated(choice.current().simulated)
        if cohort := choice.cohort():
            data_panels.summary(cohort)
