"""A cohort in which some edges of a given network lose their coupling, and no gene's mean need change."""

import networkx as nx
import numpy as np
import pandas as pd

from gnnrai.data.cohort import About, Cohort
from gnnrai.data.design import Design
from gnnrai.data.priors import GeneSets, Network
from gnnrai.data.tasks.survival import at_horizon
from gnnrai.data.tasks.survival_columns import EVENT, TIME
from gnnrai.sources.simulate import Simulation, invented_genes, invented_ids, unweighted_edges

_HORIZON_MONTHS = 36
_GENES_PER_PATHWAY = 25


def simulate_couplings(
    graph: nx.Graph,
    samples: int = 300,
    *,
    changed: int = 22,
    coupling: float = 0.6,
    shifted: int = 0,
    hazard_ratio: float | None = None,
    seed: int = 0,
) -> Simulation:
    """Half of the samples are cases. `planted` lists the changed edges as `gene_a` and `gene_b`.

    Along each `changed` edge, the target correlates with its source by `coupling` in controls, and not at all in cases.
    `shifted` genes differ in their means, by about one standard deviation. With a `hazard_ratio`, the classes are
    hidden, and the outcome is a survival time. The graph's genes get invented names.
    """
    rng = np.random.default_rng(seed)
    name = f"couplings-{seed}"
    genes = invented_genes(len(graph), rng)
    graph = nx.relabel_nodes(graph, dict(zip(graph, genes, strict=True)))
    edges = np.array(graph.edges)
    is_case = rng.permutation(samples) % 2 == 1
    values = pd.DataFrame(rng.normal(size=(samples, len(genes))), invented_ids(samples), genes)
    planted = _separate_targets(rng.permutation(edges), changed)
    for source, target in planted:
        coupled = coupling * values[source] + np.sqrt(1 - coupling**2) * values[target]
        values[target] = values[target].where(is_case, coupled)
    values[rng.choice(genes, shifted, replace=False)] += np.outer(is_case, rng.normal(size=shifted))

    if hazard_ratio:
        death = rng.exponential(_HORIZON_MONTHS / hazard_ratio ** (is_case - 0.5))
        follow_up = rng.uniform(6, 150, samples)
        sheet = pd.DataFrame({TIME: np.minimum(death, follow_up), EVENT: 1.0 * (death <= follow_up)}, values.index)
        sheet, design = at_horizon(sheet, Design(), _HORIZON_MONTHS)
        starts = range(0, len(genes), _GENES_PER_PATHWAY)
        sets = {
            f"Pathway {number}": genes[start : start + _GENES_PER_PATHWAY] for number, start in enumerate(starts, 1)
        }
    else:
        sheet = pd.DataFrame({"diagnosis": np.where(is_case, "case", "control")}, values.index)
        design = Design(label="diagnosis", classes=("control", "case"))
        sets = {"Graph": genes}
    gene_sets = GeneSets(f"{name}-sets", sets)
    network = Network(f"{name}-network", unweighted_edges(edges))
    about = About(simulated=True, gene_sets=gene_sets.name, network=network.name)
    cohort = Cohort(name, {"mrna": values.astype("float32")}, sheet, design, about)
    return Simulation(cohort, gene_sets, network, pd.DataFrame(planted, columns=["gene_a", "gene_b"]))


def _separate_targets(edges: np.ndarray, count: int) -> list[tuple[str, str]]:
    """The first edges that share no gene, so that no other pair is coupled through them."""
    chosen: list[tuple[str, str]] = []
    taken: set[str] = set()
    for source, target in edges:
        if len(chosen) < count and source != target and taken.isdisjoint((source, target)):
            chosen.append((source, target))
            taken.update((source, target))
    return chosen
