"""Results as networkx graphs for pyvis, Plotly and GraphML alike.

The nodes come in their order around a circle. They have `x`, `y`, `size` (0 to 1), `group` and `note`. Edges have
`strength` (0 to 1), `label` and `note`. An edge between biodomains has a `kind`, and `significant` only if that pair
was tested. Only a significant one has any strength. An edge between genes has a `q_value` only if its coupling changes.
"""

import networkx as nx
import numpy as np
import pandas as pd

from gnnrai.analysis import set_nouns, titles
from gnnrai.analysis.run import Run
from gnnrai.names import ALL
from gnnrai.stats.false_discoveries import SIGNIFICANT

MAX_NEIGHBOURS = 20
_NEIGHBOURS_PER_BIOMARKER = 2
_MOST_CHANGED_EDGES = 10
_SET_GROUP = "biodomain"
INTERACTION_KINDS = {"more than the sum": "synergy", "less than the sum": "redundancy"}
"""By a pair's `direction`."""
_TESTED_LINES = (
    "Solid lines have a q of 0.05 or less, and are as thick as their score: orange for synergy, blue for redundancy. "
    "Dashed lines are not significant."
)
_UNTESTED_LINES = "The lines are dotted because some pairs always rank first, even where none interacts."
UNTESTED_PAIRS = "No pair has been tested for significance."
_GENES = "Larger dots rank higher. Grey lines are links of the gene network that the model was given, not findings."
_GENES_WITH_CHANGES = (
    f"{_GENES} Thick purple lines join genes whose correlation changes with the outcome, at a q of 0.05 or less: "
    f"the first {_MOST_CHANGED_EDGES} at most."
)


def is_of_genes(graph: nx.Graph) -> bool:
    return all(group != _SET_GROUP for _, group in graph.nodes(data="group"))


def _on_circle(graph: nx.Graph) -> nx.Graph:
    for node, (x, y) in nx.circular_layout(graph).items():
        graph.nodes[node].update(x=round(float(x), 4), y=round(float(y), 4))
    return graph


def _in_modules(graph: nx.Graph) -> nx.Graph:
    """A copy in which closely linked genes follow each other. The module of the best-ranked gene comes first."""
    rank = dict(graph.nodes(data="rank"))
    links = nx.Graph(graph)
    links.remove_nodes_from([graph.graph.get("focus")])
    modules = nx.community.greedy_modularity_communities(links) if links.edges else [{gene} for gene in links]
    ordered = nx.Graph(**graph.graph)
    for module in sorted(modules, key=lambda genes: (len(genes) == 1, min(rank[gene] for gene in genes))):
        within = nx.Graph()
        within.add_nodes_from(sorted(module, key=rank.__getitem__))
        within.add_edges_from((a, b) for a, b in links.edges if a in module and b in module)
        ordered.add_nodes_from(nx.dfs_preorder_nodes(within))
    ordered.update(graph)
    return _on_circle(ordered)


def interaction_graph(run: Run, top: int | None = None) -> nx.Graph:
    """The `top` pairs of biodomains, or else the recurrent ones, and every significant pair.

    Every biodomain keeps its place on one circle, and grows with its significant pairs.
    """
    table = run.interactions()
    lines = _TESTED_LINES if table["q_value"].notna().any() else f"{UNTESTED_PAIRS} {_UNTESTED_LINES}"
    graph = nx.Graph(
        title=f"Interactions between {set_nouns.of_run(run)}s", caption=f"Numbers are the pairs' ranks. {lines}"
    )
    graph.add_nodes_from(sorted(run.separate_sets))
    is_leading = table["recurrent"].astype(bool) if top is None else table["rank"] <= top
    for row in table[is_leading | (table["q_value"] <= SIGNIFICANT)].itertuples():
        is_tested = not np.isnan(row.q_value)
        is_significant = bool(row.q_value <= SIGNIFICANT)
        verdict = f"q = {row.q_value:.2g}" if is_tested else "not tested"
        kind = INTERACTION_KINDS[row.direction]
        graph.add_edge(
            row.set_a,
            row.set_b,
            rank=int(row.rank),
            score=float(row.score),
            kind=kind,
            strength=float(row.score / (table["score"].max() or 1)) if is_significant else 0.0,
            label=str(row.rank),
            note=f"Rank {row.rank}, score {row.score:.2g}, {verdict}. Together: {row.direction} ({kind}).",
        )
        if is_tested:
            graph.edges[row.set_a, row.set_b]["significant"] = is_significant
    significant = {node: sum(edge.get("significant", False) for edge in graph[node].values()) for node in graph}
    most = max([1, *significant.values()])
    for node, degree in graph.degree:
        note = f"{node}: in {degree} of the pairs shown"
        graph.nodes[node].update(size=significant[node] / most, degree=degree, group=_SET_GROUP, note=note)
    return _on_circle(graph)


def _gene_graph(rows: pd.DataFrame, edges: pd.DataFrame, title: str) -> nx.Graph:
    graph = nx.Graph(title=title, caption=_GENES)
    rows = rows.dropna(subset="direction").fillna({"score": 0})
    sizes = rows["priority"].fillna(rows["score"]).clip(1e-9)
    for row, size in zip(rows.itertuples(), sizes / sizes.max(), strict=True):
        note = f"{row.gene}: rank {row.rank}, {row.direction}"
        graph.add_node(
            row.gene, size=float(size), score=float(row.score), rank=int(row.rank), group=row.direction, note=note
        )
    for row in edges[edges["source"].isin(rows["gene"]) & edges["target"].isin(rows["gene"])].itertuples():
        graph.add_edge(row.source, row.target, weight=float(row.weight), strength=0.0, label="", note="")
    return graph


def neighbour_graph(run: Run, gene: str, layer: str, gene_set: str = ALL) -> nx.Graph:
    """One gene, which is the graph's `focus`, and its best-ranked neighbours."""
    own = run.biomarkers(gene_set, layer).loc[lambda rows: rows["gene"] == gene]
    around = run.neighbours(gene, layer, gene_set)
    rows = pd.concat([own, around.head(MAX_NEIGHBOURS)])
    graph = _gene_graph(rows, run.edges(gene_set, layer), f"{gene}: network neighbours")
    graph.graph["focus"] = gene
    if len(around) > MAX_NEIGHBOURS:
        graph.graph["caption"] = f"Only its {MAX_NEIGHBOURS} best-ranked neighbours are shown. {_GENES}"
    return _in_modules(graph)


def _changed_edges(run: Run, layer: str, genes: pd.Series) -> pd.DataFrame:
    pairs = run.pairs()
    is_in_layer = (pairs["layer_a"] == layer) & (pairs["layer_b"] == layer)
    is_among_genes = pairs["gene_a"].isin(genes) & pairs["gene_b"].isin(genes)
    return pairs[is_in_layer & is_among_genes & (pairs["q_value"] <= SIGNIFICANT)].head(_MOST_CHANGED_EDGES)


def _mark_changed(graph: nx.Graph, changed: pd.DataFrame) -> None:
    for row in changed.itertuples():
        if row.gene_a in graph and row.gene_b in graph:
            note = f"Their correlation changes with the outcome: q = {row.q_value:.2g}"
            graph.add_edge(row.gene_a, row.gene_b, q_value=float(row.q_value), strength=0.5, label="", note=note)
            graph.graph["caption"] = _GENES_WITH_CHANGES


def biomarker_graph(run: Run, gene_set: str, layer: str, top: int = 15) -> nx.Graph:
    """A biodomain's or pathway's top genes, each with its two best-ranked neighbours, and its most changed edges.

    A node's `is_top` tells the top genes from the others.
    """
    own = gene_set if gene_set in run.gene_sets() else ALL
    ranked = run.biomarkers(own, layer)
    edges = run.edges(own, layer)
    members = ranked if own == gene_set else run.pathway_genes(gene_set, layer)
    leading = members["gene"].head(top)
    links = pd.concat([edges, edges.rename(columns={"source": "target", "target": "source"})])
    around = links[links["source"].isin(leading)].merge(ranked, left_on="target", right_on="gene")
    around = around.sort_values("rank").groupby("source").head(_NEIGHBOURS_PER_BIOMARKER)["gene"]
    subject = "Top genes" if gene_set == ALL else f"Top genes of {titles.gene_set(gene_set)}"
    title = f"{subject} and their neighbours: {titles.layer(layer)}"
    changed = _changed_edges(run, layer, members["gene"])
    shown = [*leading, *around, *changed["gene_a"], *changed["gene_b"]]
    graph = _gene_graph(ranked[ranked["gene"].isin(shown)], edges, title)
    _mark_changed(graph, changed)
    nx.set_node_attributes(graph, {gene: gene in set(leading) for gene in graph}, "is_top")
    return _in_modules(graph)


def graphml(graph: nx.Graph, simulated: bool) -> str:
    """For Cytoscape."""
    marked = graph.copy()
    marked.graph["data"] = "simulated" if simulated else "measured"
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + "\n".join(nx.generate_graphml(marked, named_key_ids=True))


def edge_table(graph: nx.Graph) -> pd.DataFrame:
    return nx.to_pandas_edgelist(graph).drop(columns=["strength", "label", "note"], errors="ignore").sort_index(axis=1)


def drawn_table(graph: nx.Graph) -> pd.DataFrame:
    """A row for each node, then one for each edge."""
    nodes = pd.DataFrame([{"kind": "node", "source": name, **node} for name, node in graph.nodes(data=True)])
    parts = [nodes.drop(columns=["size", "note"], errors="ignore"), edge_table(graph).assign(kind="edge")]
    return pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)
