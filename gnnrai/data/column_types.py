"""Whether a sample column holds a number or categories, and which of its cells are no data.

A column's type is its dtype: numbers are floats, and categories are text even where they are numerals. So whatever
stores a sheet stores each column's type, range and levels. Reading a column that has been read changes nothing.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gnnrai.data import odd_values
from gnnrai.data.columns import as_numbers, as_text, find_columns, is_number, is_one_of, words_of
from gnnrai.data.corrections import ColumnType, Corrections
from gnnrai.data.time_units import units_in
from gnnrai.errors import UserError, as_typed, counted, some

MOST_NUMBERED_CATEGORIES = 12
_SAMPLES_PER_CATEGORY = 4
_LARGEST_SHARE_OF_WORDS = 0.2
_MOST_NOTED_VALUES = 30
_NOT_KNOWN = re.compile(
    r"unknown|unk|missing|n[./ ]?a\.?|not[ _.-]?(known|available|applicable|reported|recorded|done|assessed|evaluated)",
    re.IGNORECASE,
)
_WITH_A_UNIT = r"^(-?\d+(?:\.\d+)?) ?([^\W\d]\D*|%)$"
_NUMBERED = {"batch", "plate", "site", "center", "centre", "run", "lane", "chip", "slide", "pool", "plex", "cage", "id"}
_MEASURED = {"age", "pmi", "bmi", "rin", "mmse", "moca", "education", "educ", "dose", "weight", "height", "count"}
"""Names only settle what the values leave open."""


@dataclass(frozen=True, eq=False)
class ColumnReading:
    """A column as it is stored. `emptied` holds the cells that now count as missing, as they were written.

    `doubtful` values are still in `values`. Once the column is used, the `doubt` is a question, which the options in
    `remedy` answer.
    """

    values: pd.Series
    type: ColumnType
    emptied: pd.Series
    doubtful: tuple[str, ...] = ()
    doubt: str = ""
    remedy: str = ""

    @property
    def contents(self) -> str:
        """The range or the categories, in a few words."""
        if self.type == "categories":
            counts = self.values.value_counts()
            return some((f"{name} ({count})" for name, count in counts.items()), 6)
        numbers = as_numbers(self.values.mask(is_one_of(self.values, self.doubtful)))
        return f"{numbers.min():g} to {numbers.max():g}" if numbers.count() else ""


def read_column(column: pd.Series, corrections: Corrections) -> ColumnReading:
    """A column's type and values. What `corrections` do not say is worked out from the column."""
    name = str(column.name)
    is_as_is = name in corrections.as_is
    cells = column
    codes = corrections.missing.get(name)
    if codes:
        cells = column.mask(is_one_of(column, codes) | is_one_of(_without_unit(as_text(column)), codes))
    if not (is_as_is or is_number(cells)):
        cells = cells.mask(as_text(cells).fillna("").map(_NOT_KNOWN.fullmatch).notna())
    column_type = corrections.types.get(name) or _likely_type(column, cells)
    if column_type == "number":
        return _as_number(column, cells, is_as_is)
    return ColumnReading(as_text(cells), "categories", _emptied(column, cells))


def _emptied(column: pd.Series, values: pd.Series) -> pd.Series:
    return as_text(column[column.notna() & values.isna()])


def _likely_type(column: pd.Series, cells: pd.Series) -> ColumnType:
    """`cells` is the column without the values that are known to mean "missing"."""
    if is_number(column):
        return "categories" if _names_things(cells.dropna()) else "number"
    written = as_text(column.dropna())
    were_kept_as_text = pd.to_numeric(written, errors="coerce").notna().all() or written.str.match(r"0\d").any()
    if were_kept_as_text:
        return "categories"
    text = _without_unit(as_text(cells.dropna()))
    numbers = pd.to_numeric(text, errors="coerce")
    words = text[numbers.isna()]
    numbers = numbers.dropna()
    if numbers.nunique() <= words.nunique() or _names_things(numbers):
        return "categories"
    has_few_values = numbers.nunique() <= 2 or len(words) > len(numbers)
    is_quantity = words.empty or not has_few_values or numbers.nunique() > MOST_NUMBERED_CATEGORIES
    return "number" if is_quantity else "categories"


def _without_unit(text: pd.Series) -> pd.Series:
    """Many different numbers that all carry one unit, such as "65 years", lose it."""
    parts = text.dropna().astype(str).str.extract(_WITH_A_UNIT)
    has_one_unit = parts[1].notna().all() and parts[1].str.casefold().nunique() == 1
    if has_one_unit and parts[0].nunique() > MOST_NUMBERED_CATEGORIES:
        return parts[0].reindex(text.index).rename(text.name)
    return text


def _names_things(numbers: pd.Series) -> bool:
    """Whether these are whole numbers that many samples share, such as plates.

    Categories can follow a line too, so a quantity that is taken for them loses little. The reverse loses the effect.
    Two values are the same either way.
    """
    counts = numbers.value_counts().sort_index()
    if len(counts) < 3 or (numbers % 1 != 0).any():
        return False
    name = str(numbers.name)
    words = words_of(name)
    if _MEASURED.intersection(words) or units_in(name):
        return False
    if _NUMBERED.intersection(words) and len(counts) <= len(numbers) / 2:
        return True
    if len(counts) > len(numbers) / _SAMPLES_PER_CATEGORY:
        return False
    counts_from_one = np.array_equal(counts.index, np.arange(1, len(counts) + 1))
    are_filled_alike = counts.max() <= 2.5 * counts.median()
    return len(counts) <= MOST_NUMBERED_CATEGORIES or (counts_from_one and are_filled_alike)


def _as_number(column: pd.Series, cells: pd.Series, is_as_is: bool) -> ColumnReading:
    name = str(column.name)
    text = _without_unit(as_text(cells))
    numbers = as_numbers(cells if is_number(cells) else text)
    words = text[numbers.isna()].dropna()
    # A word with a digit, such as ">60", says something of the value. So may a word that many samples share.
    says_something = words.str.contains(r"\d").any() or len(words) > _LARGEST_SHARE_OF_WORDS * cells.count()
    if says_something and not is_number(cells):
        doubtful = tuple(words.unique())
        doubt = f"As a number, '{name}' must hold only numbers, but it holds {some(doubtful)}."
        remedy = (
            f"Correct those cells, or say that a value means missing (--missing-value {_option(name, doubtful[0])}), "
            f"or use the column as categories (--column-type {_option(name, 'categories')}, or --label for an outcome)."
        )
        return ColumnReading(cells, "number", _emptied(column, cells), doubtful, doubt, remedy)
    if is_as_is:
        return ColumnReading(numbers, "number", _emptied(column, numbers))

    numbers = numbers.mask(numbers.isin(odd_values.impossible_values(numbers)))
    odd = odd_values.likely_codes(numbers) or odd_values.stray_values(numbers)
    if not odd:
        return ColumnReading(numbers, "number", _emptied(column, numbers))
    doubtful = tuple(f"{value:.15g}" for value in odd)
    rest = numbers[~numbers.isin(odd)]
    doubt = (
        f"'{name}' runs from {rest.min():g} to {rest.max():g}, apart from {some(doubtful)}, which looks like a code "
        "for a missing value, or a slip."
    )
    return ColumnReading(
        numbers, "number", _emptied(column, numbers), doubtful, doubt, how_to_settle(name, doubtful[0])
    )


def how_to_settle(name: str, value: str) -> str:
    return (
        f"Say that it means missing (--missing-value {_option(name, value)}), or that the column is right as it is "
        f"(--as-is {as_typed(name)})."
    )


def _option(name: str, value: str) -> str:
    return as_typed(f"{name}={value}")


def read_columns(sheet: pd.DataFrame, corrections: Corrections) -> dict[str, ColumnReading]:
    return {name: read_column(sheet[name], corrections) for name in sheet}


def overview(readings: dict[str, ColumnReading]) -> pd.DataFrame:
    """A row for each column, for a person to check."""
    rows = []
    for name, reading in readings.items():
        remarks = []
        if len(reading.emptied):
            remarks.append(f"Read as missing: {some(reading.emptied.unique())}.")
        if reading.doubtful:
            remarks.append(f"In doubt: {some(reading.doubtful)}.")
        rows.append((name, reading.type, reading.contents, reading.values.isna().sum(), " ".join(remarks)))
    return pd.DataFrame(rows, columns=["Column", "Type", "Range or categories", "Missing", "Remarks"])


def with_types(sheet: pd.DataFrame, corrections: Corrections, notes: list[str]) -> pd.DataFrame:
    """The sheet with every column read. Doubts wait until their column is used."""
    return _stored(sheet, read_columns(sheet, corrections), notes)


def settled(sheet: pd.DataFrame, names: Iterable[str], corrections: Corrections, notes: list[str]) -> pd.DataFrame:
    """The sheet with these columns read and ready for use. A doubt about any of them is a question."""
    used = list(dict.fromkeys(find_columns(sheet, names)))
    readings = read_columns(sheet[used], corrections)
    questions = [f"{reading.doubt} {reading.remedy}" for reading in readings.values() if reading.doubtful]
    if questions:
        raise UserError(" ".join(questions))
    return _stored(sheet, readings, notes)


def _stored(sheet: pd.DataFrame, readings: dict[str, ColumnReading], notes: list[str]) -> pd.DataFrame:
    emptied = []
    for name, reading in readings.items():
        if len(reading.emptied):
            emptied.append(f"{some(reading.emptied.unique(), 3)} in '{name}' ({counted(len(reading.emptied), 'cell')})")
    if emptied:
        rest = f"; and values in {len(emptied) - 10} more columns" if len(emptied) > 10 else ""
        notes.append(f"These are no data, and count as missing: {'; '.join(emptied[:10])}{rest}.")
    columns = {name: readings[name].values if name in readings else sheet[name] for name in sheet}
    return pd.DataFrame(columns, sheet.index)


def note_types(sheet: pd.DataFrame, names: Iterable[str], corrections: Corrections, notes: list[str]) -> None:
    """Say how each of these columns is used, where whole numbers could be either type. Refuse one that is neither."""
    for name in dict.fromkeys(names):
        values = sheet[name].dropna()
        count = values.nunique()
        if not is_number(values) and count > max(len(values) / 2, MOST_NUMBERED_CATEGORIES):
            raise UserError(
                f"'{name}' is text with {count} different values, such as {some(values.unique(), 3)}: too many for "
                f"categories. If it is a number, say so (--column-type {_option(name, 'number')})."
            )
        numbers = pd.to_numeric(values, errors="coerce")
        is_either = (numbers % 1 == 0).all() and 2 < count <= min(_MOST_NOTED_VALUES, len(values) / 2)
        if not is_either or name in corrections.types or _MEASURED.intersection(words_of(name)):
            continue
        if is_number(values):
            option = _option(name, "categories")
            notes.append(
                f"'{name}' is used as a quantity. If its numbers only name things, say so (--column-type {option})."
            )
        else:
            option = _option(name, "number")
            notes.append(
                f"'{name}' is used as {count} categories. If it is a quantity, say so (--column-type {option})."
            )
