"""Sample sheets: one row per sample."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from gnnrai.data import genes
from gnnrai.data.columns import as_text
from gnnrai.errors import UserError, some
from gnnrai.readers import annotated, limits
from gnnrai.readers.numbers import MISSING, to_numbers
from gnnrai.readers.source import Source
from gnnrai.readers.table import Chunk, Table, read_table
from gnnrai.readers.wrappers import unwrap

_WIDEST = 1000
_ENDS = 50
_ROWS_THAT_SHOW_TEXT = 20
_ANSWERS = ("None", "none", "NONE", "-")
"""Real answers in a text column, such as a treatment."""
_MASKED_AGE = r"^(?:(90)\+|>=?\s?(89|90))$"
"""Such as "90+" and ">89", which hide high ages for privacy."""


@dataclass(frozen=True, eq=False)
class Sheet:
    """`cells` holds text, or None, by line number and column name."""

    source: Source
    cells: pd.DataFrame
    separator: str = ","

    @property
    def id_columns(self) -> list[str]:
        """Those that could name the samples: the first, and those whose values mostly differ between samples.

        Where a sample has several rows, no column's values may mostly differ between rows.
        """
        values = self.cells.nunique()
        is_varied = values > self.cells.count() / 2
        is_text = self.cells.head(_ROWS_THAT_SHOW_TEXT).apply(pd.to_numeric, errors="coerce").isna().all()
        most_names = max(values.iloc[0], values[is_text].max() if is_text.any() else 0)
        could_name = is_varied | (is_text & (values > most_names / 2))
        could_name.iloc[0] = True
        return list(self.cells.columns[could_name])

    @property
    def possible_ids(self) -> set[str]:
        return set(self.cells[self.id_columns].stack())

    def typed(self, as_names: Iterable[str], columns: Sequence[str] = ()) -> pd.DataFrame:
        """All or some columns: numeric ones as numbers, and spellings that differ only in case as one value.

        Columns in `as_names`, and numbers with leading zeros, stay text.
        """
        names = set(as_names)
        typed = {name: self._typed(self.cells[name], name in names) for name in columns or self.cells}
        return pd.DataFrame(typed, self.cells.index)

    def _typed(self, column: pd.Series, as_name: bool) -> pd.Series:
        filled = column.notna() & ~column.isin(MISSING)
        text = column.where(filled | column.isin(_ANSWERS))
        if as_name or not filled.any() or column[filled].str.match(r"0\d").any():
            return _in_commonest_case(text)
        unmasked = column.where(filled).str.replace(_MASKED_AGE, r"\1\2", regex=True)
        values, is_word = to_numbers(pa.array(unmasked, pa.string()), self.separator, self.source.name)
        numbers = pd.Series(values, column.index)
        if not is_word.any():
            return numbers
        if numbers.count() > is_word.sum():
            # A few words keep the column as text. Its numbers are spelled plainly, for when those words are settled.
            is_spelled_otherwise = numbers.notna() & pd.to_numeric(text, errors="coerce").isna()
            text = text.mask(is_spelled_otherwise, as_text(numbers))
        return _in_commonest_case(text)


def _in_commonest_case(column: pd.Series) -> pd.Series:
    """Values that differ only in letter case all take the spelling that most of them have."""
    spellings: dict[str, str] = {}
    for value in column.value_counts().index:
        spellings.setdefault(value.casefold(), value)
    return column.map(lambda value: spellings[value.casefold()], na_action="ignore")


def read_sheet(place: str | Path | Source) -> Sheet:
    """A table, or the sample notes inside a GEO, GCT or AnnData file."""
    source = Source.of(place)
    if source.kind == "hdf5":
        return sheet_of_rows(source, annotated.read_sheet_rows(source))
    wrapper = unwrap(source)
    if wrapper.sheet:
        return sheet_of_rows(source, wrapper.sheet)
    table = read_table(source, wrapper.lines)
    return Sheet(source, _with_named_columns(source, _cells(table)), table.separator)


def sheet_of_rows(source: Source, header_and_rows: list[list[str]]) -> Sheet:
    header, *rows = header_and_rows
    values = [[cell or None for cell in row] for row in rows]
    cells = pd.DataFrame(values, index=range(1, len(rows) + 1), columns=header, dtype=object)
    return Sheet(source, _with_named_columns(source, cells))


def _with_named_columns(source: Source, cells: pd.DataFrame) -> pd.DataFrame:
    """A column without a name is numbered or, if it is empty, dropped."""
    has_values = cells.notna().any().to_numpy()
    cells = cells.loc[:, has_values | (cells.columns != "")]
    cells.columns = pd.Index([name or f"column_{place}" for place, name in enumerate(cells.columns, 1)])
    if cells.columns.has_duplicates:
        raise UserError(f"{source.name} has two columns called {some(cells.columns[cells.columns.duplicated()])}.")
    return cells


def _cells(table: Table) -> pd.DataFrame:
    first_chunk = next(table.chunks, None)
    if first_chunk is None:
        raise UserError(f"{table.file_name} has a header but no samples.")
    columns = _sample_columns(table, first_chunk)
    parts = []
    rows = 0
    for chunk in chain([first_chunk], table.chunks):
        rows += len(chunk.lines)
        limits.require_within(table.file_name, rows * len(columns), limits.MAX_SHEET_CELLS, "cells in a sample sheet")
        parts.append(chunk.frame(columns))
    names = [table.first_row[column] for column in columns]
    return pd.concat(parts).set_axis(names, axis=1)


def _sample_columns(table: Table, first_chunk: Chunk) -> list[int]:
    """A very wide sheet is a matrix too. Its sample columns hold text, or stand at either end and are no genes."""
    width = len(table.first_row)
    if width <= _WIDEST:
        return list(range(width))
    _, is_word = to_numbers(first_chunk.cells, ";", table.file_name)
    text_columns = np.flatnonzero(is_word.reshape(-1, width).any(0)).tolist()
    ends = [*range(_ENDS), *range(width - _ENDS, width)]
    other_columns = [column for column in ends if not genes.is_gene(table.first_row[column])]
    return sorted({0, *text_columns, *other_columns})
