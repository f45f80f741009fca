"""Choosing a panel of each size from some samples, by a given rule. docs/panels.md describes the rules."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gnnrai.data.tasks.outcome import Outcome
from gnnrai.stats.least_squares import residuals
from gnnrai.stats.ridge import Linear
from gnnrai.stats.selection import forward_order, penalised_weights

_WEIGHT_PENALTY = 0.15
"""As a share of the rule's penalty. Once the markers are chosen, their few weights need much less restraint."""
_COVARIATE_PENALTY = 0.02


class Rule(NamedTuple):
    """A small `penalty` favours markers that complement each other, and a large one the best single markers.

    With `reference`, markers are chosen as if the samples had no loading, and the last place goes to the marker that
    best follows what loading adds to their score.
    """

    penalty: float
    reference: bool


@dataclass(frozen=True)
class Candidates:
    """`values` [sample, column] holds the covariates, and then each marker from its own measurement alone.

    `normalised` is the same without each sample's loading, or None where no layer has one. It takes the whole layer to
    measure that, so it guides the choice of markers and never enters a formula. `adjusters` were regressed out of both.
    """

    values: np.ndarray
    normalised: np.ndarray | None
    adjusters: np.ndarray
    outcome: Outcome
    donors: np.ndarray
    covariates: int
    forced: tuple[int, ...]

    @property
    def markers(self) -> int:
        return self.values.shape[1] - self.covariates

    def take(self, rows: np.ndarray) -> "Candidates":
        return replace(
            self,
            values=self.values[rows],
            normalised=None if self.normalised is None else self.normalised[rows],
            adjusters=self.adjusters[rows],
            outcome=self.outcome.take(rows),
            donors=self.donors[rows],
        )

    def adjusted_in(self, rows: np.ndarray) -> "Candidates":
        """With the adjusters regressed out again from these rows alone, as an inner fold must."""
        if not self.adjusters.shape[1]:
            return self
        removed = np.column_stack([np.ones(len(rows)), self.adjusters])

        def adjusted(values: np.ndarray) -> np.ndarray:
            return np.hstack([values[:, : self.covariates], residuals(values[:, self.covariates :], removed, rows)])

        normalised = None if self.normalised is None else adjusted(self.normalised)
        return replace(self, values=adjusted(self.values), normalised=normalised)


class Choice(NamedTuple):
    """The `columns` of the covariates and then of the markers, with their uncalibrated weights."""

    columns: list[int]
    linear: Linear
    reference: int | None

    def scores(self, values: np.ndarray) -> np.ndarray:
        return self.linear.logits(values[:, self.columns])


def sample_weights(outcome: Outcome) -> np.ndarray:
    """They add up to 1. As in every model's loss, each class weighs the same."""
    weights = outcome.loss_terms().get("weights", np.ones(len(outcome.groups)))
    return weights / weights.sum()


class Selector:
    """Least squares on the outcome's targets stands in for its loss, which makes a whole path take milliseconds."""

    def __init__(self, candidates: Candidates, largest: int) -> None:
        self.candidates = candidates
        self.largest = largest
        self.weights = sample_weights(candidates.outcome).astype("float32")
        self.targets = self._centred(candidates.outcome.targets())
        self.values = self._centred(candidates.values)
        self.normalised = self.values if candidates.normalised is None else self._centred(candidates.normalised)
        self._orders: dict[Rule, list[int]] = {}

    def _centred(self, values: np.ndarray) -> np.ndarray:
        """Each row is weighted too, so that plain sums of products are weighted covariances."""
        return np.sqrt(self.weights)[:, None] * (values - self.weights @ values)

    @cached_property
    def _spreads(self) -> np.ndarray:
        return np.linalg.norm(self.values, axis=0).clip(1e-9)

    def _penalties(self, columns: int, of_markers: float) -> np.ndarray:
        return np.where(np.arange(columns) < self.candidates.covariates, _COVARIATE_PENALTY, of_markers)

    def _order(self, rule: Rule) -> list[int]:
        if rule not in self._orders:
            covariates = self.candidates.covariates
            first = [*range(covariates), *self.candidates.forced]
            penalties = self._penalties(self.values.shape[1], rule.penalty)
            values = self.normalised if rule.reference else self.values
            self._orders[rule] = forward_order(values, self.targets, penalties, first, covariates + self.largest)
        return self._orders[rule]

    def _fitted(self, values: np.ndarray, columns: list[int], rule: Rule) -> np.ndarray:
        penalties = self._penalties(len(columns), _WEIGHT_PENALTY * rule.penalty)
        return penalised_weights(values[:, columns].astype(float), self.targets, penalties)

    def _reference(self, columns: list[int], rule: Rule) -> int:
        """The marker that correlates most with what loading adds to the score of these columns."""
        loading = self.values[:, columns] - self.normalised[:, columns]
        error = (loading @ self._fitted(self.normalised, columns, rule)).astype(self.values.dtype)
        fit = np.linalg.norm(self.values.T @ error, axis=1) / self._spreads
        fit[columns] = -1
        return int(fit.argmax())

    def choose(self, rule: Rule, size: int) -> Choice:
        columns = self._order(rule)[: self.candidates.covariates + size]
        reference = None
        if rule.reference and size > max(1, len(self.candidates.forced)):
            reference = self._reference(columns[:-1], rule)
            columns = [*columns[:-1], reference]
        weights = self._fitted(self.values, columns, rule)
        means = self.weights @ self.candidates.values[:, columns]
        return Choice(columns, Linear(weights, -means @ weights), reference)
