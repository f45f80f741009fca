"""A run's predictions for another cohort and, where it has outcomes, how well they hold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gnnrai.analysis import metrics
from gnnrai.analysis.findings import interval, number, standing
from gnnrai.data.cohort import Cohort
from gnnrai.data.design import Design
from gnnrai.data.selection import Rules, groups_by
from gnnrai.data.tasks.choice import OutcomeChoice
from gnnrai.data.tasks.endpoints import other_endpoint
from gnnrai.data.tasks.readings import Prevalence, Reading
from gnnrai.data.tasks.task import Task
from gnnrai.errors import UserError, some
from gnnrai.models.table import RIDGE
from gnnrai.names import ALL, SAMPLE_ID


@dataclass(frozen=True)
class Prediction:
    """A run's scores for a cohort's samples. `apply` gives one.

    `scores` has a row per model, gene set and sample. `design` reads the run's outcome from `samples`.
    `coverage` says how many of each gene set's genes were found. If `ranked`, the scores are ranks from 0 to 1.
    `keep` chose the samples, and `in_run` names those that are the run's own, or its donors'. `clinical` holds the
    columns that the run or the cohort declares. `readings` turn each gene set's scores into statements about a person.
    """

    cohort: str
    scores: pd.DataFrame
    coverage: pd.DataFrame
    samples: pd.DataFrame
    design: Design
    ranked: bool
    simulated: bool
    notes: tuple[str, ...]
    keep: Rules
    in_run: pd.Index
    clinical: tuple[str, ...]
    readings: Mapping[str, Reading]

    @property
    def has_outcomes(self) -> bool:
        return bool(self.design.task.is_known(self.samples).any())

    @property
    def measures(self) -> list[str]:
        """The metrics that these scores allow."""
        return [name for name, metric in self.design.task.metrics.items() if metric.of_ranks or not self.ranked]

    @property
    def has_curves(self) -> bool:
        return self.readings[ALL].has_curves and not self.ranked

    def _own(self, gene_set: str) -> pd.DataFrame:
        if gene_set not in self.readings:
            raise UserError(f"There are no scores for '{gene_set}'. Choose from: {some(self.readings, 25)}.")
        is_own = (self.scores["gene_set"] == gene_set) & (self.scores["model"] != RIDGE)
        return self.scores[is_own].drop(columns=["model", "gene_set"]).reset_index(drop=True)

    def table(self, gene_set: str = ALL, prevalence: Prevalence = None) -> pd.DataFrame:
        """Each sample's `score` from the run's own model and, unless it is a rank, what `meaning` describes."""
        rows = self._own(gene_set)
        if self.ranked:
            if prevalence is not None:
                raise UserError("Rescaled samples get only ranks, so a prevalence cannot give them probabilities.")
            return rows
        calls = self.design.task.calls(rows)
        said = self.readings[gene_set].columns(rows, prevalence)
        return (rows if calls is None else rows.assign(predicted=calls)).join(said)

    def meaning(self, gene_set: str = ALL, prevalence: Prevalence = None) -> str:
        """How to read the `table`."""
        if self.ranked:
            return "A score is a rank among these samples. Rescaling hides how they stand against the run's own."
        return self.readings[gene_set].meaning(prevalence)

    def survival_curves(self, gene_set: str = ALL, samples: Sequence[str] = ()) -> pd.DataFrame:
        """The predicted chance of no event by each of a range of `months`, for these samples or for all."""
        rows = self._own(gene_set).dropna(subset="score").set_index(SAMPLE_ID)
        if self.ranked:
            raise UserError("Rescaled samples get only ranks, and no survival curves.")
        curves = self.readings[gene_set].curves(rows[rows.index.isin(samples)] if samples else rows)
        return curves.rename_axis(columns="months").stack().rename("survival").reset_index()

    def validation(self, by: str | None = None, gene_sets: Sequence[str] = ()) -> pd.DataFrame:
        """Metrics of each gene set, in the whole cohort or in each group of a column. Empty without outcomes."""
        known = self.samples[self.design.task.is_known(self.samples)]
        scored = self.scores.dropna(subset="score").assign(repeat=0)
        if gene_sets:
            scored = scored[scored["gene_set"].isin(gene_sets)]
        groups = groups_by(known, by) if by and len(known) else {"": known.index}
        columns = ["cohort", "group", "gene_set", *metrics.COLUMNS]
        tables = []
        for name, ids in groups.items():
            for gene_set, rows in scored[scored[SAMPLE_ID].isin(ids)].groupby("gene_set", sort=False):
                table = metrics.evaluate(rows, known, self.design)
                table = table[table["metric"].str.removesuffix(f"_minus_{RIDGE}").isin(self.measures)]
                if len(table):
                    tables.append(table.assign(cohort=self.cohort, group=name, gene_set=gene_set)[columns])
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=columns)


def verdict(prediction: Prediction, metric: str) -> str:
    """How the model over all gene sets does in the whole cohort, beside ridge."""
    return metric_sentences(prediction.validation(gene_sets=[ALL]), prediction.design.task, metric, prediction.cohort)


def metric_sentences(rows: pd.DataFrame, task: Task, metric: str, who: str) -> str:
    """From a table of metrics that has the run's own model first, and ridge last."""
    values = rows[rows["metric"] == metric]
    title = task.metrics[metric].title
    if values.empty:
        return f"{title} cannot be measured in {who}: the samples are too few, or their outcomes too alike."
    own = values.iloc[0]
    sentence = f"In {own['samples']} samples of {who}, the model has {task.metrics[metric].phrase} of {interval(own)}"
    chance = task.metrics[metric].chance
    sentence += ", which could be chance." if chance is not None and own["ci_low"] <= chance else "."
    gain = rows[rows["metric"] == f"{metric}_minus_{RIDGE}"]
    if len(gain):
        sentence += f" That is {standing(gain.iloc[0])} than ridge regression, at {number(values['value'].iloc[-1])}."
    return sentence


def outcome_for(
    trained: Design, chosen: OutcomeChoice | None, cohort: Cohort, notes: list[str]
) -> tuple[pd.DataFrame, Design]:
    """A new cohort's sheet and design, with its outcome in the run's terms or else empty.

    An outcome that was `chosen` at training is looked for in the same columns. Otherwise the cohort's own is taken or,
    if it has none, the columns that the run's was read from.
    """
    outcome = trained.model_dump(include={"kind", "label", "classes", "horizon"})
    design = Design(**outcome, group=cohort.design.group)
    if chosen is None and not cohort.design.label:
        chosen = trained.task.choice_in(cohort.samples)
    try:
        samples, its_design = cohort.with_outcome(chosen, notes=[])
    except UserError as error:
        notes.append(f"There is no validation. {error}")
    else:
        matched = trained.task.matched(its_design, samples, notes) if its_design.kind == trained.kind else None
        if matched is not None:
            notes += other_endpoint(trained.read_from, its_design.read_from)
            return matched, design.model_copy(update={"read_from": its_design.read_from})
        if its_design.label:
            notes.append("The cohort's outcome is not the one that the run predicts, so there is no validation.")
    return cohort.samples.assign(**dict.fromkeys(design.task.columns, np.nan)), design
