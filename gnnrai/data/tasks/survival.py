"""Time to an event, with censoring. The log hazard ratio is a model's second logit minus its first.

There are two logits because the published models learn long against short survivors, and share their networks with
the default, which learns from every patient by Cox's loss.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gnnrai.data.columns import as_numbers, as_text, set_aside
from gnnrai.data.corrections import Corrections
from gnnrai.data.tasks.choice import OutcomeChoice
from gnnrai.data.tasks.classes import AUC
from gnnrai.data.tasks.readings import SurvivalReading
from gnnrai.data.tasks.regressions import CoxRegression
from gnnrai.data.tasks.survival_columns import EVENT, TIME, read_survival
from gnnrai.data.tasks.survival_outcome import SurvivalOutcome
from gnnrai.data.tasks.task import CalibrationPoint, Metric, Task, Words
from gnnrai.errors import UserError, some
from gnnrai.late_imports import IMPORTING
from gnnrai.stats import metrics
from gnnrai.stats.time_to_event import baseline_hazard

if TYPE_CHECKING:
    from gnnrai.data.design import Design

SURVIVOR = "survivor"
"""A column that marks the groups at the horizon, for users to choose and colour samples by."""
SURVIVOR_GROUPS = ("long survivors", "short survivors")
_HORIZONS = (36, 24, 12, 60, 6, 120, 3)
"""In months, the most usual first."""
_SMALLEST_GROUP = 5
_SMALLEST_SHARE = 0.15
_FEWEST_EVENTS = 3
_TCGA_NORMAL = r"TCGA.\w\w.\w{4}.1\d"


def _concordance(scores: np.ndarray, outcome: SurvivalOutcome, weights: np.ndarray) -> np.ndarray:
    return metrics.concordance(scores[:, -1], outcome.times, outcome.events, weights)


_METRICS = {
    "concordance": Metric(
        "Concordance",
        "a concordance",
        "Concordance: the chance that, of two patients, the first to have the event scores higher. 0.5 is a coin toss.",
        _concordance,
        chance=0.5,
        of_ranks=True,
    ),
    "auc": replace(AUC, meaning="AUC: the chance that a short survivor scores above a long one. 0.5 is a coin toss."),
}


def _survivors(samples: pd.DataFrame, months: float) -> pd.Series:
    is_long = (samples[TIME] > months) & samples[EVENT].notna()
    is_short = (samples[TIME] <= months) & (samples[EVENT] == 1)
    names = np.select([is_long, is_short], np.array(SURVIVOR_GROUPS, object), np.array(None))
    return pd.Series(names, samples.index, name=SURVIVOR)


def _usable_horizons(samples: pd.DataFrame) -> Iterator[int]:
    """The round horizons that leave enough long and short survivors."""
    for months in _HORIZONS:
        sizes = _survivors(samples, months).value_counts()
        if len(sizes) == 2 and sizes.min() >= max(_SMALLEST_GROUP, _SMALLEST_SHARE * sizes.sum()):
            yield months


def _marked(samples: pd.DataFrame, horizon: float | None) -> tuple[pd.DataFrame, dict[str, Any]]:
    if not horizon:
        median_event_time = samples[TIME][samples[EVENT] == 1].median()
        horizon = next(_usable_horizons(samples), median_event_time)
    fields = {"kind": "survival", "label": TIME, "classes": (), "horizon": float(horizon)}
    return samples.assign(**{SURVIVOR: _survivors(samples, horizon)}), fields


def at_horizon(samples: pd.DataFrame, design: "Design", horizon: float | None = None) -> tuple[pd.DataFrame, "Design"]:
    """For a sheet with `time_months` and `event`: the sheet with its survivors marked, and a survival design.

    By default the horizon is 36 months, or another round one if that leaves either group too small.
    """
    samples, fields = _marked(samples, horizon)
    return samples, design.model_copy(update=fields)


class Survival(Task):
    title = "Survival"
    column_title = "Time column"
    options = ("event", "event_value", "time_unit")
    is_timed = True
    usual_model = "multilevel"
    suits_biodomains = False
    # A prognostic covariate is no confounder: the genes are weighed beside it.
    covariates_confound = False
    home_figure = "kaplan_meier"
    regression = CoxRegression
    reading = SurvivalReading

    def __init__(self, design: "Design") -> None:
        super().__init__(design)
        if not design.horizon:
            raise UserError("A survival design needs a horizon, in months.")
        self.horizon = design.horizon

    @classmethod
    def could_read(cls, column: pd.Series) -> bool:
        return as_numbers(column).nunique() > 2

    @classmethod
    def corrections(cls, sheet: pd.DataFrame, choice: OutcomeChoice) -> Corrections:
        """No time is negative, whether it is a code or a slip."""
        times = as_numbers(sheet[choice.column])
        negative = tuple(as_text(times[times < 0]).unique())
        types = dict(zip(choice.columns, ("number", "categories"), strict=False))
        return Corrections.checked(types=types, missing={choice.column: negative})

    @classmethod
    def read(cls, sheet: pd.DataFrame, choice: OutcomeChoice, notes: list[str]) -> tuple[pd.DataFrame, dict[str, Any]]:
        if not choice.event:
            raise UserError("Survival needs an event column beside its time column.")
        survival = read_survival(sheet, choice.column, choice.event, choice.time_unit, notes, choice.event_value)
        is_normal = sheet.index.astype(str).str.match(_TCGA_NORMAL)
        if is_normal.any():
            normal = some(sheet.index[is_normal])
            notes.append(f"Normal tissue has no survival of its own, so is not trained on: {normal}.")
            survival[is_normal] = np.nan
        events = int(survival[EVENT].sum())
        if events < _FEWEST_EVENTS:
            raise UserError(f"'{choice.event}' marks {events} events. At least {_FEWEST_EVENTS} are needed.")
        others = set_aside(sheet.drop(columns=choice.columns), [TIME, EVENT, SURVIVOR])
        return _marked(survival.join(others), None)

    @property
    def columns(self) -> list[str]:
        return [SURVIVOR, TIME, EVENT]

    @property
    def group_column(self) -> str:
        return SURVIVOR

    @property
    def identity(self) -> dict[str, Any]:
        return {"label": SURVIVOR, "classes": SURVIVOR_GROUPS, "horizon": self.horizon}

    def is_known(self, samples: pd.DataFrame) -> np.ndarray:
        return samples[[TIME, EVENT]].notna().all(axis=1).to_numpy()

    def outcome(self, samples: pd.DataFrame) -> SurvivalOutcome:
        groups = self.groups(samples).cat.codes.to_numpy(int)
        return SurvivalOutcome(groups, samples[TIME].to_numpy(float), (samples[EVENT] == 1).to_numpy())

    def groups(self, samples: pd.DataFrame) -> pd.Series:
        return _survivors(samples, self.horizon).astype(pd.CategoricalDtype(SURVIVOR_GROUPS, ordered=True))

    def narrowed(self, samples: pd.DataFrame, horizon: float | None) -> tuple[pd.DataFrame, "Design"]:
        samples, design = at_horizon(samples, self.design, horizon)
        present = samples[SURVIVOR].dropna().unique()
        if len(present) < 2:
            raise UserError(
                f"The chosen samples must hold long and short survivors, but hold {some(present) or 'neither'} at "
                f"{design.horizon:g} months. Choose another horizon."
            )
        return samples, design

    def horizons(self, samples: pd.DataFrame) -> list[int]:
        return sorted(months for months in _usable_horizons(samples) if 12 <= months <= 60)

    def matched(self, other: "Design", samples: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
        return _marked(samples, self.horizon)[0]

    def exported(self, samples: pd.DataFrame) -> pd.DataFrame:
        return samples[[TIME, EVENT]].astype({EVENT: "Int64"})

    @property
    def metrics(self) -> dict[str, Metric]:
        return _METRICS

    @property
    def summary_metric(self) -> str:
        return "auc"

    @property
    def figures(self) -> tuple[str, ...]:
        return ("roc", "kaplan_meier")

    def score_columns(self, logits: np.ndarray) -> dict[str, np.ndarray]:
        return {"score": logits[:, 1] - logits[:, 0]}

    def calibration_point(self, scores: np.ndarray, outcome: SurvivalOutcome, rows: np.ndarray) -> CalibrationPoint:
        """The chance of an event by the horizon: 1 - exp(-H exp(score)), for Breslow's H in these patients."""
        with IMPORTING:
            from lifelines import KaplanMeierFitter

        baseline = baseline_hazard(scores, outcome.times, outcome.events).at(self.horizon)
        predicted = 1 - np.exp(-baseline * np.exp(scores[rows])).mean()
        curve = KaplanMeierFitter().fit(outcome.times[rows], outcome.events[rows])
        low, high = curve.confidence_interval_.loc[: self.horizon].iloc[-1]
        return CalibrationPoint(predicted, 1 - curve.predict(self.horizon), 1 - high, 1 - low)

    @property
    def words(self) -> Words:
        return Words(
            outcome="survival",
            aim="tell who has the event sooner",
            achievement="tells who has the event sooner",
            targets=("short survivors",),
            directions=(("down in short survivors", "up in short survivors"),),
            pushes=("higher risk",),
            unit="log hazard",
            prediction="predicted risk",
            score="The log hazard ratio against an average training patient. Higher means a higher risk.",
            effect="The log hazard ratio per standard deviation, without any model",
            measures=f"Harrell's concordance and the AUC at {self.horizon:g} months",
            loss="Cox's partial likelihood",
            published_loss=f"class-balanced cross-entropy of survival past {self.horizon:g} months",
            ridge="ridge Cox regression",
            when=f" at {self.horizon:g} months",
            grouping="survival",
            ungrouped="censored earlier",
            calibration_axes=(f"Predicted chance of an event by {self.horizon:g} months", "Observed share"),
            calibration_caption="Points near the diagonal mean that the scores can be read as chances.",
            analyses="Kaplan-Meier curves split the patients at the median held-out risk, and were compared by the "
            "log-rank test.",
        )

    def counts(self, samples: pd.DataFrame) -> str:
        sizes = self.groups(samples).value_counts()
        groups = ", ".join(f"{sizes[name]} {name}" for name in reversed(SURVIVOR_GROUPS))
        return f"{samples[EVENT].sum():.0f} events; at {self.horizon:g} months, {groups}"

    def summary(self, samples: pd.DataFrame) -> str:
        known = samples[self.is_known(samples)]
        return (
            f"Survival is known for {len(known)} samples, with {known[EVENT].sum():.0f} events. "
            f"Long and short survivors are told apart at {self.horizon:g} months."
        )

    def evidence(self, samples: pd.DataFrame) -> tuple[int, str]:
        return int(samples[EVENT].sum()), "events"
