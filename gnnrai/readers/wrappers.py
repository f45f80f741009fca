"""Formats that wrap a plain table in other lines: GEO, GCT and SIF."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice, takewhile

import pandas as pd

from gnnrai.errors import UserError
from gnnrai.readers.source import Source

Lines = Iterator[tuple[int, str]]
_GEO_MARKS = ("!", '"!', "^", "#")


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
    lines: Lines = ((number, line) for number, line in source.lines() if line and not line.isspace())
    opening = list(islice(lines, 1))
    first, lines = opening[0][1] if opening else "", chain(opening, lines)
    if re.match(r'"?(!Series_|!Sample_|\^(Annotation|PLATFORM|DATABASE))', first):
        return _geo(lines)
    if re.fullmatch(r"#1\.[23]\s*", first):
        return _gct(source, lines)
    if first.startswith("PARTICIPANT_A"):  # Extended SIF ends with a second table, of nodes.
        return Unwrapped(takewhile(lambda item: not item[1].startswith("PARTICIPANT\t"), lines), "SIF")
    if ".sif" in source.name.lower() and not re.match(r"\W*source\W", first, re.IGNORECASE):
        return Unwrapped(_sif(lines), "SIF")
    return Unwrapped(lines)


def _cells(line: str) -> list[str]:
    return next(csv.reader([line], delimiter="\t"))


def _geo(lines: Lines) -> Unwrapped:
    """A series matrix or a platform table. Characteristics are read by key, since they are not aligned."""
    notes: list[list[str]] = []
    for number, line in lines:
        if not line.startswith(_GEO_MARKS):
            lines = chain([(number, line)], lines)
            break
        if line.lstrip('"').startswith("!Sample_"):
            notes.append(_cells(line))
    accessions = next((cells for key, *cells in notes if key == "!Sample_geo_accession"), [])
    samples = [{"geo_accession": accession} for accession in accessions]
    for key, *cells in notes:
        for sample, cell in zip(samples, cells, strict=False):
            name, colon, value = cell.partition(":")
            if "characteristics" in key and colon:
                sample.setdefault(name.strip(), value.strip())
            elif re.fullmatch(r"!Sample_(title|source_name_ch1|description|characteristics_ch1)", key) and cell:
                sample.setdefault(key.removeprefix("!Sample_").removesuffix("_ch1"), cell)
    sheet = pd.DataFrame(samples).fillna("")
    table = takewhile(lambda item: not item[1].startswith(_GEO_MARKS), lines)
    return Unwrapped(table, "GEO series matrix", sheet=[list(sheet), *sheet.to_numpy().tolist()] if samples else [])


def _gct(source: Source, lines: Lines) -> Unwrapped:
    """Annotations may be numeric, so their numbers come from the second line."""
    opening = list(islice(lines, 3))
    sizes = opening[1][1].split() if len(opening) == 3 else []
    if len(sizes) not in (2, 4) or not all(map(str.isdecimal, sizes)):
        raise UserError(f"{source.name}, line 2: a GCT file gives its numbers of rows and columns here.")
    rows, _, of_genes, of_samples = [*map(int, sizes), 1, 0][:4]
    described = [_cells(line) for _, line in (opening[2], *islice(lines, of_samples))]
    columns = [[first, *("" if cell == "-666" else cell for cell in cells[of_genes:])] for first, *cells in described]
    sheet = list(map(list, zip(*columns, strict=False))) if of_samples else []
    return Unwrapped(chain(opening[2:], lines), "GCT", of_genes, rows, sheet)


def _sif(lines: Lines) -> Lines:
    """A line is a node, a relation, and any number of other nodes."""
    yield 0, "source\ttarget"
    for number, line in lines:
        if not line.startswith("#"):
            source, *others = line.split("\t" if "\t" in line else None)
            yield from ((number, f"{source}\t{target}") for target in others[1:] if target.strip())
