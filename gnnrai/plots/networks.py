"""Graphs from `gnnrai.analysis.networks`: as Plotly figures to export, and as pyvis pages to explore."""

import html
import json
from functools import cache
from importlib.resources import files
from typing import Any

import networkx as nx
import numpy as np

from gnnrai.analysis import networks, set_findings
from gnnrai.analysis.run import Run
from gnnrai.late_imports import IMPORTING
from gnnrai.names import ALL
from gnnrai.plots import ring, text_size, theme
from gnnrai.plots.biomarkers import direction_colours
from gnnrai.plots.ring import Ring
from gnnrai.plots.theme import Drawing

_EDGE = "#909BA6"
_CHANGED_EDGE = "#8A63D2"
_VIS_OPTIONS = {
    "physics": False,
    "edges": {
        "smooth": False,
        "hoverWidth": 2,
        "font": {"color": theme.INK, "size": theme.FONT_PIXELS, "background": "white", "strokeWidth": 0},
    },
    "interaction": {"hover": True, "zoomView": False, "dragView": False, "tooltipDelay": 100},
}
_KIND_COLOURS = {"synergy": theme.ORANGE, "redundancy": theme.BLUE}
_DASHES = {"solid": False, "dash": [8, 8], "dot": [2, 5]}
"""Plotly's kinds of line, as pyvis takes them."""
_TEXT_POSITIONS = {"left": "middle left", "right": "middle right", "top": "top center"}
_EDGE_LABEL = {"showarrow": False, "bgcolor": "white", "font": {"color": "black"}, "borderpad": 0}
_SURROUND = 140
"""The height of a figure's title and legend."""
_PAGE_PADDING = 16
_HEAT_MAP_PIXELS = 650
_WIDEST_ROW_NAME = 190
_MOST_HEAT_MAP_SETS = 16
"""No more are legible in one column of a journal."""
_PAGE = """<!doctype html><meta charset="utf-8"><meta name="color-scheme" content="light dark">
<style>div.vis-tooltip {{white-space: normal !important; max-width: 200px; font: 13px sans-serif !important}}</style>
<body style="margin:0; overflow:hidden"><div id="graph" style="height:{height}px"></div>
<script>{library}</script>
<script>
const graph = {data};
{script}
</script>"""


def _style(run: Run, graph: nx.Graph) -> nx.Graph:
    """A copy with each node's `colour` and `radius`, and each edge's `colour`, `width` and `dash`."""
    styled = graph.copy()
    colours = direction_colours(run)
    for _, node in styled.nodes(data=True):
        node["colour"] = colours.get(node["group"], theme.GREY)
        node["radius"] = ring.LARGEST_RADIUS * (1 + node["size"]) / 2
    for *_, edge in styled.edges(data=True):
        edge.update(colour=_colour(edge), width=1 + (ring.THICKEST_LINE - 1) * edge["strength"], dash=_dash(edge))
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


def graph_figure(run: Run, graph: nx.Graph) -> Drawing:
    """A `graph` from `gnnrai.analysis.networks`, with its nodes on a ring and their names outside it."""
    styled = _style(run, graph)
    layout = ring.ring_of(graph)
    figure = theme.new_figure(
        graph.graph["title"],
        run.manifest.about.simulated,
        networks.drawn_table(graph),
        graph.graph["caption"],
        height=round(layout.height) + _SURROUND,
        margin={"l": layout.margin, "r": layout.margin},
        showlegend=False,
    )
    _draw_edges(figure, styled, layout)
    _draw_nodes(figure, styled, layout)
    figure.update_xaxes(visible=False, fixedrange=True, range=[-layout.half_width, layout.half_width])
    figure.update_yaxes(visible=False, fixedrange=True, range=[layout.height, 0])
    return theme.legend_below(figure) if networks.is_of_genes(graph) else figure


def _draw_edges(figure: Drawing, styled: nx.Graph, layout: Ring) -> None:
    """Edges that look alike share one trace, with a gap after each."""
    lines: dict[tuple[float, str, str], list[Any]] = {}
    labels = []
    for ends, path in layout.paths.items():
        edge = styled.edges[ends]
        lines.setdefault((edge["width"], edge["colour"], edge["dash"]), []).extend([*path, (np.nan, np.nan)])
        if ends in layout.label_steps:
            x, y = path[layout.label_steps[ends]]
            labels.append({"x": x, "y": y, "text": edge["label"]} | _EDGE_LABEL)
    figure.update_layout(annotations=labels)
    for (width, colour, dash), points in sorted(lines.items()):
        x, y = np.array(points).round(2).T
        line = {"color": colour, "width": width, "dash": dash}
        figure.add_scatter(x=x, y=y, mode="lines", line=line, showlegend=False, hoverinfo="skip")


def _draw_nodes(figure: Drawing, styled: nx.Graph, layout: Ring) -> None:
    for group in sorted({group for _, group in styled.nodes(data="group")}):
        members = {name: node for name, node in styled.nodes(data=True) if node["group"] == group}
        places = [layout.places[name] for name in members]
        figure.add_scatter(
            x=[place.x for place in places],
            y=[place.y for place in places],
            mode="markers+text",
            name=theme.plain(group),
            text=[place.name for place in places],
            textposition=[_TEXT_POSITIONS[place.side] for place in places],
            cliponaxis=False,
            hovertext=theme.all_plain(node["note"] for node in members.values()),
            hoverinfo="text",
            marker={
                "size": [2 * node["radius"] for node in members.values()],
                "color": next(iter(members.values()))["colour"],
                "opacity": 1,
                "line": {"width": 0},
            },
            meta=theme.GENES if networks.is_of_genes(styled) else None,
            customdata=list(members),
        )


@cache
def _vis_library() -> str:
    return (files("pyvis") / "lib" / "vis-9.1.2" / "vis-network.min.js").read_text("utf-8")


def graph_page(run: Run, graph: nx.Graph) -> str:
    """The HTML of a page on which a `graph` can be explored, by pointing at its nodes and edges or dragging them.

    It loads nothing from the internet, unlike pyvis's own template, which can also show users' text as HTML.
    """
    with IMPORTING:
        from pyvis.network import Network

    styled = _style(run, graph)
    layout = ring.ring_of(graph)
    network = Network()
    for name, node in styled.nodes(data=True):
        place = layout.places[name]
        label = html.unescape(place.name.replace("<br>", "\n"))
        shape = {"x": place.x, "y": place.y, "side": place.side, "size": node["radius"], "color": node["colour"]}
        network.add_node(name, label=label, title=node["note"], **shape)
    for number, (ends, path) in enumerate(layout.paths.items()):
        edge = styled.edges[ends]
        line = {"color": edge["colour"], "width": edge["width"], "dashes": _DASHES[edge["dash"]]}
        line |= {"id": number, "path": path.round(2).tolist(), "labelStep": layout.label_steps.get(ends, 0)}
        label = edge["label"] if ends in layout.label_steps else ""
        network.add_edge(*ends, label=label, title=edge["note"] or None, **line)
    data = {"nodes": network.nodes, "edges": network.edges, "options": _VIS_OPTIONS}
    data |= {"halfWidth": layout.half_width, "height": layout.height, "margin": layout.margin}
    data |= {"nameGap": ring.NAME_GAP, "line": theme.LINE_PIXELS, "font": f"{theme.FONT_PIXELS}px Arial, sans-serif"}
    return _PAGE.format(
        height=round(layout.height) + _PAGE_PADDING,
        library=_vis_library(),
        data=json.dumps(data).replace("<", "\\u003c"),
        script=(files("gnnrai.plots") / "graph_page.js").read_text("utf-8"),
    )


def interactions(run: Run, top: int | None = None) -> Drawing:
    """The gene sets on a ring, with a line between each of the leading pairs that act together."""
    return graph_figure(run, networks.interaction_graph(run, top))


def gene_neighbours(run: Run, gene: str, layer: str, gene_set: str = ALL) -> Drawing:
    """A gene and its best-ranked neighbours in the gene network, coloured by the direction of their change."""
    return graph_figure(run, networks.neighbour_graph(run, gene, layer, gene_set))


def _mark(shown: nx.Graph, a: str, b: str) -> str:
    """A cell has room for two digits and a star."""
    if not shown.has_edge(a, b):
        return ""
    edge = shown.edges[a, b]
    rank = edge["label"] if edge["rank"] < 100 else ""
    return f"{rank}*" if edge.get("significant") else rank


def interaction_heat_map(run: Run, top: int | None = None) -> Drawing:
    """The interaction score of each pair of gene sets. The `top` pairs show their rank, and significant ones a star."""
    table = run.interactions()
    graph = networks.interaction_graph(run, len(table))
    shown = networks.interaction_graph(run, top)
    by_best_pair = dict.fromkeys(table.sort_values("rank")[["set_a", "set_b"]].to_numpy().ravel())
    sets = sorted(list(by_best_pair)[:_MOST_HEAT_MAP_SETS])
    significance = "A star marks a q of 0.05 or less." if run.permutations() else networks.UNTESTED_PAIRS
    caption = f"{set_findings.pair_score(run)} Numbers are ranks. {significance}"
    if len(sets) < len(graph):
        caption += f" Of {len(graph)} gene sets, the {len(sets)} in the leading pairs are shown."
    figure = theme.new_figure(
        "Interaction scores", run.manifest.about.simulated, table, caption, height=150 + 24 * len(sets)
    )
    names = theme.all_plain(sets)
    scores = nx.to_numpy_array(graph, sets, weight="score", nonedge=np.nan)
    figure.add_heatmap(
        z=scores,
        x=names,
        y=names,
        text=[[_mark(shown, a, b) for b in sets] for a in sets],
        texttemplate="%{text}",
        textfont_size=theme.FONT_PIXELS,
        hovertemplate="%{y} with %{x}: %{z:.2f}<extra></extra>",
        hoverongaps=False,
        colorscale=theme.SEQUENTIAL,
        colorbar={"title": {"text": "Score", "font": {"size": theme.FONT_PIXELS}}, "thickness": 12, "outlinewidth": 0},
        zmin=0,
        zmax=np.nanmax(scores),
    )
    axis = {"type": "category", "showline": False, "ticks": "", "tickvals": list(range(len(sets)))}
    figure.update_xaxes(**axis, ticktext=names)
    figure.update_yaxes(**axis, ticktext=[text_size.wrapped(name, _WIDEST_ROW_NAME) for name in names])
    return figure.update_layout(meta=_HEAT_MAP_PIXELS, yaxis_autorange="reversed")
