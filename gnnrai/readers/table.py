"""The one reader of tables, as spreadsheets, R and people save them. It holds a few megabytes of text at a time."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gnnrai.errors import UserError
from gnnrai.readers.source import Source
from gnnrai.readers.wrappers import Lines

_SEPARATORS = ("\t", ";", ",", "|", " ")
_SEPARATOR_WEIGHTS = {",": 0.8, " ": 0.55}
"""Spaces and commas also occur inside cells, so a rarer separator wins unless it does clearly worse."""
_PREVIEW_LINES = 60
_PREVIEW_CHARACTERS = 2**18
_CHUNK_CHARACTERS = 2**22
_FEWEST_LINES = 10
_MOST_LINES_IN_A_CELL = 60
_HEADER_FULLNESS = 0.6
_SEVERAL_VALUES = re.compile(r'[\t"]|\d[ ;]+-?\d|,.*,')
_GROUPED_NUMBER = re.compile(r"-?\d{1,3}([ ,]\d{3})+([.,]\d+)?")
_OPENING_QUOTES = tuple(f'{separator}"' for separator in _SEPARATORS if separator != " ")
_GLUE = "\x1f"
"""Stands between the cells of a row, once its quotation marks are gone."""
_BLANK = f"{_GLUE} \t"


class Chunk(NamedTuple):
    """Some rows: their line numbers, and their cells one row after another."""

    lines: np.ndarray
    cells: pa.Array

    def take(self, columns: Sequence[int] | np.ndarray) -> pa.Array:
        """The cells of these columns, one row after another."""
        width = len(self.cells) // len(self.lines)
        row_starts = np.arange(0, len(self.cells), width)
        places = np.add.outer(row_starts, np.asarray(columns, int))
        return self.cells.take(places.ravel())

    def rows(self, start: int, stop: int) -> "Chunk":
        """A run of its rows."""
        width = len(self.cells) // len(self.lines)
        return Chunk(self.lines[start:stop], self.cells[start * width : stop * width])

    def frame(self, columns: Sequence[int]) -> pd.DataFrame:
        """Text by line number and column number, with None for an empty cell."""
        text = self.take(columns).to_numpy(zero_copy_only=False).reshape(len(self.lines), len(columns))
        return pd.DataFrame(np.where(text == "", np.array(None), text), self.lines, columns)


@dataclass(frozen=True)
class Table:
    """A file's rows of equal width, without titles and empty rows. The first row is usually a header.

    `chunks` holds the other rows, and can be read once.
    """

    file_name: str
    separator: str
    first_row: list[str]
    chunks: Iterator[Chunk]
    above: Sequence[list[str]] = ()
    """The cells of the lines above the first row, such as titles."""


def read_table(source: Source, lines: Lines) -> Table:
    """Find the separator and the header. Reading on checks that no row would slide under the wrong columns."""
    records = _records(source.name, lines)
    in_workbook = source.kind in ("workbook", "parquet")
    preview = _next_lines(records, _PREVIEW_CHARACTERS, _PREVIEW_LINES)
    uncommented = [line for _, line in preview if not line.startswith("#")]
    separator = "\t" if in_workbook else max(_SEPARATORS, key=lambda candidate: _regularity(uncommented, candidate))

    head = {number: _cells(line, separator) for number, line in preview if line.strip(f'{separator} "\t')}
    widest = max((len(cells) for cells in head.values()), default=0)
    if widest < 2 or not _regularity(uncommented, separator):
        raise UserError(f"{source.name} holds no table. It needs a header, and columns separated by commas or tabs.")
    if in_workbook:
        # Its rows end at their last cell.
        head = {number: cells + [""] * (widest - len(cells)) for number, cells in head.items()}
    width = _usual_width(head)
    header_number = _header_line(head, width)
    first_row = _fitted_header(head[header_number], width)

    rest_of_preview = [(number, line) for number, line in preview if number > header_number]
    rows = _rows(source.name, chain(rest_of_preview, records), separator, len(first_row), pad=in_workbook)
    above = [cells for number, cells in head.items() if number < header_number]
    return Table(source.name, separator, first_row, _chunks(rows), above)


def _usual_width(head: dict[int, list[str]]) -> int:
    """The commonest number of cells. In a tie the later lines win, since titles come first."""
    widths = Counter(len(cells) for cells in reversed(head.values()) if len(cells) > 1)
    width, _ = widths.most_common(1)[0]
    return width


def _fitted_header(cells: list[str], width: int) -> list[str]:
    """R's write.table leaves out the header's first cell, and spreadsheets add empty ones at its end."""
    header = [""] * (width - len(cells)) + cells
    while len(header) > width and not header[-1]:
        header.pop()
    return header


def _next_lines(lines: Lines, characters: int, most: float = np.inf) -> list[tuple[int, str]]:
    """About that many characters, but ten lines at least."""
    taken = []
    for number, line in lines:
        taken.append((number, line))
        characters -= len(line)
        if len(taken) >= most or (characters < 0 and len(taken) >= _FEWEST_LINES):
            break
    return taken


def _chunks(rows: Lines) -> Iterator[Chunk]:
    while taken := _next_lines(rows, _CHUNK_CHARACTERS):
        numbers, texts = zip(*taken, strict=True)
        cells = pc.split_pattern(pa.array(texts, pa.string()), _GLUE).flatten()
        if any(" " in text or "\t" in text for text in texts):
            cells = pc.ascii_trim_whitespace(cells)
        yield Chunk(np.array(numbers), cells)


def _rows(file_name: str, lines: Lines, separator: str, width: int, pad: bool) -> Lines:
    """The rows that hold anything, each with `width` cells between `_GLUE`.

    Empty cells beyond the width are dropped. A row that is too short is refused, or with `pad` filled up.
    """
    for number, line in lines:
        # Only as far as the last quotation mark does a line need the slower, full parser.
        quoted, mark, rest = line.rpartition('"')
        cells = _cells(quoted + mark, separator) if mark else []
        if separator == " ":
            row = _GLUE.join([*cells, *rest.split()])
        else:
            row = _GLUE.join(cells) + rest.replace(separator, _GLUE)
        if not row.lstrip(_BLANK):
            continue
        count = row.count(_GLUE) + 1
        if count == width:
            yield number, row
            continue
        trimmed = row.rstrip(_BLANK)
        filled = trimmed.count(_GLUE) + 1
        if filled <= width and (count > width or pad):
            yield number, trimmed + _GLUE * (width - filled)
        elif not line.startswith("#"):
            raise UserError(
                f"{file_name}, line {number}: {count} cells where the header has {width}. "
                "Add the missing cells, or put quotes around text that holds the separator."
            )


def _records(file_name: str, lines: Lines) -> Lines:
    """The lines, with those that a quoted cell spans joined into one."""
    for number, line in lines:
        if '"' in line and _leaves_a_cell_open(line):
            parts = [line]
            for _, part in islice(lines, _MOST_LINES_IN_A_CELL):
                parts.append(part)
                if part.count('"') % 2:
                    break
            else:
                raise UserError(f"{file_name}, line {number}: a quotation mark is never closed.")
            line = " ".join(parts)
        yield number, line


def _leaves_a_cell_open(line: str) -> bool:
    """A lone quotation mark inside a cell, as in 5", opens nothing."""
    if line.count('"') % 2 == 0:
        return False
    return line.startswith('"') or any(opening in line for opening in _OPENING_QUOTES)


def _cells(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        # The line is one endless cell, so this is not the separator.
        return [line]
    return [cell.strip() for cell in cells]


def _regularity(lines: list[str], separator: str) -> float:
    """How well a separator explains the lines: it splits them alike, into cells that are not lists themselves."""
    split_lines = [_cells(line, separator) for line in lines]
    rows = [cells for cells in split_lines if len(cells) > 1]
    if not rows:
        return 0
    rows_by_width = Counter(len(cells) for cells in rows)
    share_alike = max(rows_by_width.values()) / len(lines)
    share_single = np.mean([_is_one_value(cell, separator) for cells in rows for cell in cells[:50]])
    return share_alike * (0.1 + share_single) * _SEPARATOR_WEIGHTS.get(separator, 1)


def _is_one_value(cell: str, separator: str) -> bool:
    """Between tabs or semicolons, 1,234,567 is one number."""
    return not _SEVERAL_VALUES.search(cell) or (separator in "\t;" and bool(_GROUPED_NUMBER.fullmatch(cell)))


def _header_line(head: dict[int, list[str]], width: int) -> int:
    """The number of the first line that is about as full as the rows below it. Titles and comments are not."""
    candidates = _full_lines(head, width) or list(head)
    uncommented = [number for number in candidates if not head[number][0].startswith("#")]
    first_plain = uncommented[0] if uncommented else candidates[-1]
    commented = [number for number in candidates if number < first_plain and len(head[number]) == width]
    if not commented:
        return first_plain
    # A header may itself begin with "#". Then it is the only such line, or the first plain line holds numbers.
    is_lone_header = len(commented) == 1 and re.fullmatch(r"#\w+", head[commented[0]][0])
    plain_cells = pd.Series(head[first_plain][1:], dtype=object)
    holds_numbers = pd.to_numeric(plain_cells, errors="coerce").notna().any()
    return commented[-1] if is_lone_header or holds_numbers else first_plain


def _full_lines(head: dict[int, list[str]], width: int) -> list[int]:
    """The numbers of the lines that are wide and full enough to be a header."""
    filled = {number: sum(1 for cell in cells if cell) for number, cells in head.items()}
    enough = max(2, np.median(list(filled.values())) * _HEADER_FULLNESS)
    numbers = []
    for number, cells in head.items():
        names_one_column = len(cells) == 2 and not cells[0]
        if len(cells) >= width - 1 and (filled[number] >= enough or names_one_column):
            numbers.append(number)
    return numbers
