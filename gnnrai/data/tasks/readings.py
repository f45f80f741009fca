"""What a score says of one person, for each kind of outcome. All of it is locked on a run's held-out scores."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
import scipy

from gnnrai.errors import UserError, some
from gnnrai.spelling import spelled
from gnnrai.stats import decisions, time_to_event

if TYPE_CHECKING:
    from gnnrai.data.design import Design

Prevalence = float | Mapping[str, float] | None
"""The share of cases among the people who are tested, or each class's share. None stands for the run's own."""


class Reading(ABC):
    """`held_out` is a table of predictions by sample id, and `samples` holds those samples' outcomes."""

    cut_off: float | None = None
    """On the scale of `score`. A score above it is positive."""
    cut_off_rule: ClassVar[str] = ""
    """Completes "The cut-off is ..."."""
    has_curves: ClassVar[bool] = False

    def __init__(self, design: "Design", held_out: pd.DataFrame, samples: pd.DataFrame) -> None:
        self.design = design
        self.task = design.task
        self.regression = self.task.regression(design)
        self.held_out = held_out.dropna(subset="score")
        self.outcome: Any = self.task.outcome(samples.loc[self.held_out.index])
        self._lock()

    @abstractmethod
    def _lock(self) -> None: ...

    @abstractmethod
    def columns(self, predictions: pd.DataFrame, prevalence: Prevalence = None) -> pd.DataFrame:
        """What each row's score says."""

    @abstractmethod
    def meaning(self, prevalence: Prevalence = None) -> str:
        """How to read those columns."""

    @abstractmethod
    def expected(self, predictions: pd.DataFrame, outcome: Any) -> np.ndarray:
        """[sample, contrast]: the chances or numbers that calibration sets against this outcome."""

    @abstractmethod
    def hits(self, predictions: pd.DataFrame, outcome: Any) -> dict[tuple[str, str], np.ndarray]:
        """By measure and by the people that it is of: whether each of them was read rightly."""

    def shares(self, prevalence: Prevalence = None) -> dict[str, float]:
        """Each class's share of the people who are tested. Empty without classes."""
        if prevalence is not None:
            raise UserError("Only a run that tells classes apart takes a prevalence.")
        return {}

    def curves(self, predictions: pd.DataFrame, months: np.ndarray | None = None) -> pd.DataFrame:
        """[row, month]: the chance of no event by then. By default, at each step within the run's follow-up."""
        raise UserError("Only a run on survival times gives survival curves.")

    def percentiles(self, predictions: pd.DataFrame) -> np.ndarray:
        """The share of held-out scores below each score, in percent. An equal score counts half."""
        held_out = np.sort(self.held_out["score"])
        scores = predictions["score"].to_numpy(float)
        below = (held_out.searchsorted(scores, "left") + held_out.searchsorted(scores, "right")) / 2
        return np.where(np.isnan(scores), np.nan, 100 * below / len(held_out))

    def from_ranks(self, ranks: pd.DataFrame) -> pd.DataFrame:
        """Ranks from 0 to 1, as the held-out scores of the same ranks."""
        return ranks.apply(lambda column: np.quantile(self.held_out[column.name], column))

    def _sides(self, predictions: pd.DataFrame, below: str, above: str) -> pd.Series:
        scores = predictions["score"]
        return (scores > self.cut_off).map({False: below, True: above}).where(scores.notna())

    def _two_group_hits(self, predictions: pd.DataFrame, outcome: Any, names: list[str]) -> dict:
        is_positive = (predictions["score"] > self.cut_off).to_numpy()
        return {
            ("sensitivity", names[1]): is_positive[outcome.groups == 1],
            ("specificity", names[0]): ~is_positive[outcome.groups == 0],
        }


class ClassReading(Reading):
    """Models weigh the classes alike, so their scores hold at no real prevalence until they are moved to one."""

    cut_off_rule = "where sensitivity plus specificity was largest (Youden's index)"

    def _lock(self) -> None:
        self.classes = self.design.classes
        self.targets = self.task.words.targets
        log_odds = self.regression.linear_scores(self.held_out)
        is_case = self.outcome.responses() == 1
        lines = [decisions.likelihood_ratio_line(*pair) for pair in zip(log_odds.T, is_case.T, strict=True)]
        self.intercepts, self.slopes = np.transpose(lines)
        if len(self.targets) == 1:
            self.cut_off = decisions.youden(self.held_out["score"].to_numpy(float), is_case[:, 0])

    def _shares_in(self, outcome: Any) -> np.ndarray:
        return np.bincount(outcome.groups, minlength=len(self.classes)) / len(outcome.groups)

    def shares(self, prevalence: Prevalence = None) -> dict[str, float]:
        """The classes that are not named divide the rest as they did in the run."""
        shares = pd.Series(self._shares_in(self.outcome), self.classes)
        if prevalence is None:
            return shares.to_dict()
        if not isinstance(prevalence, Mapping):
            if len(self.targets) > 1:
                raise UserError(f"Name the class of each prevalence, as in {self.classes[0]}=0.2.")
            prevalence = {self.targets[0]: prevalence}
        names = [spelled([name], self.classes, "class")[0] for name in prevalence]
        given = pd.Series(list(prevalence.values()), names, float)
        others = shares.drop(given.index).clip(lower=1e-9)
        rest = 1 - given.sum()
        adds_up = rest > 0 if len(others) else abs(rest) < 0.011
        if not (given.index.is_unique and given.between(0, 1, "neither").all() and adds_up):
            raise UserError("A prevalence is a share between 0 and 1, such as 0.1, and those of all classes make 1.")
        return (given.to_dict() | (rest * others / others.sum()).to_dict()) if len(others) else given.to_dict()

    def _probabilities(self, predictions: pd.DataFrame, shares: np.ndarray) -> np.ndarray:
        """Bayes' rule: log-odds = the log likelihood ratio + the log-odds of the prevalence."""
        log_ratios = self.intercepts + self.slopes * self.regression.linear_scores(predictions)
        chances = scipy.special.expit(log_ratios + scipy.special.logit(shares[-len(self.targets) :]))
        return chances if len(self.targets) == 1 else chances / chances.sum(1, keepdims=True)

    def columns(self, predictions: pd.DataFrame, prevalence: Prevalence = None) -> pd.DataFrame:
        shares = self.shares(prevalence)
        chances = self._probabilities(predictions, np.array([shares[name] for name in self.classes]))
        if self.cut_off is None:
            return pd.DataFrame(chances, predictions.index, [f"probability_{name}" for name in self.classes])
        columns = {"probability": chances[:, 0], "call": self._sides(predictions, *self.classes)}
        return pd.DataFrame(columns | {"percentile": self.percentiles(predictions)}, predictions.index)

    def meaning(self, prevalence: Prevalence = None) -> str:
        shares = self.shares(prevalence)
        spoken = zip(self.targets, self.task.words.pushes, strict=True)
        stated = some((f"{100 * shares[name]:.3g}% are {word}" for name, word in spoken), len(self.targets))
        origin = ", as in the run" if prevalence is None else ""
        sentence = f"Probabilities hold where {stated} among those tested{origin}."
        if self.cut_off is None:
            return sentence
        return (
            f"{sentence} The call is {self.task.words.pushes[0]} above the locked score of {self.cut_off:.3g}, "
            "whatever the prevalence. The percentile is among the run's held-out samples."
        )

    def expected(self, predictions: pd.DataFrame, outcome: Any) -> np.ndarray:
        """At the prevalence of these very samples."""
        return self._probabilities(predictions, self._shares_in(outcome))

    def hits(self, predictions: pd.DataFrame, outcome: Any) -> dict[tuple[str, str], np.ndarray]:
        if self.cut_off is not None:
            return self._two_group_hits(predictions, outcome, [f"{name} samples" for name in self.classes])
        calls = self.task.scores(predictions).argmax(1)
        hits = {}
        for code, name in enumerate(self.classes):
            hits["sensitivity", f"{name} samples"] = calls[outcome.groups == code] == code
            hits["specificity", f"samples other than {name}"] = calls[outcome.groups != code] != code
        return hits


class SurvivalReading(Reading):
    """A Cox model of the held-out scores alone gives each score its curve."""

    cut_off_rule = "the median score"
    has_curves = True

    def _lock(self) -> None:
        scores = self.regression.linear_scores(self.held_out)
        self.cut_off = float(np.median(scores))
        self.slope = 0.0
        if self.outcome.events.any():
            # Scores that run the wrong way say nothing. The penalty keeps a few patients from giving certainty.
            spread = scores.std() or 1
            self.slope = max(0, self.regression.fit(scores / spread, self.outcome, 0.25).coefficients[0]) / spread
        self.hazard = time_to_event.baseline_hazard(
            self._log_hazards(self.held_out), self.outcome.times, self.outcome.events
        )

    def _log_hazards(self, predictions: pd.DataFrame) -> np.ndarray:
        return self.slope * (predictions["score"].to_numpy(float) - self.cut_off)

    def curves(self, predictions: pd.DataFrame, months: np.ndarray | None = None) -> pd.DataFrame:
        if months is None:
            months = np.unique([0, *self.hazard.times, self.outcome.times.max()])
        with np.errstate(over="ignore", invalid="ignore"):
            chances = np.exp(-np.outer(np.exp(self._log_hazards(predictions)), self.hazard.at(months)))
        return pd.DataFrame(chances, predictions.index, months)

    def columns(self, predictions: pd.DataFrame, prevalence: Prevalence = None) -> pd.DataFrame:
        self.shares(prevalence)
        is_past_half = self.curves(predictions) <= 0.5
        columns = {
            "risk_group": self._sides(predictions, "low", "high"),
            "percentile": self.percentiles(predictions),
            "survival": 1 - self.expected(predictions, None)[:, 0],
            "median_months": is_past_half.idxmax(axis=1).where(is_past_half.any(axis=1)),
        }
        return pd.DataFrame(columns, predictions.index)

    def meaning(self, prevalence: Prevalence = None) -> str:
        return (
            f"Survival is the chance of no event by {self.design.horizon:g} months, for patients like the run's. Risk "
            f"is high above the run's median held-out score, {self.cut_off:.3g}, and the percentile is among those "
            "scores."
        )

    def expected(self, predictions: pd.DataFrame, outcome: Any) -> np.ndarray:
        return 1 - self.curves(predictions, np.array([self.design.horizon])).to_numpy()

    def hits(self, predictions: pd.DataFrame, outcome: Any) -> dict[tuple[str, str], np.ndarray]:
        months = f"{self.design.horizon:g} months"
        names = [f"patients without an event by {months}", f"patients with an event by {months}"]
        return self._two_group_hits(predictions, outcome, names)


class NumberReading(Reading):
    def _lock(self) -> None:
        self.margin = decisions.prediction_margin(self.outcome.values - self.held_out["score"].to_numpy(float))

    def columns(self, predictions: pd.DataFrame, prevalence: Prevalence = None) -> pd.DataFrame:
        self.shares(prevalence)
        scores = predictions["score"]
        columns = {"low": scores - self.margin, "high": scores + self.margin}
        return pd.DataFrame(columns | {"percentile": self.percentiles(predictions)}, predictions.index)

    def meaning(self, prevalence: Prevalence = None) -> str:
        return (
            f"The true {self.design.label} lies between low and high for about 95 in 100 samples like the run's, whose "
            f"held-out errors were mostly within {self.margin:.3g}. The percentile is among their predictions."
        )

    def expected(self, predictions: pd.DataFrame, outcome: Any) -> np.ndarray:
        return self.regression.linear_scores(predictions)

    def hits(self, predictions: pd.DataFrame, outcome: Any) -> dict[tuple[str, str], np.ndarray]:
        return {("coverage", "samples"): np.abs(outcome.values - predictions["score"].to_numpy()) <= self.margin}
