"""Gene sets: GMT files, tables of sets and genes, and plain lists. Ids become HGNC symbols where they are known."""

import csv
import re
from collections import defaultdict
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from gnnrai.data import genes
from gnnrai.data.priors import GeneSets
from gnnrai.errors import UserError
from gnnrai.readers.source import Source
from gnnrai.readers.table import read_table
from gnnrai.readers.wrappers import Lines, unwrap

_SET_AND_GENE = re.compile(r"\W*(gene.?set|set|pathway|biodomain|term)\w*\W+(gene|symbol)\w*\W*", re.IGNORECASE)
_LIST_TITLE = re.compile(r"(gene|symbol|protein)s?([ _.]?(id|name|symbol)s?)?", re.IGNORECASE)
_PATHWAY_COMMONS_TITLE = re.compile(r"name: (.+?); datasource: ([^;]+)")
_OPENING_LINES = 20
_BASE_NAME_LENGTH = 28


def read_gene_sets(place: str | Path | Source, species: genes.Species | None = None) -> GeneSets:
    source = Source.of(place)
    lines = unwrap(source).lines
    opening = list(islice(lines, _OPENING_LINES))
    lines = chain(opening, lines)
    if any(_SET_AND_GENE.fullmatch(line) for _, line in opening):
        sets = _table(source, lines)
    elif all(len(_words(line)) <= 1 for _, line in opening):
        return gene_list(source.stem, " ".join(line for _, line in lines))
    else:
        sets = _gmt(source.name, lines)
    if not sets:
        raise UserError(
            f"{source.name} holds no gene set. A GMT line is a name, a description and genes, between tabs."
        )
    return _mapped(source.stem, sets)


def gene_list(name: str, text: str) -> GeneSets:
    """One set, from genes between spaces, commas, semicolons or line ends."""
    members = [word for word in _words(text) if not _LIST_TITLE.fullmatch(word)]
    if not members:
        raise UserError(f"'{name}' holds no gene set and no gene.")
    return _mapped(name, {name: members})


def beside(base: GeneSets, added: GeneSets) -> GeneSets:
    """The sets of both under a new name. None of the base's sets is ever replaced."""
    taken = {name.casefold() for name in base.sets}
    for name in added.sets:
        if name.casefold() in taken:
            raise UserError(f"'{base.name}' already has a set called '{name}'. Give yours another name.")
    defaults = (*base.defaults, *added.sets) if base.defaults else ()
    name = f"{base.name[:_BASE_NAME_LENGTH].strip()} and {added.name}"
    return replace(base, name=name, sets=base.sets | added.sets, defaults=defaults)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s,;\"']+", text)


def _table(source: Source, lines: Lines) -> dict[str, list[str]]:
    sets = defaultdict(list)
    for chunk in read_table(source, lines).chunks:
        for name, gene in chunk.frame([0, 1]).dropna().to_numpy():
            sets[name].append(gene)
    return sets


def _gmt(file_name: str, lines: Lines) -> dict[str, list[str]]:
    sets: dict[str, list[str]] = {}
    for number, line in lines:
        if "\t" not in line.strip() or line.startswith("#"):
            continue
        cells = next(csv.reader([line], delimiter="\t"))
        name, description, *members = (cell.strip() for cell in cells)
        title = _title_in(description)
        if title and title not in sets:
            name = title
        if not name or name in sets:
            raise UserError(f"{file_name}, line {number}: every gene set needs a name of its own, not '{name}'.")
        if any(members):
            sets[name] = [member for member in members if member]
    return sets


def _title_in(description: str) -> str | None:
    """Pathway Commons puts an address first, and the set's name in the description."""
    match = _PATHWAY_COMMONS_TITLE.match(description)
    return f"{match[1]} ({match[2]})" if match else None


def _mapped(name: str, sets: dict[str, list[str]]) -> GeneSets:
    symbols = genes.to_symbols(gene for members in sets.values() for gene in members)
    mapped = {}
    for set_name, members in sets.items():
        mapped[set_name] = list(dict.fromkeys(symbols.get(gene, gene) for gene in members))
    return GeneSets(name, mapped)
