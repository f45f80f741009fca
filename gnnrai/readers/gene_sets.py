"""Gene sets: GMT files, tables of sets and genes, and plain lists. Ids become HGNC symbols where they are known."""

import csv
import re
from collections import defaultdict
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


def read_gene_sets(place: str | Path | Source) -> GeneSets:
    source = Source.of(place)
    lines = unwrap(source).lines
    opening = list(islice(lines, 20))
    lines, sets = chain(opening, lines), defaultdict(list)
    if any(_SET_AND_GENE.fullmatch(line) for _, line in opening):
        for chunk in read_table(source, lines).chunks:
            for name, gene in chunk.frame([0, 1]).dropna().to_numpy():
                sets[name].append(gene)
    elif all(len(_words(line)) <= 1 for _, line in opening):
        return gene_list(source.stem, " ".join(line for _, line in lines))
    else:
        sets.update(_gmt(source.name, lines))
    if not sets:
        raise UserError(
            f"{source.name} holds no gene set. A GMT line is a name, a description and genes, between tabs."
        )
    return _mapped(source.stem, sets)


def gene_list(name: str, text: str) -> GeneSets:
    """One set, from genes between spaces, commas, semicolons or line ends."""
    if not (members := [word for word in _words(text) if not _LIST_TITLE.fullmatch(word)]):
        raise UserError(f"'{name}' holds no gene set and no gene.")
    return _mapped(name, {name: members})


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s,;\"']+", text)


def _gmt(file_name: str, lines: Lines) -> dict[str, list[str]]:
    sets: dict[str, list[str]] = {}
    for number, line in lines:
        if "\t" not in line.strip() or line.startswith("#"):
            continue
        name, description, *members = (cell.strip() for cell in next(csv.reader([line], delimiter="\t")))
        # Pathway Commons puts an address first, and the name in the description.
        if (titled := re.match(r"name: (.+?); datasource: ([^;]+)", description)) and "{} ({})".format(
            *titled.groups()
        ) not in sets:
            name = "{} ({})".format(*titled.groups())
        if not name or name in sets:
            raise UserError(f"{file_name}, line {number}: every gene set needs a name of its own, not '{name}'.")
        if any(members):
            sets[name] = list(filter(None, members))
    return sets


def _mapped(name: str, sets: dict[str, list[str]]) -> GeneSets:
    symbols = genes.to_symbols(gene for members in sets.values() for gene in members)
    return GeneSets(
        name, {key: list(dict.fromkeys(symbols.get(gene, gene) for gene in own)) for key, own in sets.items()}
    )
