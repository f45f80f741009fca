"""GNNRAI's `paper` preset beside ridge and the default, and its informative genes, for docs/benchmarks.md.

Finished runs in the workspace are reused, so give it an empty one with GNNRAI_HOME.
"""

import argparse
from dataclasses import replace
from typing import Any

import numpy as np
from accuracy import BIODOMAINS, PATHWAY_COMMONS, cell, lead_over
from markdown_table import header, row

import gnnrai
from gnnrai.analysis.findings import headline
from gnnrai.models.table import RIDGE
from gnnrai.names import NO_GENE_SETS

SMALLEST = ["Tau Homeostasis", "APP Metabolism", "Myelination", "Oxidative Stress"]
ON_BIODOMAINS = {"gene_sets": BIODOMAINS, "network": PATHWAY_COMMONS}
COHORTS: dict[str, dict[str, Any]] = {
    "rosmap-mogonet": {"gene_sets": NO_GENE_SETS, "network": PATHWAY_COMMONS},
    "uw-brain": ON_BIODOMAINS | {"domains": SMALLEST},
    "bader-csf": ON_BIODOMAINS | {"domains": SMALLEST},
}
PERMUTATIONS = 20
SEEDS = range(3)


def accuracy(workers: int | None) -> None:
    """The default gets the preset's genes, adjustment and folds. Nothing is tuned."""
    header("Cohort", "`paper`, AUC", "Ridge", "`paper` minus ridge", "`default`", "Accuracy: `paper`, ridge, `default`")
    for cohort, choices in COHORTS.items():
        paper = gnnrai.train(cohort, f"{cohort} paper", preset="paper", workers=workers, **choices)
        alike = paper.spec.model_dump(include={"adjust_for", "connect_genes"})
        default = gnnrai.train(cohort, f"{cohort} default", workers=workers, **choices, **alike)
        of_paper = headline(paper)
        of_default = headline(default)
        ridge = of_paper[f"{RIDGE} auc"]["value"]
        lead = cell(lead_over(paper, RIDGE, "auc"), "+")
        accuracies = (of_paper["accuracy"], of_paper[f"{RIDGE} accuracy"], of_default["accuracy"])
        accuracy_cell = ", ".join(f"{figure['value']:.2f}" for figure in accuracies)
        row(f"`{cohort}`", cell(of_paper["auc"]), f"{ridge:.3f}", lead, cell(of_default["auc"]), accuracy_cell)


def planted(workers: int | None) -> None:
    """A call is one gene in one sample."""
    header("Outcomes", "Seed", "Planted genes found, of 12", "Other genes", "False calls")
    for seed in SEEDS:
        made = gnnrai.simulate_genes(150, 120, planted=12, effect=0.8, hubs=True, seed=seed, name=f"planted {seed}")
        sheet = made.cohort.samples
        shuffled_sheet = sheet.assign(diagnosis=np.random.default_rng(seed).permutation(sheet["diagnosis"]))
        shuffled = replace(made.cohort, name=f"shuffled {seed}", samples=shuffled_sheet)
        for title, cohort in (("Real", made.cohort), ("Shuffled", shuffled)):
            choices: dict[str, Any] = {"gene_sets": NO_GENE_SETS, "network": made.network, "ensemble": 1}
            run = gnnrai.train(cohort, cohort.name, permutations=PERMUTATIONS, workers=workers, **choices)
            calls = gnnrai.rank_across([run])[f"samples in {run.name}"]
            is_planted = calls.index.isin(made.planted["gene"])
            row(title, seed, is_planted.sum(), (~is_planted).sum(), f"{calls[~is_planted].sum()} of {calls.sum()}")


def informative(workers: int | None) -> None:
    """The paper's table 2, from two cohorts."""
    choices: dict[str, Any] = ON_BIODOMAINS | {"domains": ["APP Metabolism", "Synapse"], "model": "linear"}
    runs = [
        gnnrai.train(cohort, cohort, permutations=PERMUTATIONS, workers=workers, **choices)
        for cohort in ("uw-brain", "bader-csf")
    ]
    header("Rank", "Gene", "Mean share", *(f"Samples in `{run.name}`" for run in runs))
    for gene, found in gnnrai.rank_across(runs).head(10).iterrows():
        counts = [int(found[f"samples in {run.name}"]) for run in runs]
        row(int(found["rank"]), gene, f"{found['mean_share']:.2f}", *counts)


def main() -> None:
    parts = {part.__name__: part for part in (accuracy, planted, informative)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    parts[arguments.part](arguments.workers)


if __name__ == "__main__":
    main()
