"""Biomarkers: the ranked genes and pathways, their effects and significance, and one gene in detail."""

import pandas as pd
import streamlit as st

from gnnrai import plots
from gnnrai.analysis import annotation, gene_findings
from gnnrai.names import ALL, NO_GENE_SETS
from gnnrai.stats.false_discoveries import significant
from gnnrai.ui import gene_panel, gene_views, informative_panel, picking, set_panels, widgets
from gnnrai.ui.fields import Form

run, gene_set = gene_views.begin("Biomarkers")
form = Form("biomarkers")
listed = run.biomarkers(gene_set)


def genes(form: Form, rows: pd.DataFrame, name: str, height: int) -> None:
    look = {"terms": gene_findings.terms(run), "column_order": gene_panel.columns(run, rows), "height": height}
    gene = picking.table(form, rows, "gene", name, run.manifest.about.simulated, **look)
    if gene is not None:
        gene_panel.show(run, gene_set, gene)


def gene_table(layer: str, of_class: str | None, only_significant: bool) -> None:
    ranked = annotation.with_risk_scores(run.biomarkers(gene_set, layer, of_class))
    if only_significant:
        ranked = significant(ranked)
    if only_significant and ranked.empty:
        st.info("No gene here is significant.")
        return
    subject = f"markers of {of_class}" if of_class else "biomarkers"
    genes(form, ranked, f"{subject} {run.title(gene_set)}", height=350)


gene_views.summary(run, gene_set)

views = ["Genes", "Top 20", "Volcano", "Heat map", "Subgroups"]
if ALL in run.gene_sets():
    if gene_set == ALL and run.spec.gene_sets != NO_GENE_SETS:
        views.append("Pathways")
    views.append("Enrichment")
if gene_set == ALL and run.permutations():
    views.append("Informative")
layers = [layer for layer in run.spec.layers if layer in set(listed["layer"])]
with st.container(horizontal=True, vertical_alignment="bottom"):
    pathway_linked = picking.linked_kind(form) == "pathway" and "Pathways" in views
    view = form.segments("Show", views, "Pathways" if pathway_linked else "Genes")
    offered = [ALL, *layers] if len(layers) > 1 and view != "Informative" else [ALL]
    layer = form.select("Layer", offered, format_func=lambda name: widgets.layer_title(name, "All layers"), width=220)
    of_class = None
    if run.marked_classes and view in ("Genes", "Top 20", "Volcano", "Heat map"):
        explanation = gene_findings.terms(run)["class"].meaning
        of_class = form.optional("Markers of", run.marked_classes, nothing="All classes", help=explanation, width=220)
    only_significant = False
    if view == "Genes" and listed["q_value"].notna().any():
        only_significant = form.toggle("Only significant genes")

if view != "Pathways":
    picking.leave_out_of_url("pathway")
with widgets.errors_in_place():
    if view == "Genes":
        gene_table(layer, of_class, only_significant)
    elif view == "Top 20":
        widgets.figure(widgets.cached(plots.top_biomarkers, run, gene_set, 20, layer, of_class))
    elif view == "Volcano":
        widgets.figure(widgets.cached(plots.volcano, run, gene_set, layer, 10, of_class))
    elif view == "Heat map":
        gene_views.heat_map(run, form, gene_set, layer, of_class)
    elif view == "Subgroups":
        gene_views.subgroups(run, form, gene_set, layer)
    elif view == "Informative":
        informative_panel.show([run])
    elif view == "Pathways":
        set_panels.pathways(run, form, layer, genes)
    else:
        set_panels.enrichment(run, gene_set, layer)
gene_views.footnotes(run, gene_set)
