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
_PREVIEW_LINES, _PREVIEW_CHARACTERS = 60, 2**18
_CHUNK_CHARACTERS = 2**22
_SEVERAL_VALUES = re.compile(r'[\t"]|\d[ ;]+-?\d|,.*,')
_GLUE = "\x1f"


class Chunk(NamedTuple):
    """Some rows: their line numbers, and their cells one row after another."""

    lines: np.ndarray
    cells: pa.Array

    def take(self, columns: Sequence[int] | np.ndarray) -> pa.Array:
        starts = np.arange(0, len(self.cells), len(self.cells) // len(self.lines))
        return self.cells.take(np.add.outer(starts, np.asarray(columns, int)).ravel())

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


def read_table(source: Source, lines: Lines) -> Table:
    """Find the separator and the header. Reading on checks that no row would slide under the wrong columns."""
    records, in_workbook = _records(source.name, lines), source.kind in ("workbook", "parquet")
    preview = _next_lines(records, _PREVIEW_CHARACTERS, _PREVIEW_LINES)
    plain = [line for _, line in preview if not line.startswith("#")]
    separator = "\t" if in_workbook else max(_SEPARATORS, key=lambda candidate: _regularity(plain, candidate))
    head = {number: _cells(line, separator) for number, line in preview if line.strip(f'{separator} "\t')}
    if not _regularity(plain, separator) or max(map(len, head.values()), default=0) < 2:
        raise UserError(f"{source.name} holds no table. It needs a header, and columns separated by commas or tabs.")
    if in_workbook:  # Its rows end at their last cell.
        widest = max(map(len, head.values()))
        head = {number: cells + [""] * (widest - len(cells)) for number, cells in head.items()}
    width = Counter(len(cells) for cells in reversed(head.values()) if len(cells) > 1).most_common(1)[0][0]
    start = _header_line(head, width)
    # R's write.table leaves out the header's first cell.
    first_row = [""] * (width - len(head[start])) + head[start]
    while len(first_row) > width and not first_row[-1]:
        first_row.pop()
    body = chain((item for item in preview if item[0] > start), records)
    return Table(
        source.name, separator, first_row, _chunks(_rows(source.name, body, separator, len(first_row), in_workbook))
    )


def _next_lines(lines: Lines, characters: int, most: float = np.inf) -> list[tuple[int, str]]:
    """About that many characters, but ten lines at least."""
    taken = []
    for item in lines:
        taken.append(item)
        if ((characters := characters - len(item[1])) < 0 and len(taken) >= 10) or len(taken) >= most:
            break
    return taken


def _chunks(rows: Lines) -> Iterator[Chunk]:
    while taken := _next_lines(rows, _CHUNK_CHARACTERS):
        numbers, texts = zip(*taken, strict=True)
        cells = pc.split_pattern(pa.array(texts, pa.string()), _GLUE).flatten()
        padded = any(" " in text or "\t" in text for text in texts)
        yield Chunk(np.array(numbers), pc.ascii_trim_whitespace(cells) if padded else cells)


def _rows(file_name: str, lines: Lines, separator: str, width: int, pad: bool) -> Lines:
    """The rows that hold anything, each with `width` cells between `_GLUE`."""
    blank = f"{_GLUE} \t"
    for number, line in lines:
        # Only as far as the last quotation mark does a line need the slower, full parser.
        quoted, mark, rest = line.rpartition('"')
        cells = _cells(quoted + mark, separator) if mark else []
        if separator == " ":
            row = _GLUE.join([*cells, *rest.split()])
        else:
            row = _GLUE.join(cells) + rest.replace(separator, _GLUE)
        if not row.lstrip(blank):
            continue
        if (count := row.count(_GLUE) + 1) != width:
            trimmed = row.rstrip(blank)
            if (filled := trimmed.count(_GLUE) + 1) <= width and (count > width or pad):
                row = trimmed + _GLUE * (width - filled)
            elif line.startswith("#"):
                continue
            else:
                raise UserError(
                    f"{file_name}, line {number}: {count} cells where the header has {width}. "
                    "Add the missing cells, or put quotes around text that holds the separator."
                )
        yield number, row


def _records(file_name: str, lines: Lines) -> Lines:
    """A quoted cell may span lines."""
    for number, line in lines:
        if '"' in line and line.count('"') % 2 and any(f'{separator}"' in f",{line}" for separator in _SEPARATORS[:-1]):
            parts = [line]
            for _, part in islice(lines, _PREVIEW_LINES):
                parts.append(part)
                if part.count('"') % 2:
                    break
            else:
                raise UserError(f"{file_name}, line {number}: a quotation mark is never closed.")
            line = " ".join(parts)
        yield number, line


def _cells(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:  # One endless cell: this is not the separator.
        return [line]
    return [cell.strip() for cell in cells]


def _regularity(lines: list[str], separator: str) -> float:
    """How well a separator explains the lines: it splits them alike, into cells that are not lists themselves."""
    rows = [cells for line in lines if len(cells := _cells(line, separator)) > 1]
    if not rows:
        return 0
    alike = Counter(map(len, rows)).most_common(1)[0][1] / len(lines)
    single = np.mean([not _SEVERAL_VALUES.search(cell) for cells in rows for cell in cells[:50]])
    # Spaces and commas also occur inside cells, so a rarer separator wins unless it does clearly worse.
    return alike * (0.1 + single) * {",": 0.8, " ": 0.55}.get(separator, 1)


def _header_line(head: dict[int, list[str]], width: int) -> int:
    """The first line that is about as full as the rows below it. Titles and comments are not."""
    filled = {number: sum(map(bool, cells)) for number, cells in head.items()}
    enough = max(2, np.median(list(filled.values())) * 0.6)
    candidates = [
        number
        for number, cells in head.items()
        if len(cells) >= width - 1 and (filled[number] >= enough or (len(cells) == 2 and not cells[0]))
    ] or list(head)
    plain = next((number for number in candidates if not head[number][0].startswith("#")), candidates[-1])
    # A header may itself begin with "#": then it is the only such line, or the first plain line holds numbers.
    commented = [number for number in candidates if number < plain and len(head[number]) == width]
    numeric = pd.to_numeric(pd.Series(head[plain][1:], dtype=object), errors="coerce").notna().any()
    lone = len(commented) == 1 and re.fullmatch(r"#\w+", head[commented[0]][0])
    return commented[-1] if commented and (numeric or lone) else plain
