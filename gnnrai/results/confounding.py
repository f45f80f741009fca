"""Whether a declared sample column, such as age or site, goes with the outcome."""

import numpy as np
import pandas as pd
from scipy import stats

from gnnrai.data.cohort import SAMPLE_ID, is_number
from gnnrai.data.design import Design
from gnnrai.results.metrics import evaluate, score_columns
from gnnrai.training.fit_baselines import column_logits

SIGNIFICANCE = 0.01


def confounders(samples: pd.DataFrame, design: Design, folds: np.ndarray) -> pd.DataFrame:
    """Each declared column's own held-out AUC on the run's folds, and a test of its link with the outcome."""
    rows = []
    for name in design.possible_confounders:
        if samples[name].nunique() > 1:
            metrics = evaluate(_predict_from(name, samples, design, folds), samples, design).set_index("metric")
            p_value = _association(name, samples, design)
            auc = metrics.loc["auc", ["value", "ci_low", "ci_high"]]
            rows.append((name, *auc, p_value, p_value < SIGNIFICANCE, name in design.adjust_for))
    return pd.DataFrame(rows, columns=["column", "auc", "ci_low", "ci_high", "p_value", "confounded", "adjusted"])


def _predict_from(name: str, samples: pd.DataFrame, design: Design, folds: np.ndarray) -> pd.DataFrame:
    parts = []
    for repeat, assignment in enumerate(folds):
        for held in (assignment == fold for fold in range(assignment.max() + 1)):
            scores = score_columns(column_logits([name], samples, design, ~held)[held], design)
            parts.append(pd.DataFrame({SAMPLE_ID: samples.index[held], "model": name, "repeat": repeat, **scores}))
    return pd.concat(parts)


def _association(name: str, samples: pd.DataFrame, design: Design) -> float:
    """Kruskal-Wallis for numbers, else chi-squared, on one sample drawn from each donor."""
    known = samples.dropna(subset=[name, design.label]).sample(frac=1, random_state=0)
    known = known[~pd.Series(design.donors(known)).duplicated().to_numpy()]
    column, labels = known[name], known[design.label]
    if column.nunique() < 2 or labels.nunique() < 2:
        return 1.0
    if is_number(column):
        return float(stats.kruskal(*(values for _, values in column.groupby(labels))).pvalue)
    return float(stats.chi2_contingency(pd.crosstab(column, labels)).pvalue)
