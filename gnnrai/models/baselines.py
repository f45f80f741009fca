"""The simple models that stand beside each run's own."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gnnrai import arrays
from gnnrai.data.design import Design
from gnnrai.data.tasks.outcome import Outcome
from gnnrai.models.fit import FitInput
from gnnrai.models.learner import FittedModel, FunctionLearner, Learner, OnEpoch, ignore_epochs
from gnnrai.models.preprocessing import ColumnCode, Inputs, Preprocessor
from gnnrai.models.results import FitResult, StoredModel
from gnnrai.models.ridge import ridge_model
from gnnrai.models.spec import RunSpec
from gnnrai.names import ALL
from gnnrai.stats.ridge import Linear


@dataclass(frozen=True)
class RidgeModel(FittedModel):
    preprocessor: Preprocessor
    linear: Linear

    def logits(self, inputs: Inputs) -> np.ndarray:
        return _logits(self.linear, [inputs.covariates, *inputs.values])


class RidgeLearner(Learner):
    """On all layers and, where the run's own model predicts from each layer, on each of them too."""

    def fit(self, fits: Sequence[FitInput], device: str = "cpu", on_epoch: OnEpoch = ignore_epochs) -> list[FitResult]:
        return [_fit_ridge(fit) for fit in fits]

    def restore(self, model: StoredModel, outcome: Outcome, spec: RunSpec) -> RidgeModel:
        return RidgeModel(Preprocessor.restore(model), Linear(model.arrays["weights"], model.arrays["bias"]))


def _fit_ridge(fit: FitInput) -> FitResult:
    preprocessor, inputs = fit.preprocess(standardise=True)
    names = list(preprocessor.layers)
    model, overall = _ridge_on(fit, inputs, list(range(len(names))))
    logits = {ALL: overall}
    if fit.spec.method.models_each_gene_set:
        for layer, name in enumerate(names):
            logits[name] = _ridge_on(fit, inputs, [layer])[1] if len(names) > 1 else overall
    stored = preprocessor.stored()
    return FitResult(logits, stored._replace(arrays=stored.arrays | model._asdict()))


def _ridge_on(fit: FitInput, inputs: Inputs, layers: list[int]) -> tuple[Linear, np.ndarray]:
    """The model of some layers, and its logits, which are NaN for a sample that has none of them."""
    has_layer = inputs.present[:, layers].sum(1) > 0
    training = has_layer & fit.training
    blocks = [inputs.covariates, *(inputs.values[layer] for layer in layers)]
    width = sum(block.shape[1] for block in blocks)
    if fit.outcome.take(training).scarcest():
        model = ridge_model(blocks, fit.outcome, fit.donors, training, fit.seed, inputs.adjusters, calibrated=True)
    else:
        model = Linear(np.zeros((width, fit.outcome.outputs)), np.full(fit.outcome.outputs, np.nan))
    return model, np.where(has_layer[:, None], _logits(model, blocks), np.nan)


def _logits(model: Linear, blocks: Sequence[np.ndarray]) -> np.ndarray:
    """For the blocks side by side, a few samples at a time."""
    parts = arrays.blocks(len(blocks[0]), len(model.weights))
    return np.vstack([model.logits(np.hstack([block[rows] for block in blocks])) for rows in parts])


def column_logits(
    columns: Sequence[str], samples: pd.DataFrame, design: Design, outcome: Outcome, training: np.ndarray
) -> np.ndarray:
    """[sample, output] from these sample columns alone, each with the same weight."""
    blocks = [ColumnCode.fit(samples[name][training]).apply(samples[name]) for name in columns]
    blocks.append(np.zeros((len(samples), 1)))  # The columns may be empty throughout the training samples.
    model = ridge_model(blocks, outcome, design.donors(samples), training, 0, calibrated=True)
    return model.logits(np.hstack(blocks))


def _clinical_logits(fit: FitInput) -> np.ndarray:
    return column_logits(fit.design.clinical, fit.samples, fit.design, fit.outcome, fit.training)


class ClinicalLearner(FunctionLearner):
    def __init__(self) -> None:
        super().__init__(_clinical_logits)
