"""Graphs from `gnnrai.analysis.networks`: as Plotly figures to export, and as pyvis pages to explore."""

import json
import textwrap
from functools import cache
from importlib.resources import files
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from gnnrai.analysis import networks, set_findings
from gnnrai.analysis.run import Run
from gnnrai.late_imports import IMPORTING
from gnnrai.names import ALL
from gnnrai.plots import theme
from gnnrai.plots.biomarkers import direction_colours
from gnnrai.plots.theme import Drawing

_EDGE = "#909BA6"
_CHANGED_EDGE = "#8A63D2"
_EDGES = {"smooth": False, "font": {"color": theme.INK, "background": "white", "strokeWidth": 0}}
_KIND_COLOURS = {"synergy": theme.ORANGE, "redundancy": theme.BLUE}
_DASHES = {"solid": False, "dash": [8, 8], "dot": [2, 5]}
"""Plotly's kinds of line, as pyvis takes them."""
_ROOMY = 650
"""The pixels that these figures need in print."""
_PAGE = """<!doctype html><meta charset="utf-8"><meta name="color-scheme" content="light dark">
<body style="margin:0"><div id="graph" style="height:100vh"></div>
<script>{library}</script>
<script>
const graph = {data}, network = new vis.Network(document.getElementById("graph"), graph, graph.options);
const dark = matchMedia("(prefers-color-scheme: dark)");
dark.onchange = () => network.setOptions({{nodes: {{font: {{color: dark.matches ? "#E6EAEE" : "#1F2933"}}}}}});
dark.onchange();
</script>"""


def _style(run: Run, graph: nx.Graph) -> nx.Graph:
    """A copy with each node's `colour` and `radius`, and each edge's `colour`, `width` and `dash`."""
    styled = graph.copy()
    colours = direction_colours(run)
    for _, node in styled.nodes(data=True):
        node.update(colour=colours.get(node["group"], theme.BLUE), radius=5 + 14 * np.sqrt(node["size"]))
    for *_, edge in styled.edges(data=True):
        edge.update(colour=_colour(edge), width=1 + 7 * edge["strength"], dash=_dash(edge))
    return styled


def _colour(edge: dict[str, Any]) -> str:
    if edge.get("significant"):
        return _KIND_COLOURS[edge["kind"]]
    return _CHANGED_EDGE if "q_value" in edge else _EDGE


def _dash(edge: dict[str, Any]) -> str:
    """An interaction is dotted until it is tested, and dashed if it then is not significant."""
    if "kind" not in edge or edge.get("significant"):
        return "solid"
    return "dash" if "significant" in edge else "dot"


def graph_figure(run: Run, graph: nx.Graph, height: int = 560) -> Drawing:
    styled = _style(run, graph)
    table = networks.drawn_table(graph)
    figure = theme.new_figure(
        graph.graph["title"], run.manifest.about.simulated, table, graph.graph["caption"], height=height
    )
    _draw_edges(figure, styled)
    _draw_nodes(figure, styled)
    figure.update_xaxes(visible=False, range=[-1.3, 1.3])
    figure.update_yaxes(visible=False, range=[-1.25, 1.25])
    figure.update_layout(meta=_ROOMY, showlegend=False)
    shows_biodomains = set(run.separate_sets) == set(graph)
    return figure if shows_biodomains else theme.legend_below(figure)


def _draw_edges(figure: Drawing, styled: nx.Graph) -> None:
    """Edges that look alike share one trace, with a gap after each."""
    nodes = styled.nodes
    lines: dict[tuple[str, float, str], list[tuple[float, float]]] = {}
    for a, b, edge in styled.edges(data=True):
        ends = [(nodes[end]["x"], nodes[end]["y"]) for end in (a, b)]
        lines.setdefault((edge["colour"], edge["width"], edge["dash"]), []).extend([*ends, (np.nan, np.nan)])
        if edge["label"]:
            # Lines across a circle would all have their label at its centre.
            x, y = np.average(ends, axis=0, weights=[3, 2])
            figure.add_annotation(x=x, y=y, text=edge["label"], showarrow=False, bgcolor="white", font_color="black")
    for (colour, width, dash), points in lines.items():
        x, y = np.array(points).T
        line = {"color": colour, "width": width, "dash": dash}
        figure.add_scatter(x=x, y=y, mode="lines", line=line, showlegend=False, hoverinfo="skip")


def _draw_nodes(figure: Drawing, styled: nx.Graph) -> None:
    nodes = pd.DataFrame.from_dict(dict(styled.nodes(data=True)), orient="index")
    if nodes.empty:
        return
    for group, members in nodes.groupby("group"):
        wrapped = [textwrap.wrap(name, 16, break_long_words=False) for name in members.index]
        figure.add_scatter(
            x=list(members["x"]),
            y=list(members["y"]),
            mode="markers+text",
            name=theme.plain(group),
            text=["<br>".join(theme.all_plain(lines)) for lines in wrapped],
            cliponaxis=False,
            textposition=["top center" if y >= 0 else "bottom center" for y in members["y"]],
            hovertext=theme.all_plain(members["note"]),
            hoverinfo="text",
            marker={"size": 1.6 * members["radius"].to_numpy(), "color": list(members["colour"]), "opacity": 1},
        )


@cache
def _vis_library() -> str:
    return (files("pyvis") / "lib" / "vis-9.1.2" / "vis-network.min.js").read_text("utf-8")


def graph_page(run: Run, graph: nx.Graph) -> str:
    """A page that needs no network. Pyvis's own template loads scripts from a CDN, and can show tooltips as HTML."""
    with IMPORTING:
        from pyvis.network import Network

    styled = _style(run, graph)
    network = Network()
    for name, node in styled.nodes(data=True):
        place = {"x": 420 * node["x"], "y": -270 * node["y"], "size": node["radius"]}
        network.add_node(name, label=name, title=node["note"], color=node["colour"], **place)
    for a, b, edge in styled.edges(data=True):
        line = {"color": edge["colour"], "width": edge["width"], "dashes": _DASHES[edge["dash"]]}
        network.add_edge(a, b, label=edge["label"], title=edge["note"] or None, **line)
    options = {"physics": False, "edges": _EDGES, "interaction": {"hover": True, "zoomView": False}}
    data = json.dumps({"nodes": network.nodes, "edges": network.edges, "options": options})
    return _PAGE.format(library=_vis_library(), data=data.replace("<", "\\u003c"))


def interactions(run: Run, top: int | None = None) -> Drawing:
    return graph_figure(run, networks.interaction_graph(run, top))


def gene_neighbours(run: Run, gene: str, layer: str, gene_set: str = ALL) -> Drawing:
    return graph_figure(run, networks.neighbour_graph(run, gene, layer, gene_set), height=480)


def _mark(shown: nx.Graph, a: str, b: str) -> str:
    if not shown.has_edge(a, b):
        return ""
    edge = shown.edges[a, b]
    return f"{edge['label']}*" if edge.get("significant") else str(edge["label"])


def interaction_heat_map(run: Run, top: int | None = None) -> Drawing:
    """Every pair's score. The `top` pairs show their rank, and significant ones a star."""
    graph = networks.interaction_graph(run, len(run.interactions()))
    shown = networks.interaction_graph(run, top)
    names = theme.all_plain(graph)
    marks = [[_mark(shown, a, b) for b in graph] for a in graph]
    significance = "A star marks a q of 0.05 or less." if run.permutations() else networks.UNTESTED_PAIRS
    caption = f"{set_findings.pair_score(run)} Numbers are ranks. {significance}"
    figure = theme.new_figure(
        "Interaction scores", run.manifest.about.simulated, run.interactions(), caption, height=300 + 22 * len(names)
    )
    scores = nx.to_numpy_array(graph, weight="score", nonedge=np.nan)
    figure.add_heatmap(
        z=scores,
        x=names,
        y=names,
        text=marks,
        texttemplate="%{text}",
        colorscale=theme.SEQUENTIAL,
        zmin=0,
        zmax=np.nanmax(scores),
    )
    axis = {"type": "category", "showgrid": False, "dtick": 1}
    return figure.update_layout(meta=_ROOMY).update_xaxes(**axis).update_yaxes(**axis, autorange="reversed")
