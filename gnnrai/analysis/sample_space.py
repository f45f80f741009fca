"""A cohort's samples on their principal components, before any training. No outcome plays a part."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd

from gnnrai.analysis import titles
from gnnrai.data.cohort import Cohort
from gnnrai.data.column_titles import column_title
from gnnrai.data.columns import as_text, find_columns, is_number
from gnnrai.errors import UserError, counted, listed
from gnnrai.models.layer_scale import is_usable
from gnnrai.models.normalisation import Normalisation, background
from gnnrai.models.preprocessing import Preprocessor
from gnnrai.names import SAMPLE_ID
from gnnrai.spelling import spelled
from gnnrai.stats.flattening import principal_axes

MOST_FEATURES = 2000
"""Of each layer, the most variable."""
_MOST_LEARNED_FROM = 2000
_SAMPLES_FOR_VARIANCE = 500
_BLOCK_SAMPLES = 500
_WIDELY_MEASURED = 0.8
_LEAST_SAMPLES = 3

Rows = TypeVar("Rows", pd.DataFrame, pd.Series)


@dataclass(frozen=True, eq=False)
class SampleSpace:
    """`scores` is samples by components, and `shares` has each component's share of the variance.

    `lacking` counts the chosen samples that have no place here, since they lack one of the `layers`.
    """

    cohort: Cohort
    layers: tuple[str, ...]
    adjusted_for: tuple[str, ...]
    scores: pd.DataFrame
    shares: np.ndarray
    lacking: int

    @property
    def samples(self) -> pd.DataFrame:
        return with_named_batches(self.cohort).loc[self.scores.index]

    @property
    def title(self) -> str:
        return titles.layers(self.layers)

    @property
    def adjustment(self) -> str:
        """The titles of the columns that were regressed out."""
        return listed([column_title(name, self.cohort.name) for name in self.adjusted_for])

    @property
    def note(self) -> str:
        """Says who is not here, if anyone."""
        if not self.lacking:
            return ""
        lacked = self.title if len(self.layers) == 1 else "one of these layers"
        return f"Left out for lack of {lacked}: {counted(self.lacking, 'sample')}."


def usual_layers(cohort: Cohort) -> list[str]:
    """As many as can be used together while most samples of the largest layer keep a place."""
    has_layer = cohort.has_layers()
    counts = has_layer.sum().sort_values(ascending=False, kind="stable")
    chosen: list[str] = []
    for layer in counts.index:
        if has_layer[[*chosen, layer]].all(axis=1).sum() >= _WIDELY_MEASURED * counts.max():
            chosen.append(layer)
    return [layer for layer in cohort.layers if layer in chosen]


def usual_adjustment(cohort: Cohort) -> list[str]:
    """The columns that the cohort declares as its batch, or as to be regressed out."""
    design = cohort.design
    declared = dict.fromkeys([*design.adjust_for, design.batch])
    adjustable = adjustable_columns(cohort)
    return [name for name in declared if name in adjustable]


def adjustable_columns(cohort: Cohort) -> list[str]:
    return [name for name, column in with_named_batches(cohort).items() if _can_adjust_for(column)]


def with_named_batches(cohort: Cohort) -> pd.DataFrame:
    """The sample sheet, in which batches are names even if they are numbered."""
    batch = cohort.design.batch
    return cohort.samples.assign(**{batch: as_text(cohort.samples[batch])}) if batch else cohort.samples


def _can_adjust_for(column: pd.Series) -> bool:
    return column.nunique() > 1 and (is_number(column) or column.nunique() <= len(column) / 4)


def sample_space(
    cohort: Cohort, layers: Sequence[str] = (), adjust_for: Sequence[str] = (), among: pd.Index | None = None
) -> SampleSpace:
    """The values are prepared as they are for a model, and each layer gets the same total variance.

    In a large cohort the axes are learned from a random part, and the others are placed a block at a time.
    """
    layers = list(dict.fromkeys(spelled(layers, list(cohort.layers), "layer"))) or usual_layers(cohort)
    adjust_for = find_columns(cohort.samples, adjust_for)
    chosen = cohort.samples.index if among is None else among
    sheet = with_named_batches(cohort).loc[chosen, adjust_for]
    sheet = sheet[cohort.has_layers().loc[chosen, layers].all(axis=1)]
    if len(sheet) < _LEAST_SAMPLES:
        raise UserError(f"Fewer than {_LEAST_SAMPLES} of the samples have {titles.layers(layers)}.")
    for name in adjust_for:
        if sheet[name].nunique() > 1 and not _can_adjust_for(sheet[name]):
            raise UserError(f"'{name}' has {sheet[name].nunique():,} different values: too many to adjust for.")

    learned_from = some_rows(sheet, _MOST_LEARNED_FROM)
    preprocessor = _preprocessor(cohort, layers, learned_from)
    values = _prepared(cohort, preprocessor, learned_from)
    centre = values.mean(0)
    values -= centre
    weights = np.ones(values.shape[1], "float32")
    for columns in preprocessor.slices().values():
        weights[columns] = values[:, columns].var(0).sum() ** -0.5
    axes = principal_axes(values * weights)

    blocks = []
    total = 0.0
    for start in range(0, len(sheet), _BLOCK_SAMPLES):
        block = (_prepared(cohort, preprocessor, sheet.iloc[start : start + _BLOCK_SAMPLES]) - centre) * weights
        blocks.append(block @ axes)
        total += np.square(block).sum(dtype=float)
    scores = np.concatenate(blocks).astype(float)
    shares = np.square(scores).sum(0) / total
    names = [f"PC{number + 1}" for number in range(scores.shape[1])]
    # The scores are put back on the scale of standardised features.
    table = pd.DataFrame(scores * np.sqrt(len(weights) / len(layers)), sheet.index.rename(SAMPLE_ID), names)
    return SampleSpace(cohort, tuple(layers), tuple(adjust_for), table, shares, len(chosen) - len(sheet))


def some_rows(table: Rows, most: int) -> Rows:
    """All rows, or a fixed random choice of them in their own order."""
    return table.iloc[np.sort(np.random.default_rng(0).permutation(len(table))[:most])]


def _preprocessor(cohort: Cohort, layers: Sequence[str], sheet: pd.DataFrame) -> Preprocessor:
    """`sheet` has only the columns to adjust for."""
    most_variable = {}
    backgrounds = {}
    for name in layers:
        values = cohort.layers[name].loc[sheet.index]
        probed = some_rows(values, _SAMPLES_FOR_VARIANCE)
        most_variable[name] = values[probed.var()[is_usable(probed)].nlargest(MOST_FEATURES).index]
        whole = background(values)
        backgrounds[name] = (whole, Normalisation.fit(whole, cohort.layer_kind(name)))
    preprocessor = Preprocessor.fit(most_variable, sheet, list(sheet.columns), (), True, backgrounds)
    flat = [name for name in layers if name not in preprocessor.layers]
    if flat:
        adjusted = ", once they are adjusted" if len(sheet.columns) else ""
        raise UserError(f"No feature of {titles.layers(flat)} varies among these samples{adjusted}.")
    return preprocessor


def _prepared(cohort: Cohort, preprocessor: Preprocessor, sheet: pd.DataFrame) -> np.ndarray:
    return np.hstack(preprocessor.apply(cohort.layers, sheet).values)
