"""Formats that wrap a plain table in other lines: GEO, GCT, ADAT and SIF."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, dropwhile, islice, takewhile

import pandas as pd

from gnnrai.errors import UserError
from gnnrai.readers.source import Source

Lines = Iterator[tuple[int, str]]
"""Each line with its number in the file."""

_GEO_MARKS = ("!", '"!', "^", "#")
_GEO_OPENING = re.compile(r'"?(!Series_|!Sample_|\^(Annotation|PLATFORM|DATABASE))')
_GEO_FREE_TEXT = re.compile(r"!Sample_(title|source_name_ch1|description|characteristics_ch1)")
_GCT_OPENING = re.compile(r"#1\.[23]\s*")
_GCT_MISSING = "-666"
_GEO_TABLE_BEGIN = re.compile(r'"?!\w+_table_begin')
_GEO_TABLE_END = re.compile(r'"?!\w+_table_end')
_LONGEST_GEO_BREAK = 200
_ADAT_OPENING = ("^HEADER", "!Checksum")
_ADAT_APTAMER_ROWS = ("SeqId", "Target", "UniProt", "EntrezGeneSymbol", "Organism", "Type")
_EDGE_LIST_HEADER = re.compile(r"\W*source\W", re.IGNORECASE)


@dataclass
class Unwrapped:
    """The table's lines, and what the other lines say of it."""

    lines: Lines
    format: str = ""
    annotations: int = 0
    """How many columns after the first are not samples."""
    rows: int | None = None
    sheet: list[list[str]] = field(default_factory=list)
    """A sample sheet that came with the table, header first."""


def unwrap(source: Source) -> Unwrapped:
    """Recognise the format by the first line. Blank lines are dropped."""
    lines: Lines = ((number, line) for number, line in source.lines() if line and not line.isspace())
    opening = list(islice(lines, 1))
    first_line = opening[0][1] if opening else ""
    lines = chain(opening, lines)
    if _GEO_OPENING.match(first_line):
        return _geo(lines)
    if first_line.lstrip('"').startswith(_ADAT_OPENING):
        return Unwrapped(_adat_table(source, lines), "SomaScan ADAT", sheet=_adat_sheet(source))
    if first_line.startswith("<Header>"):
        raise UserError(f"{source.name} is a NanoString RCC file, which holds one sample. Export all as one table.")
    if _GCT_OPENING.fullmatch(first_line):
        return _gct(source, lines)
    if first_line.startswith("PARTICIPANT_A"):
        # Extended SIF ends with a second table, of nodes.
        return Unwrapped(until(lines, "PARTICIPANT\t"), "SIF")
    if ".sif" in source.name.lower() and not _EDGE_LIST_HEADER.match(first_line):
        return Unwrapped(_sif(lines), "SIF")
    return Unwrapped(lines)


def until(lines: Lines, start: str | tuple[str, ...]) -> Lines:
    """The lines before the first that begins with `start`."""
    return takewhile(lambda numbered: not numbered[1].startswith(start), lines)


def _cells(line: str) -> list[str]:
    return next(csv.reader([line], delimiter="\t"))


def _geo(lines: Lines) -> Unwrapped:
    """A series matrix or a platform table."""
    marked: list[str] = []
    unmarked: list[tuple[int, str]] = []
    for number, line in lines:
        if not line.startswith(_GEO_MARKS):
            # Either a carriage return inside a cell broke the last line, or the table has begun without its mark.
            unmarked.append((number, line))
            if len(unmarked) > _LONGEST_GEO_BREAK:
                break
            continue
        if _GEO_TABLE_END.match(line):
            break
        if unmarked:
            marked[-1] = " ".join([marked[-1], *(text for _, text in unmarked)])
            unmarked = []
        marked.append(line)
        if _GEO_TABLE_BEGIN.match(line):
            break
    sample_lines = [_cells(line) for line in marked if line.lstrip('"').startswith("!Sample_")]
    table = until(chain(unmarked, lines), _GEO_MARKS)
    return Unwrapped(table, "GEO series matrix", sheet=_geo_sheet(sample_lines))


def _geo_sheet(sample_lines: list[list[str]]) -> list[list[str]]:
    """Each line is a key, then a cell per sample. Characteristics are read by name, since they are not aligned."""
    accessions = next((cells for key, *cells in sample_lines if key == "!Sample_geo_accession"), [])
    if not accessions:
        return []
    samples = [{"geo_accession": accession} for accession in accessions]
    for key, *cells in sample_lines:
        for sample, cell in zip(samples, cells, strict=False):
            name, colon, value = cell.partition(":")
            if "characteristics" in key and colon:
                sample.setdefault(name.strip(), value.strip())
            elif cell and _GEO_FREE_TEXT.fullmatch(key):
                sample.setdefault(key.removeprefix("!Sample_").removesuffix("_ch1"), cell)
    sheet = pd.DataFrame(samples).fillna("")
    return [list(sheet.columns), *sheet.to_numpy().tolist()]


def _gct(source: Source, lines: Lines) -> Unwrapped:
    """The version, the sizes, the header, any rows that describe the samples, and then the values.

    Annotations may be numeric, so only the sizes can tell them from values.
    """
    opening = list(islice(lines, 3))
    sizes = opening[1][1].split() if len(opening) == 3 else []
    if len(sizes) not in (2, 4) or not all(size.isdecimal() for size in sizes):
        raise UserError(f"{source.name}, line 2: a GCT file gives its numbers of rows and columns here.")
    # Version 1.2 has no counts of annotations, and always one column of descriptions.
    gene_annotations = int(sizes[2]) if len(sizes) == 4 else 1
    sample_annotations = int(sizes[3]) if len(sizes) == 4 else 0
    header = opening[2]

    sheet = []
    if sample_annotations:
        columns = []
        for _, line in [header, *islice(lines, sample_annotations)]:
            title, *cells = _cells(line)
            values = ["" if cell == _GCT_MISSING else cell for cell in cells[gene_annotations:]]
            columns.append([title, *values])
        sheet = [list(row) for row in zip(*columns, strict=False)]
    return Unwrapped(chain([header], lines), "GCT", annotations=gene_annotations, rows=int(sizes[0]), sheet=sheet)


def _adat_table(source: Source, lines: Lines) -> Lines:
    """Rows that describe the aptamers, each with its title in one column; the samples' titles; and then the samples.

    Rows of calibration, of which each plate adds some, are dropped.
    """
    for _, line in lines:
        if line.lstrip('"').startswith("^TABLE_BEGIN"):
            break
    else:
        raise UserError(f"{source.name} is a SomaScan ADAT file without its table. It may be cut off.")
    for number, line in lines:
        cells = _cells(line)
        if cells[0]:
            yield number, line
            break
        if next(filter(None, cells), "") in _ADAT_APTAMER_ROWS:
            yield number, line
    yield from lines


def _adat_sheet(source: Source) -> list[list[str]]:
    """The columns that stand before the values, led by the samples' ids, for the wells that hold samples."""
    lines = _adat_table(source, ((number, line) for number, line in source.lines() if line.strip()))
    rows = dropwhile(lambda cells: not cells[0], (_cells(line) for _, line in lines))
    titles = list(takewhile(bool, next(rows, [])))
    if "SampleId" not in titles:
        raise UserError(f"{source.name} is a SomaScan ADAT file without the column SampleId. It must keep its tabs.")
    wells = pd.DataFrame([dict(zip(titles, row, strict=False)) for row in rows], None, titles)
    if "SampleType" in wells:
        wells = wells[wells["SampleType"] == "Sample"]
    sheet = wells.fillna("").set_index("SampleId").reset_index()
    sheet = sheet.loc[:, (sheet != "").any()]
    return [list(sheet.columns), *sheet.to_numpy().tolist()]


def _sif(lines: Lines) -> Lines:
    """As an edge list. A line of SIF is a node, a relation, and any number of other nodes."""
    yield 0, "source\ttarget"
    for number, line in lines:
        if line.startswith("#"):
            continue
        cells = line.split("\t") if "\t" in line else line.split()
        for target in cells[2:]:
            if target.strip():
                yield number, f"{cells[0]}\t{target}"
