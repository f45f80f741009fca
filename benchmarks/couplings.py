"""Whether the default networks find changed couplings, as a Markdown table of docs/benchmarks.md.

Give it an empty workspace with GNNRAI_HOME.
"""

import argparse
import os
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from markdown_table import header, row

import gnnrai
from gnnrai.analysis.findings import headline
from gnnrai.jobs import queue
from gnnrai.jobs.choices import build_spec
from gnnrai.models.table import RIDGE
from gnnrai.names import LINEAR
from gnnrai.pipeline.pairs import changed_pairs
from gnnrai.sources import library
from gnnrai.sources.simulate import Simulation
from gnnrai.sources.simulate_couplings import simulate_couplings
from gnnrai.stats.false_discoveries import significant

FIRST_SEED = 500
HAZARD_RATIO = 10
FACTOR_GRAPH_GENES = 600
SHIFTED_GENES = 100


def graph_of(edges: pd.DataFrame, genes: list[str]) -> nx.DiGraph:
    graph = nx.DiGraph()
    graph.add_nodes_from(genes)
    inside = edges["source"].isin(genes) & edges["target"].isin(genes)
    graph.add_edges_from(edges.loc[inside, ["source", "target"]].itertuples(index=False))
    return graph


def autophagy() -> nx.DiGraph:
    genes = library.load(gnnrai.GeneSets, "ad-biodomains").sets["Autophagy"]
    return graph_of(library.load(gnnrai.Network, "pathway-commons-9").edges, list(genes))


def factors_and_targets() -> nx.DiGraph:
    """DoRothEA among its best-connected genes."""
    edges = library.load(gnnrai.Network, "dorothea").edges
    degrees = pd.concat([edges["source"], edges["target"]]).astype(str).value_counts().sort_index()
    return graph_of(edges, list(degrees.nlargest(FACTOR_GRAPH_GENES).index))


def priors(simulation: Simulation) -> dict:
    return {"gene_sets": simulation.gene_sets, "network": simulation.network}


def is_planted(pairs: pd.DataFrame, simulation: Simulation) -> np.ndarray:
    truth = set(map(frozenset, simulation.planted.to_numpy()))
    return np.array([frozenset(pair) in truth for pair in pairs[["gene_a", "gene_b"]].to_numpy()], bool)


def accuracy(title: str, graph: nx.DiGraph, hazard_ratio: float | None, cohorts: int, workers: int | None) -> None:
    values = []
    for seed in range(FIRST_SEED, FIRST_SEED + cohorts):
        simulation = simulate_couplings(graph, hazard_ratio=hazard_ratio, seed=seed)
        cohort = library.store_beside(simulation.cohort)
        run = gnnrai.train(cohort, workers=workers, **priors(simulation))
        shuffled = gnnrai.train(cohort, graph="shuffled", workers=workers, **priors(simulation))
        metric = run.task.summary_metric
        figures = headline(run)
        names = (metric, f"{LINEAR} {metric}", f"{RIDGE} {metric}")
        values.append([*(figures[name]["value"] for name in names), headline(shuffled)[metric]["value"]])
    row(title, f"{len(graph):,} genes, {len(graph.edges):,} edges", *np.mean(values, axis=0))


def discoveries(title: str, graph: nx.DiGraph, hazard_ratio: float | None, changed: int, cohorts: int) -> None:
    """The test of edges needs no trained model, so these runs are only planned."""
    leading = []
    false_shares = []
    for seed in range(FIRST_SEED, FIRST_SEED + cohorts):
        simulation = simulate_couplings(
            graph, changed=changed, shifted=SHIFTED_GENES, hazard_ratio=hazard_ratio, seed=seed
        )
        spec = build_spec(library.store_beside(simulation.cohort), **priors(simulation))
        run = queue.submit_new(spec, "planned")
        pairs = changed_pairs(run, run.cohort())
        leading.append(is_planted(pairs.head(changed), simulation).sum() / max(1, changed))
        is_true = is_planted(significant(pairs), simulation)
        false_shares.append((~is_true).sum() / max(1, len(is_true)))
    error = np.std(false_shares) / np.sqrt(cohorts)
    row(title, changed, np.mean(leading) if changed else "", f"{np.mean(false_shares):.3f} ± {error:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mirror", type=Path, help="holds the catalogue's files")
    parser.add_argument("--trained", type=int, default=4, help="cohorts to train on, for each model")
    parser.add_argument("--tested", type=int, default=60, help="cohorts whose edges are tested, for each row")
    parser.add_argument("--workers", type=int, help="by default, one per core")
    arguments = parser.parse_args()
    os.environ["GNNRAI_MIRROR"] = str(arguments.mirror)
    scenarios = [
        ("GNNRAI, classes", autophagy(), None),
        ("Multilevel-GNN, survival", factors_and_targets(), HAZARD_RATIO),
    ]

    header("AUC", "Graph", "GNN", "Linear model", "Ridge", "GNN, shuffled graph")
    for title, graph, hazard_ratio in scenarios:
        accuracy(title, graph, hazard_ratio, arguments.trained, arguments.workers)
    header("Edges", "Changed", "Share of them that lead the list", "False share at q ≤ 0.05")
    for title, graph, hazard_ratio in scenarios:
        for changed in (22, 0):
            discoveries(title, graph, hazard_ratio, changed, arguments.tested)


if __name__ == "__main__":
    main()
