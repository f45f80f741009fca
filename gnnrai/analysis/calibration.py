"""Whether held-out scores mean what they say: predicted against observed, in groups of similar score."""

import numpy as np
import pandas as pd
import scipy

from gnnrai.analysis.run import Run
from gnnrai.data.tasks.task import CalibrationPoint
from gnnrai.names import ALL, SAMPLE_ID

_GROUPS = 5
_LEAST_PER_GROUP = 10


def calibration(run: Run, gene_set: str = ALL, layer: str = ALL) -> pd.DataFrame:
    """For the first repeat: the mean `predicted` value, and the `observed` one with its interval.

    There is a row for each model and group and, with more than two classes, for each `class`.
    """
    task = run.task
    targets = task.words.targets
    predictions = run.predictions(gene_set, layer)
    table = []
    for model, rows in predictions[predictions["repeat"] == 0].groupby("model", sort=False):
        outcomes = task.outcome(run.samples.loc[rows[SAMPLE_ID]]).one_by_one()
        by_target = task.scores(rows)[:, -len(targets) :].T
        for target, outcome, scores in zip(targets, outcomes, by_target, strict=True):
            for members in score_groups(scores):
                table.append((model, target, *task.calibration_point(scores, outcome, members), members.sum()))
    result = pd.DataFrame(table, columns=["model", "class", *CalibrationPoint._fields, "samples"])
    return result if len(targets) > 1 else result.drop(columns="class")


def score_groups(scores: np.ndarray) -> list[np.ndarray]:
    """Up to five groups of similar score, each marking its members."""
    count = max(1, min(_GROUPS, len(scores) // _LEAST_PER_GROUP))
    numbers = (scipy.stats.rankdata(scores, "min") - 1) * count // len(scores)
    return [numbers == number for number in np.unique(numbers)]
