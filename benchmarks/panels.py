"""Panels beside their whole models, under shuffled outcomes, and against the clock, as Markdown tables.

Finished runs in the workspace are reused, so give it an empty one with GNNRAI_HOME.
"""

import argparse
import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from accuracy import Benchmark, cell
from markdown_table import header, row

import gnnrai
from gnnrai.analysis.findings import headline
from gnnrai.analysis.panel import SINGLE_MARKER
from gnnrai.models.table import CLINICAL, MAIN_METHODS, PANEL

RUNS: dict[str, tuple[str, dict[str, Any]]] = {
    "bader-csf": ("bader-csf", {}),
    "bader-csf, a site held out": ("bader-csf", {"hold_out": "site"}),
    "tcga-lgg": ("tcga-lgg", {}),
    "tcga-kirc": ("tcga-kirc", {}),
    "uw-brain": ("uw-brain", {}),
    "labor-onset": ("labor-onset", {}),
    "breast-subtypes": ("breast-subtypes", {}),
}


def source_run(benchmark: Benchmark, name: str, arguments: argparse.Namespace) -> gnnrai.Run:
    cohort, choices = RUNS[name]
    return benchmark.train(cohort, name, model=arguments.model, **choices)


def accuracy(benchmark: Benchmark, arguments: argparse.Namespace) -> None:
    header("Run", "Measure", "Ten markers", "Whole model", "Difference", "Best single marker", "Clinical columns")
    for name in arguments.runs:
        source = source_run(benchmark, name, arguments)
        panel = gnnrai.panel(source, f"{name} panel")
        figures = headline(panel)
        metric = panel.task.comparison_metric
        others = [figures.get(f"{source.spec.model} {metric}"), panel.figure_of(SINGLE_MARKER, metric)]
        others.append(figures.get(f"{CLINICAL} {metric}"))
        whole, single, clinical = ("" if other is None else f"{other['value']:.3f}" for other in others)
        difference = cell(figures[f"{metric}_minus_{source.spec.model}"], "+")
        row(name, panel.task.metrics[metric].title, cell(figures[metric]), whole, difference, single, clinical)


def shuffled(benchmark: Benchmark, arguments: argparse.Namespace) -> None:
    """A panel takes only folds and baselines from its source, so a linear model of a few proteins serves."""
    cohort = gnnrai.load_cohort("bader-csf")
    proteins = list(cohort.layers["protein"])
    few = gnnrai.GeneSets("a few", {"A few": proteins[:20]})
    curves = []
    found = 0
    for seed in range(arguments.shuffles):
        diagnoses = np.random.default_rng(seed).permutation(cohort.samples["diagnosis"])
        noise = replace(cohort, name=f"shuffled {seed}", samples=cohort.samples.assign(diagnosis=diagnoses))
        source = gnnrai.train(noise, noise.name, model="linear", gene_sets=few, workers=benchmark.workers)
        panel = gnnrai.panel(source, f"{noise.name} panel", candidates=proteins)
        sizes = panel.sizes()
        curves.append(sizes[(sizes["model"] == PANEL) & (sizes["metric"] == "auc")].set_index("size")["value"])
        found += panel.is_found
    means = pd.concat(curves, axis=1).mean(axis=1)
    header("Shuffles of bader-csf", "Lowest mean AUC of any size", "Highest", "Panels found")
    row(arguments.shuffles, f"{means.min():.3f}", f"{means.max():.3f}", found)


def speed(benchmark: Benchmark, arguments: argparse.Namespace) -> None:
    """The whole command, with Python's start."""
    source = source_run(benchmark, "bader-csf", arguments)
    name = f"timed {time.time():.0f}"
    before = os.times()
    subprocess.run(
        [sys.executable, "-m", "gnnrai", "panel", source.name, "--name", name], check=True, capture_output=True
    )
    after = os.times()
    used = after.children_user + after.children_system - before.children_user - before.children_system
    header("gnnrai panel", "Seconds", "CPU seconds")
    row(source.name, after.elapsed - before.elapsed, used)


PARTS = {"accuracy": accuracy, "shuffled": shuffled, "speed": speed}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds mirror/ (the catalogue's files), cohorts/ and priors/")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS), help="the tables to write")
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=list(RUNS), help="the rows of the first table")
    parser.add_argument("--model", choices=MAIN_METHODS, help="the whole model; by default, each cohort's usual one")
    parser.add_argument("--shuffles", type=int, default=20)
    parser.add_argument("--workers", type=int, help="by default, one per core")
    arguments = parser.parse_args()
    os.environ["GNNRAI_MIRROR"] = str(arguments.data / "mirror")
    benchmark = Benchmark(arguments.data, (), arguments.workers)
    for part in arguments.only:
        PARTS[part](benchmark, arguments)


if __name__ == "__main__":
    main()
