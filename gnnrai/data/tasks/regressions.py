"""The textbook regression for each kind of outcome, in which a score is weighed beside clinical columns."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
import scipy

from gnnrai.stats import metrics, regression, time_to_event
from gnnrai.stats.regression import SLIGHT_PENALTY, Estimates

if TYPE_CHECKING:
    from gnnrai.data.design import Design

_LEAST_CHANCE = 1e-12


class Regression(ABC):
    """Its methods take an outcome that has a single contrast."""

    title: ClassVar[str]
    effect: ClassVar[str]
    """What a coefficient is called once it is `shown`."""
    is_ratio: ClassVar[bool] = True
    """Whether the outcome is an event, so that an effect is a ratio and a prediction is a chance."""
    has_times: ClassVar[bool] = False

    def __init__(self, design: "Design") -> None:
        self.design = design

    @abstractmethod
    def fit(self, terms: np.ndarray, outcome: Any, penalty: float = SLIGHT_PENALTY) -> Estimates: ...

    def linear_scores(self, predictions: pd.DataFrame) -> np.ndarray:
        """[sample, contrast]: a table of predictions as log-odds, log hazards or numbers."""
        return predictions[["score"]].to_numpy(float)

    def shown(self, coefficients: np.ndarray) -> np.ndarray:
        return np.exp(coefficients) if self.is_ratio else coefficients

    def predicted(self, linear: np.ndarray, fitted: np.ndarray, outcome: Any) -> np.ndarray:
        """The chance or the number that these `linear` predictors stand for. `fitted` holds those of `outcome`."""
        return linear

    @abstractmethod
    def observed(self, outcome: Any) -> float:
        """What `predicted` should be on average."""

    def observed_interval(self, outcome: Any) -> tuple[float, float]:
        everyone = np.ones(len(outcome.groups), bool)
        point = self.design.task.calibration_point(np.zeros(len(everyone)), outcome, everyone)
        if self.is_ratio and point.ci_low == point.ci_high:  # Greenwood's interval is empty at 0 and 1.
            return metrics.proportion_interval(point.observed, len(everyone))
        return point.ci_low, point.ci_high


class LogisticRegression(Regression):
    title = "logistic model"
    effect = "odds ratio"

    def fit(self, terms: np.ndarray, outcome: Any, penalty: float = SLIGHT_PENALTY) -> Estimates:
        return regression.logistic(terms, outcome.groups.astype(float), penalty)

    def linear_scores(self, predictions: pd.DataFrame) -> np.ndarray:
        task = self.design.task
        chances = task.scores(predictions)[:, -len(task.words.targets) :].astype(float)
        return scipy.special.logit(chances.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE))

    def predicted(self, linear: np.ndarray, fitted: np.ndarray, outcome: Any) -> np.ndarray:
        return scipy.special.expit(linear)

    def observed(self, outcome: Any) -> float:
        return outcome.groups.mean()

    def observed_interval(self, outcome: Any) -> tuple[float, float]:
        """At these samples' own prevalence."""
        return metrics.proportion_interval(self.observed(outcome), len(outcome.groups))


class CoxRegression(Regression):
    """Its chances are those of an event by the design's horizon."""

    title = "Cox model"
    effect = "hazard ratio"
    has_times = True

    def fit(self, terms: np.ndarray, outcome: Any, penalty: float = SLIGHT_PENALTY) -> Estimates:
        return regression.cox(terms, outcome.times, outcome.events, penalty)

    def predicted(self, linear: np.ndarray, fitted: np.ndarray, outcome: Any) -> np.ndarray:
        hazard = time_to_event.baseline_hazard(fitted, outcome.times, outcome.events).at(self.design.horizon or 0)
        return 1 - np.exp(-hazard * np.exp(linear))

    def observed(self, outcome: Any) -> float:
        return 1 - float(time_to_event.kaplan_meier(outcome.times, outcome.events).at(self.design.horizon or 0))


class LinearRegression(Regression):
    title = "linear model"
    effect = "slope"
    is_ratio = False

    def fit(self, terms: np.ndarray, outcome: Any, penalty: float = SLIGHT_PENALTY) -> Estimates:
        return regression.linear(terms, outcome.values, penalty)

    def observed(self, outcome: Any) -> float:
        return outcome.values.mean()
