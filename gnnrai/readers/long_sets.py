"""Gene sets in a table that has one column of genes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import islice

from gnnrai.data import genes
from gnnrai.errors import UserError, some
from gnnrai.readers.set_head import NUMBER, SAMPLED_ROWS, Head, Row, Sets, Shape, add_set, cell_at, listed_genes

_SET_TITLE = re.compile(r"set|pathway|domain|term|module|cluster|signature", re.IGNORECASE)
_IS_MEMBER = frozenset({"1", "1.0", "x", "true", "yes", "y", "+"})
_IS_NO_MEMBER = frozenset({"", "0", "0.0", "false", "no", "n", "-"})


class WhichColumn(UserError):
    """Several columns of a long table could name the sets."""

    def __init__(self, file_name: str, titles: Sequence[str]) -> None:
        super().__init__(
            f"{file_name}: more than one column could name the sets: {some(titles, 12)}. Choose one (--set-column)."
        )
        self.titles = tuple(titles)


def long_table(head: Head, gene_column: int, name: str, chosen: str | None) -> Shape:
    """One column holds the genes. Another names their sets, or each of the others marks a set's genes."""
    others = [column for column in head.columns if column != gene_column]
    marks = [column for column in others if _holds_marks(head, column)]
    title = head.title(gene_column)
    titles_recur = any(head.title(column) in head.body(column) for column in others)
    has_header = not (head.gene_share([title]) or genes.names_a_gene(title) or titles_recur)
    candidates = _set_columns(head, gene_column, [column for column in others if column not in marks], has_header)
    titles = {(head.title(column) if has_header else "") or f"column {column + 1}": column for column in candidates}
    if marks and has_header and not chosen and (len(marks) > 1 or not candidates):
        return Shape("a column for each set, which marks its genes", partial(_marked, head, gene_column))

    if chosen:
        places = {head.title(column).casefold(): column for column in others}
        places |= {text.casefold(): column for text, column in titles.items()}
        if chosen.casefold() not in places:
            raise UserError(f"{head.file_name} has no column '{chosen}' beside its genes. It has: {some(places, 12)}.")
        candidates = [places[chosen.casefold()]]
    if len(candidates) > 1:
        candidates = [column for text, column in titles.items() if _SET_TITLE.search(text)]
        if len(candidates) != 1:
            raise WhichColumn(head.file_name, list(titles))

    def read(all_rows: Iterable[Row]) -> Sets:
        sets: Sets = defaultdict(list)
        spellings: dict[str, str] = {}
        set_name = name
        for row in islice(all_rows, has_header, None):
            if candidates:
                cell = cell_at(row, candidates[0])
                numbered = f"{head.title(candidates[0])} {cell}" if has_header and cell.isdecimal() else cell
                # Merged cells leave a set's name in its first row only.
                set_name = numbered or (set_name if is_merged else "")
            if set_name:
                sets[spellings.setdefault(set_name.casefold(), set_name)] += listed_genes(cell_at(row, gene_column))
        return {set_name: members for set_name, members in sets.items() if members}

    is_merged = bool(candidates) and _is_merged(head, candidates[0])
    genes_at = f"'{title}'" if has_header and title else f"column {gene_column + 1}"
    if not candidates:
        return Shape(f"one set, with its genes in {genes_at}", read)
    sets_at = f"'{head.title(candidates[0])}'" if has_header else f"column {candidates[0] + 1}"
    return Shape(f"a table with genes in {genes_at} and their sets in {sets_at}", read, tuple(titles))


def _is_merged(head: Head, column: int) -> bool:
    """Whether it names each set once, in the set's first row."""
    cells = head.body(column)
    if not cells or not cell_at(head.rows[1], column):
        return False
    return len(set(cells)) == len(cells) <= (len(head.rows) - 1) / 2


def _set_columns(head: Head, gene_column: int, others: list[int], has_header: bool) -> list[int]:
    """The columns that could name the sets. Of those that group the rows alike, the one with the most text counts."""
    gene_cells = head.body(gene_column)
    lists_genes = sum(len(listed_genes(cell)) > 1 for cell in gene_cells[:SAMPLED_ROWS])
    has_a_set_per_row = lists_genes > min(len(gene_cells), SAMPLED_ROWS) / 2
    by_grouping: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for column in others:
        cells = head.body(column)
        is_titled = has_header and bool(_SET_TITLE.search(head.title(column)))
        if all(NUMBER.fullmatch(cell) for cell in cells):
            is_candidate = is_titled and all(cell.isdecimal() for cell in cells) and bool(cells)
            is_candidate = is_candidate or (len(others) == 1 and head.repeats(column) and "".join(cells).isdecimal())
        elif has_a_set_per_row:
            is_candidate = len(set(cells)) == len(cells) and not all(re.fullmatch(r"[\d/]+", cell) for cell in cells)
        else:
            is_candidate = is_titled or len(set(cells)) < len(cells) or _is_merged(head, column)
            is_candidate = is_candidate or (not has_header and head.title(column) in cells)
        if is_candidate:
            numbers: dict[str, int] = {}
            grouping = tuple(numbers.setdefault(cell_at(row, column), len(numbers)) for row in head.rows[1:])
            by_grouping[grouping].append(column)
    # A column that describes the genes repeats only where a gene does, and a constant one is a last resort.
    of_genes: dict[str, int] = {}
    gene_grouping = tuple(of_genes.setdefault(cell_at(row, gene_column), len(of_genes)) for row in head.rows[1:])
    telling = [key for key in by_grouping if any(key) and (has_a_set_per_row or key != gene_grouping)]

    def preference(column: int) -> tuple[bool, int]:
        is_name = "name" in head.title(column).lower()
        return is_name, sum(map(len, head.body(column)[:SAMPLED_ROWS]))

    return sorted(max(by_grouping[key], key=preference) for key in telling or by_grouping)


def _holds_marks(head: Head, column: int) -> bool:
    cells = {cell_at(row, column).lower() for row in head.rows[1:]}
    return cells <= _IS_MEMBER | _IS_NO_MEMBER and bool(cells & _IS_MEMBER)


def _marked(head: Head, gene_column: int, all_rows: Iterable[Row]) -> Sets:
    columns = [column for column in range(len(head.rows[0])) if column != gene_column and _holds_marks(head, column)]
    sets: Sets = {}
    for column in columns:
        add_set(sets, head.title(column), [], head.file_name)
    for row in islice(all_rows, 1, None):
        for column in columns:
            if cell_at(row, column).lower() in _IS_MEMBER and cell_at(row, gene_column):
                sets[head.title(column)].append(row[gene_column])
    return sets
