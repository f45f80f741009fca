"""Training networks on what their linear terms leave."""

from collections.abc import Sequence
from dataclasses import replace

import torch

from gnnrai.data.tasks.outcome import Outcome
from gnnrai.models.fit import FitInput
from gnnrai.models.learner import OnEpoch, ignore_epochs
from gnnrai.models.losses import objective_of
from gnnrai.models.networks import search
from gnnrai.models.networks.loop import TrainingSet
from gnnrai.models.networks.stack import train_all
from gnnrai.models.predictors.learner import PredictorLearner, Started
from gnnrai.models.predictors.model import Trained
from gnnrai.models.results import FitResult
from gnnrai.models.settings import NetworkSettings
from gnnrai.models.spec import RunSpec

_LEAST_SAMPLE_STEPS = 32
"""A ranking averages over many samples, and does with fewer steps than one sample's explanation."""


class NetworkLearner(PredictorLearner):
    def has_linear_path(self, spec: RunSpec) -> bool:
        return spec.settings_as(NetworkSettings).linear_path

    def has_coupling_path(self, spec: RunSpec) -> bool:
        return self.has_linear_path(spec) and spec.settings_as(NetworkSettings).coupling_path

    def learned_outcome(self, fit: FitInput) -> Outcome:
        return fit.outcome if fit.spec.settings_as(NetworkSettings).cox_loss else fit.outcome.as_classes()

    def ranking_steps(self, spec: RunSpec) -> int:
        return spec.settings_as(NetworkSettings).attribution_steps

    def sample_steps(self, spec: RunSpec) -> int:
        return max(_LEAST_SAMPLE_STEPS, self.ranking_steps(spec))

    def train(self, fits: Sequence[FitInput], device: str = "cpu", on_epoch: OnEpoch = ignore_epochs) -> list[Trained]:
        searched = [search.searched(fit, lambda inner: self.train(inner, device)) for fit in fits]
        return super().train(searched, device, on_epoch)

    def finish(self, started: Sequence[Started], on_epoch: OnEpoch) -> list[Trained]:
        losses = train_all([training_set(one) for one in started], on_epoch)
        return [one.trained._replace(losses=curve) for one, curve in zip(started, losses, strict=True)]

    def fit(self, fits: Sequence[FitInput], device: str = "cpu", on_epoch: OnEpoch = ignore_epochs) -> list[FitResult]:
        results = []
        for trained in self.train(fits, device, on_epoch):
            tuned = {name: getattr(trained.fit.spec.settings, name) for name in search.FACTORS}
            results.append(replace(self.result(trained), losses=trained.losses, tuned=tuned))
        return results


def training_set(started: Started) -> TrainingSet:
    fit = started.trained.fit
    model = started.trained.model
    data = model.batch(started.trained.inputs.take(started.train_mask))
    device = data.present.device
    if started.out_of_fold_logits is not None:
        data = data._replace(out_of_fold_logits=torch.as_tensor(started.out_of_fold_logits, device=device))
    objective = objective_of(started.outcome.take(started.train_mask), device)
    return TrainingSet(model.network, data, objective, fit.spec.settings_as(NetworkSettings), fit.seed)
