"""A file as lines of text, whether it is plain, gzipped, an Excel workbook or Parquet. Text is streamed."""

import gzip
import io
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO, Any

import charset_normalizer
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from gnnrai.errors import UserError, some
from gnnrai.names import MAX_NAME
from gnnrai.readers import limits

_SIGNATURES = {b"\x1f\x8b": "gzip", b"PK\3\4": "workbook", b"PAR1": "parquet", b"\x89HDF": "hdf5", b"MuData (": "hdf5"}
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_OPENING_BYTES = 2**22
_PROBE_BYTES = 2**25
_PARQUET_CELLS = 2**22
_FEWEST_PARQUET_ROWS = 256
_OPENING_ROWS = 100


@dataclass(frozen=True)
class Source:
    """`part` is a worksheet, or a modality of a MuData file."""

    path: Path
    part: str | None = None

    @classmethod
    def of(cls, place: "str | Path | Source") -> "Source":
        """`book.xlsx/Samples` names a part, as if the file were a folder."""
        if isinstance(place, Source):
            return place
        path = Path(place)
        if path.parent.is_file():
            return cls(path.parent, path.name)
        return cls(path)

    @property
    def name(self) -> str:
        return f"{self.path.name}/{self.part}" if self.part else self.path.name

    @property
    def stem(self) -> str:
        """A name for what it holds, with room left for a suffix."""
        file_stem = self.path.name.removesuffix(".gz").rsplit(".", 1)[0]
        name = self.part or file_stem
        return name[: MAX_NAME - 6].strip()

    @property
    def kind(self) -> str:
        """One of gzip, workbook, parquet, hdf5 and text, going by the file's first bytes."""
        with self.reading(), self.path.open("rb") as file:
            start = file.read(8)
        for signature, kind in _SIGNATURES.items():
            if start.startswith(signature):
                return kind
        return "text"

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Turns the errors of a damaged or missing file into a message."""
        try:
            yield
        except (OSError, EOFError, zlib.error, zipfile.BadZipFile, pa.ArrowException, SyntaxError) as error:
            cause = getattr(error, "strerror", None) or "it is damaged or cut off"
            raise UserError(f"Cannot read {self.path.name}: {cause}.") from error

    def choose_part(self, parts: list[str]) -> str:
        """The part that this source names or, if it names none, the only one."""
        found = [part for part in parts if self.part is None or part.casefold() == self.part.casefold()]
        if len(found) != 1:
            example = f" Name one, as in '{self.path.name}/{parts[0]}'." if parts else ""
            raise UserError(f"{self.path.name} holds these tables: {some(parts, 12) or 'none'}.{example}")
        return found[0]

    def worksheets(self) -> list[str]:
        """Those that hold a table, not just notes."""
        with self.reading(), self._workbook() as book:
            return [sheet.title for sheet in book.worksheets if _holds_table(sheet)]

    def worksheet_lines(self) -> dict[str, list[str]]:
        """The lines of every worksheet that is shown, by its title, even of one that is a single column."""
        with self.reading(), self._workbook() as book:
            shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            return {sheet.title: list(_worksheet_lines(sheet)) for sheet in shown}

    def expected_bytes(self) -> float:
        """The size of the text, which for gzip is estimated from its opening. It is 0 for files that are not text."""
        kind = self.kind
        file_size = self.path.stat().st_size
        if kind == "text":
            return file_size
        if kind != "gzip":
            return 0
        with self.reading(), self.path.open("rb") as packed, gzip.open(packed) as file:
            unpacked_bytes = len(file.read(_PROBE_BYTES))
            return unpacked_bytes * file_size / packed.tell()

    def lines(self) -> Iterator[tuple[int, str]]:
        """Numbered from 1, without line ends. Cells of a workbook or Parquet file stand between tabs."""
        readers = {"workbook": self._worksheet, "parquet": self._parquet}
        reader = readers.get(self.kind, self._text)
        size = 0
        with self.reading():
            for number, line in enumerate(reader(), 1):
                size += len(line)
                # Comparing here spares two calls for each of millions of lines.
                if size > limits.MAX_BYTES or number > limits.MAX_LINES:
                    limits.require_within(self.name, size, limits.MAX_BYTES, "bytes")
                    limits.require_within(self.name, number, limits.MAX_LINES, "lines")
                if not line.isascii():
                    line = unicodedata.normalize("NFKC", line.lstrip("\N{BYTE ORDER MARK}"))
                yield number, line

    def binary(self) -> IO[bytes] | gzip.GzipFile:
        """The file's bytes, unpacked if it is gzipped."""
        return gzip.open(self.path) if self.kind == "gzip" else self.path.open("rb")

    def _text(self) -> Iterator[str]:
        limits.require_within(self.name, self.expected_bytes(), limits.MAX_BYTES, "bytes")
        encoding = self._encoding()
        name = self.name
        with io.TextIOWrapper(self.binary(), encoding, "replace") as text:
            while line := text.readline(limits.MAX_LINE_LENGTH + 1):
                limits.require_within(name, len(line), limits.MAX_LINE_LENGTH, "characters in a line")
                yield line.rstrip("\n")

    def _encoding(self) -> str:
        """The encoding of the file's opening. A file that is not text is refused."""
        with self.binary() as file:
            opening = file.read(_OPENING_BYTES)
        if len(opening) == _OPENING_BYTES:
            # End between two characters, in UTF-8 and in UTF-16.
            opening = opening.rstrip(bytes(range(128, 256)))
            opening = opening[: len(opening) // 2 * 2]
        readings = charset_normalizer.from_bytes(opening, cp_isolation=_ENCODINGS, threshold=1)
        # The library's own favourite can be Windows-1252 for a short text that is valid UTF-8.
        decoded = min(readings, key=lambda reading: reading.encoding == "cp1252", default=None)
        if decoded is None or "\0" in str(decoded):
            raise UserError(f"{self.name} is not a text file. Save it as CSV, TSV or .xlsx.")
        if str(decoded).startswith("version https://git-lfs"):
            raise UserError(f"{self.name} is a Git LFS pointer, not the data. Download the file itself.")
        return decoded.encoding

    @contextmanager
    def _workbook(self) -> Iterator[Any]:
        import openpyxl

        with zipfile.ZipFile(self.path) as archive:
            if "xl/workbook.xml" not in archive.namelist():
                raise UserError(
                    f"{self.path.name} is an archive, not an Excel workbook. Unpack it, or save it as .xlsx."
                )
            unpacked_bytes = sum(member.file_size for member in archive.infolist())
        limits.require_within(self.name, unpacked_bytes, limits.MAX_XML_BYTES, "bytes")
        with (
            self.path.open("rb") as file,
            closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book,
        ):
            for sheet in book.worksheets:
                # Some programs record a worksheet's size wrongly.
                sheet.reset_dimensions()
            yield book

    def _worksheet(self) -> Iterator[str]:
        title = self.choose_part(self.worksheets())
        with self._workbook() as book:
            yield from _worksheet_lines(book[title])

    def _parquet(self) -> Iterator[str]:
        with pyarrow.parquet.ParquetFile(self.path) as file:
            names = _index_first(file.schema_arrow)
            limits.require_within(self.name, file.metadata.num_rows * len(names), limits.MAX_VALUES, "values")
            # Pandas stores an index that has no name as "__index_level_0__".
            header = ["" if name.startswith("__index_level") else name for name in names]
            yield "\t".join(map(_cell_text, header))
            options = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t")
            rows_per_batch = max(_FEWEST_PARQUET_ROWS, _PARQUET_CELLS // len(names))
            for batch in file.iter_batches(rows_per_batch):
                text = io.BytesIO()
                pyarrow.csv.write_csv(batch.select(names), text, options)
                yield from text.getvalue().decode().splitlines()


def _worksheet_lines(worksheet: Any) -> Iterator[str]:
    for row in worksheet.iter_rows(values_only=True):
        yield "\t".join(map(_cell_text, row))


def _holds_table(worksheet: Any) -> bool:
    """Whether at least two of its first rows have at least two cells."""
    wide_rows = 0
    for row in worksheet.iter_rows(max_row=_OPENING_ROWS, values_only=True):
        if sum(cell is not None for cell in row) > 1:
            wide_rows += 1
    return wide_rows > 1


def _index_first(schema: pa.Schema) -> list[str]:
    """A Parquet file's columns, led by those that were a data frame's index."""
    names = schema.names
    metadata = schema.pandas_metadata or {}
    index = [name for name in metadata.get("index_columns", []) if name in names]
    others = [name for name in names if name not in index]
    return [*index, *others]


def _cell_text(cell: object) -> str:
    """A cell as it would stand in a TSV file: text is quoted and on one line, and a date has no midnight."""
    if cell is None:
        return ""
    if isinstance(cell, str):
        escaped = " ".join(cell.split()).replace('"', '""')
        return f'"{escaped}"' if cell else ""
    if isinstance(cell, datetime):
        return str(cell).removesuffix(" 00:00:00")
    return str(cell)
