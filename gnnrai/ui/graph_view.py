"""A graph on a page: to explore, with genes that open on a click, or as a figure to save."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import networkx as nx
import streamlit as st

from gnnrai import plots
from gnnrai.analysis import networks
from gnnrai.analysis.run import Run
from gnnrai.ui import downloads, gene_links, widgets

# The graph is a page of its own, inside a frame. It reports each click on a node with a message.
_LISTEN = """export default function ({setTriggerValue}) {
    function hear({data, source}) {
        const isFromFrame = [...document.querySelectorAll("iframe")].some(frame => frame.contentWindow === source);
        if (isFromFrame && data?.clickedNode) setTriggerValue("node", data.clickedNode);
    }
    window.addEventListener("message", hear);
    return () => window.removeEventListener("message", hear);
}"""


@cache
def _listener() -> Callable[..., Any]:
    return st.components.v2.component("gnnrai_clicked_node", js=_LISTEN)


def show(run: Run, graph: nx.Graph, *more_tabs: str) -> list[Any]:
    """Returns the further tabs, which are the caller's to fill."""
    titles = ["Explore", "As a figure", *more_tabs]
    explore, image, *others = st.tabs(titles, key=f"graph tab {more_tabs}", on_change="rerun")
    if image.open:
        with image:
            widgets.figure(plots.graph_figure(run, graph))
    elif explore.open:
        with explore:
            _explore(run, graph)
    return others


def _explore(run: Run, graph: nx.Graph) -> None:
    name = graph.graph["title"]
    simulated = run.manifest.about.simulated
    st.iframe(plots.graph_page(run, graph), height="content")
    if networks.is_of_genes(graph):
        colours = plots.direction_legend(run)
        shown = {group for _, group in graph.nodes(data="group")}
        legend = " ".join(f"{colour}: {direction}." for direction, colour in colours.items() if direction in shown)
        st.caption(widgets.plain(f"Click a dot to open its gene. {legend} {graph.graph['caption']}"))
    else:
        st.caption(widgets.plain(f"Point at a line for its score. {graph.graph['caption']}"))
    with st.container(horizontal=True):
        downloads.csv(networks.edge_table(graph), f"{name} edges", simulated, "Download the edges as CSV")
        content = partial(networks.graphml, graph, simulated)
        downloads.button("Download GraphML for Cytoscape", content, downloads.with_subject(name), ".graphml")
    if networks.is_of_genes(graph):
        clicked = _listener()(key="clicked node", on_node_change=lambda: None).get("node")
        if clicked in graph:
            gene_links.open_gene(clicked)
