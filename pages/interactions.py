"""Interactions: which biodomains act together, the network around the top genes, and the edges that change."""

from functools import partial
from typing import Any

import networkx as nx
import streamlit as st

from gnnrai import plots
from gnnrai.analysis import findings, networks, set_findings
from gnnrai.models.table import MAIN_METHODS
from gnnrai.names import ALL
from gnnrai.store.layout import MAX_INTERACTING_SETS
from gnnrai.ui import actions, downloads, pair_panel, results, significance_panel, widgets
from gnnrai.ui.fields import Form

run, chosen_set = results.begin("Interactions", for_panels=False)
form = Form("interactions")
simulated = run.manifest.about.simulated


def show_graph(graph: nx.Graph, *more_tabs: str) -> list[Any]:
    """Returns the further tabs, which are the caller's to fill."""
    name = graph.graph["title"]
    titles = ["Explore", "As a figure", *more_tabs]
    explore, image, *others = st.tabs(titles, key=f"graph tab {more_tabs}", on_change="rerun")
    if image.open:
        with image:
            widgets.figure(plots.graph_figure(run, graph))
    elif explore.open:
        explore.iframe(plots.graph_page(run, graph), height=560)
        explore.caption(graph.graph["caption"])
        with explore.container(horizontal=True):
            downloads.csv(networks.edge_table(graph), f"{name} edges", simulated, "Download the edges as CSV")
            content = partial(networks.graphml, graph, simulated)
            downloads.button("Download GraphML for Cytoscape", content, name, ".graphml")
    return others


def genes() -> None:
    first, second, third = st.columns(3)
    gene_set = chosen_set
    if not run.separate_sets:
        with first:
            gene_set = form.select("Pathway", [ALL, *run.pathways()["pathway"].unique()], format_func=run.title)
    with first if run.separate_sets else second:
        layer = form.select("Layer", run.features(gene_set), format_func=widgets.layer_title)
    with third:
        top = form.slider("Top genes", 3, 40, 15)
    colours = "; ".join(f"{colour}: {direction}" for direction, colour in plots.direction_legend(run).items())
    st.caption(widgets.plain(f"Each top gene with its two best-ranked neighbours. {colours}."))
    show_graph(widgets.cached(networks.biomarker_graph, run, gene_set, layer, top))


def biodomains() -> None:
    table = run.interactions()
    st.write(
        "Two biodomains interact when their joint effect is more than the sum of their own effects (synergy), or less "
        "(redundancy: either one is enough)."
    )
    if "shared_genes" not in table:
        st.warning("An earlier release ranked these pairs, without allowing for size or shared genes. Train again.")
    significance_panel.show(run, lambda: findings.significant_interactions(run))
    top = 1
    if len(table) > 1:
        usual = max(1, int(table["recurrent"].sum()))
        explanation = "At first, the pairs that were in the top tenth for at least three of ten initialisations."
        explanation += " Significant pairs are always shown."
        of_run = form.part(actions.identity(run))
        top = of_run.slider("Pairs shown, from the top of the ranking", 1, len(table), usual, help=explanation)
    heat_map, ranking = show_graph(widgets.cached(networks.interaction_graph, run, top), "Heat map", "Table")
    if heat_map.open:
        with heat_map:
            widgets.figure(widgets.cached(plots.interaction_heat_map, run, top))
    elif ranking.open:
        order = ["rank", "set_a", "set_b", "score", "times_in_top_tenth", "direction", "kind"]
        if run.permutations():
            order.append("q_value")
        order += ["shared_genes", "correlation"]
        with ranking:
            widgets.table(
                table, "interactions", simulated, set_findings.pair_score(run), column_order=order, height=420
            )


view = form.segments(
    "Show", ["Biodomains", "Genes", "Changed edges"], "Biodomains" if run.has_interactions else "Genes"
)
if view == "Genes":
    genes()
elif view == "Changed edges":
    pair_panel.show(form, run)
elif not run.has_interactions:
    models = " or ".join(method.title for method in MAIN_METHODS.values() if method.finds_interactions)
    st.info(f"Interactions between biodomains come from a {models} run with 2 to {MAX_INTERACTING_SETS} of them.")
elif ALL not in run.gene_sets():
    st.info("Interactions are worked out once all biodomains are finished.")
else:
    biodomains()
