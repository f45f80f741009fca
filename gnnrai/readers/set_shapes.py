"""The shapes in which labs keep gene sets, told apart by where the genes stand."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple

from gnnrai.data import genes
from gnnrai.data.naming import share_of_genes
from gnnrai.errors import UserError, some

Row = list[str]
Sets = dict[str, list[str]]

GENE_TITLE = re.compile(r"(gene|symbol|protein|member)s?([ _.]?(id|name|symbol)s?)?", re.IGNORECASE)
_SET_TITLE = re.compile(r"set|pathway|domain|term|module|cluster|signature", re.IGNORECASE)
_BETWEEN_GENES = re.compile(r"\s*(?:[,;]|/+)\s*")
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)
_IS_MEMBER = frozenset({"1", "1.0", "x", "true", "yes", "y", "+"})
_IS_NO_MEMBER = frozenset({"", "0", "0.0", "false", "no", "n", "-"})
_SAMPLED_ROWS = 200
_SAMPLED_COLUMNS = 60
_CLEAR_DIFFERENCE = 0.25
_SMALLEST_USUAL_ENTREZ_ID = 100
_ADVICE = "Save it with two columns headed set and gene, and a row for each gene of each set."


class Shape(NamedTuple):
    """`read` takes all of the file's rows. `set_columns` are the titles of the columns that could name the sets."""

    description: str
    read: Callable[[Iterable[Row]], Sets]
    set_columns: tuple[str, ...] = ()


class WhichColumn(UserError):
    """Several columns of a long table could name the sets."""

    def __init__(self, file_name: str, titles: Sequence[str]) -> None:
        super().__init__(
            f"{file_name}: more than one column could name the sets: {some(titles, 12)}. Choose one (--set-column)."
        )
        self.titles = tuple(titles)


def _cell(row: Row, column: int) -> str:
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
        counts_rows = all(cell.isdecimal() for cell in numbers) and len(numbers) > 1
        counts_rows = counts_rows and int(numbers[-1]) - int(numbers[0]) == len(numbers) - 1
        is_name = _cell(self.rows[0], 0).isdecimal()
        return range(1 if counts_rows and not is_name else 0, width)

    def body(self, column: int) -> list[str]:
        """A column's filled cells, without the first row's, which may be a title."""
        return [row[column] for row in self.rows[1:] if _cell(row, column)]

    @cached_property
    def _sampled_rows(self) -> list[Row]:
        return self.rows[1 :: max(1, len(self.rows) // _SAMPLED_ROWS)]

    def _sampled(self, column: int) -> list[str]:
        return [row[column] for row in self._sampled_rows if _cell(row, column)]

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
        pairs = [(_cell(row, first), _cell(row, second)) for row in self._sampled_rows]
        pairs = [pair for pair in pairs if all(pair)]
        same = sum(one != other and _gene_key(one) == _gene_key(other) for one, other in pairs)
        return same > len(pairs) / 2

    def repeats(self, column: int) -> bool:
        """Whether it is filled, with values that recur as the names of sets do in a long table."""
        cells = self.body(column)
        return len(set(cells)) <= 2 * len(cells) / 3

    def title(self, column: int) -> str:
        return _cell(self.rows[0], column)


def _gene_key(cell: str) -> str:
    gene = genes.look_up(cell, genes.rodent_of(cell) or "human")
    return gene.name if gene else cell


def find_shape(head: Head, name: str, is_tabbed_text: bool, set_column: str | None) -> Shape:
    """`name` is for a file that holds a single list."""
    columns = head.gene_columns
    first = head.columns[0]
    is_ragged = len({len(row) for row in head.rows}) > 1 or len(head.rows) == 1
    if is_tabbed_text and is_ragged and first not in columns and len(head.columns) > 2 and not head.repeats(first):
        return by_row(head)
    if not columns:
        return _without_known_genes(head, name, is_tabbed_text, set_column)
    # Sets may be named after genes, as a transcription factor's targets are.
    distinct_counts = {column: len(set(head.body(column))) for column in columns}
    most_varied = max(columns, key=distinct_counts.__getitem__)
    others = [column for column in columns if column != most_varied]
    if set_column or all(head.repeats(column) and len(head.body(column)) > 1 for column in others):
        return _long(head, most_varied, name, set_column)
    return _wide(head)


def _wide(head: Head) -> Shape:
    """The names of the sets are the edge of the table that holds no genes or, failing that, the one that is full."""
    first = next(column for column in head.columns if head.body(column) or column == head.columns[-1])
    in_first_row = head.gene_share([head.title(column) for column in head.columns if column in head.gene_columns])
    in_first_column = head.gene_share(head.body(first)[:_SAMPLED_ROWS])
    if in_first_column < _CLEAR_DIFFERENCE or in_first_column < in_first_row - _CLEAR_DIFFERENCE:
        return by_row(head)
    if in_first_row < in_first_column - _CLEAR_DIFFERENCE:
        return by_column(head)
    shape = _by_gaps(head)
    if shape is None:
        raise UserError(f"{head.file_name}: its sets could be its rows or its columns. {_ADVICE}")
    return shape


def _by_gaps(head: Head) -> Shape | None:
    """Sets of unequal sizes leave gaps at their ends only."""
    filled = [[bool(_cell(row, column)) for column in head.columns] for row in head.rows]
    rows_are_packed = all(row == sorted(row, reverse=True) for row in filled)
    columns_are_packed = all(list(column) == sorted(column, reverse=True) for column in zip(*filled, strict=True))
    if rows_are_packed == columns_are_packed:
        return None
    return by_row(head) if rows_are_packed else by_column(head)


def _without_known_genes(head: Head, name: str, is_tabbed_text: bool, set_column: str | None) -> Shape:
    """For other organisms' genes and for metabolites, the titles, repeats and gaps must tell."""
    titled = [column for column in head.columns if GENE_TITLE.fullmatch(head.title(column))]
    if len(titled) == 1:
        return _long(head, titled[0], name, set_column)
    if len(head.columns) == 2 and any(map(head.repeats, head.columns)):
        return _long(head, max(head.columns, key=lambda column: len(set(head.body(column)))), name, set_column)
    if all(_NUMBER.fullmatch(cell) for cell in head.body(head.columns[-1])) and head.body(head.columns[-1]):
        raise UserError(f"{head.file_name} holds no gene set: no column holds known genes. {_ADVICE}")
    return _by_gaps(head) or (by_row(head) if is_tabbed_text and len(head.columns) > 2 else by_column(head))


def by_row(head: Head, is_gmt: bool = False) -> Shape:
    """A name, perhaps a description, and then the genes."""
    first = 0 if is_gmt else head.columns[0]
    rows = [row for row in head.rows[:_SAMPLED_ROWS] if len(row) > first + 1]
    seconds = [row[first + 1] for row in rows if row[first + 1] != row[first]]
    later_cells = [cell for row in rows for cell in row[first + 2 : first + 5]]
    share_later = head.gene_share(later_cells)
    if share_later >= 0.5 or not later_cells:
        has_descriptions = "" in seconds or head.gene_share(seconds) < 0.5
    else:
        has_descriptions = is_gmt or not _look_alike(seconds, later_cells)
    start = first + 1 + has_descriptions
    has_header = not is_gmt and share_later >= 0.5 and len(rows) > 1 and not head.gene_share(rows[0][start:])
    has_header = has_header and not any(map(genes.names_a_gene, rows[0][start:]))

    def read(all_rows: Iterable[Row]) -> Sets:
        sets: Sets = {}
        for row in islice(all_rows, has_header, None):
            members = [cell for cell in row[start:] if cell]
            if members:
                title = _title_in(row[first + 1]) if has_descriptions else None
                _add(sets, title if title and title not in sets else row[first], members, head.file_name)
        return sets

    return Shape("a set in each row" + (", after its name and a description" if has_descriptions else ""), read)


def _look_alike(cells: list[str], ids: list[str]) -> bool:
    """Whether the cells are built of letters and figures as some of the ids are."""

    def pattern(text: str) -> str:
        return re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", text))

    patterns = set(map(pattern, ids))
    return len(set(cells)) > len(cells) / 2 and all(
        "0" in pattern(cell) and pattern(cell) in patterns for cell in cells
    )


def _title_in(description: str) -> str | None:
    """Pathway Commons puts an address first, and the set's name in the description."""
    match = re.match(r"name: (.+?); datasource: ([^;]+)", description)
    return f"{match[1]} ({match[2]})" if match else None


def by_column(head: Head, is_gmx: bool = False) -> Shape:
    """A row of names, perhaps a row of descriptions, and then the genes."""
    descriptions = head.rows[1][head.columns[0] :] if len(head.rows) > 2 else []
    are_words = len(descriptions) > 1 and not any(map(genes.names_a_gene, descriptions))
    has_descriptions = is_gmx or (are_words and bool(head.gene_columns) and not head.gene_share(descriptions))

    def read(all_rows: Iterable[Row]) -> Sets:
        by_place = defaultdict(list)
        for row in islice(all_rows, 1 + has_descriptions, None):
            for column, cell in enumerate(row):
                if cell and column >= head.columns[0]:
                    by_place[column].append(cell)
        sets: Sets = {}
        for column, members in sorted(by_place.items()):
            holds_scores = all(_NUMBER.fullmatch(cell) for cell in members) and head.gene_share(members) < 0.5
            holds_remarks = (
                bool(head.gene_columns) and not head.gene_share(members) and 2 * len(set(members)) <= len(members)
            )
            if not holds_scores and not holds_remarks:
                _add(sets, head.title(column), members, head.file_name)
        return sets

    return Shape("a set in each column" + (", under its name and a description" if has_descriptions else ""), read)


def _add(sets: Sets, name: str, members: list[str], file_name: str) -> None:
    if not name or name in sets:
        raise UserError(f"{file_name}: every gene set needs a name of its own, not '{name}'.")
    sets[name] = members


def _long(head: Head, gene_column: int, name: str, chosen: str | None) -> Shape:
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
                cell = _cell(row, candidates[0])
                numbered = f"{head.title(candidates[0])} {cell}" if has_header and cell.isdecimal() else cell
                # Merged cells leave a set's name in its first row only.
                set_name = numbered or (set_name if is_merged else "")
            if set_name:
                sets[spellings.setdefault(set_name.casefold(), set_name)] += listed_genes(_cell(row, gene_column))
        return {set_name: members for set_name, members in sets.items() if members}

    is_merged = bool(candidates) and _is_merged(head, candidates[0])
    genes_at = f"'{title}'" if has_header and title else f"column {gene_column + 1}"
    if not candidates:
        return Shape(f"one set, with its genes in {genes_at}", read)
    sets_at = f"'{head.title(candidates[0])}'" if has_header else f"column {candidates[0] + 1}"
    return Shape(f"a table with genes in {genes_at} and their sets in {sets_at}", read, tuple(titles))


def _is_merged(head: Head, column: int) -> bool:
    cells = head.body(column)
    return (
        bool(cells) and len(set(cells)) == len(cells) <= (len(head.rows) - 1) / 2 and bool(_cell(head.rows[1], column))
    )


def _set_columns(head: Head, gene_column: int, others: list[int], has_header: bool) -> list[int]:
    """The columns that could name the sets. Of those that group the rows alike, the one with the most text counts."""
    gene_cells = head.body(gene_column)
    lists_genes = sum(len(listed_genes(cell)) > 1 for cell in gene_cells[:_SAMPLED_ROWS])
    has_a_set_per_row = lists_genes > min(len(gene_cells), _SAMPLED_ROWS) / 2
    by_grouping: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for column in others:
        cells = head.body(column)
        is_titled = has_header and bool(_SET_TITLE.search(head.title(column)))
        if all(_NUMBER.fullmatch(cell) for cell in cells):
            is_candidate = is_titled and all(cell.isdecimal() for cell in cells) and bool(cells)
            is_candidate = is_candidate or (len(others) == 1 and head.repeats(column) and "".join(cells).isdecimal())
        elif has_a_set_per_row:
            is_candidate = len(set(cells)) == len(cells) and not all(re.fullmatch(r"[\d/]+", cell) for cell in cells)
        else:
            is_candidate = is_titled or len(set(cells)) < len(cells) or _is_merged(head, column)
            is_candidate = is_candidate or (not has_header and head.title(column) in cells)
        if is_candidate:
            numbers: dict[str, int] = {}
            grouping = tuple(numbers.setdefault(_cell(row, column), len(numbers)) for row in head.rows[1:])
            by_grouping[grouping].append(column)
    # A column that describes the genes repeats only where a gene does, and a constant one is a last resort.
    of_genes: dict[str, int] = {}
    gene_grouping = tuple(of_genes.setdefault(_cell(row, gene_column), len(of_genes)) for row in head.rows[1:])
    telling = [key for key in by_grouping if any(key) and (has_a_set_per_row or key != gene_grouping)]

    def preference(column: int) -> tuple[bool, int]:
        is_name = "name" in head.title(column).lower()
        return is_name, sum(map(len, head.body(column)[:_SAMPLED_ROWS]))

    return sorted(max(by_grouping[key], key=preference) for key in telling or by_grouping)


def _holds_marks(head: Head, column: int) -> bool:
    cells = {_cell(row, column).lower() for row in head.rows[1:]}
    return cells <= _IS_MEMBER | _IS_NO_MEMBER and bool(cells & _IS_MEMBER)


def _marked(head: Head, gene_column: int, all_rows: Iterable[Row]) -> Sets:
    columns = [column for column in range(len(head.rows[0])) if column != gene_column and _holds_marks(head, column)]
    sets: Sets = {}
    for column in columns:
        _add(sets, head.title(column), [], head.file_name)
    for row in islice(all_rows, 1, None):
        for column in columns:
            if _cell(row, column).lower() in _IS_MEMBER and _cell(row, gene_column):
                sets[head.title(column)].append(row[gene_column])
    return sets
