"""One regression of an outcome on clinical columns and a score, and the test of whether the score adds to them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gnnrai.analysis.clinical.patients import one_per_donor, terms_of
from gnnrai.data.column_titles import column_title, column_titles
from gnnrai.data.columns import find_columns, is_number
from gnnrai.data.design import Design
from gnnrai.data.selection import MAX_GROUPS, groups_by
from gnnrai.errors import UserError, counted, some
from gnnrai.stats.log_rank import cross_validation_inflation
from gnnrai.stats.regression import Estimates, nested_test
from gnnrai.stats.time_to_event import PartialLikelihood

SCORE = "The score"
LEVEL = 0.05
_FEWEST = 5
_FEWEST_PER_TERM = 2
_WIDEST_SPAN = 1000
"""The most by which the upper end of a ratio's interval may exceed the lower. Wald's interval is wider only where the
terms all but separate the outcomes, and the estimate is then far too large."""
_ESTIMATES = ["effect", "ci_low", "ci_high", "p_value"]


class ClinicalModel:
    """`scores` holds log-odds, log hazards or numbers by sample id. `design` has a single contrast.

    `direction` is 1 if only a higher score with a higher outcome can count, -1 for the reverse, and 0 for either.
    `folds` counts those whose held-out scores were pooled, and `tries` the tests in its family. `cohort` is the
    name by which the columns' titles are found.
    """

    def __init__(
        self,
        samples: pd.DataFrame,
        design: Design,
        scores: pd.Series,
        columns: Sequence[str],
        *,
        folds: int = 1,
        direction: int = 1,
        tries: int = 1,
        cohort: str = "",
    ) -> None:
        self.design = design
        self.task = design.task
        self.regression = self.task.regression(design)
        self.columns = _usable_columns(samples, design, columns)
        self.cohort = cohort
        self.pooled = folds > 1
        self.inflation = cross_validation_inflation(folds)
        self.direction = direction
        self.tries = tries

        known = samples.loc[scores.dropna().index]
        known = known[self.task.is_known(known)]
        complete = known.dropna(subset=self.columns)
        self.gaps = [name for name in self.columns if known[name].isna().any()]
        self.left_out = len(known) - len(complete)
        scores = one_per_donor(complete, design, scores[complete.index].to_frame()).iloc[:, 0]
        self.patients = complete.loc[scores.index]
        self.has_repeats = len(scores) < len(complete)
        self._require_enough(0)
        self.terms = terms_of(self.patients, self.columns, cohort)
        self._require_enough(len(self.terms.labels) + 1)
        if not self.terms.labels:
            raise UserError(f"These samples do not differ in {some(self.columns)}. Choose other clinical columns.")
        self.outcome: Any = self.task.outcome(self.patients)
        self.score = ((scores - scores.mean()) / (scores.std() or 1)).to_numpy(float)
        self.with_score = np.column_stack([self.score, self.terms.values])

    def titles(self, columns: Sequence[str]) -> list[str]:
        return column_titles(columns, self.cohort)

    def _is_enough(self, patients: pd.DataFrame, terms: int) -> bool:
        return self.task.evidence(patients)[0] >= max(_FEWEST, _FEWEST_PER_TERM * terms)

    def _require_enough(self, terms: int) -> None:
        if self._is_enough(self.patients, terms):
            return
        count, unit = self.task.evidence(self.patients)
        lacking = f" {counted(self.left_out, 'sample')} had no {some(self.titles(self.gaps))}." if self.left_out else ""
        raise UserError(
            f"{count} {unit} are too few for a {self.regression.title} of the score and "
            f"{some(self.titles(self.columns))}.{lacking} Choose fewer columns, or ones with fewer gaps and categories."
        )

    @cached_property
    def fit(self) -> Estimates:
        """The score comes first."""
        return self.regression.fit(self.with_score, self.outcome)

    @property
    def runs_backwards(self) -> bool:
        return bool(self.direction * self.fit.coefficients[0] < 0)

    @cached_property
    def p_value(self) -> float:
        """Of the score beside the clinical columns, with allowance for cross-validation and for several classes."""
        without = self.regression.fit(self.terms.values, self.outcome)
        return min(1, self.tries * nested_test(without, self.fit, len(self.score), self.inflation))

    @property
    def adds(self) -> bool:
        """Cross-validation on noise tends to give scores that run backwards, so those never count."""
        return self.p_value < LEVEL and not self.runs_backwards

    def _estimates(self, fit: Estimates) -> pd.DataFrame:
        """A term whose ratio these samples cannot estimate gets none."""
        margins = fit.margins()
        ends = np.column_stack([fit.coefficients, fit.coefficients - margins, fit.coefficients + margins])
        is_bounded = (2 * margins < np.log(_WIDEST_SPAN)) | (not self.regression.is_ratio)
        shown = self.regression.shown(np.where(is_bounded[:, None], ends, np.nan))
        return pd.DataFrame(np.column_stack([shown, np.where(is_bounded, fit.p_values(), np.nan)]), columns=_ESTIMATES)

    def coefficients(self) -> pd.DataFrame:
        """Each term's odds ratio, hazard ratio or slope beside all the others, with Wald's interval and p."""
        table = self._estimates(self.fit)
        table.insert(0, "term", [f"{SCORE}, per SD", *self.terms.labels])
        return table

    def proportional_hazards(self) -> pd.DataFrame:
        """For a Cox model, the test that each column's hazard ratio changes with time. Otherwise it is empty."""
        rows = []
        if self.regression.has_times:
            blocks = {SCORE: np.array([0])}
            for name in dict.fromkeys(self.terms.columns):
                blocks[column_title(name, self.cohort)] = 1 + np.flatnonzero(np.array(self.terms.columns) == name)
            blocks["All together"] = np.arange(self.with_score.shape[1])
            likelihood = PartialLikelihood(self.with_score, self.outcome.times, self.outcome.events)
            tests = likelihood.proportional_hazards(self.fit.coefficients, list(blocks.values()))
            for (name, block), (statistic, p_value) in zip(blocks.items(), tests, strict=True):
                rows.append((name, statistic, len(block), p_value))
        return pd.DataFrame(rows, columns=["term", "chi_squared", "freedom", "p_value"])

    def subgroups(self, columns: Sequence[str] = ()) -> pd.DataFrame:
        """The score's effect in each group of these columns, or of the clinical ones, beside the other columns.

        Numbers are split into thirds. `interaction_p` tests whether the effect differs between a column's groups.
        """
        rows = []
        for column in find_columns(self.patients, columns or self.columns):
            groups = groups_by(self.patients, column)
            effects = {name: self._effect_among(ids) for name, ids in groups.items()}
            interaction_p = self._interaction([groups[name] for name, effect in effects.items() if effect])
            for name, effect in effects.items():
                rows.append((column, name, len(groups[name]), *(effect or [np.nan] * 4), interaction_p))
        return pd.DataFrame(rows, columns=["column", "group", "patients", *_ESTIMATES, "interaction_p"])

    def _effect_among(self, ids: pd.Index) -> list[float]:
        """Empty if they are too few."""
        rows = self.patients.index.isin(ids)
        terms = terms_of(self.patients[rows], self.columns).values
        if not self._is_enough(self.patients[rows], terms.shape[1] + 1):
            return []
        fit = self.regression.fit(np.column_stack([self.score[rows], terms]), self.outcome.take(rows))
        return list(self._estimates(fit).iloc[0])

    def _interaction(self, groups: list[pd.Index]) -> float:
        if len(groups) < 2:
            return np.nan
        members = np.column_stack([self.patients.index.isin(ids) for ids in groups])
        rows = members.any(1)
        # The groups' own terms are named by numbers, which no sample column is.
        patients = self.patients[rows][self.columns].set_axis(range(len(self.columns)), axis=1)
        patients[len(self.columns)] = members[rows].argmax(1).astype(str)
        main = np.column_stack([self.score[rows], terms_of(patients, list(patients)).values])
        products = self.score[rows, None] * members[rows, 1:]
        outcome = self.outcome.take(rows)
        larger = self.regression.fit(np.hstack([main, products]), outcome)
        return nested_test(self.regression.fit(main, outcome), larger, rows.sum())


def _usable_columns(samples: pd.DataFrame, design: Design, names: Sequence[str]) -> list[str]:
    columns = list(dict.fromkeys(find_columns(samples, names)))
    if not columns:
        raise UserError("Name the clinical columns that the score is to be set beside, such as age and stage.")
    for name in columns:
        if name in design.outcome_names:
            raise UserError(f"'{name}' is the outcome, so it cannot be a clinical column too.")
        if not is_number(samples[name]) and samples[name].nunique() > MAX_GROUPS:
            raise UserError(f"'{name}' is text with {samples[name].nunique()} different values: too many for a model.")
    return columns
