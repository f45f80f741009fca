"""What a report is made of: sections with sentences, tables as text, and figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from gnnrai.analysis import glossary
from gnnrai.analysis.number_formats import column_formats

if TYPE_CHECKING:
    from gnnrai.plots.theme import Drawing


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str]
    is_number: list[bool]
    """By column."""


@dataclass
class Section:
    """One with nothing in it is left out. `figures` are by a name that is unique in the report."""

    title: str
    sentences: Sequence[str] = ()
    tables: Sequence[Table] = ()
    figures: Mapping[str, "Drawing"] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(any(self.sentences) or any(table.rows for table in self.tables) or self.figures)


def table(
    title: str, rows: pd.DataFrame, known: Mapping[str, glossary.Term] | None = None, notes: Sequence[str] = ()
) -> Table:
    """With its columns named, printed and explained as the glossary has them."""
    rows = glossary.with_titles(rows, known)
    terms = [glossary.term(column, known) for column in rows]
    titles = {}
    for column, term in zip(rows, terms, strict=True):
        if term.meaning and column != "score":
            titles[term.meaning] = term.title
    meanings = [meaning if ": " in meaning else f"{name}: {meaning.rstrip('.')}." for meaning, name in titles.items()]
    cells = _cells(rows, glossary.formats(rows, known))
    return Table(title, [term.title for term in terms], cells, [*notes, *meanings], _are_numbers(rows))


def table_as_given(title: str, rows: pd.DataFrame, notes: Sequence[str] = ()) -> Table:
    """For columns that may be named after a user's classes or layers."""
    return Table(title, list(rows.columns), _cells(rows, column_formats(rows, {})), list(notes), _are_numbers(rows))


def _are_numbers(rows: pd.DataFrame) -> list[bool]:
    return [pd.api.types.is_any_real_numeric_dtype(kind) for kind in rows.dtypes]


def _cells(rows: pd.DataFrame, formats: Mapping[str, str]) -> list[list[str]]:
    forms = [formats.get(column) for column in rows]
    return [[_cell(value, form) for value, form in zip(row, forms, strict=True)] for row in rows.itertuples(False)]


def _cell(value: Any, form: str | None) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if form:
        return str(form % value)
    if isinstance(value, float):
        return f"{value:.3g}"
    return f"{value:,}" if isinstance(value, Integral) else str(value)
