"""The shapes in which labs keep gene sets, told apart by where the genes stand."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice

from gnnrai.data import genes
from gnnrai.errors import UserError
from gnnrai.readers.long_sets import long_table
from gnnrai.readers.set_head import NUMBER, SAMPLED_ROWS, Head, Row, Sets, Shape, add_set, cell_at

GENE_TITLE = re.compile(r"(gene|symbol|protein|member)s?([ _.]?(id|name|symbol)s?)?", re.IGNORECASE)
_CLEAR_DIFFERENCE = 0.25
_ADVICE = "Save it with two columns headed set and gene, and a row for each gene of each set."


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
        return long_table(head, most_varied, name, set_column)
    return _wide(head)


def _wide(head: Head) -> Shape:
    """The names of the sets are the edge of the table that holds no genes or, failing that, the one that is full."""
    first = next(column for column in head.columns if head.body(column) or column == head.columns[-1])
    in_first_row = head.gene_share([head.title(column) for column in head.columns if column in head.gene_columns])
    in_first_column = head.gene_share(head.body(first)[:SAMPLED_ROWS])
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
    filled = [[bool(cell_at(row, column)) for column in head.columns] for row in head.rows]
    rows_are_packed = all(row == sorted(row, reverse=True) for row in filled)
    columns_are_packed = all(list(column) == sorted(column, reverse=True) for column in zip(*filled, strict=True))
    if rows_are_packed == columns_are_packed:
        return None
    return by_row(head) if rows_are_packed else by_column(head)


def _without_known_genes(head: Head, name: str, is_tabbed_text: bool, set_column: str | None) -> Shape:
    """For other organisms' genes and for metabolites, the titles, repeats and gaps must tell."""
    titled = [column for column in head.columns if GENE_TITLE.fullmatch(head.title(column))]
    if len(titled) == 1:
        return long_table(head, titled[0], name, set_column)
    if len(head.columns) == 2 and any(map(head.repeats, head.columns)):
        return long_table(head, max(head.columns, key=lambda column: len(set(head.body(column)))), name, set_column)
    if all(NUMBER.fullmatch(cell) for cell in head.body(head.columns[-1])) and head.body(head.columns[-1]):
        raise UserError(f"{head.file_name} holds no gene set: no column holds known genes. {_ADVICE}")
    return _by_gaps(head) or (by_row(head) if is_tabbed_text and len(head.columns) > 2 else by_column(head))


def by_row(head: Head, is_gmt: bool = False) -> Shape:
    """A name, perhaps a description, and then the genes."""
    first = 0 if is_gmt else head.columns[0]
    rows = [row for row in head.rows[:SAMPLED_ROWS] if len(row) > first + 1]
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
                add_set(sets, title if title and title not in sets else row[first], members, head.file_name)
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
            holds_scores = all(NUMBER.fullmatch(cell) for cell in members) and head.gene_share(members) < 0.5
            holds_remarks = (
                bool(head.gene_columns) and not head.gene_share(members) and 2 * len(set(members)) <= len(members)
            )
            if not holds_scores and not holds_remarks:
                add_set(sets, head.title(column), members, head.file_name)
        return sets

    return Shape("a set in each column" + (", under its name and a description" if has_descriptions else ""), read)
