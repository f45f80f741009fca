"""Findings about pairs, in plain words: changed edges, links between top genes, and gene sets that act together."""

import networkx as nx
import pandas as pd

from gnnrai.analysis.run import Run
from gnnrai.data.layer_kinds import layer_title
from gnnrai.errors import counted, some
from gnnrai.stats.false_discoveries import significant


def changed(run: Run) -> pd.DataFrame:
    return significant(run.pairs())


def title(pair: pd.Series) -> str:
    """Of a row of `Run.pairs`."""
    if pair["layer_a"] == pair["layer_b"]:
        return f"{pair['gene_a']} with {pair['gene_b']}"
    owner = "its" if pair["gene_a"] == pair["gene_b"] else f"{pair['gene_b']}'s"
    return f"{pair['gene_a']}'s {layer_title(pair['layer_a'])} with {owner} {layer_title(pair['layer_b'])}"


def summary(run: Run) -> str:
    """For a run that has tested some edge."""
    tested = counted(run.pairs().at[0, "edges_tested"], "edge")
    titles = [title(pair) for _, pair in changed(run).iterrows()]
    if not titles:
        return f"Of {tested}, none changes its coupling, at a false-discovery rate of 5%."
    count = f"Of {tested}, the coupling changes along {len(titles):,}"
    return f"{count}, at a false-discovery rate of 5%: {some(titles, 3)}."


def linked_leaders(graph: nx.Graph) -> str:
    """Of a `networks.biomarker_graph`."""
    leaders = graph.subgraph(gene for gene, is_top in graph.nodes(data="is_top") if is_top)
    linked = sorted(set(leaders) - set(nx.isolates(leaders)), key=lambda gene: graph.nodes[gene]["rank"])
    top = f"the top {counted(len(leaders), 'gene')}"
    if not linked:
        return f"None of {top} is linked directly to another of them in the gene network."
    return f"{len(linked)} of {top} are linked directly to another of them in the gene network: {some(linked, 6)}."


def leading_pair(run: Run) -> str:
    """For a run whose interactions have not been tested."""
    pair = run.interactions().sort_values("rank").iloc[0]
    return (
        f"{pair['set_a']} with {pair['set_b']} ranks first: their joint effect is {pair['direction']}. "
        "Some pair always ranks first, and none has been tested for significance yet."
    )
