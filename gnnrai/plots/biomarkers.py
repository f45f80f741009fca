"""Figures of ranked genes, and of one gene."""

import networkx as nx
import numpy as np
import pandas as pd
import plotly.graph_objects as go

from gnnrai.plots import theme
from gnnrai.plots.samples import boxes_by_class
from gnnrai.runs.run import Run
from gnnrai.spec import ALL

MAX_NEIGHBOURS = 20


def _direction_colours(run: Run) -> dict[str, str]:
    directions = [f"{way} in {name}" for name in run.manifest.design.classes[1:] for way in ("down", "up")]
    return {direction: theme.colour(index) for index, direction in enumerate(directions)}


def top_biomarkers(run: Run, gene_set: str = ALL, top: int = 20, layer: str = ALL) -> go.Figure:
    rows = run.biomarkers(gene_set, layer).head(top)
    rows = rows.assign(label=rows["gene"] + (" (" + rows["layer"] + ")" if len(run.manifest.layers) > 1 else ""))
    title = "Top genes" if gene_set == ALL else f"Top genes: {gene_set}"
    axis = "Mean mask" if run.spec.model == "multilevel" else "Mean |attribution|"
    figure = theme.new_figure(title, run.manifest.about.simulated, axis, height=170 + 19 * len(rows), barmode="overlay")
    for direction, part in rows.groupby("direction"):
        colour, names = _direction_colours(run)[direction], theme.all_plain(part["label"])
        figure.add_bar(x=part["score"], y=names, orientation="h", name=theme.plain(direction), marker_color=colour)
    figure.update_yaxes(type="category", categoryarray=theme.all_plain(rows["label"])[::-1], dtick=1)
    return theme.legend_below(figure)


def gene_values(run: Run, gene: str, layer: str) -> go.Figure:
    """The gene's values as stored in the cohort, before any adjustment."""
    figure = theme.new_figure(f"{gene}: values by class", run.manifest.about.simulated, y=f"{layer} level, unadjusted")
    return boxes_by_class(figure, run.cohort().layers[layer][gene], run.samples, run.manifest.design)


def gene_attributions(run: Run, gene: str, layer: str, gene_set: str = ALL) -> go.Figure:
    """Each held-out sample's attribution. With more than two classes, for the class that the gene moves most."""
    attributions = run.attributions(gene, layer, gene_set)
    target = attributions.abs().mean().idxmax()
    title, axis = f"{gene}: attribution in each held-out sample", f"Push towards {target} (log-odds)"
    if run.spec.model == "multilevel":
        title, axis = f"{gene}: mask in each held-out sample", "How much the prediction needs it"
    elif run.manifest.design.survival:
        axis = "Push towards higher risk (log hazard)"
    figure = theme.new_figure(title, run.manifest.about.simulated, y=axis)
    return boxes_by_class(figure, attributions[target], run.samples, run.manifest.design)


def gene_neighbours(run: Run, gene: str, layer: str, gene_set: str = ALL) -> go.Figure:
    """The gene and its best-ranked neighbours, sized by score and coloured by direction."""
    own = run.biomarkers(gene_set).loc[lambda rows: (rows["gene"] == gene) & (rows["layer"] == layer)]
    neighbours = run.neighbours(gene, layer, gene_set).head(MAX_NEIGHBOURS)
    nodes = pd.concat([own, neighbours]).set_index("gene")
    edges = run.table("edges", gene_set)
    edges = edges[(edges["layer"] == layer) & edges[["source", "target"]].isin(set(nodes.index)).all(axis=1)]
    graph = nx.from_pandas_edgelist(edges)
    graph.add_node(gene)
    places = nx.shell_layout(graph, [[gene], list(neighbours["gene"])][: 1 + (len(neighbours) > 0)])

    figure = theme.new_figure(f"{gene}: network neighbours", run.manifest.about.simulated, height=480)
    path = np.array([point for a, b in graph.edges for point in (places[a], places[b], (np.nan, np.nan))]).reshape(
        -1, 2
    )
    figure.add_scatter(x=path[:, 0], y=path[:, 1], mode="lines", line_color="#D5D9DE", line_width=1, showlegend=False)
    for direction, part in nodes.groupby("direction"):
        x, y = np.array([places[name] for name in part.index]).T
        figure.add_scatter(
            x=x,
            y=y,
            mode="markers+text",
            name=theme.plain(direction),
            text=theme.all_plain(part.index),
            textposition=["top center" if height >= 0 else "bottom center" for height in y],
            customdata=part["rank"],
            hovertemplate="%{text}: rank %{customdata}",
            marker={
                "size": 8 + 22 * np.sqrt(part["score"] / nodes["score"].max()),
                "opacity": 1,
            },
            marker_color=_direction_colours(run)[direction],
            cliponaxis=False,
        )
    return theme.legend_below(figure.update_xaxes(visible=False).update_yaxes(visible=False))
