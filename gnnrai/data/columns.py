"""The columns of a sample sheet."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from gnnrai.errors import UserError, some
from gnnrai.spelling import matches

ROMAN = {"I": "1", "II": "2", "III": "3", "IV": "4", "V": "5", "VI": "6"}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\dA-Z_]*|\d+")


def find_columns(samples: pd.DataFrame, names: Iterable[str]) -> list[str]:
    """The sheet's own spelling of each name, which users may type in any letter case."""
    names = list(names)
    found = matches(names, map(str, samples.columns))
    columns = [found.get(name, name) for name in names]
    require_columns(samples, columns)
    return columns


def require_columns(samples: pd.DataFrame, columns: Iterable[str]) -> None:
    unknown = [name for name in columns if name not in samples]
    if unknown:
        raise UserError(f"The sample sheet has no column {some(unknown)}. It has: {some(samples.columns, 20)}.")


def words_of(name: str) -> list[str]:
    """The words and numbers of a name such as "AgeAtDeath" or "os_5yr", in lower case."""
    return [word.casefold() for word in _WORD.findall(name)]


def aside_name(name: str) -> str:
    return f"{name} (sheet)"


def set_aside(samples: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    """Rename any column of the user's that has one of these names, which the product is about to use."""
    return samples.rename(columns={name: aside_name(name) for name in names})


def is_number(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)


def as_text(column: pd.Series) -> pd.Series:
    """A column's values as a person would write them (3, not 3.0). Missing values stay missing."""
    write = "{:.15g}".format if is_number(column) else str
    return column.map(write, na_action="ignore").astype(object)


def as_numbers(column: pd.Series) -> pd.Series:
    """A column's finite numbers, with NaN for anything else. Stages may be in Roman numerals."""
    if not is_number(column):
        text = as_text(column).map(lambda value: ROMAN.get(value.strip().upper(), value), na_action="ignore")
        column = pd.to_numeric(text, errors="coerce")
    numbers = column.astype(float)
    return numbers.where(np.isfinite(numbers))


def is_one_of(column: pd.Series, values: Iterable[str]) -> pd.Series:
    """Which cells hold one of these values, as users type them: in any letter case, and with 3.0 for 3."""
    typed = [value.strip().casefold() for value in values]
    if not typed:
        return pd.Series(False, column.index)
    text = as_text(column).map(str.casefold, na_action="ignore")
    numbers = pd.to_numeric(pd.Series(typed), errors="coerce").dropna()
    return text.isin(typed) | pd.to_numeric(text, errors="coerce").isin(numbers)
