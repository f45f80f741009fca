"""What a matrix's columns hold, going by its header and its first rows."""

import re
from collections.abc import Collection
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from gnnrai.data import genes
from gnnrai.errors import UserError, some
from gnnrai.readers.layouts import ANNOTATION, PLAIN, Layout, layout_of
from gnnrai.readers.numbers import to_numbers
from gnnrai.readers.sample_ids import loose_id
from gnnrai.readers.table import Chunk, Table
from gnnrai.readers.wrappers import Unwrapped

Side = Literal["rows", "columns"]
_HEAD_ROWS = 300
_MOST_TEXT_COLUMNS = 30
_MASS = re.compile(r"m.?z|mass|ppm", re.IGNORECASE)
_SAMPLE_CORNER = re.compile(r"(sample|patient|subject)[ _.]?(id|name)", re.IGNORECASE)


class Columns(NamedTuple):
    """Places in the header. `ids` name a row, the best first. `values` names the measured columns, by place."""

    layout: Layout
    samples_in: Side
    ids: list[int]
    text: list[int]
    values: pd.Series


def find_columns(
    table: Table,
    first: Chunk,
    wrapper: Unwrapped,
    sample_ids: Collection[str],
    side: Side | None,
    id_column: str | None,
) -> Columns:
    """Samples lie on the side that holds the known `sample_ids`; failing that, opposite the genes."""
    width, layout = len(table.first_row), layout_of(table.first_row)
    head = Chunk(first.lines[:_HEAD_ROWS], first.cells[: _HEAD_ROWS * width])
    # Only whether a cell is a number matters here, so any comma may count as a decimal one.
    values, words = (part.reshape(-1, width) for part in to_numbers(head.cells, ";", table.file_name))
    text = np.flatnonzero(words.any(0) & np.isnan(values).all(0)).tolist()
    lead = int((words.any(0) | np.isfinite(values).any(0)).argmax())  # A table need not begin in the first column.
    ids = _id_columns(table, layout, head.frame(sorted({lead, *text[:_MOST_TEXT_COLUMNS]})), values[:, lead], id_column)
    if side is None and (layout != PLAIN or wrapper.format):
        side = "columns"
    side = side or _side(table, head.frame(ids[:1]).iloc[:, 0].dropna(), ids[0], sample_ids)
    ids = ids[-1:] if side == "rows" and not id_column else ids
    skipped = {*ids, *text, *range(1, 1 + wrapper.annotations), *range(lead + _is_row_count(values[:, lead]))}
    measured = _measured(pd.Series(table.first_row).drop(list(skipped)), layout, side)
    return Columns(layout, side, ids, text[:_MOST_TEXT_COLUMNS], measured)


def _is_row_count(column: np.ndarray) -> bool:
    return bool((np.diff(column) == 1).all())


def _id_columns(table: Table, layout: Layout, text: pd.DataFrame, first: np.ndarray, wish: str | None) -> list[int]:
    """The columns that name a row, the best first. The last is the table's own key."""
    places = {name.casefold(): place for place, name in reversed(list(enumerate(table.first_row)))}
    varied = [column for column in text.columns[1:] if text[column].nunique() > min(len(text) / 4, 30)]
    numeric, lead = np.isfinite(first).mean() > 0.5, text.columns[0]
    measured = numeric and bool(np.nansum(first % 1)) and not _MASS.search(table.first_row[lead])
    keys = [column for column in varied if text[column].nunique() > len(text) / 2]
    no_key = measured or (numeric and _is_row_count(first)) or text[lead].nunique() <= len(text) / 4
    key = keys[0] if no_key and keys else lead
    if measured and not keys and not wish:
        raise UserError(f"{table.file_name}: its first column holds values, not ids. Put the gene or sample ids there.")
    if wish:
        if wish.casefold() not in places:
            raise UserError(f"{table.file_name} has no column '{wish}'. Its first are: {some(table.first_row, 8)}.")
        return list(dict.fromkeys([places[wish.casefold()], key]))
    named = [places[name] for name in layout.ids if name in places]
    if named and (layout.ids != layout.marks[:1] or genes.share_known(text[key].dropna()) >= 0.5):
        return named
    shares = {column: genes.share_known(text[column].dropna()) for column in (key, *varied)}
    best = max(shares, key=shares.__getitem__)
    probes = shares[key] < 0.5 <= shares[best] and genes.share_known(table.first_row) < 0.5
    return [best, key] if probes else [key]


def _side(table: Table, row_ids: pd.Series, ids: int, sample_ids: Collection[str]) -> Side:
    known, header = set(map(loose_id, sample_ids)), table.first_row[1:][:2000]

    def evidence(samples: Collection[str], features: Collection[str]) -> tuple[float, float]:
        # Numbered samples can coincide with a few Entrez ids, so only a clear share counts.
        matched = sum(loose_id(name) in known for name in samples) / max(1, len(samples))
        return round(matched, 1), genes.share_known(features)

    rows, columns = evidence(row_ids, header), evidence(header, row_ids)
    in_rows = rows > columns if rows != columns else _SAMPLE_CORNER.fullmatch(table.first_row[ids])
    return "rows" if in_rows else "columns"


def _measured(names: pd.Series, layout: Layout, side: Side) -> pd.Series:
    for pattern in layout.samples:
        # R turns the spaces of a header into dots.
        if len(found := names.str.extract(f"^{pattern.replace(' ', '[ .]')}", re.IGNORECASE, expand=False).dropna()):
            return found
    described = [bool(ANNOTATION.fullmatch(name)) or name.casefold() in layout.flags for name in names]
    return names if side == "rows" else names[~np.array(described, bool)]
