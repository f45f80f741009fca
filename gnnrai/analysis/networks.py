"""Results as networkx graphs with one stable layout, for pyvis, Plotly and GraphML alike.

Nodes have `x`, `y`, `size` (0 to 1), `group` and `note`. Edges have `strength` (0 to 1), `label` and `note`. An
edge between biodomains has a `kind`, and `significant` only if that pair was tested. Only a significant one has
any strength. An edge between genes has a `q_value` only if its coupling changes.
"""

import networkx as nx
import numpy as np
import pandas as pd

from gnnrai.analysis.run import Run
from gnnrai.names import ALL
from gnnrai.stats.false_discoveries import SIGNIFICANT

MAX_NEIGHBOURS = 20
_NEIGHBOURS_PER_BIOMARKER = 2
_MOST_CHANGED_EDGES = 10
INTERACTION_KINDS = {"more than the sum": "synergy", "less than the sum": "redundancy"}
"""By a pair's `direction`."""
_TESTED_LINES = (
    "Solid lines have a q of 0.05 or less, and are as thick as their score: orange for synergy, blue for redundancy. "
    "Dashed lines are not significant."
)
_UNTESTED_LINES = "So the lines are dotted: some pairs always rank first, even where none interacts."
UNTESTED_PAIRS = "No pair has been tested for significance."
_GENES = "Larger genes rank higher. Lines are edges of the first fold's graph: the model's input, not a finding."
_GENES_WITH_CHANGES = (
    "Larger genes rank higher. Thick purple lines are edges whose coupling changes with the outcome, at a q of 0.05 or "
    f"less: the first {_MOST_CHANGED_EDGES} at most. Grey lines are the model's input, not a finding."
)


def _place(graph: nx.Graph, places: dict[str, np.ndarray]) -> nx.Graph:
    for node, (x, y) in places.items():
        graph.nodes[node].update(x=round(float(x), 4), y=round(float(y), 4))
    return graph


def interaction_graph(run: Run, top: int | None = None) -> nx.Graph:
    """The `top` pairs of biodomains, or else the recurrent ones, and every significant pair.

    Every biodomain keeps its place on one circle, and grows with its significant pairs.
    """
    table = run.interactions()
    lines = _TESTED_LINES if table["q_value"].notna().any() else f"{UNTESTED_PAIRS} {_UNTESTED_LINES}"
    graph = nx.Graph(title="Interactions between biodomains", caption=f"Lines carry their rank. {lines}")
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
        note = f"{node}: {degree} shown"
        graph.nodes[node].update(size=significant[node] / most, degree=degree, group="biodomain", note=note)
    return _place(graph, nx.circular_layout(graph))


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
    """One gene amid its best-ranked neighbours."""
    own = run.biomarkers(gene_set, layer).loc[lambda rows: rows["gene"] == gene]
    around = run.neighbours(gene, layer, gene_set).head(MAX_NEIGHBOURS)
    graph = _gene_graph(pd.concat([own, around]), run.edges(gene_set, layer), f"{gene}: network neighbours")
    return _place(graph, nx.shell_layout(graph, [list(rows["gene"]) for rows in (own, around) if len(rows)]))


def _changed_edges(run: Run, layer: str, genes: pd.Series) -> pd.DataFrame:
    pairs = run.pairs()
    is_in_layer = (pairs["layer_a"] == layer) & (pairs["layer_b"] == layer)
    is_among_genes = pairs["gene_a"].isin(genes) & pairs["gene_b"].isin(genes)
    return pairs[is_in_layer & is_among_genes & (pairs["q_value"] <= SIGNIFICANT)].head(_MOST_CHANGED_EDGES)


def _mark_changed(graph: nx.Graph, changed: pd.DataFrame) -> None:
    for row in changed.itertuples():
        if row.gene_a in graph and row.gene_b in graph:
            note = f"Its coupling changes with the outcome: q = {row.q_value:.2g}"
            graph.add_edge(row.gene_a, row.gene_b, q_value=float(row.q_value), strength=0.5, label="", note=note)
            graph.graph["caption"] = _GENES_WITH_CHANGES


def biomarker_graph(run: Run, gene_set: str, layer: str, top: int = 15) -> nx.Graph:
    """A biodomain's or pathway's top genes, each with its two best-ranked neighbours, and its most changed edges."""
    own = gene_set if gene_set in run.gene_sets() else ALL
    ranked = run.biomarkers(own, layer)
    edges = run.edges(own, layer)
    members = ranked if own == gene_set else run.pathway_genes(gene_set, layer)
    leading = members["gene"].head(top)
    links = pd.concat([edges, edges.rename(columns={"source": "target", "target": "source"})])
    around = links[links["source"].isin(leading)].merge(ranked, left_on="target", right_on="gene")
    around = around.sort_values("rank").groupby("source").head(_NEIGHBOURS_PER_BIOMARKER)["gene"]
    title = f"Top {layer} genes" if gene_set == ALL else f"Top {layer} genes of {gene_set}"
    changed = _changed_edges(run, layer, members["gene"])
    shown = [*leading, *around, *changed["gene_a"], *changed["gene_b"]]
    graph = _gene_graph(ranked[ranked["gene"].isin(shown)], edges, title)
    _mark_changed(graph, changed)
    # Genes that no path joins are laid out as if three steps apart, which keeps them in view without crowding.
    steps = {node: dict.fromkeys(graph, 3) | dict(near) for node, near in nx.all_pairs_shortest_path_length(graph, 3)}
    return _place(graph, nx.kamada_kawai_layout(graph, steps) if len(graph) > 2 else nx.circular_layout(graph))


def graphml(graph: nx.Graph, simulated: bool) -> str:
    """For Cytoscape."""
    marked = graph.copy()
    marked.graph["data"] = "simulated" if simulated else "measured"
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + "\n".join(nx.generate_graphml(marked, named_key_ids=True))


def edge_table(graph: nx.Graph) -> pd.DataFrame:
    return nx.to_pandas_edgelist(graph).drop(columns=["strength", "label", "note"], errors="ignore").sort_index(axis=1)


def drawn_table(graph: nx.Graph) -> pd.DataFrame:
    """A row for each node, with its place, then one for each edge."""
    nodes = pd.DataFrame([{"kind": "node", "source": name, **node} for name, node in graph.nodes(data=True)])
    parts = [nodes.drop(columns=["size", "note"], errors="ignore"), edge_table(graph).assign(kind="edge")]
    return pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)
