"""Are null gene sets of any size called equally rarely? Do the risk groups' and a replication's p-values hold?

Where R and limma are installed, camera and fry test the same sets.
"""

import argparse
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import scipy
import torch
from markdown_table import header, row

import gnnrai
from gnnrai.analysis.gene_sets import TestedLayer, set_rows
from gnnrai.analysis.gene_tests import feature_tests
from gnnrai.data.design import Design
from gnnrai.models.folds import assign_folds
from gnnrai.models.permutation import permuted
from gnnrai.names import ALL
from gnnrai.pipeline.fit_inputs import fit_inputs
from gnnrai.stats.log_rank import cross_validation_inflation, log_rank, martingale_residuals
from gnnrai.stats.replication import agreement

DESIGN = Design(label="diagnosis", classes=("control", "case"))
SAMPLES = 60
GENES = 5000
SIZES = (5, 20, 100, 400)
CORRELATION = 0.3
COHORTS = 100
LEVELS = (0.05, 0.01)
LIMMA = """
suppressMessages(library(limma))
values <- t(as.matrix(read.csv("values.csv", row.names = 1)))
design <- model.matrix(~ rep(0:1, length.out = ncol(values)))
members <- read.csv("sets.csv")
sets <- split(members$gene, members$set)
p <- function(table) table[names(sets), "PValue"]
write.csv(data.frame(
    camera = p(camera(values, sets, design)),
    estimating = p(camera(values, sets, design, inter.gene.cor = NA)),
    fry = p(fry(values, sets, design)),
    row.names = names(sets)), "answers.csv")
"""
LIMMA_TITLES = {"camera": "camera", "estimating": "camera, correlation estimated", "fry": "fry"}


def sheet_of(samples: int) -> pd.DataFrame:
    return pd.DataFrame({"diagnosis": np.resize(DESIGN.classes, samples)})


def cohort_with_sets(has_signal: bool, rng: np.random.Generator) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """Sets are named "KIND/SIZE". With signal, a fifth of the genes outside the null sets shift by 1 SD, either way."""
    values = rng.normal(size=(SAMPLES, GENES))
    is_case = np.arange(SAMPLES) % 2
    names = np.array([f"g{number}" for number in range(GENES)])
    places = {}
    start = 0
    for kind in ("independent", "co-expressed", "co-expressed both ways"):
        for size in SIZES:
            genes = np.arange(start, start + size)
            places[f"{kind}/{size}"] = genes
            start += size
            if kind != "independent":
                signs = rng.choice([-1, 1], size) if kind.endswith("both ways") else np.ones(size)
                shared = np.outer(rng.normal(size=SAMPLES), signs)
                values[:, genes] = np.sqrt(1 - CORRELATION) * values[:, genes] + np.sqrt(CORRELATION) * shared
    if has_signal:
        for kind, shifts in {"half up": [0.8, 0], "a third up and a third down": [0.8, -0.8, 0]}.items():
            for size in SIZES[1:3]:
                genes = np.arange(start, start + size)
                places[f"planted, {kind}/{size}"] = genes
                values[:, genes] += np.outer(is_case, np.resize(shifts, size))
                start += size
        values[:, start:] += np.outer(is_case, rng.choice([-1, 0, 1], GENES - start, p=[0.1, 0.8, 0.1]))
    places |= {f"drawn at random/{size}": rng.choice(GENES, size, replace=False) for size in SIZES}
    return pd.DataFrame(values, columns=names), {name: list(names[genes]) for name, genes in places.items()}


def limma_p_values(values: pd.DataFrame, sets: dict[str, list[str]]) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        values.round(3).to_csv(folder / "values.csv")
        gnnrai.GeneSets("sets", sets).table().to_csv(folder / "sets.csv")
        subprocess.run(["Rscript", "-e", LIMMA], cwd=folder, check=True)
        return pd.read_csv(folder / "answers.csv", index_col=0).rename(columns=LIMMA_TITLES)


def set_p_values(has_signal: bool, seed: int, with_limma: bool) -> pd.DataFrame:
    values, sets = cohort_with_sets(has_signal, np.random.default_rng([seed, has_signal]))
    tests = feature_tests(values, sheet_of(SAMPLES), DESIGN)
    rows = pd.DataFrame(set_rows(TestedLayer(values.columns, tests), sets, DESIGN.task.words))
    table = rows.set_index("pathway")[["p_value"]].rename(columns={"p_value": "gnnrai"})
    hits = values.columns[tests.p_values < 0.05]
    table["counting hits"] = [
        scipy.stats.hypergeom.sf(hits.isin(sets[name]).sum() - 1, GENES, len(sets[name]), len(hits))
        for name in table.index
    ]
    return table.join(limma_p_values(values, sets)) if with_limma else table


def null_sets() -> None:
    with_limma = shutil.which("Rscript") is not None
    for has_signal in (False, True):
        p_values = pd.concat(set_p_values(has_signal, seed, with_limma) for seed in range(COHORTS))
        called = (p_values <= 0.05).groupby(level=0, sort=False).mean()
        header("Set, among genes with effects" if has_signal else "Set, with no effect anywhere", "Genes", *called)
        for name, shares in called.iterrows():
            row(*str(name).split("/"), *shares)


Scorer = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""From the training values, their martingale residuals and the held-out values, to the held-out risks."""


def all_genes(training: np.ndarray, residuals: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    return held_out @ (residuals @ training)


def best_gene(training: np.ndarray, residuals: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    weights = residuals @ training
    best = np.abs(weights).argmax()
    return np.sign(weights[best]) * held_out[:, best]


def nearest_patient(training: np.ndarray, residuals: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    return residuals[scipy.spatial.distance.cdist(held_out, training).argmin(1)]


Study = tuple[np.ndarray, np.ndarray, np.ndarray, int]
"""Held-out risks, times and events, and the number of folds."""


def simple_studies(scorer: Scorer, genes: int, folds: int, repeats: int) -> Iterator[Study]:
    rng = np.random.default_rng(0)
    for _ in range(2000):
        values = rng.normal(size=(100, genes))
        times = rng.exponential(size=100)
        events = rng.random(100) < 0.6
        risk = np.zeros(100)
        for _ in range(repeats):
            assignment = rng.permutation(100) % folds
            for fold in range(folds):
                training = assignment != fold
                residuals = martingale_residuals(times[training], events[training])
                risk[~training] += scorer(values[training], residuals, values[~training])
        yield risk, times, events, folds


def product_studies(model: str, count: int) -> Iterator[Study]:
    """A run's own fits, trained again for each of many shuffled outcomes."""
    made = gnnrai.simulate_genes(100, 60, planted=0, survival=True, correlation=0.3, sets=6)
    run = gnnrai.train(made.cohort, model=model, gene_sets=made.gene_sets, network=made.network, ensemble=1, workers=1)
    torch.set_num_threads(1)
    design = run.manifest.design
    inputs = fit_inputs(run, made.cohort, run.fits(ALL, model))
    rng = np.random.default_rng(0)
    for seed in range(count):
        samples = permuted(run.samples, design, rng)
        (folds,) = assign_folds(samples, design, run.spec.folds, 1, seed)
        fits = [replace(fit, samples=samples, training=folds != fold) for fold, fit in enumerate(inputs)]
        logits = np.array([result.logits[ALL] for result in run.method.load().fit(fits)])
        risk = run.task.score_columns(logits[folds, np.arange(len(folds))])["score"]
        yield risk, samples["time_months"].to_numpy(), samples["event"].to_numpy() == 1, run.spec.folds


def risk_groups() -> None:
    scenarios = {
        "All of 200 genes, 5 folds": simple_studies(all_genes, 200, 5, 1),
        "All of 200 genes, 10 folds, 3 repeats": simple_studies(all_genes, 200, 10, 3),
        "All of 3 genes, 5 folds": simple_studies(all_genes, 3, 5, 1),
        "The best of 200 genes, 5 folds": simple_studies(best_gene, 200, 5, 1),
        "The best of 200 genes, 10 folds": simple_studies(best_gene, 200, 10, 1),
        "The best of 200 genes, 20 folds": simple_studies(best_gene, 200, 20, 1),
        "The nearest patient, 5 folds": simple_studies(nearest_patient, 20, 5, 1),
        "The linear model": product_studies("linear", 300),
        "Multilevel-GNN": product_studies("multilevel", 150),
    }
    header("Risk from", "Studies", *(f"{test} p ≤ {level}" for level in LEVELS for test in ("Plain", "Our")))
    for title, studies in scenarios.items():
        p_values = np.array([risk_p_values(*study) for study in studies])
        row(title, len(p_values), *(share for level in LEVELS for share in (p_values <= level).mean(0)))


def risk_p_values(risk: np.ndarray, times: np.ndarray, events: np.ndarray, folds: int) -> list[float]:
    """Plain, and allowing for cross-validation. Groups in the wrong order are no finding."""
    groups = (risk > np.median(risk)).astype(float)
    if martingale_residuals(times, events) @ groups <= 0:
        return [1, 1]
    inflations = (1, cross_validation_inflation(folds))
    return [log_rank(groups[:, None], times, events, inflation=inflation)[0] for inflation in inflations]


def replication() -> None:
    """Fifty listed genes, none of which has an effect in 40 new samples."""
    header("Correlation of the listed genes", "Coin tosses", "Our sign test", "Our joint test")
    rng = np.random.default_rng(0)
    for correlation in (0, 0.1, 0.5):
        p_values = []
        for _ in range(500):
            shared = np.sqrt(correlation) * rng.normal(size=(40, 1))
            values = pd.DataFrame(shared + np.sqrt(1 - correlation) * rng.normal(size=(40, 50)))
            tests = feature_tests(values, sheet_of(40), DESIGN)
            found = agreement(np.ones(50), tests.z[0], tests.residuals, tests.residual_freedom)
            p_values.append([scipy.stats.binom.sf(found.agreeing - 1, 50, 0.5), found.sign_p, found.p_value])
        row(correlation, *(np.array(p_values) <= 0.05).mean(0))


PARTS = {"sets": null_sets, "risk": risk_groups, "replication": replication}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS), help="the parts to run")
    for part in parser.parse_args().only:
        PARTS[part]()


if __name__ == "__main__":
    main()
