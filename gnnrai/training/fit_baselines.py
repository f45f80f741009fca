"""The simple models that stand beside each network."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gnnrai.data.design import Design
from gnnrai.spec import ALL
from gnnrai.training.fit import FitInput
from gnnrai.training.preprocessing import ColumnCode, encode
from gnnrai.training.ridge import ridge_logits
from gnnrai.workspace import Arrays


def fit_ridge(task: FitInput) -> Arrays:
    """`logits` [sample, class] from all layers and, beside GNNRAI's heads, from each alone."""
    preprocessor, inputs = task.preprocess(standardise=True)
    outcome, donors = task.outcome, task.design.donors(task.samples)
    adjusters = encode(preprocessor.adjusters, task.samples)

    def logits(layers: list[int]) -> np.ndarray:
        rows = inputs.present[:, layers].max(1)
        result = np.full((len(rows), len(task.design.classes)), np.nan)
        if len(set(outcome.labels[rows & task.training]) - {-1}) == result.shape[1]:
            blocks = [inputs.covariates[rows], *(inputs.values[layer][rows] for layer in layers)]
            training = task.training[rows]
            result[rows] = ridge_logits(blocks, outcome.take(rows), donors[rows], training, task.seed, adjusters[rows])
        return result

    names = list(preprocessor.layers)
    results = {f"logits/{ALL}": logits(list(range(len(names))))}
    for layer, name in enumerate(names if task.spec.model == "gnnrai" else []):
        results[f"logits/{name}"] = logits([layer]) if len(names) > 1 else results[f"logits/{ALL}"]
    return results


def column_logits(columns: Sequence[str], samples: pd.DataFrame, design: Design, training: np.ndarray) -> np.ndarray:
    """[sample, class] from these sample columns alone, each with the same weight."""
    blocks = [ColumnCode.fit(samples[name][training]).apply(samples[name]) for name in columns]
    blocks.append(np.zeros((len(samples), 1)))  # The columns may be empty throughout the training samples.
    return ridge_logits(blocks, design.outcome(samples), design.donors(samples), training, 0)


def fit_clinical(task: FitInput) -> Arrays:
    return {f"logits/{ALL}": column_logits(task.design.clinical, task.samples, task.design, task.training)}
