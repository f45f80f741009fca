"""The part of calibration.py that checks the gene list's q-values, among co-expressed modules. It trains nothing."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from markdown_table import header, row

from gnnrai.analysis.gene_tests import tested_values
from gnnrai.data.evidence import Evidence
from gnnrai.pipeline.gene_list import gene_list
from gnnrai.pipeline.gene_study import Study
from gnnrai.sources.simulate import Simulation
from gnnrai.sources.simulate_coexpression import simulate_coexpression
from gnnrai.stats.false_discoveries import SIGNIFICANT

SCENARIOS: dict[str, dict[str, Any]] = {
    "In modules": {},
    "In modules, correlation 0.7": {"correlation": 0.7},
    "In half of each module": {"affected_share": 0.5},
    "In modules, with mixed signs": {"mixed_signs": True},
    "In modules, 16 samples": {"samples": 16, "effect": 1.7},
    "In modules, survival": {"survival": True, "samples": 120, "effect": 1.0},
    "In modules, shuffled graph": {"graph": "shuffled"},
    "In modules, shuffled evidence": {"evidence": "shuffled"},
    "Scattered": {"scattered": True},
    "Scattered, shuffled graph": {"scattered": True, "graph": "shuffled"},
    "Scattered, shuffled evidence": {"scattered": True, "evidence": "shuffled"},
    "Scattered, true evidence": {"scattered": True, "evidence": "true"},
    "No effect": {"planted": 0},
    "No effect, correlation 0.7": {"planted": 0, "correlation": 0.7},
}
"""By title, the arguments of `simulate_coexpression`, and any `graph` or `evidence`. All share their seeds."""
SEEDS = range(5000, 5040)


def evidence_on(simulation: Simulation, is_shuffled: bool, seed: int) -> Evidence:
    """The z that an independent study of the same size would give."""
    rng = np.random.default_rng([seed, 1])
    values = simulation.cohort.layers["mrna"]
    effects = simulation.planted.set_index("gene")["effect"].reindex(values.columns, fill_value=0).to_numpy()
    z = rng.normal(effects * np.sqrt(len(values)) / 2)
    return Evidence("another study", pd.DataFrame({"": rng.permutation(z) if is_shuffled else z}, values.columns))


def counts(scenario: dict[str, Any], seed: int) -> dict[str, int]:
    """The true and false hits in one cohort, by our q-values and by limma's."""
    design = dict(scenario)
    graph = design.pop("graph", "given")
    evidence = design.pop("evidence", None)
    simulation = simulate_coexpression(seed=seed, **design)
    cohort = simulation.cohort
    values = [("mrna", tested_values(cohort, "mrna", cohort.samples))]
    study = Study(values, cohort.samples, cohort.design, simulation.network, graph=graph)
    if evidence:
        study = replace(study, evidence=[evidence_on(simulation, evidence == "shuffled", seed)])
    table, _ = gene_list(study)
    is_planted = table["gene"].isin(simulation.planted["gene"])
    found = {}
    for method, column in (("ours", "q_value"), ("limma", "plain_q")):
        is_hit = table[column] <= SIGNIFICANT
        found[f"{method} true"] = int((is_hit & is_planted).sum())
        found[f"{method} false"] = int((is_hit & ~is_planted).sum())
    return found


def false_shares(results: pd.DataFrame, method: str) -> str:
    """The mean over cohorts, which is the false-discovery rate, and in brackets the share of all cohorts' hits."""
    false = results[f"{method} false"]
    hits = false + results[f"{method} true"]
    rate = f"{(false / hits.clip(1)).mean():.3f}"
    return f"{rate} ({false.sum() / hits.sum():.3f})" if results[f"{method} true"].any() else rate


def gene_lists(scenarios: dict[str, dict[str, Any]] = SCENARIOS, seeds: range = SEEDS) -> None:
    header("True genes", "False share", "limma's", "True hits", "limma's", "Ratio")
    for title, scenario in scenarios.items():
        results = pd.DataFrame([counts(scenario, seed) for seed in seeds])
        ours = results["ours true"].mean()
        limma = results["limma true"].mean()
        ratio = f"{ours / limma:.2f}" if limma else ""
        row(title, false_shares(results, "ours"), false_shares(results, "limma"), f"{ours:.1f}", f"{limma:.1f}", ratio)


if __name__ == "__main__":
    gene_lists()
