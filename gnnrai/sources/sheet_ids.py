"""Which column of a sample sheet names the samples, and one row for each of them."""

from collections.abc import Collection, Iterable
from dataclasses import replace

import pandas as pd

from gnnrai.data.columns import find_columns
from gnnrai.errors import UserError, listed, some
from gnnrai.readers.matrix import Matrix
from gnnrai.readers.numbers import MISSING
from gnnrai.readers.sheet import Sheet
from gnnrai.sources.joining import match
from gnnrai.sources.roles import is_id_name

_RIVAL_SHARE = 0.75
"""A column that names this share of the samples which the best one names may be the ids, with a few mistyped."""


def likely_id_columns(sheet: Sheet, matrices: Iterable[Matrix]) -> list[str]:
    """The column that names most of the matrices' samples, and any that do about as well but give them other rows."""
    measured = pd.Index(sorted({sample for matrix in matrices for sample in matrix.values.index}))
    rows = {name: _rows_of(measured, sheet.cells[name].dropna()) for name in sheet.id_columns}

    def evidence(name: str) -> tuple[int, bool]:
        return rows[name].nunique(), sheet.cells[name].dropna().is_unique

    best = max(rows, key=evidence)
    if rows[best].empty:
        return [best]

    def is_rival(name: str) -> bool:
        shared = rows[name].index.intersection(rows[best].index)
        # A patient's id agrees with that of each of their samples.
        column = sheet.cells[name]
        disagrees = (column[rows[name][shared]].to_numpy() != column[rows[best][shared]].to_numpy()).any()
        is_about_as_good = rows[name].nunique() >= _RIVAL_SHARE * rows[best].nunique()
        is_as_varied = sheet.cells[name].nunique() >= _RIVAL_SHARE * sheet.cells[best].nunique()
        return bool(disagrees and is_about_as_good and is_as_varied)

    rivals = [name for name in rows if is_rival(name)]
    if _counts_rows(sheet.cells[best]) and not is_id_name(best):
        # To join on a row count is to join by position, which the sheet's own ids speak against.
        rivals += [name for name in rows if is_id_name(name) and not sheet.cells[name].equals(sheet.cells[best])]
    return [name for name in sheet.cells if name == best or name in rivals]


def _rows_of(measured: pd.Index, column: pd.Series) -> pd.Series:
    """For each measured sample that the column names, the first line that does."""
    firsts = column.drop_duplicates()
    lines = pd.Series(firsts.index, pd.Index(firsts))
    return match(measured, lines.index).dropna().map(lines)


def _counts_rows(column: pd.Series) -> bool:
    numbers = pd.to_numeric(column, errors="coerce")
    return bool(numbers.iloc[0] in (0, 1) and (numbers.diff().iloc[1:] == 1).all())


def id_column_of(sheet: Sheet, matrices: Iterable[Matrix], given: str | None) -> str:
    if given:
        return find_columns(sheet.cells, [given])[0]
    columns = likely_id_columns(sheet, matrices)
    if len(columns) > 1:
        names = listed([f"'{name}'" for name in columns])
        raise UserError(
            f"Which column of {sheet.source.name} holds the sample ids? {names} could each be it, and they give the "
            "samples different rows. Name the column (--sheet-id-column)."
        )
    return columns[0]


def one_row_each(sheet: Sheet, id_column: str, declared: Collection[str], notes: list[str]) -> Sheet:
    """Rows that repeat a sample become one. Cells in which they differ are emptied, or refused in a declared column."""
    cells = sheet.cells[sheet.cells[id_column].notna()]
    ids = cells[id_column]
    if ids.is_unique:
        return replace(sheet, cells=cells)
    filled = cells.mask(cells.isin(MISSING))
    folded = filled.apply(lambda column: column.map(str.casefold, na_action="ignore"))
    differs = folded.groupby(ids).transform("nunique") > 1
    for name in declared:
        if differs[name].any():
            sample = ids[differs[name]].iloc[0]
            values = filled[name][ids == sample].dropna().drop_duplicates()
            raise UserError(
                f"{sheet.source.name}, line {values.index[1]}: sample {sample} is listed twice, with {name} = "
                f"{listed(list(values))}. Correct that, or give each sample its own id and put the patient in another "
                "column."
            )
    agreed = filled.groupby(ids).transform("first")
    merged = cells.where(agreed.isna(), agreed).mask(differs)[~ids.duplicated()]
    note = f"{sheet.source.name}: {len(cells):,} rows describe {len(merged):,} samples, so repeated rows were merged."
    differing = differs.columns[differs.any()]
    if len(differing):
        note += f" Where they differ, the cells were emptied: {some(differing)}."
    notes.append(note)
    return replace(sheet, cells=merged.drop(columns=[name for name in differing if merged[name].isna().all()]))
