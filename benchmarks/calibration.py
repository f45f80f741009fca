"""Do the q-values hold, and how much do they find? Lists, trains and permutes many simulated cohorts.

Finished runs in the workspace are reused, so give it an empty one with GNNRAI_HOME.
"""

import argparse
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import torch
from list_calibration import gene_lists

import gnnrai
from gnnrai.jobs.queue import DEFAULT_PERMUTATIONS
from gnnrai.pipeline.interactions import second_stages
from gnnrai.sources.simulate import Simulation
from gnnrai.stats.false_discoveries import SIGNIFICANT, q_values

Scenarios = dict[str, dict[str, Any]]
"""By title, the arguments of `simulate_genes` and, unless it is GNNRAI, the `model` to train."""

SIGNAL: Scenarios = {
    "5% planted, strong": {"planted": 10, "effect": 0.8},
    "15% planted, weak": {"planted": 30, "effect": 0.4},
    "half planted, strong": {"planted": 100, "effect": 0.8},
    "half planted, weak": {"planted": 100, "effect": 0.35},
    "correlated genes, two sets": {"correlation": 0.5, "sets": 2},
    "hubs": {"hubs": True},
    "one case in five": {"case_share": 0.2, "effect": 0.7},
    "survival": {"survival": True, "effect": 0.9},
    "survival, Multilevel-GNN": {"survival": True, "effect": 0.9, "sets": 20, "model": "multilevel"},
}
NULL: Scenarios = {
    "no signal": {},
    "no signal, correlated genes": {"correlation": 0.5},
    "a confounder's signal only": {"confounding": 0.8},
    "no signal, survival, Multilevel-GNN": {"survival": True, "sets": 10, "model": "multilevel"},
}
SIGNAL_SEEDS = 3
NULL_SEEDS = 6
PLANTED_SEEDS = 10
ADDITIVE_SEEDS = 20
PERMUTATIONS = DEFAULT_PERMUTATIONS["default"]
UNAFFECTED_BIODOMAINS = ["Myelination", "Autophagy", "Tau Homeostasis"]


def train(simulation: Simulation, **choices: Any) -> gnnrai.Run:
    """The q-values use one seed per fold whatever the ensemble's size, so one is enough here."""
    return gnnrai.train(
        simulation.cohort,
        simulation.cohort.name,
        gene_sets=simulation.gene_sets,
        network=simulation.network,
        ensemble=1,
        **choices,
    )


def gene_results(scenarios: Scenarios, seeds: int, **sizes: Any) -> Iterator[dict[str, Any]]:
    """A row for each simulated cohort."""
    for number, (scenario, options) in enumerate(scenarios.items()):
        design = options | sizes
        model = design.pop("model", "gnnrai")
        for repeat in range(seeds):
            seed = 1000 * seeds + 100 * number + repeat
            simulation = gnnrai.simulate_genes(seed=seed, name=f"{scenario} {repeat}", **design)
            table = train(simulation, model=model, permutations=PERMUTATIONS).biomarkers()
            is_hit = table["permutation_q"] <= SIGNIFICANT
            is_planted = table["gene"].isin(simulation.planted["gene"])
            planted = max(1, len(simulation.planted))
            yield {
                "scenario": scenario,
                "any hit": is_hit.any(),
                "false share": (is_hit & ~is_planted).sum() / max(1, is_hit.sum()),
                "recall": (is_hit & is_planted).sum() / planted,
                "plain recall": ((table["plain_q"] <= SIGNIFICANT) & is_planted).sum() / planted,
            }


def signal() -> None:
    results = pd.DataFrame(gene_results(SIGNAL, SIGNAL_SEEDS)).drop(columns="any hit")
    print(results.groupby("scenario", sort=False).mean().round(3).to_string())
    print(f"Mean false share over {len(results)} cohorts: {results['false share'].mean():.3f}", flush=True)


def null() -> None:
    results = pd.DataFrame(gene_results(NULL, NULL_SEEDS, planted=0, samples=96, genes=100))
    counts = results.groupby("scenario", sort=False)["any hit"].agg(["sum", "count"])
    print(counts.to_string(), flush=True)


def interactions() -> None:
    found = sum(finds_planted_interactions(seed) for seed in range(PLANTED_SEEDS))
    print(f"Both planted interactions rank in the top three of 28 in {found} of {PLANTED_SEEDS} cohorts.", flush=True)
    misled = sum(finds_false_interaction(seed) for seed in range(ADDITIVE_SEEDS))
    print(f"With an additive truth, {misled} of {ADDITIVE_SEEDS} cohorts have any significant interaction.")


def finds_planted_interactions(seed: int) -> bool:
    simulation = gnnrai.simulate_alzheimers(400, seed=seed, name=f"interacting {seed}")
    affected = simulation.planted["gene_set"].unique()
    run = train(simulation, layers=["mrna"], domains=[*affected, *UNAFFECTED_BIODOMAINS])
    found = run.interactions().head(3).merge(simulation.interactions)
    return len(found) == len(simulation.interactions)


def finds_false_interaction(seed: int) -> bool:
    """Runs only the permutation job's part for interactions, which needs no retraining of the genes' networks."""
    simulation = gnnrai.simulate_alzheimers(300, interaction=0, effect=0.6, seed=50 + seed, name=f"additive {seed}")
    run = train(simulation, layers=["mrna"], domains=list(simulation.planted["gene_set"].unique()))
    torch.set_num_threads(1)
    (stage,) = second_stages(run)
    rng = np.random.default_rng(0)
    under_null = np.array([stage.statistics(rng) for _ in range(PERMUTATIONS)])
    q = q_values(stage.statistics(None), under_null)
    return bool((q <= SIGNIFICANT).any())


PARTS = {"lists": gene_lists, "signal": signal, "null": null, "interactions": interactions}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS), help="the parts to run")
    start = time.monotonic()
    for part in parser.parse_args().only:
        PARTS[part]()
    print(f"{(time.monotonic() - start) / 60:.0f} minutes")


if __name__ == "__main__":
    main()
