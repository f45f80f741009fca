"""Gene sets: GMT files, tables, workbooks and plain lists. Ids become HGNC symbols where they are known."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import NamedTuple

from gnnrai.data import genes
from gnnrai.data.naming import prior_names
from gnnrai.data.priors import GeneSets
from gnnrai.errors import UserError, counted, some
from gnnrai.readers.long_sets import WhichColumn
from gnnrai.readers.set_head import Head, Row, Sets, Shape, listed_genes
from gnnrai.readers.set_shapes import GENE_TITLE, by_column, by_row, find_shape
from gnnrai.readers.source import Source

_OPENING_LINES = 60
_HEAD_ROWS = 20_000
_BASE_NAME_LENGTH = 28
_EMPTY_CELLS = frozenset({"NA", "N/A", "#N/A", "NaN", "nan", "NULL", "None"})
"""What R and pandas write below the end of a shorter set."""


class _Reading(NamedTuple):
    """The sets as the file spells their genes, and the file's shape in words."""

    sets: Sets
    description: str
    set_columns: tuple[str, ...] = ()


def read_gene_sets(
    place: str | Path | Source, species: genes.Species | None = None, set_column: str | None = None
) -> GeneSets:
    """Without a `species`, it is recognised. `set_column` is the column of a long table that names the sets."""
    source = Source.of(place)
    sets, description, _ = _read(source, set_column)
    if not sets:
        raise UserError(
            f"{source.name} holds no gene set. Give a set in each column or row, or a column of sets and one of genes."
        )
    return _mapped(source.stem, sets, species, f"Read as {description}")


def set_columns(place: str | Path | Source) -> tuple[str, ...]:
    """The columns of a long table that could name its sets. Other shapes have none."""
    try:
        return _read(Source.of(place), None).set_columns
    except WhichColumn as question:
        return question.titles


def gene_list(name: str, text: str, species: genes.Species | None = None) -> GeneSets:
    """One set, from genes between spaces, commas, semicolons or line ends."""
    members = [word for word in re.findall(r"[^\s,;\"']+", text) if not GENE_TITLE.fullmatch(word)]
    if not members:
        raise UserError(f"'{name}' holds no gene set and no gene.")
    return _mapped(name, {name: members}, species, "Read as a list")


def beside(base: GeneSets, added: GeneSets) -> GeneSets:
    """The sets of both under a new name. None of the base's sets is ever replaced."""
    taken = {name.casefold() for name in base.sets}
    for name in added.sets:
        if name.casefold() in taken:
            raise UserError(f"'{base.name}' already has a set called '{name}'. Give yours another name.")
    defaults = (*base.defaults, *added.sets) if base.defaults else ()
    name = f"{base.name[:_BASE_NAME_LENGTH].strip()} and {added.name}"
    return replace(base, name=name, sets=base.sets | added.sets, defaults=defaults, notes=added.notes)


def _read(source: Source, set_column: str | None) -> _Reading:
    if source.kind == "workbook":
        return _workbook(source, set_column)
    return _table(source.name, source.stem, (line for _, line in source.lines()), set_column)


def _workbook(source: Source, set_column: str | None) -> _Reading:
    """The sets of every worksheet that holds genes. A worksheet that is a single list names its set."""
    worksheets = source.worksheet_lines()
    titles = [source.choose_part(list(worksheets))] if source.part else list(worksheets)
    with_genes = [title for title in titles if _holds_genes(worksheets[title])]
    titles = with_genes or titles
    readings = {}
    for title in titles:
        name = title if len(titles) > 1 else source.stem
        readings[title] = _table(f"{source.path.name}/{title}", name, worksheets[title], set_column, in_workbook=True)
    names = [name for reading in readings.values() for name in reading.sets]
    sets = {}
    for title, reading in readings.items():
        for name, members in reading.sets.items():
            sets[name if names.count(name) == 1 else f"{title}: {name}"] = members
    description = "; ".join(dict.fromkeys(reading.description for reading in readings.values()))
    if len(worksheets) > 1:
        description += f", from the {'worksheets' if len(titles) > 1 else 'worksheet'} {some(titles)}"
    columns = dict.fromkeys(column for reading in readings.values() for column in reading.set_columns)
    return _Reading(sets, description, tuple(columns))


def _holds_genes(lines: list[str]) -> bool:
    rows = _rows(lines[:_OPENING_LINES], "\t")
    return any(genes.is_gene(listed_genes(cell)[0]) for row in rows for cell in row if cell)


def _table(
    file_name: str, name: str, lines: Iterable[str], set_column: str | None, in_workbook: bool = False
) -> _Reading:
    """`name` is for a table that is a single list."""
    lines = (line for line in lines if line.strip() and not line.lower().startswith("sep="))
    opening = list(islice(lines, _OPENING_LINES))
    separator = "\t" if in_workbook else _separator(opening)
    rows = _rows(chain(opening, lines), separator)
    first_rows = list(islice(rows, _HEAD_ROWS))
    filled_counts = [_filled(row) for row in first_rows]
    is_one_line_of_genes = len(first_rows) == 1 and _holds_only_genes(first_rows[0]) and ".gmt" not in file_name.lower()
    if max(filled_counts, default=0) <= 1 or is_one_line_of_genes:
        cells = [cell for row in chain(first_rows, rows) for cell in row if cell]
        return _Reading(_single_list(name, cells), "a list")

    # Titles above a table fill one cell.
    has_empty_corner = len(first_rows[0]) == 2 and not first_rows[0][0]
    if not has_empty_corner:
        first_rows = list(dropwhile(lambda row: _filled(row) == 1, first_rows))
    margin = min(next(place for place, cell in enumerate(row) if cell) for row in first_rows)
    head = Head(file_name, [row[margin:] for row in first_rows])
    shape = _shape(head, name, separator == "\t" and not in_workbook, set_column)
    sets = shape.read(row[margin:] for row in chain(first_rows, rows))
    return _Reading(sets, shape.description, shape.set_columns)


def _shape(head: Head, name: str, is_tabbed_text: bool, set_column: str | None) -> Shape:
    ending = head.file_name.lower().removesuffix(".gz").rpartition(".")[2]
    if ending == "gmt":
        return by_row(head, is_gmt=True)
    if ending == "gmx":
        return by_column(head, is_gmx=True)
    return find_shape(head, name, is_tabbed_text, set_column)


def _separator(opening: list[str]) -> str:
    """The one that most lines have. Cells may hold commas and spaces, so the others win a tie."""
    unquoted = [re.sub(r'"[^"]*"', "cell", line).strip(" ") for line in opening if not line.startswith("#")]
    lines_with = {separator: sum(separator in line for line in unquoted) for separator in "\t;,"}
    if lines_with["\t"] > len(unquoted) / 2:
        return "\t"
    if any(lines_with.values()):
        return max(lines_with, key=lines_with.__getitem__)
    words = [word for line in unquoted for word in line.split()]
    has_spaces = bool(unquoted) and all(" " in line for line in unquoted)
    return " " if has_spaces and (genes.share_known(words) > 0.3 or '" "' in opening[0]) else "\t"


def _rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """The rows that hold anything. A line that begins with "#" is a comment, unless it has several cells."""
    for line in lines:
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        except csv.Error:
            cells = line.split(separator)
        row = ["" if cell in _EMPTY_CELLS else cell for cell in map(str.strip, cells)]
        is_comment = line.startswith("#") and (_filled(row) == 1 or line.startswith(("# ", "##")))
        if any(row) and not is_comment:
            yield row


def _holds_only_genes(row: Row) -> bool:
    return genes.is_gene(row[0]) and genes.share_known(row) > 0.5


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _single_list(name: str, cells: list[str]) -> Sets:
    """A first cell that is no gene, above genes, is the list's title."""
    members = [gene for cell in cells[1:] for gene in listed_genes(cell)]
    first = listed_genes(cells[0]) if cells else []
    is_gene = any(map(genes.names_a_gene, first))
    is_id = len(first) == 1 and bool(re.fullmatch(r"[A-Z][\w.-]*\d[\w.-]*", first[0])) and first[0].isupper()
    is_title = not is_gene and not is_id and genes.mostly_known(members)
    if not is_title and not (cells and GENE_TITLE.fullmatch(cells[0])):
        members = first + members
    return {name: members} if members else {}


def _mapped(name: str, sets: Sets, species: genes.Species | None, reading: str) -> GeneSets:
    names, notes = prior_names((gene for members in sets.values() for gene in members), name, species)
    mapped = {}
    for set_name, members in sets.items():
        mapped[set_name] = list(dict.fromkeys(gene for member in members for gene in names[member]))
    sizes = (f"{set_name} ({counted(len(members), 'gene')})" for set_name, members in mapped.items())
    return GeneSets(name, mapped, notes=(f"{reading}. {counted(len(mapped), 'set')}: {some(sizes)}.", *notes))
