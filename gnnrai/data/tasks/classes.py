"""Two or more unordered classes. Each has a logit, and their softmax gives the probabilities."""

import re
from dataclasses import replace
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import scipy

from gnnrai.data.column_types import how_to_settle
from gnnrai.data.columns import as_text, find_columns
from gnnrai.data.levels import Mismatch, matched_levels
from gnnrai.data.tasks.choice import OutcomeChoice
from gnnrai.data.tasks.class_columns import MAX_CLASSES, classes_of, coded_classes, likely_control, matched_classes
from gnnrai.data.tasks.class_outcome import ClassOutcome
from gnnrai.data.tasks.outcome import Outcome
from gnnrai.data.tasks.readings import ClassReading
from gnnrai.data.tasks.regressions import LogisticRegression
from gnnrai.data.tasks.task import CalibrationPoint, Metric, Task, Words
from gnnrai.errors import UserError, as_typed, listed, some
from gnnrai.spelling import matches
from gnnrai.stats import associations, metrics

if TYPE_CHECKING:
    from gnnrai.data.design import Design

_NUMERAL = re.compile(r"-?[\d.]+")


def _donors_per_group(outcome: Outcome, donors: np.ndarray) -> np.ndarray:
    return np.array([len(set(donors[outcome.groups == code])) for code in np.unique(outcome.groups)])


def _auc(scores: np.ndarray, outcome: Outcome, weights: np.ndarray) -> np.ndarray:
    weights = weights * (outcome.groups >= 0)
    if scores.shape[1] <= 2:
        return metrics.auc(scores[:, -1], outcome.groups == 1, weights)
    each = [metrics.auc(scores[:, code], outcome.groups == code, weights) for code in np.unique(outcome.groups)]
    return np.mean(each, axis=0)


def _auc_interval(value: float, outcome: Outcome, donors: np.ndarray) -> tuple[float, float]:
    return metrics.auc_interval(value, _donors_per_group(outcome, donors))


def _accuracy(scores: np.ndarray, outcome: Outcome, weights: np.ndarray) -> np.ndarray:
    return metrics.weighted_mean(scores.argmax(1) == outcome.groups, weights)


def _accuracy_interval(value: float, _: Outcome, donors: np.ndarray) -> tuple[float, float]:
    return metrics.proportion_interval(value, len(set(donors)))


def _balanced_accuracy(scores: np.ndarray, outcome: Outcome, weights: np.ndarray) -> np.ndarray:
    each = [_accuracy(scores, outcome, weights * (outcome.groups == code)) for code in np.unique(outcome.groups)]
    return np.mean(each, axis=0)


def _balanced_accuracy_interval(value: float, outcome: Outcome, donors: np.ndarray) -> tuple[float, float]:
    sizes = _donors_per_group(outcome, donors)
    return metrics.proportion_interval(value, len(sizes) / np.mean(1 / sizes))


AUC = Metric(
    "AUC",
    "an AUC",
    "AUC: the chance that a case scores above a control. 0.5 is a coin toss.",
    _auc,
    chance=0.5,
    of_ranks=True,
    of_groups=True,
    interval=_auc_interval,
)
_MEAN_AUC = replace(
    AUC,
    phrase="a mean AUC, of each class against the rest,",
    meaning="AUC: the chance that a sample of a class scores above any other sample for that class, averaged over the "
    "classes. 0.5 is a coin toss.",
)
_ACCURACY = Metric(
    "Accuracy",
    "an accuracy",
    "Accuracy: the share of samples that are put in the right class.",
    _accuracy,
    interval=_accuracy_interval,
)
_BALANCED_ACCURACY = Metric(
    "Balanced accuracy",
    "a balanced accuracy",
    "Balanced accuracy: the share put in the right class, averaged over the classes.",
    _balanced_accuracy,
    interval=_balanced_accuracy_interval,
)


class Classes(Task):
    title = "Classes"
    column_title = "Outcome column"
    options = ("control", "case")
    reads_names = True
    regression = LogisticRegression
    reading = ClassReading

    def __init__(self, design: "Design") -> None:
        super().__init__(design)
        self.classes = design.classes
        self.is_binary = len(design.classes) <= 2

    @classmethod
    def could_read(cls, column: pd.Series) -> bool:
        return 2 <= column.nunique() <= min(MAX_CLASSES, len(column) - 1)

    @classmethod
    def read(cls, sheet: pd.DataFrame, choice: OutcomeChoice, notes: list[str]) -> tuple[pd.DataFrame, dict[str, Any]]:
        labels = sheet[choice.column]
        classes = classes_of(labels, choice.case, choice.control, notes)
        lacks_control = len(classes) > 2 and not (choice.control or likely_control(classes))
        return sheet, {"label": choice.column, "classes": classes, "lacks_control": lacks_control}

    def require_no_doubt(self) -> None:
        label = self.design.label
        codes = coded_classes(pd.Series(self.classes))
        if codes and label not in self.design.corrections.as_is:
            problem = f"The class {codes[0]} of '{label}' looks like a code for a missing value."
            raise UserError(f"{problem} {how_to_settle(label, codes[0])}")

    def is_known(self, samples: pd.DataFrame) -> np.ndarray:
        return self.groups(samples).notna().to_numpy()

    def outcome(self, samples: pd.DataFrame) -> ClassOutcome:
        return ClassOutcome(self.groups(samples).cat.codes.to_numpy(int), len(self.classes))

    def groups(self, samples: pd.DataFrame) -> pd.Series:
        labels = samples[self.design.label] if self.design.label else pd.Series(None, samples.index, object)
        return labels.astype(pd.CategoricalDtype(self.classes, ordered=True))

    def narrowed(self, samples: pd.DataFrame, horizon: float | None) -> tuple[pd.DataFrame, "Design"]:
        samples, design = super().narrowed(samples, horizon)
        present = tuple(self.groups(samples).cat.remove_unused_categories().cat.categories)
        if len(present) < 2:
            raise UserError(f"The chosen samples must hold two classes, but hold {some(present) or 'none'}.")
        if len(present) == 2 and design.lacks_control:
            control = likely_control(present)
            if not control:
                raise UserError(
                    f"The chosen samples hold {listed(present)}. Which is the control? Name the outcome's column, the "
                    "case and the control (--label, --case and --control)."
                )
            present = (control, *(name for name in present if name != control))
        return samples, design.model_copy(update={"classes": present})

    def matched(self, other: "Design", samples: pd.DataFrame, notes: list[str]) -> pd.DataFrame | None:
        names = matched_classes(other.classes, self.classes)
        unmatched = [name for name in other.classes if name not in names]
        free = [name for name in self.classes if name not in names.values()]
        could_be_ours = matched_levels(other.classes, self.classes) or matches([other.label], [self.design.label])
        if unmatched and free and could_be_ours and other.label not in other.corrections.as_is:
            raise Mismatch(
                f"Which of the run's classes, {some(free, 12)}, is the new cohort's {some(unmatched, 12)}?",
                f"Say so for each (--recode {as_typed(f'{other.label}:{unmatched[0]}={free[0]}')}), or leave the "
                f"classes without a match out of the validation (--as-is {as_typed(other.label)}).",
                other.label,
                unmatched,
                free,
            )
        if len(set(names.values())) < 2:
            return None
        renamed = [f"{theirs} = {ours}" for theirs, ours in names.items() if theirs.casefold() != ours.casefold()]
        if renamed:
            notes.append(f"Classes were matched as {some(renamed, 12)}.")
        if unmatched:
            notes.append(f"The run has no class {some(unmatched)}, so those samples are not in the validation.")
        return samples.assign(**{self.design.label: samples[other.label].map(names)})

    def choice_in(self, sheet: pd.DataFrame) -> OutcomeChoice | None:
        """The run's control is the control there too."""
        choice = super().choice_in(sheet)
        if choice is None:
            return None
        (column,) = find_columns(sheet, choice.columns)
        names = matched_levels(as_text(sheet[column]).dropna().unique(), self.classes)
        control = next((theirs for theirs, ours in names.items() if ours == self.classes[0]), None)
        return choice.model_copy(update={"control": control})

    def exported(self, samples: pd.DataFrame) -> pd.DataFrame:
        if not self.design.label:
            return samples[[]]
        return self.groups(samples).astype(object).to_frame("label")

    def differences(self, values: pd.DataFrame, samples: pd.DataFrame) -> np.ndarray:
        outcome = self.outcome(samples)
        means = values.groupby(pd.Series(outcome.groups, samples.index)).mean()
        return associations.mean_differences(means, outcome.contrasted)

    @property
    def metrics(self) -> dict[str, Metric]:
        auc = AUC if self.is_binary else _MEAN_AUC
        return {"auc": auc, "accuracy": _ACCURACY, "balanced_accuracy": _BALANCED_ACCURACY}

    @property
    def spoken_metrics(self) -> list[str]:
        return [] if self.is_binary else ["balanced_accuracy"]

    @property
    def figures(self) -> tuple[str, ...]:
        return ("roc", "confusion") if self.is_binary else ("roc", "confusion", "pairwise_auc")

    def score_columns(self, logits: np.ndarray) -> dict[str, np.ndarray]:
        """`score` is the probability of not being in the first class. More than two classes also get a column each."""
        probabilities = scipy.special.softmax(logits.astype(float), axis=1)
        columns = {"score": probabilities[:, 1:].sum(1)}
        if not self.is_binary:
            columns |= {f"score_{name}": probabilities[:, code] for code, name in enumerate(self.classes)}
        return columns

    def scores(self, predictions: pd.DataFrame) -> np.ndarray:
        """Each class's probability."""
        if self.is_binary:
            return np.column_stack([1 - predictions["score"], predictions["score"]])
        return predictions[[f"score_{name}" for name in self.classes]].to_numpy()

    def calls(self, predictions: pd.DataFrame) -> pd.Series:
        likeliest = np.array(self.classes, object)[self.scores(predictions).argmax(1)]
        return pd.Series(likeliest, predictions.index).where(predictions["score"].notna())

    def prediction(self, predictions: pd.DataFrame) -> pd.Series:
        return predictions["score"] if self.is_binary else self.calls(predictions)

    def pairs(self) -> list["Design"]:
        if self.is_binary:
            return []
        return [self.design.model_copy(update={"classes": pair}) for pair in combinations(self.classes, 2)]

    def calibration_point(self, scores: np.ndarray, outcome: Outcome, rows: np.ndarray) -> CalibrationPoint:
        """The class counts as one of equally common ones, as it does in training."""
        is_case = outcome.groups == 1
        odds_ratio = 1.0
        if 0 < is_case.sum() < len(is_case):
            odds_ratio = (~is_case).sum() / is_case.sum() / (len(self.classes) - 1)
        test = scipy.stats.binomtest(is_case[rows].sum(), rows.sum())
        shares = np.array([test.statistic, *test.proportion_ci(method="wilson")])
        reweighted = odds_ratio * shares / (odds_ratio * shares + 1 - shares)
        predicted = np.average(scores[rows], weights=np.where(is_case, odds_ratio, 1)[rows])
        return CalibrationPoint(predicted, *reweighted)

    def _spoken(self, name: str) -> str:
        """A bare number means nothing in a sentence, so its column stands before it."""
        return f"{self.design.label} = {name}" if _NUMERAL.fullmatch(name) else name

    @property
    def words(self) -> Words:
        spoken = [self._spoken(name) for name in self.classes]
        if self.is_binary:
            targets = self.classes[1:]
            task = " from ".join(reversed(spoken))
            score = f"The probability of {some(spoken[1:])}"
            effect = "The classes' difference, in standard deviations, without any model"
        else:
            targets = self.classes
            task = f"{listed(spoken)} apart"
            score = f"The probability of not being {spoken[0]}. Each class's own follows."
            effect = "How far its class lies from the others, in standard deviations, without any model"
        pushes = tuple(self._spoken(name) for name in targets)
        chance_of = some(pushes) if self.is_binary else "the class"
        return Words(
            outcome=self.design.label,
            aim=f"tell {task}",
            achievement=f"tells {task}",
            targets=targets,
            directions=tuple((f"down in {name}", f"up in {name}") for name in pushes),
            pushes=pushes,
            unit="log-odds",
            prediction="predicted risk" if self.is_binary else "predicted class",
            score=score,
            effect=effect,
            measures="AUC and accuracy" if self.is_binary else "the mean one-against-rest AUC, and accuracy",
            loss="class-balanced cross-entropy",
            calibration_axes=(f"Predicted chance of {chance_of}", "Observed share"),
            calibration_caption="Points near the diagonal mean that the scores can be read as chances. Classes count "
            "as equally common, as they do in training.",
        )

    def counts(self, samples: pd.DataFrame) -> str:
        sizes = self.groups(samples).value_counts()
        order = reversed(self.classes) if self.is_binary else self.classes
        parts = []
        for name in order:
            link = " with " if _NUMERAL.fullmatch(name) else " "
            parts.append(f"{sizes[name]}{link}{self._spoken(name)}")
        return ", ".join(parts)

    def summary(self, samples: pd.DataFrame) -> str:
        if not self.design.label:
            return "It has no outcome, so it can be predicted. To train on it, choose one of its sample columns."
        return super().summary(samples)

    def evidence(self, samples: pd.DataFrame) -> tuple[int, str]:
        sizes = self.groups(samples).value_counts()
        return sizes.min(), f"{sizes.idxmin()} samples"
