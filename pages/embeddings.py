"""Embeddings: who is in the cohort, by their measurements and as a model sees them."""

import streamlit as st

from gnnrai.ui import choice, downloads, embedding_views, results, widgets
from gnnrai.ui.fields import Form

MEASUREMENTS = "By their measurements"
MODEL = "As the model sees them"

chosen = choice.current()
run = chosen.run
st.title("Embeddings")
widgets.mark_simulated(chosen.simulated)
st.write("Each point is a sample. Draw around some to compare them with the rest or leave them out.")

if run and chosen.gene_set:
    results.note_progress(run)

view = MEASUREMENTS
if run and not run.method.is_locked:
    view = Form("embeddings").segments("View", [MEASUREMENTS, MODEL], MEASUREMENTS)

if run is None or view == MEASUREMENTS:
    downloads.name_files_after(chosen.cohort)
    cohort = choice.cohort()
    if cohort:
        embedding_views.of_measurements(cohort, run)
elif chosen.gene_set is None:
    results.explain_absence(run)
else:
    downloads.name_files_after(run.name)
    embedding_views.of_model(run, chosen.gene_set)
