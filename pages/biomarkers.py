"""Biomarkers: the ranked genes, and one gene in detail."""

import streamlit as st

from gnnrai import plots
from gnnrai.errors import UserError
from gnnrai.plots.biomarkers import MAX_NEIGHBOURS
from gnnrai.results import findings
from gnnrai.ui import choice, widgets
from gnnrai.ui.widgets import plain

run, gene_set = choice.results("Biomarkers")
simulated, ranked = run.manifest.about.simulated, run.biomarkers(gene_set)
COLUMNS = {
    "score": st.column_config.NumberColumn(format="%.4f", help="Mean absolute attribution in held-out samples"),
    "direction": st.column_config.TextColumn(help="The way in which the network reads this gene"),
    "difference": st.column_config.NumberColumn(
        format="%.2f", help="That class's mean minus the reference's, unadjusted"
    ),
}
SHOWN = ["rank", "gene", "layer", *COLUMNS]

st.write("Genes by how much they move the network's prediction in held-out samples. This is a ranking, not a test.")
if not findings.has_signal(run, gene_set):
    st.warning("This model predicts no better than chance, so its ranking is noise.")
if warning := findings.confounding_warning(run):
    st.warning(plain(warning))

left, right = st.columns([3, 2], gap="large")
with left:
    words = st.text_input("Search genes", placeholder="One or more names", icon=":material/search:", live=True)
    rows = findings.search(ranked, words)
    picked = widgets.table(
        rows,
        f"biomarkers {findings.set_title(gene_set)}",
        simulated,
        column_order=SHOWN,
        column_config=COLUMNS,
        height=420,
        on_select="rerun",
        selection_mode="single-row-required",
        key=f"genes {run.name} {gene_set} {words}",
    )
with right:
    widgets.figure(widgets.cached(plots.top_biomarkers, run, gene_set))

if rows.empty:
    st.info(plain(f"No gene of that name was used in {findings.set_title(gene_set)}. Try another name or biodomain."))
    st.stop()

gene, layer, rank = rows.iloc[next(iter(picked.selection.rows), 0)][["gene", "layer", "rank"]]
st.header(plain(f"{gene} ({widgets.layer_title(layer)}), rank {rank}"), anchor=False)
st.caption(plain(f"In: {', '.join(run.sets_of(gene, layer))}. Pick another row of the table to see another gene."))
left, right = st.columns(2)
with left:
    try:
        widgets.figure(plots.gene_values(run, gene, layer))
    except UserError as error:
        st.info(plain(f"The measured values cannot be shown. {error}"))
with right:
    widgets.figure(plots.gene_attributions(run, gene, layer, gene_set))
    widgets.download(run.attributions(gene, layer, gene_set), f"{gene} attributions", simulated)

neighbours = run.neighbours(gene, layer, gene_set)
if neighbours.empty:
    st.info("This gene has no neighbour in the graph.")
else:
    left, right = st.columns(2)
    with left:
        widgets.figure(plots.gene_neighbours(run, gene, layer, gene_set))
    with right:
        st.caption(
            f"Its {len(neighbours)} neighbours in the first fold's graph. The figure shows up to {MAX_NEIGHBOURS}."
        )
        widgets.table(neighbours, f"{gene} neighbours", simulated, column_order=SHOWN, column_config=COLUMNS)
