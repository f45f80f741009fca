"""Sample sheets: one row per sample."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from gnnrai.data import genes
from gnnrai.errors import UserError, some
from gnnrai.readers import annotated, limits
from gnnrai.readers.numbers import MISSING, to_numbers
from gnnrai.readers.source import Source
from gnnrai.readers.table import Chunk, Table, read_table
from gnnrai.readers.wrappers import unwrap

_WIDEST = 1000
_ENDS = 50
_ANSWERS = ("None", "none", "NONE", "-")
"""Real answers in a text column, such as a treatment."""


@dataclass(frozen=True, eq=False)
class Sheet:
    """`cells` holds text, or None, by line number and column name."""

    source: Source
    cells: pd.DataFrame
    separator: str = ","

    @property
    def id_columns(self) -> list[str]:
        """Those that could name the samples."""
        return [
            name for name, own in self.cells.items() if own.nunique() > own.count() / 2 or name == self.cells.columns[0]
        ]

    @property
    def possible_ids(self) -> set[str]:
        return set(self.cells[self.id_columns].stack())

    def typed(self, as_names: Iterable[str], columns: Sequence[str] = ()) -> pd.DataFrame:
        """All or some columns: numeric ones as numbers, and spellings that differ only in case as one value.

        Columns in `as_names`, and numbers with leading zeros, stay text.
        """
        names = set(as_names)
        return pd.DataFrame(
            {name: self._typed(self.cells[name], name in names) for name in columns or self.cells}, self.cells.index
        )

    def _typed(self, column: pd.Series, as_name: bool) -> pd.Series:
        filled = column.notna() & ~column.isin(MISSING)
        if not as_name and filled.any() and not column[filled].str.match(r"0\d").any():
            # "90+" is how ages are masked for privacy.
            text = pa.array(
                column.where(filled).str.replace(r"^(?:(90)\+|>=?\s?(89|90))$", r"\1\2", regex=True), pa.string()
            )
            numbers, words = to_numbers(text, self.separator, self.source.name)
            if not words.any():
                return pd.Series(numbers, column.index)
        answered = column.where(filled | column.isin(_ANSWERS))
        commonest = {value.casefold(): value for value in reversed(answered.value_counts().index)}
        return answered.map(lambda value: commonest[value.casefold()], na_action="ignore")


def read_sheet(place: str | Path | Source) -> Sheet:
    """A table, or the sample notes inside a GEO, GCT or AnnData file."""
    source, separator = Source.of(place), ","
    wrapper = None if source.kind == "hdf5" else unwrap(source)
    if wrapper is None or wrapper.sheet:
        header, *rows = wrapper.sheet if wrapper else annotated.read_sheet_rows(source)
        cells = pd.DataFrame([[cell or None for cell in row] for row in rows], range(1, len(rows) + 1), header, object)
    else:
        table = read_table(source, wrapper.lines)
        cells, separator = _cells(table), table.separator
    cells = cells.loc[:, cells.notna().any().to_numpy() | (cells.columns != "")]
    cells.columns = pd.Index([name or f"column_{place}" for place, name in enumerate(cells.columns, 1)])
    if cells.columns.has_duplicates:
        raise UserError(f"{source.name} has two columns called {some(cells.columns[cells.columns.duplicated()])}.")
    return Sheet(source, cells, separator)


def _cells(table: Table) -> pd.DataFrame:
    if (first := next(table.chunks, None)) is None:
        raise UserError(f"{table.file_name} has a header but no samples.")
    columns, parts, rows = _sample_columns(table, first), [], 0
    for chunk in chain([first], table.chunks):
        rows += len(chunk.lines)
        limits.require_within(table.file_name, rows * len(columns), limits.MAX_SHEET_CELLS, "cells in a sample sheet")
        parts.append(chunk.frame(columns))
    return pd.concat(parts).set_axis([table.first_row[column] for column in columns], axis=1)


def _sample_columns(table: Table, first: Chunk) -> list[int]:
    """A very wide sheet is a matrix too. Its sample columns hold text, or stand at either end and are no genes."""
    if (width := len(table.first_row)) <= _WIDEST:
        return list(range(width))
    text = set(np.flatnonzero(to_numbers(first.cells, ";", table.file_name)[1]) % width)
    ends = np.r_[:_ENDS, width - _ENDS : width]
    return sorted(map(int, text | {0} | {column for column in ends if not genes.is_gene(table.first_row[column])}))
