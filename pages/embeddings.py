"""Embeddings: how the model sees the samples."""

import streamlit as st

from gnnrai import plots
from gnnrai.names import ALL
from gnnrai.plots.samples import PROJECTION_TITLES, colourings
from gnnrai.ui import results, widgets
from gnnrai.ui.fields import Form

run, gene_set = results.begin("Embeddings", for_panels=False)
form = Form("embeddings")

model = run.method.words.noun
st.write(f"How the {model} sees the samples: those that it finds alike lie close together.")
first, second, third, fourth = st.columns(4)
with fourth:
    explanation = f"Each fold has its own {model}, whose embeddings cannot be drawn together with another's."
    fold = form.select("Fold", range(run.manifest.folds), format_func=lambda fold: str(fold + 1), help=explanation)
with first:
    layer = form.select("Layer", run.embeddings(gene_set, fold), format_func=widgets.layer_title)
with second:
    explanation = "PCA keeps large distances. t-SNE keeps only who is near whom."
    method = form.select("Method", PROJECTION_TITLES, format_func=PROJECTION_TITLES.get, help=explanation)
with third:
    colour = form.select("Colour by", colourings(run))

widgets.figure(widgets.cached(plots.embedding, run, gene_set, layer, method, colour, fold))
if run.separate_sets and layer == ALL:
    st.caption("Only samples with several layers have an integrated embedding.")
