"""How a run's locked model, cut-off and probabilities fare in samples from elsewhere."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gnnrai.analysis import metrics
from gnnrai.analysis.calibration import score_groups
from gnnrai.analysis.clinical.added_value import CLINIC, AddedValue
from gnnrai.analysis.clinical.of_run import against_the_rest
from gnnrai.analysis.clinical.patients import one_per_donor
from gnnrai.analysis.findings import interval, number
from gnnrai.analysis.run import Run
from gnnrai.analysis.sites import scores_by_site
from gnnrai.analysis.validation import metric_sentences
from gnnrai.data.design import Design
from gnnrai.data.tasks.outcome import Outcome
from gnnrai.data.tasks.readings import Reading
from gnnrai.errors import UserError, listed
from gnnrai.models.table import RIDGE
from gnnrai.names import ALL, SAMPLE_ID
from gnnrai.stats.metrics import proportion_interval

_POOR_COVERAGE = 0.85
_MEASURES = {
    "sensitivity": ("find", "The calls miss most {among}"),
    "specificity": ("clear", "The calls wrongly flag most {among}"),
    "coverage": ("hold the true value for", "The intervals are too narrow"),
}
"""How each is said, and what it means if it is poor."""
_RANKED = (
    "These samples were rescaled, so each rank stands for the run's held-out score of that rank. The calls and the "
    "calibration therefore assume the run's own mix of patients."
)


@dataclass(frozen=True, eq=False)
class Validation:
    """A run's results in samples that it never met, from another cohort or from a site that was held out.

    Ask it for its `summary()` and its `tables()`. `scores` has a row per model and sample, with the run's own model
    first. `clinical` names the columns of `samples` that make up the clinical baseline. `cohort` is needed where
    the `name` is not the cohort's.
    """

    name: str
    samples: pd.DataFrame
    scores: pd.DataFrame
    design: Design
    reading: Reading
    clinical: tuple[str, ...]
    ranked: bool
    simulated: bool
    notes: tuple[str, ...] = ()
    cohort: str = ""

    def __repr__(self) -> str:
        return f"Validation({self.name!r}: {len(self.samples)} samples)"

    def scores_of(self, model: str | None = None) -> pd.DataFrame:
        """A model's score columns by sample. By default, the run's own model's."""
        rows = self.scores[self.scores["model"] == (model or self.scores["model"].iloc[0])]
        return rows.set_index(SAMPLE_ID)[self.reading.held_out.columns]

    @cached_property
    def patients(self) -> pd.DataFrame:
        """One row of scores for each donor, on the scale of the run's held-out scores."""
        own = self.scores_of()
        return one_per_donor(self.samples, self.design, self.reading.from_ranks(own) if self.ranked else own)

    @cached_property
    def outcome(self) -> Outcome:
        """That of the `patients`."""
        return self.design.task.outcome(self.samples.loc[self.patients.index])

    @cached_property
    def _metrics(self) -> pd.DataFrame:
        table = metrics.evaluate(self.scores.assign(repeat=0), self.samples, self.design)
        allowed = [name for name, metric in self.design.task.metrics.items() if metric.of_ranks or not self.ranked]
        return table[table["metric"].str.removesuffix(f"_minus_{RIDGE}").isin(allowed)].reset_index(drop=True)

    def metrics(self) -> pd.DataFrame:
        """The run's and ridge's metrics in these samples, with 95% intervals."""
        return self._metrics.copy()

    def calls(self) -> pd.DataFrame:
        """Sensitivity and specificity at the locked cut-off or, for a number, how often its interval holds.

        `in_run` is the same share among the held-out scores that locked it.
        """
        promised = self.reading.hits(self.reading.held_out, self.reading.outcome)
        rows = []
        for key, hits in self.reading.hits(self.patients, self.outcome).items():
            if len(hits):
                in_run = promised[key].mean() if len(promised[key]) else np.nan
                ends = proportion_interval(hits.mean(), len(hits))
                rows.append((*key, hits.sum(), len(hits), hits.mean(), *ends, in_run))
        return pd.DataFrame(rows, columns=["measure", "among", "right", "of", "value", "ci_low", "ci_high", "in_run"])

    def _calibration(self, in_groups: bool) -> pd.DataFrame:
        regression = self.reading.regression
        targets = self.design.task.words.targets
        rows = []
        if self.outcome.scarcest():
            expected = self.reading.expected(self.patients, self.outcome)
            for target, outcome, predicted in zip(targets, self.outcome.one_by_one(), expected.T, strict=True):
                for members in score_groups(predicted) if in_groups else [np.ones(len(predicted), bool)]:
                    part = outcome.take(members)
                    observed = (regression.observed(part), *regression.observed_interval(part))
                    rows.append((target, predicted[members].mean(), *observed, members.sum()))
        table = pd.DataFrame(rows, columns=["class", "predicted", "observed", "ci_low", "ci_high", "samples"])
        return table if len(targets) > 1 else table.drop(columns="class")

    def calibration(self) -> pd.DataFrame:
        """The mean predicted chance or number beside the observed one, in groups of similar score."""
        return self._calibration(in_groups=True)

    @cached_property
    def _added_values(self) -> dict[str, AddedValue | UserError]:
        """By the subject of its sentence, for each class of many."""
        task = self.design.task
        targets = task.words.targets
        own = self.scores_of()
        linear = self.reading.regression.linear_scores(self.reading.from_ranks(own) if self.ranked else own)
        results: dict[str, AddedValue | UserError] = {}
        for target, values in zip(targets, linear.T, strict=True):
            samples, design = against_the_rest(self.samples, self.design, target)
            subject = f"The score for {target}" if len(targets) > 1 else "The score"
            try:
                results[subject] = AddedValue(
                    samples,
                    design,
                    pd.Series(values, own.index),
                    self.clinical,
                    tries=len(targets),
                    cohort=self.cohort or self.name,
                )
            except UserError as error:
                results[subject] = error
        return results

    def baseline(self) -> pd.DataFrame:
        """The clinical columns, each and together, beside the score. They are fitted, and cross-validated, here."""
        targets = self.design.task.words.targets
        tables = [
            result.performance().assign(**{"class": target})
            for target, result in zip(targets, self._added_values.values(), strict=True)
            if isinstance(result, AddedValue)
        ]
        table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=["class"])
        return table if len(targets) > 1 else table.drop(columns="class")

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table that these samples allow, by name. None names a sample."""
        tables = {
            "metrics": self.metrics(),
            "calls": self.calls(),
            "calibration": self.calibration(),
            "baseline": self.baseline(),
        }
        return {name: table for name, table in tables.items() if len(table)}

    def failures(self) -> list[str]:
        """What does not carry over, in plain sentences."""
        sentences = []
        for row in self.calls().itertuples():
            is_poor = row.value < 0.5 or (row.measure == "coverage" and row.ci_high < _POOR_COVERAGE)
            if is_poor:
                sentences.append(f"{_MEASURES[row.measure][1].format(among=row.among)} here.")
        if sentences and self.reading.cut_off is not None:
            sentences.append("Do not use this cut-off for such samples.")
        task = self.design.task
        own = self._metrics[self._metrics["metric"] == task.main_metric]
        if len(own) and own["ci_low"].iloc[0] <= task.metrics[task.main_metric].chance:
            sentences.append("The score is not clearly better than chance here.")
        return sentences

    def summary(self) -> list[str]:
        """The discrimination, the calls, their `failures`, the calibration and the clinical baseline, in sentences."""
        task = self.design.task
        who = f"{self.name} ({task.counts(self.samples)})"
        sentences = [metric_sentences(self._metrics, task, task.main_metric, who), *self._call_sentences()]
        sentences += [*self.failures(), *self._calibration_sentences(), *self._baseline_sentences()]
        if len(self.patients) < len(self.samples):
            sentences.append(f"The calls, calibration and baseline count each of the {len(self.patients)} donors once.")
        if self.ranked:
            sentences.append(_RANKED)
        return [*sentences, *self.notes]

    def _call_sentences(self) -> list[str]:
        calls = self.calls()
        if len(calls) > 2:
            calls = calls[calls["measure"] == "sensitivity"]
        parts = []
        for row in calls.itertuples():
            verb = _MEASURES[row.measure][0]
            ends = f"95% interval {number(row.ci_low)} to {number(row.ci_high)}"
            parts.append(f"{verb} {row.right} of {row.of} {row.among} ({row.measure} {number(row.value)}, {ends})")
        if not parts:
            return []
        subject = "The calls" if self.reading.regression.is_ratio else "The 95% intervals"
        if self.reading.cut_off is not None:
            subject = f"At the locked cut-off of {self.reading.cut_off:.3g}, the calls"
        return [f"{subject} {listed(parts)}."]

    def _calibration_sentences(self) -> list[str]:
        overall = self._calibration(in_groups=False)
        if len(overall) != 1:
            return []
        row = overall.iloc[0]
        side = "about right"
        if row["predicted"] < row["ci_low"]:
            side = "too low"
        elif row["predicted"] > row["ci_high"]:
            side = "too high"
        what = "risks" if self.reading.regression.is_ratio else "values"
        return [
            f"Predicted {what}{self.design.task.words.when} are {side} on average: {number(row['predicted'])}, where "
            f"{interval(row, 'observed')} was observed."
        ]

    def _baseline_sentences(self) -> list[str]:
        if not self.clinical:
            return ["There is no clinical baseline, since these samples have none of the declared clinical columns."]
        if not self.outcome.scarcest():
            return []
        task = self.design.task
        sentences = []
        for subject, result in self._added_values.items():
            if isinstance(result, UserError):
                sentences.append(f"There is no clinical baseline: {result}")
                continue
            values = result.performance().set_index("model")["value"]
            alone = [f"{number(value)} from {name}" for name, value in values.loc[:CLINIC].iloc[:-1].items()]
            together = "these together" if alone else f"{listed(result.titles(result.columns))} alone"
            title = task.metrics[task.comparison_metric].title
            sentences.append(f"{title} here is {listed([*alone, f'{number(values[CLINIC])} from {together}'])}.")
            sentences.append(result.verdict(subject))
        return sentences


def usable_columns(samples: pd.DataFrame, design: Design, names: list[str]) -> tuple[str, ...]:
    """Those of these clinical columns that vary, and that most of the samples have."""
    known = [name for name in dict.fromkeys(names) if name not in design.outcome_names]
    return tuple(name for name in known if samples[name].nunique() > 1 and samples[name].notna().mean() > 0.5)


def held_out_sites(run: Run, gene_set: str = ALL) -> list[Validation]:
    """For a run that held out each site, batch or study: its results there, with the cut-off locked on the others."""
    trained = run.manifest.design
    own = run.own_predictions(gene_set).dropna(subset="score")
    validations = []
    for site, scores in scores_by_site(run, [run.spec.model, RIDGE], gene_set).items():
        is_there = own.index.isin(scores[SAMPLE_ID])
        samples = run.samples.loc[own.index[is_there]]
        validation = Validation(
            name=f"{trained.hold_out} {site}",
            samples=samples,
            scores=scores,
            design=trained,
            reading=run.task.reading(trained, own[~is_there], run.samples),
            clinical=usable_columns(samples, trained, trained.clinical),
            ranked=False,
            simulated=run.manifest.about.simulated,
            cohort=run.spec.cohort,
        )
        validations.append(validation)
    return validations


def side_by_side(validations: list[Validation]) -> pd.DataFrame:
    """A row for each, with its main metric and the shares of its `calls`."""
    rows = []
    for validation in validations:
        name = validation.design.task.main_metric
        row = {"validation": validation.name, "samples": len(validation.samples)}
        found = validation.metrics().query("metric == @name")
        for column, title in {"value": name, "ci_low": "ci_low", "ci_high": "ci_high"}.items():
            row[title] = found[column].iloc[0] if len(found) else np.nan
        rows.append(row | validation.calls().groupby("measure")["value"].mean().to_dict())
    return pd.DataFrame(rows)
