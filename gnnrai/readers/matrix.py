"""Matrices of measurements: wide, with samples along either side, or long."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from gnnrai.errors import UserError, some
from gnnrai.names import SAMPLE_ID
from gnnrai.readers import annotated, limits
from gnnrai.readers.control_wells import spare_samples
from gnnrai.readers.layouts import LIMIT, PLAIN, TOTAL, layout_of
from gnnrai.readers.long_columns import find_long_columns
from gnnrai.readers.long_values import read_long
from gnnrai.readers.matrix_columns import Columns, find_columns
from gnnrai.readers.matrix_headers import with_one_header
from gnnrai.readers.matrix_opening import Opening
from gnnrai.readers.matrix_result import Matrix
from gnnrai.readers.matrix_values import read_wide, subset
from gnnrai.readers.mutations import read_mutations
from gnnrai.readers.picks import KnownSamples, Picks, Side
from gnnrai.readers.sample_ids import without_paths
from gnnrai.readers.source import Source
from gnnrai.readers.table import Chunk, read_table
from gnnrai.readers.wrappers import unwrap

_PRECISE_BYTES = 2**26
"""Larger files are held in the single precision in which they will be stored."""
_ESTIMATE_MARGIN = 1.2
"""The first rows, from which a file's size in values is estimated, may be shorter than the others."""
_ARROW_BYTES_PER_CELL = 4
_NEEDS = "It needs ids in its first row and first column, then values."


def read_matrix(
    place: str | Path | Source,
    sample_ids: Collection[str] = (),
    samples_in: Side | None = None,
    id_column: str | None = None,
    sample_column: str | None = None,
    value_column: str | None = None,
) -> Matrix:
    """Read a file of measurements. What the last four arguments do not say is worked out from it, or asked.

    `sample_ids`, such as those of a sample sheet, help to tell where the samples are.
    """
    source = Source.of(place)
    size = max(source.expected_bytes(), source.path.stat().st_size)
    dtype = "float64" if size < _PRECISE_BYTES else "float32"
    if source.kind == "hdf5":
        return Matrix(source.name, annotated.read_values(source, dtype), "AnnData", "rows")

    picks = Picks(samples_in, id_column, sample_column, value_column)
    matrix = _table_matrix(source, KnownSamples(sample_ids), picks, dtype)
    values = matrix.values
    if values.empty:
        raise UserError(f"{source.name} holds no numbers. {_NEEDS}")
    values.index = _sample_index(source.name, values.index)
    left_out = {reason: names for reason, names in matrix.left_out.items() if names}
    notes = [*matrix.notes, *(f"left out as {reason}: {some(names)}." for reason, names in left_out.items())]
    prefix = f"{source.name}: "
    return replace(matrix, left_out=left_out, notes=[prefix + note.removeprefix(prefix) for note in notes])


def _table_matrix(source: Source, known: KnownSamples, picks: Picks, dtype: str) -> Matrix:
    """Work out the table's shape from its first rows, and read it as that."""
    wrapper = unwrap(source)
    table = read_table(source, wrapper.lines)
    first_chunk = next(table.chunks, None)
    if first_chunk is None:
        message = f"{source.name} has a header but no values."
        if wrapper.format.startswith("GEO"):
            message += " GEO keeps RNA-seq counts in the series' supplementary files: use one of those."
        raise UserError(message)
    opening, header_rows = with_one_header(Opening(table, first_chunk), known, picks)
    layout = header_rows.layout if header_rows.layout != PLAIN else layout_of(opening.header)

    may_be_long = not wrapper.format and header_rows.layout == PLAIN
    long_columns = find_long_columns(opening, layout, known, picks) if may_be_long else None
    if long_columns and long_columns.value is None:
        return read_mutations(opening, long_columns)
    if long_columns:
        return _without_summaries(read_long(opening, long_columns, layout, known, dtype))

    columns = find_columns(opening, header_rows, layout, wrapper, known, picks)
    if columns.values.empty:
        raise UserError(f"{source.name} holds no numbers. {_NEEDS}")
    _refuse_if_clearly_too_large(source, first_chunk, columns)
    matrix = _without_summaries(read_wide(opening, columns, wrapper, dtype))
    samples = matrix.values.index
    spare = spare_samples(samples, list(samples[samples.duplicated()].unique()), layout, known)
    is_spare = samples.isin([name for names in spare.values() for name in names])
    values = subset(matrix.values, ~is_spare, np.ones(matrix.values.shape[1], bool))
    notes = matrix.notes
    if header_rows.titles:
        used, *others = header_rows.titles
        notes = [f"the header has several rows. '{used}' names the columns; the others are {some(others)}.", *notes]
    return replace(matrix, values=values, left_out=matrix.left_out | header_rows.left_out | spare, notes=notes)


def _refuse_if_clearly_too_large(source: Source, first_chunk: Chunk, columns: Columns) -> None:
    """Going by the first rows, so that nobody waits for a file that would be refused at its end."""
    cells = len(first_chunk.cells)
    # In the file, a cell has one separator where Arrow has an offset.
    chunk_bytes = first_chunk.cells.nbytes - _ARROW_BYTES_PER_CELL * cells + cells
    expected_rows = source.expected_bytes() * len(first_chunk.lines) / chunk_bytes
    expected_values = expected_rows * len(columns.values)
    limits.require_within(source.name, expected_values / _ESTIMATE_MARGIN, limits.MAX_VALUES, "values")


def _without_summaries(matrix: Matrix) -> Matrix:
    """Without the rows and columns that sum up others, or give an assay's limits."""
    values = matrix.values
    left_out = dict(matrix.left_out)
    for reason, pattern in (("totals or averages", TOTAL), ("limits of detection", LIMIT)):
        rows = _fitting(values.index, pattern)
        columns = _fitting(values.columns, pattern)
        left_out[reason] = [*values.index[rows].unique(), *values.columns[columns].unique()]
        values = subset(values, ~rows, ~columns)
    return replace(matrix, values=values, left_out=left_out)


def _fitting(names: pd.Index, pattern: re.Pattern[str]) -> np.ndarray:
    return np.array([bool(pattern.fullmatch(name)) for name in names], bool)


def _sample_index(file_name: str, names: pd.Index) -> pd.Index:
    """One plain id for each sample."""
    ids = without_paths(names).rename(SAMPLE_ID)
    if ids.has_duplicates:
        repeated = some(ids[ids.duplicated()].unique())
        raise UserError(
            f"{file_name} lists a sample twice: {repeated}. Give each sample its own id or, if the table is in long "
            "form, name its columns (--sample-column, --id-column and --value-column)."
        )
    return ids
