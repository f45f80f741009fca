"""Sample sheets: one row per sample."""

import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from gnnrai.errors import UserError, some
from gnnrai.readers.table import Table, is_filled, read_table


def read_sheet(path: Path) -> tuple[Table, pd.DataFrame]:
    """The file, and its cells as text under their column names."""
    table = read_table(path)
    if not table.lines:
        raise UserError(f"{path.name} has a header but no samples.")
    cells = table.body().set_axis(table.first_row, axis=1)
    cells = cells.loc[:, cells.notna().any().to_numpy() | (cells.columns != "")]
    cells.columns = pd.Index([name or f"column_{place}" for place, name in enumerate(cells.columns, 1)])
    if cells.columns.has_duplicates:
        raise UserError(f"{path.name} has two columns called {some(cells.columns[cells.columns.duplicated()])}.")
    return table, cells


def typed(table: Table, cells: pd.DataFrame, as_names: Iterable[str]) -> pd.DataFrame:
    """Numeric columns as numbers, and spellings that differ only in case as one value.

    Columns in `as_names`, and numbers with leading zeros, stay text.
    """
    # "None" and "-" are real answers in a text column, such as a treatment.
    answered = cells.where(is_filled(cells) | cells.isin(["None", "none", "NONE", "-"]))
    columns, names = {}, set(as_names)
    for name, column in answered.items():
        filled = is_filled(column.to_frame())[name]
        if name not in names and filled.any() and not column[filled].str.match(r"0\d").any():
            numbers = table.numbers(column.to_frame())[name]
            if numbers[filled].notna().all():
                columns[name] = numbers
                continue
        commonest = {value.casefold(): value for value in reversed(column.value_counts().index)}
        columns[name] = column.map(lambda value, spelling=commonest: spelling[value.casefold()], na_action="ignore")
    return pd.DataFrame(columns)


def loose_id(sample: str) -> str:
    """What is left of an id after R or a spreadsheet has rewritten it."""
    return re.sub(r"^x(?=\d)", "", re.sub(r"[\W_]", ".", sample.casefold())).lstrip("0")
