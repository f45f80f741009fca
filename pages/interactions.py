"""Interactions: which biodomains act together, and the gene network around the top biomarkers."""

from functools import partial

import networkx as nx
import streamlit as st

from gnnrai import plots
from gnnrai.results import findings, glossary, networks
from gnnrai.runs.layout import MAX_INTERACTING_SETS
from gnnrai.spec import ALL
from gnnrai.ui import choice, downloads, significance_panel, widgets

run, gene_set = choice.results("Interactions")
simulated = run.manifest.about.simulated


def show_graph(graph: nx.Graph) -> None:
    name = graph.graph["title"]
    explore, image = st.tabs(["Explore", "As an image"], key="graph tab", on_change="rerun")
    if image.open:
        with image:
            widgets.figure(plots.graph_figure(run, graph))
    else:
        explore.iframe(plots.graph_page(run, graph), height=560)
        explore.caption(graph.graph["caption"])
    with st.container(horizontal=True):
        downloads.csv(networks.edge_table(graph), f"{name} edges", simulated, "Download the edges as CSV")
        content = partial(networks.graphml, graph, simulated)
        downloads.button("Download GraphML for Cytoscape", content, name, ".graphml")


views = ["Biodomains", "Genes"]
view = st.segmented_control(
    "Show", views, default=views[not run.has_interactions], required=True, label_visibility="collapsed"
)

if view == "Genes":
    first, second, third = st.columns(3)
    if not run.separate_sets:
        gene_set = first.selectbox("Pathway", [ALL, *run.pathways()["pathway"].unique()], format_func=run.title)
    layer = (second if not run.separate_sets else first).selectbox(
        "Layer", list(run.features(gene_set)), format_func=widgets.layer_title
    )
    top = third.slider("Top genes", 3, 40, 15)
    colours = "; ".join(f"{colour}: {direction}" for direction, colour in plots.direction_legend(run).items())
    st.caption(widgets.plain(f"Each top gene with its two best-ranked neighbours. {colours}."))
    show_graph(widgets.cached(networks.biomarker_graph, run, gene_set, layer, top))
elif not run.has_interactions:
    st.info(f"Interactions between biodomains come from a GNNRAI run with 2 to {MAX_INTERACTING_SETS} of them.")
elif ALL not in run.gene_sets():
    st.info("Interactions are worked out once all biodomains are finished.")
else:
    table = run.interactions()
    st.write("Two biodomains interact when their joint effect is more, or less, than the sum of their own effects.")
    significance_panel.show(run, findings.significant_interactions(run))
    usual = max(1, int(table["recurrent"].sum()))
    explanation = "At first, the pairs that were in the top tenth for at least three of ten initialisations."
    top = (
        st.slider("Pairs shown, from the top of the ranking", 1, len(table), usual, help=explanation)
        if len(table) > 1
        else 1
    )
    show_graph(networks.interaction_graph(run, top))
    widgets.figure(widgets.cached(plots.interaction_heat_map, run, top))
    order = [
        "rank",
        "set_a",
        "set_b",
        "score",
        "times_in_top_tenth",
        "direction",
        *(["q_value"] if run.permutations() else []),
    ]
    widgets.table(table, "interactions", simulated, glossary.INTERACTION_SCORE, column_order=order, height=350)
