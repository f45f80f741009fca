"""The first rows of a file of gene sets, and which of their columns hold genes."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from gnnrai.data import genes
from gnnrai.data.naming import share_of_genes
from gnnrai.errors import UserError

Row = list[str]
Sets = dict[str, list[str]]
NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)
SAMPLED_ROWS = 200
_BETWEEN_GENES = re.compile(r"\s*(?:[,;]|/+)\s*")
_SAMPLED_COLUMNS = 60
_SMALLEST_USUAL_ENTREZ_ID = 100


class Shape(NamedTuple):
    """`read` takes all of the file's rows. `set_columns` are the titles of the columns that could name the sets."""

    description: str
    read: Callable[[Iterable[Row]], Sets]
    set_columns: tuple[str, ...] = ()


def add_set(sets: Sets, name: str, members: list[str], file_name: str) -> None:
    if not name or name in sets:
        raise UserError(f"{file_name}: every gene set needs a name of its own, not '{name}'.")
    sets[name] = members


def cell_at(row: Row, column: int) -> str:
    return row[column] if column < len(row) else ""


def listed_genes(cell: str) -> list[str]:
    """A cell may list several genes, between commas, semicolons, slashes or spaces. A metabolite's name stays whole."""
    if cell.isalnum() or "|" in cell:
        return [cell]
    for parts in (_BETWEEN_GENES.split(cell.strip("[]")), cell.split()):
        parts = [part.strip("'") for part in parts if part]
        if len(parts) > 1 and (share_of_genes(parts) > 0.5 or all(part.isdecimal() for part in parts)):
            return parts
    return [cell] if cell else []


@dataclass(frozen=True)
class Head:
    """A file's first rows, from which its shape is judged."""

    file_name: str
    rows: list[Row]

    @cached_property
    def columns(self) -> range:
        """Without those at the left that only number the rows."""
        width = min(max(map(len, self.rows)), _SAMPLED_COLUMNS)
        numbers = self.body(0)
        are_whole = len(numbers) > 1 and all(cell.isdecimal() for cell in numbers)
        counts_rows = are_whole and int(numbers[-1]) - int(numbers[0]) == len(numbers) - 1
        is_name = cell_at(self.rows[0], 0).isdecimal()
        return range(1 if counts_rows and not is_name else 0, width)

    def body(self, column: int) -> list[str]:
        """A column's filled cells, without the first row's, which may be a title."""
        return [row[column] for row in self.rows[1:] if cell_at(row, column)]

    @cached_property
    def _sampled_rows(self) -> list[Row]:
        return self.rows[1 :: max(1, len(self.rows) // SAMPLED_ROWS)]

    def _sampled(self, column: int) -> list[str]:
        return [row[column] for row in self._sampled_rows if cell_at(row, column)]

    @cached_property
    def _has_only_entrez_ids(self) -> bool:
        return all(self._share_by_name(self._sampled(column)) < 0.5 for column in self.columns)

    @staticmethod
    def _share_by_name(cells: list[str]) -> float:
        return share_of_genes([listed_genes(cell)[0] for cell in cells if cell])

    def gene_share(self, cells: list[str]) -> float:
        """Counts and years are Entrez ids too, so numbers count only where nothing else names genes."""
        ids = [listed_genes(cell)[0] for cell in cells if cell]
        entrez_ids = [name for name in ids if name.isdecimal() and int(name) > _SMALLEST_USUAL_ENTREZ_ID]
        if entrez_ids and self._has_only_entrez_ids:
            return sum(genes.symbol_of(name) is not None for name in entrez_ids) / len(ids)
        return self._share_by_name(cells)

    @cached_property
    def gene_columns(self) -> list[int]:
        """Those that hold genes, but not one that names an earlier one's genes again by another kind of id."""
        found: list[int] = []
        for column in self.columns:
            holds_genes = self.gene_share(self._sampled(column)) >= 0.5
            if holds_genes and not any(self._agree(column, earlier) for earlier in found[:3]):
                found.append(column)
        return found

    def _agree(self, first: int, second: int) -> bool:
        """Two sets may list the same genes in the same order, but then they also spell them alike."""
        pairs = [(cell_at(row, first), cell_at(row, second)) for row in self._sampled_rows]
        pairs = [pair for pair in pairs if all(pair)]
        same = sum(one != other and _gene_key(one) == _gene_key(other) for one, other in pairs)
        return same > len(pairs) / 2

    def repeats(self, column: int) -> bool:
        """Whether its values recur as the names of sets do in a long table."""
        cells = self.body(column)
        return len(set(cells)) <= 2 * len(cells) / 3

    def title(self, column: int) -> str:
        return cell_at(self.rows[0], column)


def _gene_key(cell: str) -> str:
    gene = genes.look_up(cell, genes.rodent_of(cell) or "human")
    return gene.name if gene else cell
