"""Biomarkers: the ranked genes and pathways, and one gene in detail."""

import streamlit as st

from gnnrai import plots
from gnnrai.results import findings
from gnnrai.spec import ALL
from gnnrai.ui import choice, gene_panel, widgets
from gnnrai.ui.gene_panel import GENE_COLUMNS
from gnnrai.ui.widgets import plain

run, gene_set = choice.results("Biomarkers")
simulated, layers = run.manifest.about.simulated, list(run.features(gene_set))

if run.spec.model == "multilevel":
    st.write("Genes by how much the network needs them to keep its held-out predictions. A ranking, not a test.")
else:
    st.write("Genes by how much they move the network's prediction in held-out samples. A ranking, not a test.")
if not findings.has_signal(run, gene_set):
    st.warning("The genes add nothing certain to this model's predictions, so their ranking may be noise.")
if warning := findings.confounding_warning(run):
    st.warning(plain(warning))

with st.container(horizontal=True, vertical_alignment="bottom"):
    views = ["Genes", "Pathways"] if gene_set == ALL else ["Genes"]
    view = st.segmented_control("Show", views, default=views[0], required=True, label_visibility="collapsed")
    offered = [ALL, *layers] if len(layers) > 1 else [ALL]
    layer = st.selectbox("Layer", offered, format_func=lambda name: widgets.layer_title(name, "All layers"), width=220)

if view == "Genes":
    left, right = st.columns([3, 2], gap="large")
    with left:
        name = f"biomarkers {findings.set_title(gene_set)}"
        gene = widgets.searchable(run.biomarkers(gene_set, layer), "gene", name, simulated, column_order=GENE_COLUMNS)
    with right:
        widgets.figure(widgets.cached(plots.top_biomarkers, run, gene_set, 20, layer))
else:
    st.caption("Key pathways have a z-score above 1.96 within their layer. That is a cut in a ranking, not a test.")
    order, gene = ["rank", "pathway", "layer", "genes", "score", "z_score", "key"], None
    pathway = widgets.searchable(run.pathways(layer), "pathway", "pathways", simulated, column_order=order, height=320)
    if pathway is not None:
        st.header(plain(f"Genes of {pathway['pathway']} ({widgets.layer_title(pathway['layer'])})"), anchor=False)
        members, name = run.pathway_genes(pathway["pathway"], pathway["layer"]), f"genes of {pathway['pathway']}"
        gene = widgets.searchable(members, "gene", name, simulated, column_order=GENE_COLUMNS, height=250)

if gene is not None:
    gene_panel.show(run, gene_set, gene)
