"""Biomarkers: the ranked genes and gene sets, with their effects and significance."""

import streamlit as st

from gnnrai import plots
from gnnrai.analysis import gene_findings, set_nouns, titles
from gnnrai.names import ALL, NO_GENE_SETS
from gnnrai.ui import gene_ranking, gene_table, gene_views, informative_panel, picking, set_panels, widgets
from gnnrai.ui.fields import Form

run, gene_set = gene_views.begin("Biomarkers")
form = Form("biomarkers")
own_sets = f"{set_nouns.of_run(run).capitalize()}s"

gene_views.summary(run, gene_set)

views = ["Genes", "Top 20", "Volcano", "Heat map", "Subgroups"]
if ALL in run.gene_sets():
    if gene_set == ALL and run.spec.gene_sets != NO_GENE_SETS:
        views.append(own_sets)
    views.append("Enrichment")
if gene_set == ALL and run.permutations():
    views.append("Informative")
pathway_linked = picking.linked_kind(form) == "pathway" and own_sets in views
view = form.segments("Show", views, own_sets if pathway_linked else "Genes")

listed_layers = set(gene_table.listed(run, gene_set)["layer"].unique())
layers = [layer for layer in run.spec.layers if layer in listed_layers]
filters = st.container(horizontal=True, vertical_alignment="bottom")
with filters:
    words = picking.search_field(form, width=280) if view == "Genes" else ""
    layer = ALL
    if len(layers) > 1 and view != "Informative":
        layer = form.select("Layer", [ALL, *layers], format_func=titles.layer, width=150)
    of_class = None
    if run.marked_classes and view in ("Genes", "Top 20", "Volcano", "Heat map"):
        explanation = gene_findings.terms(run)["class"].meaning
        of_class = form.optional("Markers of", run.marked_classes, nothing="All classes", help=explanation, width=150)

if view != own_sets:
    picking.leave_out_of_url("pathway")
with widgets.errors_in_place():
    if view == "Genes":
        gene_ranking.show(run, form, gene_ranking.Filters(gene_set, layer, of_class), words, filters)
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
    elif view == own_sets:
        set_panels.pathways(run, form, layer)
    else:
        set_panels.enrichment(run, form, gene_set, layer)
gene_views.footnotes(run, gene_set)
