"""Matrices of measurements, with samples along either side."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from gnnrai.data import genes
from gnnrai.data.cohort import SAMPLE_ID
from gnnrai.errors import UserError, some
from gnnrai.readers import annotated, limits
from gnnrai.readers.layouts import ANNOTATION, PLAIN, TOTAL, Layout, layout_of
from gnnrai.readers.numbers import MISSING, to_numbers
from gnnrai.readers.sample_ids import loose_id, without_paths
from gnnrai.readers.source import Source
from gnnrai.readers.table import Chunk, Table, read_table
from gnnrai.readers.wrappers import Unwrapped, unwrap

Side = Literal["rows", "columns"]
_HEAD_ROWS = 300
_PRECISE_BYTES = 2**26
"""Larger files are held in the single precision in which they will be stored."""
_SAMPLE_CORNER = re.compile(r"(sample|patient|subject)[ _.]?(id|name)", re.IGNORECASE)
_DATE = re.compile(r"\d{1,2}[-. ][A-Za-z]{3}|[A-Za-z]{3}[-. ]\d{1,2}|\d{4}-\d\d-\d\d.*|\d{1,2}([/.])\d{1,2}\1\d{2,4}")
_DAY_NUMBER = re.compile(r"(3[5-9]|4\d)\d{3}")


@dataclass(frozen=True, eq=False)
class Matrix:
    """`values` is samples by features, as read. A feature may repeat. The rest says how the file was read."""

    file_name: str
    values: pd.DataFrame
    format: str
    samples_in: Side
    id_column: str
    text_columns: list[str]
    layer: str
    """The layer that the format implies, if any."""
    notes: list[str]


def read_matrix(
    place: str | Path | Source,
    sample_ids: Collection[str] = (),
    samples_in: Side | None = None,
    id_column: str | None = None,
) -> Matrix:
    """Samples lie on the side that holds the known `sample_ids`; failing that, opposite the genes."""
    source, notes = Source.of(place), list[str]()
    dtype = "float64" if max(source.expected_bytes(), source.path.stat().st_size) < _PRECISE_BYTES else "float32"
    if source.kind == "hdf5":
        return Matrix(source.name, annotated.read_values(source, dtype), "AnnData", "rows", "", [], "", notes)
    wrapper = unwrap(source)
    table = read_table(source, wrapper.lines)
    if (first := next(table.chunks, None)) is None:
        geo = " GEO keeps RNA-seq counts in the series' supplementary files: use one of those." * bool(wrapper.sheet)
        raise UserError(f"{source.name} has a header but no values.{geo}")
    header, layout = table.first_row, layout_of(table.first_row)
    head = Chunk(first.lines[:_HEAD_ROWS], first.cells[: _HEAD_ROWS * len(header)])
    values, words = (part.reshape(-1, len(header)) for part in _numbers(table, head, None))
    text = [int(column) for column in np.flatnonzero(words.any(0) & np.isnan(values).all(0))]
    lead = int((words.any(0) | np.isfinite(values).any(0)).argmax())  # A table need not begin in the first column.
    ids = _id_columns(table, layout, head.frame(sorted({lead, *text[:30]})), values[:, lead], id_column)
    side = samples_in or _side(
        table, head.frame(ids[:1]).iloc[:, 0].dropna(), ids[0], sample_ids, layout != PLAIN or wrapper.format != ""
    )
    if side == "rows" and not id_column:
        ids = ids[-1:]
    skipped = {*ids, *text, *range(1, 1 + wrapper.annotations), *range(lead + _is_row_count(values[:, lead]))}
    columns = _value_columns(table, layout, skipped, side, notes)
    expected_rows = source.expected_bytes() * len(first.lines) / (first.cells.nbytes - 3 * len(first.cells))
    # A margin, since the first rows may be shorter than the others.
    limits.require_within(source.name, expected_rows * len(columns) / 1.2, limits.MAX_VALUES, "values")
    frame = _read_values(table, chain([first], table.chunks), layout, ids, columns, side, dtype, wrapper, notes)
    frame = _tidy(source.name, frame if side == "rows" else frame.T, notes)
    name = wrapper.format or layout.name
    return Matrix(source.name, frame, name, side, header[ids[0]], [header[at] for at in text[:30]], layout.layer, notes)


def _numbers(table: Table, chunk: Chunk, columns: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The cells' values, and which of them are words. All columns are read only to tell numbers from text."""
    cells, separator = (chunk.cells, ";") if columns is None else (chunk.take(columns), table.separator)
    values, places = to_numbers(cells, separator, table.file_name)
    words = np.zeros(len(values), bool)
    words[places] = True
    return values, words


def _is_row_count(column: np.ndarray) -> bool:
    return bool((np.diff(column) == 1).all())


def _id_columns(table: Table, layout: Layout, text: pd.DataFrame, first: np.ndarray, wish: str | None) -> list[int]:
    """The columns that name a row, the best first. The last is the table's own key."""
    places = {name.casefold(): place for place, name in reversed(list(enumerate(table.first_row)))}
    varied = [column for column in text.columns[1:] if text[column].nunique() > min(len(text) / 4, 30)]
    measured = np.isfinite(first).mean() > 0.5 and (_is_row_count(first) or bool(np.nansum(first % 1)))
    keys = [column for column in varied if text[column].nunique() > len(text) / 2]
    key = keys[0] if measured and keys else text.columns[0]
    if wish:
        if wish.casefold() not in places:
            raise UserError(f"{table.file_name} has no column '{wish}'. Its first are: {some(table.first_row, 8)}.")
        return list(dict.fromkeys([places[wish.casefold()], key]))
    named = [places[name] for name in layout.ids if name in places]
    if named and (layout.name != "featureCounts" or genes.share_known(text[key].dropna()) >= 0.5):
        return named
    shares = {column: genes.share_known(text[column].dropna()) for column in (key, *varied)}
    best = max(shares, key=shares.__getitem__)
    probes = shares[key] < 0.5 <= shares[best] and genes.share_known(table.first_row) < 0.5
    return [best, key] if probes else [key]


def _side(table: Table, row_ids: pd.Series, ids: int, sample_ids: Collection[str], known_format: bool) -> Side:
    known, header = set(map(loose_id, sample_ids)), table.first_row[1:][:2000]
    if known_format:
        return "columns"

    def evidence(samples: Collection[str], features: Collection[str]) -> tuple[float, float]:
        # Numbered samples can coincide with a few Entrez ids, so only a clear share counts.
        matched = sum(loose_id(name) in known for name in samples) / max(1, len(samples))
        return round(matched, 1), genes.share_known(features)

    rows, columns = evidence(row_ids, header), evidence(header, row_ids)
    in_rows = rows > columns if rows != columns else _SAMPLE_CORNER.fullmatch(table.first_row[ids])
    return "rows" if in_rows else "columns"


def _value_columns(table: Table, layout: Layout, skipped: set[int], side: Side, notes: list[str]) -> pd.Series:
    """The names of the columns of measurements, by their places."""
    header = pd.Series(table.first_row)
    names = header.drop(list(skipped))
    for pattern in layout.samples:
        # R turns the spaces of a header into dots.
        if len(found := names.str.extract(f"^{pattern.replace(' ', '[ .]')}", expand=False).dropna()):
            notes.append(f"{table.file_name}: the values come from columns such as '{header[found.index[0]]}'.")
            return found
    if side == "columns":
        names = names[
            ~names.map(lambda name: bool(ANNOTATION.fullmatch(name)) or name.casefold() in layout.flags).astype(bool)
        ]
    if len(others := [name for name in header.drop(names.index).iloc[1:] if name]):
        notes.append(f"{table.file_name}: these columns are not measurements: {some(others, 8)}.")
    return names


def _read_values(
    table: Table,
    chunks: Iterable[Chunk],
    layout: Layout,
    ids: list[int],
    columns: pd.Series,
    side: Side,
    dtype: str,
    wrapper: Unwrapped,
    notes: list[str],
) -> pd.DataFrame:
    """The table as it lies. A row or column of words is left out, but a word among numbers is refused."""
    name, places = table.file_name, columns.index.to_numpy()
    flags = [place for place, title in enumerate(table.first_row) if title.casefold() in layout.flags]
    blocks, labels, rows = [], [], 0
    numbers, words, first_word = np.zeros(len(places), int), np.zeros(len(places), int), dict[int, tuple[int, str]]()
    for chunk in chunks:
        rows += len(chunk.lines)
        limits.require_matrix_within(name, *((rows, len(places)) if side == "rows" else (len(places), rows)))
        values, is_word = (part.reshape(len(chunk.lines), -1) for part in _numbers(table, chunk, places))
        label = chunk.frame([*ids, *flags]).set_axis(range(len(ids) + len(flags)), axis=1)
        label["words"] = (is_word.sum(1) > 1) & np.isnan(values).all(1)
        is_word[label["words"]] = False
        numbers, words = numbers + (values == values).sum(0), words + is_word.sum(0)
        for column in np.flatnonzero(is_word.any(0)).tolist():
            row = is_word[:, column].argmax()
            first_word.setdefault(
                column, (chunk.lines[row], chunk.cells[row * len(table.first_row) + places[column]].as_py())
            )
        blocks.append(values.astype(dtype))
        labels.append(label)
    if wrapper.rows not in (None, rows):
        raise UserError(f"{name} announces {wrapper.rows:,} rows on line 2, but has {rows:,}. It may be cut off.")
    if strays := [(*found, column) for column, found in first_word.items() if words[column] <= numbers[column]]:
        line, word, column = min(strays)
        raise UserError(
            f"{name}, line {line}, column '{table.first_row[places[column]]}': '{word}' is not a number. "
            "Correct it, or leave the cell empty if the value is missing."
        )
    label = pd.concat(labels)
    row_ids, flagged = _row_ids(label.iloc[:, : len(ids)]), (label.iloc[:, len(ids) : -1] == "+").any(axis=1)
    used = (words == 0) & ((columns != "") | (numbers > 0)).to_numpy()
    left_out = {
        "of text": [*columns[words > 0], *row_ids[label["words"]]],
        "marked as decoys, contaminants or identified only by site": list(row_ids[flagged]),
    }
    notes += [
        f"{name}: {len(own):,} rows or columns {why} were left out: {some(own)}."
        for why, own in left_out.items()
        if own
    ]
    kept, values = ~(flagged | label["words"]).to_numpy(), _stacked(blocks)
    if layout.zero_is_missing and (zeros := values == 0).any():
        values[zeros] = np.nan
        notes.append(f"{name}: {zeros.sum():,} zeros mean not quantified, and count as missing.")
    return _subset(pd.DataFrame(values, row_ids.to_numpy(), columns.to_numpy(), copy=False), kept, used)


def _stacked(blocks: list[np.ndarray]) -> np.ndarray:
    """Empties the list as it goes, so that the values are never held twice."""
    values = np.empty((end := sum(map(len, blocks)), blocks[0].shape[1]), blocks[0].dtype)
    while blocks:
        block = blocks.pop()
        values[end - len(block) : end], end = block, end - len(block)
    return values


def _subset(values: pd.DataFrame, rows: np.ndarray, columns: np.ndarray) -> pd.DataFrame:
    return values if rows.all() and columns.all() else values.iloc[rows, columns]


def _row_ids(columns: pd.DataFrame) -> pd.Series:
    """From the first column or, where that is empty, from a later one that names a known gene."""
    ids, *others = (column.where(~column.isin([*MISSING, "---"])) for _, column in columns.items())
    for other in others:
        ids = ids.where(ids.notna(), other[ids.isna()].map(genes.symbol_of, na_action="ignore"))
    return ids.fillna("").astype(str)


def _tidy(file_name: str, values: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Without totals and nameless rows, and checked."""
    nameless, totals = (
        [np.array([test(name) for name in axis], bool) for axis in values.axes] for test in ("".__eq__, TOTAL.fullmatch)
    )
    if count := sum(flags.sum() for flags in nameless):
        notes.append(f"{file_name}: {count:,} rows or columns without a gene or sample id were left out.")
    if names := [name for axis, flags in zip(values.axes, totals, strict=True) for name in axis[flags]]:
        notes.append(f"{file_name}: totals and averages were left out: {some(names)}.")
    values = _subset(values, ~(nameless[0] | totals[0]), ~(nameless[1] | totals[1]))
    if values.empty:
        raise UserError(f"{file_name} holds no numbers. It needs ids in its first row and first column, then values.")
    values.index = without_paths(values.index).rename(SAMPLE_ID)
    if values.index.has_duplicates:
        repeated = some(values.index[values.index.duplicated()].unique())
        raise UserError(f"{file_name} lists a sample twice: {repeated}. Give each sample its own id.")
    days = [name for name in values.columns if _DAY_NUMBER.fullmatch(name)]
    dates = [name for name in values.columns if _DATE.fullmatch(name) and not genes.is_gene(name)]
    if dates := dates + days * (2 * sum(map(str.isdecimal, values.columns)) < values.shape[1]):
        notes.append(
            f"{file_name}: {some(dates)} look like gene names, such as SEPT2 or MARCH1, that a spreadsheet turned into "
            "dates. They match no gene: retype them, with the column formatted as text."
        )
    return values
