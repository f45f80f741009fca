"""What the rest of the product may ask of a kind of outcome."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
import scipy

from gnnrai.data.columns import is_number
from gnnrai.data.corrections import Corrections
from gnnrai.data.tasks.choice import OutcomeChoice
from gnnrai.data.tasks.outcome import Outcome
from gnnrai.data.tasks.readings import Reading
from gnnrai.data.tasks.regressions import Regression
from gnnrai.errors import UserError, some
from gnnrai.spelling import matches

if TYPE_CHECKING:
    from gnnrai.data.design import Design


@dataclass(frozen=True)
class Metric:
    title: str
    phrase: str
    """As it stands in a sentence: "an AUC"."""
    meaning: str
    compute: Callable[[np.ndarray, Any, np.ndarray], np.ndarray]
    """From `Task.scores`, the outcome and weights [resample, sample], to a value per resample."""
    chance: float | None = None
    """What a model that knows nothing gets. Models are compared by the metrics that have this."""
    of_ranks: bool = False
    """Whether it still means something when the scores are only ranks."""
    of_groups: bool = False
    """Whether only the samples in one of the outcome's groups count."""
    interval: Callable[[float, Any, np.ndarray], tuple[float, float]] | None = None
    """From the value, the outcome and the donors, a formula's interval, which the resampled one is widened to cover."""


@dataclass(frozen=True)
class Words:
    outcome: str
    aim: str
    """Completes "The model cannot ..."."""
    achievement: str
    """Completes "The model ..."."""
    targets: tuple[str, ...]
    """A name for each contrast."""
    directions: tuple[tuple[str, str], ...]
    """For each contrast, how a gene reads when it falls and when it rises."""
    pushes: tuple[str, ...]
    """For each contrast, what a positive attribution pushes towards."""
    unit: str
    """Of a contrast."""
    prediction: str
    """What `Task.prediction` gives."""
    score: str
    effect: str
    measures: str
    loss: str
    published_loss: str = ""
    """That of a model which can only classify, where it differs."""
    ridge: str = "ridge regression"
    when: str = ""
    """Follows a metric of groups: " at 36 months"."""
    score_form: str = "%.3g"
    """How to print a score."""
    grouping: str = "class"
    """Completes "A gene's values by ..."."""
    ungrouped: str = "other or missing"
    calibration_axes: tuple[str, str] = ("Predicted", "Observed")
    calibration_caption: str = ""
    analyses: str = ""
    """A sentence for the methods paragraph, on what only this task has."""


class CalibrationPoint(NamedTuple):
    predicted: float
    observed: float
    ci_low: float
    ci_high: float


class Task(ABC):
    """Reads, scores and describes the outcome of one design. `outcome` gives the arrays that models learn from."""

    title: ClassVar[str]
    column_title: ClassVar[str]
    """What a form calls the column of `OutcomeChoice`."""
    options: ClassVar[tuple[str, ...]] = ()
    """The other fields of `OutcomeChoice` that it reads."""
    reads_names: ClassVar[bool] = False
    """Whether that column's values are names, even where they look like numbers."""
    is_timed: ClassVar[bool] = False
    """Whether that column holds times, beside a second one that says whether the event happened."""
    usual_model: ClassVar[str] = "gnnrai"
    suits_biodomains: ClassVar[bool] = True
    """Whether Alzheimer's biodomains are a likely choice of gene sets."""
    covariates_confound: ClassVar[bool] = True
    """Whether a covariate that goes with the outcome deserves a warning."""
    home_figure: ClassVar[str] = "top_biomarkers"
    calibration_range: ClassVar[tuple[float, float] | None] = (0, 1)
    regression: ClassVar[type[Regression]]
    """The textbook model in which a score is weighed beside clinical columns."""
    reading: ClassVar[type[Reading]]
    """What a score says of one person."""

    def __init__(self, design: "Design") -> None:
        self.design = design

    # Reading the sheet

    @classmethod
    @abstractmethod
    def could_read(cls, column: pd.Series) -> bool:
        """Whether a form should offer this column."""

    @classmethod
    def corrections(cls, sheet: pd.DataFrame, choice: OutcomeChoice) -> Corrections:
        """What being this outcome says of its columns. They are read accordingly before `read` gets them."""
        return Corrections(types={choice.column: "categories" if cls.reads_names else "number"})

    @classmethod
    @abstractmethod
    def read(cls, sheet: pd.DataFrame, choice: OutcomeChoice, notes: list[str]) -> tuple[pd.DataFrame, dict[str, Any]]:
        """The sheet with the outcome in its stored form, and the fields of the design that describe it."""

    def require_no_doubt(self) -> None:  # noqa: B027
        """Ask about whatever in an outcome that was just read may be no data."""

    @property
    def columns(self) -> list[str]:
        """The stored columns that hold the outcome."""
        return [self.design.label] if self.design.label else []

    @property
    def group_column(self) -> str | None:
        """The column that holds `groups`, unless they only cut a range."""
        return self.design.label

    @property
    def identity(self) -> dict[str, Any]:
        """What a cohort's checksum knows of the outcome. Runs find their cohort by it, so it must never change."""
        return {"label": self.design.label, "classes": self.design.classes, "horizon": self.design.horizon}

    @abstractmethod
    def is_known(self, samples: pd.DataFrame) -> np.ndarray:
        """Which samples have the outcome."""

    @abstractmethod
    def outcome(self, samples: pd.DataFrame) -> Outcome: ...

    @abstractmethod
    def groups(self, samples: pd.DataFrame) -> pd.Series:
        """A few named groups to draw and count the samples by, as an ordered categorical column."""

    def narrowed(self, samples: pd.DataFrame, horizon: float | None) -> tuple[pd.DataFrame, "Design"]:
        """The sheet and the design of a run on just these samples."""
        if horizon:
            raise UserError(f"The outcome {self.design.label} is no survival time, so it takes no horizon.")
        return samples, self.design

    def horizons(self, samples: pd.DataFrame) -> list[int]:
        """The horizons, in months, that an experiment can try."""
        return []

    def require_folds(self, samples: pd.DataFrame, folds: int) -> None:
        """Each group needs a donor in every fold."""
        groups = self.groups(samples)
        donors = self.design.donors(samples)
        unit = "donors" if self.design.group else "samples"
        for name in groups.cat.categories:
            count = len(set(donors[groups == name]))
            if count < folds:
                raise UserError(f"Class '{name}' has {count} {unit} here, too few for {folds} folds.")

    def require_variety(self, samples: pd.DataFrame) -> None:
        """For a fold's training samples, or for fixed test rows."""
        counts = self.groups(samples).value_counts()
        if not counts.all():
            raise UserError(
                f"Class {some(counts.index[counts == 0])} is missing from the training or the test samples."
            )

    @abstractmethod
    def matched(self, other: "Design", samples: pd.DataFrame, notes: list[str]) -> pd.DataFrame | None:
        """Another cohort's sheet, whose design is of this kind, with its outcome in this design's terms."""

    def choice_in(self, sheet: pd.DataFrame) -> OutcomeChoice | None:
        """How to read this outcome from another cohort's sheet, if that has the columns which it was read from."""
        names = self.design.read_from
        if not names or len(matches(names, sheet)) < len(names):
            return None
        return OutcomeChoice.checked(kind=self.design.kind, **dict(zip(("column", "event"), names, strict=False)))

    def exported(self, samples: pd.DataFrame) -> pd.DataFrame:
        """The outcome's columns in an exported sample sheet."""
        return samples[self.columns]

    def association(self, column: pd.Series, samples: pd.DataFrame) -> float:
        """A sample column's p with the outcome's groups: Kruskal-Wallis for numbers, else chi-squared."""
        groups = self.groups(samples).cat.remove_unused_categories()
        if groups.nunique() < 2:
            return 1.0
        if is_number(column):
            by_group = [values for _, values in column.groupby(groups, observed=True)]
            return float(scipy.stats.kruskal(*by_group).pvalue)
        return float(scipy.stats.chi2_contingency(pd.crosstab(column, groups)).pvalue)

    def differences(self, values: pd.DataFrame, samples: pd.DataFrame) -> np.ndarray:
        """[contrast, feature], in the features' own units: the last group's mean minus the first's."""
        means = values.groupby(self.groups(samples), observed=False).mean()
        return (means.iloc[-1] - means.iloc[0]).to_numpy()[None]

    # Scoring

    @property
    @abstractmethod
    def metrics(self) -> dict[str, Metric]:
        """By name, with the main one first."""

    @property
    def main_metric(self) -> str:
        return next(iter(self.metrics))

    @property
    def comparison_metric(self) -> str:
        """The one by which models are compared with each other."""
        return self.main_metric

    @property
    def summary_metric(self) -> str:
        """The one in the list of runs, and in the table of confounders."""
        return self.main_metric

    @property
    def spoken_metrics(self) -> list[str]:
        """Those that the verdict gives after the main one."""
        return list(self.metrics)[1:]

    @property
    @abstractmethod
    def figures(self) -> tuple[str, ...]:
        """The figures of held-out predictions that suit it, by their names in `plots`."""

    @abstractmethod
    def score_columns(self, logits: np.ndarray) -> dict[str, np.ndarray]:
        """The columns of a table of predictions: `score`, and any others."""

    def scores(self, predictions: pd.DataFrame) -> np.ndarray:
        """[sample, ...] from such a table, with a last column that rises with the last contrast."""
        return predictions[["score"]].to_numpy(float)

    def calls(self, predictions: pd.DataFrame) -> pd.Series | None:
        """The class that each row predicts, if there are classes."""
        return None

    def prediction(self, predictions: pd.DataFrame) -> pd.Series:
        """The one value that best sums up each row."""
        return predictions["score"]

    def pairs(self) -> list["Design"]:
        """With more than two classes, a design for each pair of them."""
        return []

    @abstractmethod
    def calibration_point(self, scores: np.ndarray, outcome: Any, rows: np.ndarray) -> CalibrationPoint:
        """What the scores of a single contrast predict for these rows, and what was observed."""

    # Describing

    @property
    @abstractmethod
    def words(self) -> Words: ...

    @abstractmethod
    def counts(self, samples: pd.DataFrame) -> str:
        """How the outcome falls among these samples: "30 AD, 32 control"."""

    def summary(self, samples: pd.DataFrame) -> str:
        """A sentence on a cohort's outcome."""
        return f"The outcome is {self.design.label}, known for {self.is_known(samples).sum()} samples."

    @abstractmethod
    def evidence(self, samples: pd.DataFrame) -> tuple[int, str]:
        """The count that limits what these samples can show, and what it counts."""
