"""Subtypes: whether the cohort's samples fall into distinct groups."""

import streamlit as st

from gnnrai.ui import choice, downloads, subtype_panels, widgets

chosen = choice.current()
st.title("Subtypes")
widgets.mark_simulated(chosen.simulated)
st.write("Do the samples fall into distinct groups? Only their measurements decide: no outcome and no model.")
downloads.name_files_after(chosen.cohort)
cohort = choice.cohort()
if cohort:
    subtype_panels.show(cohort)
