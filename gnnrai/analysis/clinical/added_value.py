"""How much a score adds to clinical columns: both models are cross-validated on the same folds."""

import warnings
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from gnnrai.analysis.clinical.model import LEVEL, SCORE, ClinicalModel
from gnnrai.analysis.metrics import interval, resample_count, resampling_weights
from gnnrai.data.column_titles import column_title
from gnnrai.errors import counted, listed, some
from gnnrai.models.large_cohorts import MANY_SAMPLES
from gnnrai.stats import decisions, metrics, time_to_event

CLINIC = "Clinical columns"
BOTH = "Clinical columns and score"
CHANGE = "Change with the score"
_FOLDS = 5
_REPEATS = 5
_PENALTY = 0.25
"""A normal prior with a standard deviation of 2, which only a rare category feels."""
_THRESHOLDS = np.arange(2, 81, 2) / 100
_MOST_TIMES = 8
_FEWEST_AT_A_TIME = 10
_ENOUGH_PER_TERM = 5
_VALUES = ["value", "ci_low", "ci_high"]

Measure = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From some patients' predictions, and the mark of those patients, to a value for each resample."""


class _Predictions(NamedTuple):
    """[repeat, patient]: the held-out linear predictor, and the chance or number that it stands for."""

    linear: np.ndarray
    predicted: np.ndarray


class AddedValue(ClinicalModel):
    """Whether a score and clinical columns predict an outcome better than those columns alone.

    `gnnrai.added_value` gives one. Ask it for `adds`, `p_value`, a `summary()` and its `tables()`.
    """

    simulated = False
    notes: tuple[str, ...] = ()

    @property
    def repeats(self) -> int:
        """With many patients, the way that the folds fall no longer matters."""
        return _REPEATS if len(self.score) <= MANY_SAMPLES else 1

    @cached_property
    def _folds(self) -> np.ndarray:
        """[repeat, patient]. Each stratum is shuffled, and dealt out like cards."""
        strata = self.outcome.strata(_FOLDS)
        lots = np.random.default_rng(0).random((self.repeats, len(strata)))
        return np.array([np.lexsort((lot, strata)).argsort() % _FOLDS for lot in lots])

    @cached_property
    def _weights(self) -> np.ndarray:
        patients = np.arange(len(self.score))
        return resampling_weights(patients, resample_count(self.outcome, patients))

    def _cross_validated(self, terms: np.ndarray, has_score: bool = False) -> _Predictions:
        """A score, which is the first term, is dropped wherever it runs backwards."""
        result = _Predictions(np.empty(self._folds.shape), np.empty(self._folds.shape))
        for repeat, fold in np.ndindex(self.repeats, _FOLDS):
            held_out = self._folds[repeat] == fold
            outcome = self.outcome.take(~held_out)
            used = terms
            fit = self.regression.fit(used[~held_out], outcome, _PENALTY)
            if has_score and self.direction * fit.coefficients[0] < 0:
                used = terms[:, 1:]
                fit = self.regression.fit(used[~held_out], outcome, _PENALTY)
            linear = fit.linear(used)
            result.linear[repeat, held_out] = linear[held_out]
            result.predicted[repeat, held_out] = self.regression.predicted(linear[held_out], linear[~held_out], outcome)
        return result

    @cached_property
    def _models(self) -> dict[str, _Predictions]:
        return {
            CLINIC: self._cross_validated(self.terms.values),
            SCORE: self._cross_validated(self.score[:, None], has_score=True),
            BOTH: self._cross_validated(self.with_score, has_score=True),
        }

    def _resampled(self, model: _Predictions, measure: Measure, within_folds: bool) -> np.ndarray:
        """The real value, then each resample's. Ranks are compared within folds, whose models have different zeros."""
        parts = self._folds if within_folds else np.zeros_like(self._folds)
        values = []
        with np.errstate(invalid="ignore", divide="ignore"):  # A resample of a fold can lack a class.
            for linear, part in zip(model.linear, parts, strict=True):
                values += [measure(linear[part == number], part == number) for number in np.unique(part)]
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            return np.nanmean(values, axis=0)

    def _compared(self, models: dict[str, _Predictions], measure: Measure, within_folds: bool) -> pd.DataFrame:
        values = {name: self._resampled(model, measure, within_folds) for name, model in models.items()}
        values[CHANGE] = values[BOTH] - values[CLINIC]
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            rows = [(name, each[0], *interval(each)) for name, each in values.items()]
        return pd.DataFrame(rows, columns=["model", *_VALUES])

    @cached_property
    def _performance(self) -> pd.DataFrame:
        metric = self.task.metrics[self.task.comparison_metric]

        def measure(linear: np.ndarray, rows: np.ndarray) -> np.ndarray:
            return metric.compute(linear[:, None], self.outcome.take(rows), self._weights[:, rows])

        alone = {}
        if len(self.columns) > 1:
            for name in dict.fromkeys(self.terms.columns):
                alone[f"{column_title(name, self.cohort)} alone"] = self._cross_validated(self.terms.of([name]))
        table = self._compared(alone | self._models, measure, metric.of_ranks)
        table.insert(1, "metric", self.task.comparison_metric)
        return table

    def performance(self) -> pd.DataFrame:
        """The AUC, concordance or R² of each column, of all, of the score and of both, and the paired change."""
        return self._performance.copy()

    def auc_over_time(self, months: Sequence[float] = ()) -> pd.DataFrame:
        """For survival, the AUC for an event by each of these months, or of some across the follow-up. Else empty."""
        tables = []
        if self.regression.has_times:
            for month in months or self._telling_months():
                table = self._compared(self._models, partial(self._auc_by, month), within_folds=True)
                tables.append(table.assign(months=month))
        columns = ["months", "model", *_VALUES]
        return pd.concat(tables, ignore_index=True)[columns] if tables else pd.DataFrame(columns=columns)

    def _telling_months(self) -> list[float]:
        """Round times with enough events before them, and enough patients after."""
        times = np.sort(self.outcome.times)
        event_times = np.sort(self.outcome.times[self.outcome.events])
        if len(event_times) < _FEWEST_AT_A_TIME:
            return []
        first = event_times[_FEWEST_AT_A_TIME - 1]
        last = times[-max(_FEWEST_AT_A_TIME, len(times) // 20)]
        steps = (step for step in (0.25, 1, 3, 6, 12, 24, 60) if (last - first) / step <= _MOST_TIMES)
        step = next(steps, 120)
        return list(np.arange(np.ceil(first / step) * step, last, step))

    def _auc_by(self, month: float, linear: np.ndarray, rows: np.ndarray) -> np.ndarray:
        known = time_to_event.weights_at(month, self.outcome.times, self.outcome.events)
        return metrics.auc(linear, self.outcome.times[rows] <= month, self._weights[:, rows] * known[rows])

    def decision_curve(self) -> pd.DataFrame:
        """Each model's net benefit at each threshold of risk, beside acting on everyone. Empty for a number."""
        rows = []
        if self.regression.is_ratio:
            risks = {name: self._models[name].predicted for name in (CLINIC, BOTH)}
            risks["Act on everyone"] = np.ones((1, len(self.score)))
            for name, by_repeat in risks.items():
                for threshold in _THRESHOLDS:
                    benefits = [self._net_benefit(risk >= threshold, threshold) for risk in by_repeat]
                    rows.append((name, threshold, np.mean(benefits)))
        return pd.DataFrame(rows, columns=["model", "threshold", "net_benefit"])

    def _net_benefit(self, flagged: np.ndarray, threshold: float) -> float:
        if not flagged.any():
            return 0
        return decisions.net_benefit(flagged.mean(), self.regression.observed(self.outcome.take(flagged)), threshold)

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table that this outcome has, by name. None names a sample."""
        tables = {
            "model": self.coefficients(),
            "performance": self.performance(),
            "proportional_hazards": self.proportional_hazards(),
            "auc_over_time": self.auc_over_time(),
            "decision_curve": self.decision_curve(),
            "subgroups": self.subgroups(),
        }
        return {name: table for name, table in tables.items() if len(table)}

    def verdict(self, subject: str = "The score") -> str:
        """One sentence, which needs no cross-validation."""
        columns = listed(self.titles(self.columns))
        if self.runs_backwards:
            return f"{subject} adds nothing to {columns}."
        allowance = ", allowing for cross-validation" if self.pooled else ""
        test = f"p = {self.p_value:.2g}{allowance}"
        if not self.adds:
            return f"{subject} adds nothing certain to {columns} ({test})."
        own = self.coefficients().iloc[0]
        if not own["p_value"] < LEVEL:  # Wald's interval fails when a fit is nearly perfect.
            return (
                f"{subject} adds to {columns} ({test}), but these samples cannot pin down its {self.regression.effect}."
            )
        return (
            f"{subject} adds to {columns} ({test}): in one {self.regression.title}, its {self.regression.effect} per "
            f"standard deviation is {own['effect']:.3g} (95% interval {own['ci_low']:.3g} to {own['ci_high']:.3g})."
        )

    def change(self) -> str:
        """One sentence on the cross-validated gain."""
        rows = self._performance.set_index("model")
        gain = rows.loc[CHANGE]
        title = self.task.metrics[self.task.comparison_metric].title
        sentence = (
            f"{title} is {rows.at[CLINIC, 'value']:z.3f} from the clinical columns alone, and "
            f"{rows.at[BOTH, 'value']:z.3f} with the score: a change of {gain['value']:+z.3f} (95% interval "
            f"{gain['ci_low']:+z.3f} to {gain['ci_high']:+z.3f})"
        )
        if self.adds and not gain["ci_low"] > 0:
            return f"{sentence}, so the gain may be too small to matter."
        if not self.adds and gain["ci_low"] > 0:
            return f"{sentence}, which the stricter test above does not confirm."
        return f"{sentence}."

    def remarks(self) -> list[str]:
        """Who was counted, and whatever weakens the model."""
        unit = "donors, each counted once" if self.has_repeats else "samples"
        sentences = [f"This rests on {len(self.patients):,} {unit} ({self.task.counts(self.patients)})."]
        if self.left_out:
            gaps = " or ".join(self.titles(self.gaps))
            sentences.append(f"{counted(self.left_out, 'sample')} without {gaps} had to be left out.")
        idle = self.titles([name for name in self.columns if name not in self.terms.columns])
        if idle:
            sentences.append(f"{some(idle)} told nothing that the other columns do not, and had no term.")
        count, evidence = self.task.evidence(self.patients)
        if count < _ENOUGH_PER_TERM * self.with_score.shape[1]:
            sentences.append(f"With {count} {evidence} for {self.with_score.shape[1]} terms, the estimates are rough.")
        if self.coefficients()["effect"].isna().any():
            sentences.append(
                f"Some terms have no {self.regression.effect}: the outcomes are so nearly separated, or a group is so "
                "small, that almost any value would fit."
            )
        checks = self.proportional_hazards()
        changing = checks["term"][:-1][checks["p_value"][:-1] < LEVEL].replace(SCORE, SCORE.lower())
        if len(changing):
            sentences.append(
                f"The hazard ratio of {listed(list(changing))} seems to change with time, and so is an average."
            )
        elif len(checks):
            sentences.append("No term departs clearly from proportional hazards.")
        return [*sentences, *self.notes]

    def summary(self) -> list[str]:
        """All of it in plain sentences."""
        return [self.verdict(), self.change(), *self.remarks()]
