"""Speed, against a per-sample PyTorch Geometric baseline in the same run, with peak memory.

It leaves its runs in the workspace, so give it an empty one with GNNRAI_HOME.
"""

import argparse
from dataclasses import replace
from typing import Any

import numpy as np
import page_latency
import pandas as pd
import per_model
from costs import Cost, measured
from markdown_table import header, row

import gnnrai
from gnnrai.sources.simulate import Simulation, random_graph

SMALL_BIODOMAINS = ["APP Metabolism", "Myelination", "Oxidative Stress", "Tau Homeostasis"]
SCALING_GENES = 1500
SCALING_SIZES = [(400, 5000), (4000, 5000), (400, 50_000)]
"""Samples and edges. The others are compared with the first."""


def training_cost(simulation: Simulation, name: str, **options: Any) -> Cost:
    cohort = replace(simulation.cohort, name=name)
    with measured() as cost:
        gnnrai.train(cohort, name, gene_sets=simulation.gene_sets, network=simulation.network, **options)
    return cost


def epochs(script: str) -> None:
    header("Epoch, per model", "Stack", "Baseline, s", "gnnrai, s", "Ratio", "Peak GiB")
    for domain in per_model.load_baseline(script).SIZES:
        row(domain, per_model.fits_per_stack(script, domain), *per_model.compare_epochs(script, domain))


def gradients(script: str) -> None:
    header("Integrated gradients, per sample", "Captum, s", "gnnrai, s", "Ratio", "Peak GiB")
    for domain in ("tau", "endolysosome", "proteostasis"):
        row(domain, *per_model.compare_gradients(script, domain))


def workers(_script: str) -> None:
    simulation = gnnrai.simulate_alzheimers(full_size=True, name="workers")
    header("Workers", "Seconds", "Throughput", "Peak GiB")
    costs = []
    for count in (1, 2):
        cost = training_cost(simulation, f"{count} workers", workers=count, domains=SMALL_BIODOMAINS)
        costs.append(cost)
        row(count, cost.seconds, costs[0].seconds / cost.seconds, cost.gib)


def scaling(_script: str) -> None:
    header("Samples", "Edges", "Seconds", "Ratio", "Peak GiB")
    costs = []
    for samples, edges in SCALING_SIZES:
        simulation = simulation_of_size(samples, edges)
        cost = training_cost(simulation, simulation.cohort.name, ensemble=2)
        costs.append(cost)
        row(samples, edges, cost.seconds, cost.seconds / costs[0].seconds, cost.gib)


def simulation_of_size(samples: int, edges: int) -> Simulation:
    simulation = gnnrai.simulate_genes(samples, SCALING_GENES, name=f"{samples} by {edges}")
    genes = simulation.cohort.layers["mrna"].columns.to_numpy()
    pairs = random_graph(SCALING_GENES, edges, np.random.default_rng(0))
    table = pd.DataFrame(genes[pairs], columns=["source", "target"]).assign(weight=1.0)
    return replace(simulation, network=replace(simulation.network, edges=table))


def study(script: str) -> None:
    simulation = gnnrai.simulate_alzheimers(full_size=True, name="study")
    cost = training_cost(simulation, "study")
    epoch_seconds = per_model.compare_epochs(script, "proteostasis").their_seconds
    header("All 16 biodomains, 623 samples", "Seconds", "Baseline's Proteostasis epochs", "Peak GiB")
    row("Default settings", cost.seconds, cost.seconds / epoch_seconds, cost.gib)


def pages(_script: str) -> None:
    header("Page", "First visit, ms", "Median, ms", "95th percentile, ms")
    for cells in page_latency.measure():
        row(*cells)


PARTS = {part.__name__: part for part in (epochs, gradients, workers, scaling, study, pages)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline", help="the path of pyg_baseline.py")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS), help="the tables to write")
    arguments = parser.parse_args()
    for part in arguments.only:
        PARTS[part](arguments.baseline)


if __name__ == "__main__":
    main()
