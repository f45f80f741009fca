"""A number, such as a test score, a stage or a concentration. A model's one logit is its prediction."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import scipy

from gnnrai.data.columns import as_numbers, is_number
from gnnrai.data.tasks.choice import OutcomeChoice
from gnnrai.data.tasks.number_outcome import NumberOutcome
from gnnrai.data.tasks.outcome import Outcome
from gnnrai.data.tasks.readings import NumberReading
from gnnrai.data.tasks.regressions import LinearRegression
from gnnrai.data.tasks.task import CalibrationPoint, Metric, Task, Words
from gnnrai.errors import UserError
from gnnrai.stats import metrics

if TYPE_CHECKING:
    from gnnrai.data.design import Design

_FEWEST_VALUES = 3
_DONORS_PER_FOLD = 2


def _correlation(scores: np.ndarray, outcome: NumberOutcome, weights: np.ndarray) -> np.ndarray:
    return metrics.correlation(scores[:, 0], outcome.values, weights)


def _correlation_interval(value: float, _: Outcome, donors: np.ndarray) -> tuple[float, float]:
    return metrics.correlation_interval(value, len(set(donors)))


def _r_squared(scores: np.ndarray, outcome: NumberOutcome, weights: np.ndarray) -> np.ndarray:
    return metrics.r_squared(scores[:, 0], outcome.values, weights)


def _rmse(scores: np.ndarray, outcome: NumberOutcome, weights: np.ndarray) -> np.ndarray:
    return metrics.root_mean_square_error(scores[:, 0], outcome.values, weights)


_METRICS = {
    "correlation": Metric(
        "Correlation",
        "a correlation",
        "Correlation: how closely the predicted values follow the observed ones. 0 is not at all, and 1 is perfectly.",
        _correlation,
        chance=0,
        of_ranks=True,
        interval=_correlation_interval,
    ),
    "r2": Metric(
        "R²",
        "an R²",
        "R²: the share of the outcome's variance that the predictions explain. Always guessing the mean gives 0.",
        _r_squared,
        chance=0,
    ),
    "rmse": Metric("RMSE", "an RMSE", "RMSE: the typical error, in the outcome's own units. Lower is better.", _rmse),
}


def _require_values(numbers: pd.Series, notes: list[str]) -> None:
    if numbers.nunique() < _FEWEST_VALUES:
        raise UserError(
            f"'{numbers.name}' has {numbers.nunique()} different values, and a numeric outcome needs {_FEWEST_VALUES}. "
            "Choose it as classes (--label on the command line)."
        )
    if numbers.isna().any():
        notes.append(f"{numbers.isna().sum():,} samples have no {numbers.name}, and are not trained on.")


class Number(Task):
    title = "A number"
    column_title = "Column of numbers"
    home_figure = "predicted_observed"
    calibration_range = None
    regression = LinearRegression
    reading = NumberReading

    @classmethod
    def could_read(cls, column: pd.Series) -> bool:
        numbers = as_numbers(column)
        return numbers.nunique() >= _FEWEST_VALUES and numbers.count() > column.count() / 2

    @classmethod
    def read(cls, sheet: pd.DataFrame, choice: OutcomeChoice, notes: list[str]) -> tuple[pd.DataFrame, dict[str, Any]]:
        _require_values(sheet[choice.column], notes)
        return sheet, {"label": choice.column}

    @property
    def group_column(self) -> None:
        return None

    def is_known(self, samples: pd.DataFrame) -> np.ndarray:
        return samples[self.design.label].notna().to_numpy()

    def outcome(self, samples: pd.DataFrame) -> NumberOutcome:
        return NumberOutcome(np.full(len(samples), -1), samples[self.design.label].to_numpy(float))

    def groups(self, samples: pd.DataFrame) -> pd.Series:
        """Thirds, named by their ranges. Equal values stay together."""
        values = samples[self.design.label]
        thirds = (3 * (values.rank() - 0.5) / max(1, values.count())) // 1
        names = {}
        for third, members in values.groupby(thirds):
            ends = dict.fromkeys([f"{members.min():.4g}", f"{members.max():.4g}"])
            names[third] = " to ".join(ends)
        categories = list(dict.fromkeys(names.values()))
        return thirds.map(names).astype(pd.CategoricalDtype(categories, ordered=True))

    def require_folds(self, samples: pd.DataFrame, folds: int) -> None:
        donors = len(set(self.design.donors(samples)))
        if donors < _DONORS_PER_FOLD * folds:
            unit = "donors" if self.design.group else "samples"
            raise UserError(f"{donors} {unit} have a value of {self.design.label} here, too few for {folds} folds.")

    def require_variety(self, samples: pd.DataFrame) -> None:
        if samples[self.design.label].nunique() < 2:
            raise UserError(f"{self.design.label} does not vary in the training or the test samples.")

    def matched(self, other: "Design", samples: pd.DataFrame, notes: list[str]) -> pd.DataFrame | None:
        """Only its name tells that a number is the same quantity."""
        if other.label.casefold() != self.design.label.casefold():
            return None
        return samples.assign(**{self.design.label: samples[other.label]})

    def association(self, column: pd.Series, samples: pd.DataFrame) -> float:
        """Spearman's test for numbers, else Kruskal-Wallis."""
        values = samples[self.design.label]
        if values.nunique() < 2:
            return 1.0
        if is_number(column):
            return float(scipy.stats.spearmanr(column, values).pvalue)
        return float(scipy.stats.kruskal(*(level for _, level in values.groupby(column))).pvalue)

    @property
    def metrics(self) -> dict[str, Metric]:
        return _METRICS

    @property
    def comparison_metric(self) -> str:
        """A model that knows nothing predicts each fold's training mean. Its R² is about 0, but its r is negative."""
        return "r2"

    @property
    def figures(self) -> tuple[str, ...]:
        return ("predicted_observed",)

    def score_columns(self, logits: np.ndarray) -> dict[str, np.ndarray]:
        return {"score": logits[:, 0].astype(float)}

    def calibration_point(self, scores: np.ndarray, outcome: NumberOutcome, rows: np.ndarray) -> CalibrationPoint:
        observed = outcome.values[rows]
        margin = scipy.stats.t.ppf(0.975, len(observed) - 1) * scipy.stats.sem(observed)
        return CalibrationPoint(
            scores[rows].mean(), observed.mean(), observed.mean() - margin, observed.mean() + margin
        )

    @property
    def words(self) -> Words:
        name = self.design.label
        return Words(
            outcome=name,
            aim=f"predict {name}",
            achievement=f"predicts {name}",
            targets=(name,),
            directions=((f"falls with {name}", f"rises with {name}"),),
            pushes=(f"higher {name}",),
            unit="its own units",
            prediction=f"predicted {name}",
            score=f"The predicted {name}, in its own units",
            effect=f"The gene's correlation with {name}, without any model",
            measures="Pearson's correlation, R² and the root mean square error",
            loss=f"the squared error of {name}, standardised in each training fold,",
            score_form="%.5g",
            grouping=name,
            calibration_axes=(f"Mean predicted {name}", f"Mean observed {name}"),
            calibration_caption="Points near the diagonal mean that predictions are neither too bold nor too timid.",
        )

    def counts(self, samples: pd.DataFrame) -> str:
        values = samples[self.design.label]
        return f"{values.name} from {values.min():.4g} to {values.max():.4g}, median {values.median():.4g}"

    def summary(self, samples: pd.DataFrame) -> str:
        return f"The outcome is a number, known for {self.is_known(samples).sum()} samples: {self.counts(samples)}."

    def evidence(self, samples: pd.DataFrame) -> tuple[int, str]:
        return len(set(self.design.donors(samples))), "donors" if self.design.group else "samples"
