"""The one reader of delimited text, as spreadsheets, R and people save it."""

import csv
import gzip
import io
import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd

from gnnrai.errors import UserError

MAX_BYTES = 2 * 2**30
"""Of one file, after decompression."""
_MISSING_WORDS: tuple[str, ...] = (
    "",
    "NA",
    "N/A",
    "#N/A",
    "NaN",
    "null",
    "None",
    ".",
    "-",
    "?",
    "#NUM!",
    "#DIV/0!",
    "#VALUE!",
)
_MISSING_WORDS += ("[Not Available]", "[Not Applicable]", "[Not Evaluated]", "[Unknown]", "[Discrepancy]", "[Pending]")
MISSING = sorted({form for word in _MISSING_WORDS for form in (word, word.lower(), word.upper())})
_SEPARATORS = ("\t", ";", ",", "|", " ")
_PREVIEW = 60
_SEVERAL_VALUES = re.compile(r'[\t"]|\d[ ;]+-?\d|,.*,')


@dataclass(frozen=True)
class Table:
    """A file's rows of equal width, without titles and empty rows. The first row is usually a header."""

    file_name: str
    separator: str
    first_row: list[str]
    lines: dict[int, str]
    """The other rows, by their line number in the file."""

    def body(self, text_columns: int | None = None) -> pd.DataFrame:
        """The rows under the first, indexed by line number. Columns past `text_columns` are parsed where numeric."""
        width = len(self.first_row)
        cells = pd.read_csv(
            io.BytesIO("\n".join(self.lines.values()).encode()),
            sep=self.separator,
            names=range(width),
            usecols=range(width),
            index_col=False,
            dtype=dict.fromkeys(range(width if text_columns is None else text_columns), str),
            na_values={column: MISSING if text_columns and column >= text_columns else [""] for column in range(width)},
            keep_default_na=False,
            skipinitialspace=True,
            low_memory=False,
        ).set_axis(list(self.lines))
        for column in cells.columns[cells.dtypes == "object"]:
            cells[column] = cells[column].map(lambda cell: str(cell).strip() or None, na_action="ignore")
        return cells

    def numbers(self, cells: pd.DataFrame) -> pd.DataFrame:
        """Cells as floats, with NaN for any that is not a number. Decimal commas and thousands marks are understood."""
        text = pd.Series(cells.to_numpy(object).ravel()).astype(str).str.replace("\u2212", "-")
        text = text.str.replace(r"(?<=\d)[ '](?=\d{3})", "", regex=True)
        marked = text[text.str.fullmatch(r"[-+]?[\d.]*,[\d.,]*(?:[eE][-+]?\d+)?")]
        if len(marked):
            grouped = marked.str.fullmatch(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?").all()
            certain = marked.str.contains(r",.*[,.]").any() or text.str.fullmatch(r"[-+]?\d*\.\d+").any()
            if grouped and (certain or self.separator == ","):
                text[marked.index] = marked.str.replace(",", "")
            elif grouped and self.separator != ";":
                raise UserError(
                    f"{self.file_name}: '{marked.iloc[0]}' could hold a decimal comma or a thousands mark. "
                    "Save the numbers with a decimal point and no thousands marks."
                )
            else:
                text[marked.index] = marked.str.replace(".", "").str.replace(",", ".")
        values = pd.to_numeric(text, errors="coerce").to_numpy(float).reshape(cells.shape)
        return pd.DataFrame(values, cells.index, cells.columns)


def is_filled(cells: pd.DataFrame) -> pd.DataFrame:
    return cells.notna() & ~cells.isin(MISSING)


def read_lines(path: Path) -> list[str]:
    """The lines of a text file, which may be gzipped."""
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            content = file.read(MAX_BYTES + 1) if path.stat().st_size <= MAX_BYTES else None
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None
    if content is None or len(content) > MAX_BYTES:
        raise UserError(f"{path.name} holds more than the limit of {MAX_BYTES / 2**30:g} GiB of text.")
    decoded = charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise UserError(f"{path.name} is not a text file. Save it as CSV or TSV.")
    if text.startswith("version https://git-lfs"):
        raise UserError(f"{path.name} is a Git LFS pointer, not the data. Download the file itself.")
    return [line.rstrip("\n") for line in io.StringIO(unicodedata.normalize("NFKC", text), newline=None)]


def read_table(path: Path) -> Table:
    """Find the separator and the header, and check that no row would slide under the wrong columns."""
    records = dict(_records(path.name, read_lines(path)))
    preview = [line for line in islice(records.values(), _PREVIEW) if not line.startswith("#")]
    separator = max(_SEPARATORS, key=lambda candidate: _regularity(preview, candidate))
    if not _regularity(preview, separator):
        raise UserError(f"{path.name} holds no table. It needs a header, and columns separated by commas or tabs.")
    rows = {number: line for number, line in records.items() if line.strip(f'{separator} "\t')}
    head = {number: _cells(line, separator) for number, line in islice(rows.items(), _PREVIEW)}
    width = Counter(len(cells) for cells in reversed(head.values()) if len(cells) > 1).most_common(1)[0][0]
    start = _header_line(head, width)
    # R's write.table leaves out the header's first cell.
    first_row = [""] * (width - len(head[start])) + head[start]
    while len(first_row) > width and not first_row[-1]:
        first_row.pop()
    body = {}
    for number, line in rows.items():
        if number > start:
            cells = _cells(line, separator) if '"' in line or line.count(separator) + 1 != len(first_row) else None
            if cells is None or (len(cells) >= len(first_row) and not any(cells[len(first_row) :])):
                body[number] = line.strip(" ") if separator == " " else line
            elif not line.startswith("#"):
                raise UserError(
                    f"{path.name}, line {number}: {len(cells)} cells where the header has {len(first_row)}. "
                    "Add the missing cells, or put quotes around text that holds the separator."
                )
    return Table(path.name, separator, first_row, body)


def _records(file_name: str, lines: list[str]) -> Iterator[tuple[int, str]]:
    """Non-empty lines with their numbers. A quoted cell may span lines."""
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        parts = [line]
        if line.count('"') % 2 and any(f'{separator}"' in f",{line}" for separator in _SEPARATORS[:-1]):
            for _, part in numbered:
                parts.append(part)
                if part.count('"') % 2:
                    break
            else:
                raise UserError(f"{file_name}, line {number}: a quotation mark is never closed.")
        if line.strip():
            yield number, " ".join(parts)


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
    # A header may itself begin with "#": then the first plain line already holds numbers.
    commented = [number for number in candidates if number < plain and len(head[number]) == width]
    numeric = pd.to_numeric(pd.Series(head[plain][1:], dtype=object), errors="coerce").notna().any()
    return commented[-1] if commented and numeric else plain
