"""How often a score is said to add to clinical columns: where it does not, and where it does.

    python benchmarks/added_value.py [--cohorts 400]

Each invented cohort has 120 people, an age that drives the outcome, and genes that follow age. A ridge regression, or
the best gene, gives pooled held-out scores. "Wald" is the usual test: the score's own p in the model is below 0.05.
"""

import argparse
from typing import NamedTuple

import numpy as np
import pandas as pd
from markdown_table import header, row

from gnnrai.analysis.clinical.model import ClinicalModel
from gnnrai.data.design import Design

PEOPLE = 120
DESIGNS = {
    "Classes": Design(label="y", classes=("control", "case")),
    "Survival": Design(kind="survival", label="time_months", horizon=12),
    "A number": Design(kind="number", label="y"),
}


class Setting(NamedTuple):
    """The genes follow age, and a second factor, by `loading`. That factor has an `effect` on the outcome."""

    genes: int
    folds: int
    loading: float = 0
    effect: float = 0
    picks_one: bool = False


SETTINGS = {
    "500 genes of noise, 3 folds": Setting(500, 3),
    "5 genes of noise, 10 folds": Setting(5, 10),
    "The best of 500 genes of noise, 10 folds": Setting(500, 10, picks_one=True),
    "The best of 500 genes of noise, 20 folds": Setting(500, 20, picks_one=True),
    "500 genes that follow age, 3 folds": Setting(500, 3, loading=0.3),
    "Genes that do add, 3 folds": Setting(500, 3, loading=0.3, effect=0.8),
}


def sheet(kind: str, risk: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    if kind == "classes":
        return pd.DataFrame({"y": np.where(risk + rng.logistic(size=PEOPLE) > 0, "case", "control")})
    if kind == "number":
        return pd.DataFrame({"y": risk + rng.normal(size=PEOPLE)})
    times = rng.exponential(15 * np.exp(-risk))
    ends = rng.exponential(30, PEOPLE)
    return pd.DataFrame({"time_months": np.minimum(times, ends), "event": (times <= ends).astype(float)})


def held_out_scores(genes: np.ndarray, responses: np.ndarray, folds: np.ndarray, picks_one: bool) -> np.ndarray:
    kernel = genes @ genes.T / genes.shape[1]
    scores = np.empty(PEOPLE)
    for fold in np.unique(folds):
        training = folds != fold
        centred = responses[training] - responses[training].mean()
        if picks_one:
            slopes = centred @ genes[training]
            best = np.abs(slopes).argmax()
            scores[~training] = slopes[best] * genes[~training, best]
        else:
            weights = np.linalg.solve(kernel[np.ix_(training, training)] + np.eye(training.sum()), centred)
            scores[~training] = kernel[np.ix_(~training, training)] @ weights
    return scores


def claims(design: Design, setting: Setting, seed: int) -> tuple[bool, bool]:
    rng = np.random.default_rng(seed)
    age, factor = rng.normal(size=(2, PEOPLE))
    genes = rng.normal(size=(PEOPLE, setting.genes))
    genes += setting.loading * np.outer(age, rng.normal(size=setting.genes))
    genes += setting.loading * np.outer(factor, rng.normal(size=setting.genes))
    samples = sheet(design.kind, 0.7 * age + setting.effect * factor, rng).assign(age=age)
    outcome = design.task.outcome(samples)
    folds = np.lexsort((rng.random(PEOPLE), outcome.strata(setting.folds))).argsort() % setting.folds
    scores = pd.Series(held_out_scores(genes, outcome.responses()[:, 0], folds, setting.picks_one))
    model = ClinicalModel(samples, design, scores, ["age"], folds=setting.folds)
    return model.adds, model.fit.p_values()[0] < 0.05


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=400)
    cohorts = parser.parse_args().cohorts
    header("Cohorts", *(f"{name}: gnnrai (Wald)" for name in DESIGNS))
    for title, setting in SETTINGS.items():
        cells = []
        for design in DESIGNS.values():
            ours, wald = np.mean([claims(design, setting, seed) for seed in range(cohorts)], axis=0)
            cells.append(f"{ours:.1%} ({wald:.1%})")
        row(title, *cells)


if __name__ == "__main__":
    main()
