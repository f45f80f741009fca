"""Which part of a model earned its score: three nested models on the same folds, and each step between them."""

from itertools import pairwise

import pandas as pd

from gnnrai.analysis import titles
from gnnrai.analysis.metrics import evaluate
from gnnrai.analysis.run import Run
from gnnrai.models.table import RIDGE
from gnnrai.names import ALL, LINEAR

MEANING = (
    "Each model builds on the one before it. Ridge regression knows no graph. The graph-guided linear model may smooth "
    "over the graph and favour strong genes. The GNN adds changed couplings along edges, and its trained layers."
)
_COLUMNS = ["step", "measure", "before", "after", "change", "change_low", "change_high"]


def steps(run: Run, gene_set: str = ALL, metric: str | None = None) -> pd.DataFrame:
    """Each step's change in the metric, with its paired 95% interval. A run has only the steps that it scored."""
    metric = metric or run.task.comparison_metric
    predictions = dict(list(run.predictions(gene_set).groupby("model")))
    nested = [model for model in dict.fromkeys([RIDGE, LINEAR, run.spec.model]) if model in predictions]
    rows = []
    for before, after in pairwise([] if run.method.is_locked else nested):
        both = pd.concat([predictions[after], predictions[before]])
        table = evaluate(both, run.samples, run.manifest.design).set_index(["model", "metric"])
        gain = (after, f"{metric}_minus_{before}")
        if gain in table.index:
            values = [table.at[(model, metric), "value"] for model in (before, after)]
            step = f"{titles.model(before)} to {titles.in_sentence(titles.model(after))}"
            rows.append(
                (step, run.task.metrics[metric].title, *values, *table.loc[gain, ["value", "ci_low", "ci_high"]])
            )
    return pd.DataFrame(rows, columns=_COLUMNS)
