"""Survival as arrays, for models and gene tests."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gnnrai.data.tasks.class_outcome import ClassOutcome
from gnnrai.data.tasks.outcome import EffectWords, Outcome
from gnnrai.stats import ridge
from gnnrai.stats.cox import cox_tests
from gnnrai.stats.feature_tests import FeatureTests, TestDesign
from gnnrai.stats.log_rank import martingale_residuals


@dataclass(frozen=True, eq=False)
class SurvivalOutcome(Outcome):
    """`groups` is 0 for a long survivor, 1 for a short one, and -1 for someone censored before the horizon."""

    times: np.ndarray
    events: np.ndarray

    loss = "gnnrai.nn.objective:CoxLoss"
    is_relative = True
    effect_words = EffectWords(
        "Log hazard ratio",
        "The natural logarithm of the hazard ratio, for each standard deviation of the gene",
        ("the likelihood-ratio test of a Cox model", "cox"),
    )
    effects_are_per_spread = True

    @property
    def contrasts(self) -> np.ndarray:
        return np.array([[-1.0], [1.0]])

    def loss_terms(self) -> dict[str, np.ndarray]:
        return {"times": self.times, "events": self.events}

    def targets(self) -> np.ndarray:
        """Deviance residuals: sign(m) sqrt(-2 (m + event log(event - m))), for the martingale residual m."""
        martingale = martingale_residuals(self.times, self.events)
        expected = (self.events - martingale).clip(1e-12)
        deviance = -2 * (martingale + self.events * np.log(expected))
        return np.outer(np.sign(martingale) * np.sqrt(deviance.clip(0)), [-0.5, 0.5])

    def responses(self) -> np.ndarray:
        return martingale_residuals(self.times, self.events)[:, None]

    def strata(self, folds: int) -> np.ndarray:
        """The groups, with the long survivors split by whether they had the event later."""
        return np.where(self.groups == 0, 2 * self.events, self.groups)

    def scarcest(self) -> int:
        return self.as_classes().scarcest()

    def as_classes(self) -> Outcome:
        return ClassOutcome(self.groups)

    def ridge_path(self, features: np.ndarray, strengths: np.ndarray, loss: ridge.Loss) -> Iterator[ridge.Linear]:
        return ridge.hazard_path(features, loss, strengths)

    def tests(self, values: np.ndarray, design: TestDesign) -> FeatureTests:
        return cox_tests(values, self.times, self.events, design)

    def score_terms(self, fitted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        residuals = martingale_residuals(self.times, self.events, fitted)
        return residuals, self.events - residuals

    def drawn(self, fitted: np.ndarray, uniforms: np.ndarray) -> Self:
        """Only the order of times matters to Cox's loss, so a constant baseline hazard serves."""
        event_times = -np.log(uniforms[0]) / np.exp(fitted - fitted.mean())
        share = self.events.mean()
        censoring_times = -np.log(uniforms[1]) * share / max(1 - share, 1e-9)
        return replace(self, times=np.minimum(event_times, censoring_times), events=event_times <= censoring_times)
