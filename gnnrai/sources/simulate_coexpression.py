"""A cohort of co-expressed modules, most of which have nothing to do with the outcome, for checking gene lists."""

import numpy as np
import pandas as pd

from gnnrai.data.cohort import About, Cohort
from gnnrai.data.design import Design
from gnnrai.data.priors import GeneSets, Network
from gnnrai.data.tasks.survival import at_horizon
from gnnrai.data.tasks.survival_columns import EVENT, TIME
from gnnrai.sources.simulate import Simulation, invented_genes, invented_ids, unweighted_edges

_MODULE_SIZE = 20
_EDGES_WITHIN = 3
"""For each gene. Each also has one edge to a random gene."""
_HORIZON_MONTHS = 36


def simulate_coexpression(
    samples: int = 60,
    genes: int = 2000,
    *,
    planted: int = 100,
    effect: float = 0.8,
    correlation: float = 0.4,
    scattered: bool = False,
    affected_share: float = 1,
    mixed_signs: bool = False,
    survival: bool = False,
    seed: int = 0,
) -> Simulation:
    """Every gene is in a module of 20, within which genes have this `correlation` and most of their edges.

    The `planted` genes differ between the classes by `effect` standard deviations. They are `scattered`, or else make
    up the `affected_share` of some modules. A module's genes shift the same way, unless they have `mixed_signs`.
    """
    rng = np.random.default_rng(seed)
    names = np.array(invented_genes(genes, rng))
    positions = np.arange(genes)
    modules = positions // _MODULE_SIZE
    is_eligible = positions % _MODULE_SIZE < affected_share * _MODULE_SIZE
    chosen = rng.choice(genes, planted, replace=False) if scattered else positions[is_eligible][:planted]
    signs = rng.choice([-1, 1], genes)
    shifts = np.zeros(genes)
    shifts[chosen] = effect * signs[chosen if scattered or mixed_signs else modules[chosen]]

    is_case = rng.permutation(samples) % 2 == 1
    shared = rng.normal(size=(samples, modules[-1] + 1))[:, modules]
    values = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * rng.normal(size=(samples, genes))
    values += np.outer(is_case - 0.5, shifts)
    sheet = pd.DataFrame({"diagnosis": np.where(is_case, "case", "control")}, invented_ids(samples))
    design = Design(label="diagnosis", classes=("control", "case"))
    if survival:
        death = rng.exponential(np.where(is_case, 10, 80))
        follow_up = rng.uniform(6, 150, samples)
        times = pd.DataFrame({TIME: np.minimum(death, follow_up), EVENT: (death <= follow_up) * 1.0}, sheet.index)
        sheet, design = at_horizon(times, design, _HORIZON_MONTHS)

    sources = positions.repeat(_EDGES_WITHIN)
    within = (modules[sources] * _MODULE_SIZE + rng.integers(_MODULE_SIZE, size=len(sources))).clip(max=genes - 1)
    pairs = np.column_stack([np.append(sources, positions), np.append(within, rng.permutation(genes))])
    pairs = np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1), axis=0)
    name = f"coexpression-{seed}"
    gene_sets = GeneSets(f"{name}-sets", {"All": names.tolist()})
    network = Network(f"{name}-network", unweighted_edges(names[pairs]))
    about = About(simulated=True, gene_sets=gene_sets.name, network=network.name)
    cohort = Cohort(name, {"mrna": pd.DataFrame(values, sheet.index, names.tolist(), "float32")}, sheet, design, about)
    return Simulation(cohort, gene_sets, network, pd.DataFrame({"gene": names, "effect": shifts})[shifts != 0])
