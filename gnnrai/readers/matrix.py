"""Matrices of measurements, with samples along either side."""

from collections.abc import Collection, Iterable
from pathlib import Path

import pandas as pd

from gnnrai.data import genes
from gnnrai.data.cohort import SAMPLE_ID
from gnnrai.errors import UserError, some
from gnnrai.readers.sheet import loose_id
from gnnrai.readers.table import Table, is_filled, read_table

MAX_SAMPLES = 20_000
_ANNOTATIONS = ("entrez_gene_id", "locus id", "gene id")
_TOTALS: tuple[str, ...] = ("total", "totals", "grand total", "sum", "mean", "average")
_TOTALS += ("n_unmapped", "n_multimapping", "n_nofeature", "n_ambiguous")


def read_matrix(path: Path, sample_ids: Collection[str] = ()) -> tuple[pd.DataFrame, list[str]]:
    """Samples by features, with values as read, and notes on what was left out.

    Samples lie on the side that holds the known `sample_ids`; failing that, genes lie on the side that holds genes.
    """
    table = read_table(path)
    if not table.lines:
        raise UserError(f"{path.name} has a header but no values.")
    cells, header, notes = table.body(text_columns=1), pd.Series(table.first_row), []
    cells = cells.loc[:, cells.notna().any() | (header != "")]
    cells = cells.drop(columns=[column for column in cells.columns[1:] if header[column].casefold() in _ANNOTATIONS])
    ids = _id_column(table, cells)
    row_ids, cells = cells[ids].where(is_filled(cells[[ids]])[ids], "").astype(str), cells.drop(columns=ids)
    if cells.size and ids > cells.columns[0] and _is_row_count(cells.iloc[:, 0]):
        cells = cells.iloc[:, 1:]

    text = cells.loc[:, ~cells.dtypes.map(lambda dtype: dtype.kind in "fiu").astype(bool)]
    if text.size:
        numbers = table.numbers(text)
        unreadable = is_filled(text) & numbers.isna()
        words = text.columns[unreadable.sum() > numbers.notna().sum()]
        if len(bad := unreadable.drop(columns=words).stack().loc[lambda flags: flags]):
            line, column = bad.index[0]
            raise UserError(
                f"{path.name}, line {line}, column '{header[column]}': '{text.at[line, column]}' is not a number. "
                "Correct it, or leave the cell empty if the value is missing."
            )
        if len(words):
            notes.append(f"{path.name}: columns of text were left out: {some(header[words])}.")
        cells = pd.concat([cells.drop(columns=text.columns), numbers.drop(columns=words)], axis=1).sort_index(axis=1)

    values = pd.DataFrame(cells.to_numpy(float), row_ids.to_numpy(), header[cells.columns].to_numpy())
    if nameless := (values.index == "").sum() + (values.columns == "").sum():
        notes.append(f"{path.name}: {nameless:,} rows or columns without an id were left out.")
        values = values.loc[values.index != "", values.columns != ""]
    total_rows, total_columns = (axis.str.casefold().isin(_TOTALS) for axis in values.axes)
    if total_rows.any() or total_columns.any():
        notes.append(f"{path.name}: totals and averages were left out.")
        values = values.loc[~total_rows, ~total_columns]
    if values.empty:
        raise UserError(f"{path.name} holds no numbers. It needs ids in its first row and first column, then values.")
    if not _samples_in_rows(values, sample_ids, table.first_row[ids]):
        values = values.T
    if values.index.has_duplicates:
        repeated = some(values.index[values.index.duplicated()].unique())
        raise UserError(f"{path.name} lists a sample twice: {repeated}. Give each sample its own id.")
    if len(values) > MAX_SAMPLES:
        raise UserError(f"{path.name} has {len(values):,} samples. The limit is {MAX_SAMPLES:,}.")
    return values.rename_axis(SAMPLE_ID), notes


def _is_row_count(column: pd.Series) -> bool:
    return bool((pd.to_numeric(column, errors="coerce").diff().iloc[1:] == 1).all())


def _id_column(table: Table, cells: pd.DataFrame) -> int:
    """The first column, unless that holds measurements or row numbers and a later one holds names."""
    if table.first_row[:2] == ["ENTITY_STABLE_ID", "NAME"]:  # cBioPortal's probes, each with its gene
        return 1
    head = cells.iloc[:200]
    first = table.numbers(head.iloc[:, :1]).iloc[:, 0]
    if first.count() > len(first) / 2 and (_is_row_count(first) or (first.dropna() % 1).any()):
        for column in head.columns[head.dtypes == "object"]:
            if table.numbers(head[[column]])[column].isna().all() and head[column].nunique() > len(head) / 2:
                return column
    return cells.columns[0]


def _samples_in_rows(values: pd.DataFrame, sample_ids: Collection[str], corner: str) -> bool:
    known = set(map(loose_id, sample_ids))

    def evidence(samples: pd.Index, features: pd.Index) -> tuple[float, float]:
        return _share(loose_id(name) in known for name in samples), _share(map(genes.is_gene, features[:500]))

    rows, columns = evidence(values.index, values.columns), evidence(values.columns, values.index)
    return rows > columns if rows != columns else corner.casefold() == SAMPLE_ID


def _share(flags: Iterable[bool]) -> float:
    return float(pd.Series(list(flags)).mean())
