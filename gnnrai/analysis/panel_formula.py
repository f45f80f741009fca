"""A panel's locked formula, spelled out: its constants, the units that go in, and the steps."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gnnrai.analysis.panel import PanelRun
from gnnrai.analysis.reading import reading_of
from gnnrai.data.layer_kinds import layer_title
from gnnrai.errors import listed
from gnnrai.models.preprocessing import ColumnCode

NOT_DETECTED = "ND"
NOT_MEASURED = "NA"
_UNITS = {
    "logged": "the value on the scale of the imported file",
    "unlogged": "the unlogged value, in the units of the imported file",
    "counts": "counts per million reads of the whole library",
}


class Entry(NamedTuple):
    """How a layer's measurements go into the formula."""

    units: str
    takes_log: bool
    zero_is_undetected: bool


class Code(NamedTuple):
    """One number from a sample column: (value - mean) / scale, where a `level` has the value 1 if it is met, else 0."""

    column: str
    level: str | None
    mean: float
    scale: float

    @property
    def name(self) -> str:
        return self.column if self.level is None else f"{self.column} is {self.level}"


def entry_of(panel: PanelRun, layer: str) -> Entry:
    verdict = panel.manifest.about.scales.get(layer)
    if verdict is None:
        return Entry("the value as an export of the cohort gives it, after any logarithm", False, False)
    return Entry(_UNITS[verdict.scale], verdict.scale != "logged", verdict.zeros == "undetected")


def codes_of(columns: list[ColumnCode]) -> list[Code]:
    return [
        Code(column.name, level, mean, column.scale)
        for column in columns
        for level, mean in zip(column.levels if column.levels is not None else [None], column.means, strict=True)
    ]


def constants(panel: PanelRun) -> pd.DataFrame:
    """The markers with their `centre`, `spread` and value if `undetected`, all on the log scale.

    Each adjusted column has a `slope_` of its own. `undetected` is empty where a gap counts as typical.
    """
    preprocessor = panel.formula.preprocessor
    parts = []
    for layer, scale in preprocessor.layers.items():
        columns = {"centre": scale.coefficients[0], "spread": scale.scale, "undetected": scale.fill}
        for code, slopes in zip(codes_of(preprocessor.adjusters), scale.coefficients[1:], strict=True):
            columns[f"slope_{code.name}"] = slopes
        part = pd.DataFrame({"gene": scale.features, "layer": layer, **columns})
        parts.append(part.assign(units=entry_of(panel, layer).units))
    return panel.markers().merge(pd.concat(parts), "left")


def steps(panel: PanelRun) -> list[str]:
    """How to get one sample's score from the table of `constants`, in sentences."""
    preprocessor = panel.formula.preprocessor
    sentences = [_entering(panel, layer) for layer in preprocessor.layers]
    sentences.append(
        "A marker that was not detected takes the table's value for that. Where the table has none, or where the "
        "marker was not measured at all, its z is 0."
    )
    codes = dict.fromkeys(codes_of([*preprocessor.adjusters, *preprocessor.covariates]))
    if codes:
        codings = " ".join(map(_coding, codes))
        sentences.append(f"Turn the sample columns into numbers. {codings} If a column is unknown, its code is 0.")
    if preprocessor.adjusters:
        sentences.append(
            "Adjust each marker's centre: multiply each code by the marker's slope for it, and add that on."
        )
    limit = f"{panel.formula.limit:g}"
    sentences.append(f"Each marker's z is (value - centre) / spread, kept between -{limit} and {limit}.")
    return [*sentences, *_sums(panel), _score(panel)]


def _entering(panel: PanelRun, layer: str) -> str:
    entry = entry_of(panel, layer)
    sentence = f"For {layer_title(layer)}, start from {entry.units}"
    sentence += ", and take log2(value + 1)." if entry.takes_log else "."
    return f"{sentence} A zero means not detected." if entry.zero_is_undetected else sentence


def _coding(code: Code) -> str:
    if code.level is None:
        return f"The code for '{code.name}' is ({code.column} - {code.mean:.6g}) / {code.scale:.6g}."
    return f"The code for '{code.name}' is {1 - code.mean:.6g} if that is so, and {-code.mean:.6g} if not."


def _sums(panel: PanelRun) -> list[str]:
    codes = codes_of(panel.formula.preprocessor.covariates)
    weights, biases = panel.linear
    sentences = []
    for of_class, bias, column in zip(panel.marked_classes or [""], biases, np.transpose(weights), strict=True):
        terms = [f"{bias:.6g}", "each marker's weight times its z"]
        terms += [f"{weight:.6g} times the code for '{code.name}'" for code, weight in zip(codes, column, strict=False)]
        sentences.append(f"{f'For {of_class}, add' if of_class else 'Add'} up {listed(terms)}.")
    return sentences


def _score(panel: PanelRun) -> str:
    if panel.marked_classes:
        return "A class's score is exp(its sum) / the total of exp(sum) over the classes. The highest is the call."
    sentence = "The score is 1 / (1 + exp(-sum))." if panel.outcome.is_categorical else "That sum is the score."
    if panel.cut_off is None:
        return sentence
    return (
        f"{sentence} A score above the cut-off of {panel.cut_off:.6g} means {panel.task.words.pushes[0]}. The cut-off "
        f"is {reading_of(panel).cut_off_rule}, in the held-out samples."
    )
