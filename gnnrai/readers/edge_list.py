"""A table of edges: two columns of genes, with or without a header, a relation between them, or a weight."""

import re
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from gnnrai.data import genes
from gnnrai.errors import UserError
from gnnrai.readers.adjacency import find_matrix, read_adjacency
from gnnrai.readers.numbers import to_numbers
from gnnrai.readers.table import Chunk, Table

WEIGHT_TITLE = re.compile(r"weight|importance|(combined.)?score|confidence", re.IGNORECASE)
_END_TITLE = re.compile(
    r"#?\s*(source|target|from|to|tf|regulator|[uvab]|(gene|node|protein|symbol|participant|interactor)[ _.]?[12ab]?)",
    re.IGNORECASE,
)
_TARGET_TITLE = re.compile(r"(target|to|[2bv])$", re.IGNORECASE)
_P_VALUE_TITLE = re.compile(r"(adj\w*\W*)?[pq][\W_]*(val(ue)?|adj\w*)?([\W_]+adj\w*)?|fdr", re.IGNORECASE)
_ID_TITLE = re.compile(r".*(pubmed.*|[\W_]ids?)", re.IGNORECASE)
_FIGURE = re.compile(r"\d")
_LARGEST_WHOLE_WEIGHT = 1000
_HEAD_ROWS = 100


class _EdgeColumns(NamedTuple):
    has_header: bool
    source: int
    target: int
    weight: int | None


def read_edge_list(table: Table) -> tuple[pd.DataFrame, list[str]]:
    """The edges, and notes on the reading. The table may also be a matrix.

    The edges have the columns source and target, as categories, and weight, which is 1 where the table has none.
    """
    first_row = Chunk(np.array([1]), pa.array(table.first_row))
    opening = [first_row, *islice(table.chunks, 1)]
    all_columns = range(len(table.first_row))
    head = pd.concat(chunk.frame(all_columns).head(_HEAD_ROWS) for chunk in opening)
    matrix = find_matrix(table, head.iloc[1:])
    if matrix:
        return read_adjacency(table, chain(opening[1:], table.chunks), matrix)
    columns = _find_columns(table, head)
    if columns.has_header:
        opening = opening[1:]

    sources = []
    targets = []
    weights = []
    for chunk in chain(opening, table.chunks):
        sources.append(_genes(table, chunk, columns.source))
        targets.append(_genes(table, chunk, columns.target))
        weights.append(_weights(table, chunk, columns.weight))
    arrays = [pa.chunked_array(parts) for parts in (sources, targets, weights)]
    return pa.table(arrays, names=["source", "target", "weight"]).to_pandas(), [_describe(table, columns)]


def _describe(table: Table, columns: _EdgeColumns) -> str:
    def title(column: int) -> str:
        return f"'{table.first_row[column]}'" if columns.has_header else f"column {column + 1}"

    weights = "without weights" if columns.weight is None else f"weighted by {title(columns.weight)}"
    return f"Read as edges from {title(columns.source)} to {title(columns.target)}, {weights}."


def _genes(table: Table, chunk: Chunk, column: int) -> pa.DictionaryArray:
    names = chunk.take([column]).dictionary_encode()
    empty_code = names.dictionary.index("").as_py()
    if empty_code >= 0:
        row = names.indices.index(empty_code).as_py()
        raise UserError(f"{table.file_name}, line {chunk.lines[row]}: an edge needs two genes.")
    return names


def _weights(table: Table, chunk: Chunk, column: int | None) -> pa.Array:
    if column is None:
        return pa.array(np.ones(len(chunk.lines)))
    weights, _ = to_numbers(chunk.take([column]), table.separator, table.file_name)
    bad_lines = chunk.lines[~np.isfinite(weights)]
    if len(bad_lines):
        raise UserError(f"{table.file_name}, line {bad_lines[0]}: the weight is missing or not a number.")
    return pa.array(weights)


def _find_columns(table: Table, head: pd.DataFrame) -> _EdgeColumns:
    """`head` holds the table's first rows, with the one that may be a header."""
    titles = table.first_row
    values, _ = to_numbers(pa.array(head.to_numpy().ravel(), pa.string()), ";", table.file_name)
    values = values.reshape(head.shape)
    is_number = ~np.isnan(values)
    titled_ends = _titled_ends(titles)
    body = head.iloc[1:] if titled_ends or len(head) > 1 else head
    body = body.dropna(axis=1, how="all")

    ends = titled_ends
    gene_ends = _gene_columns(body)
    if len(gene_ends) >= 2 and not any(end in body and genes.mostly_known(body[end].dropna()) for end in ends):
        ends = gene_ends[:2]
    ends = ends or _untitled_ends(body, is_number)
    is_lone_header = len(head) == 1 and not all(
        genes.is_gene(cell) or _FIGURE.search(cell) for cell in head[ends].fillna("").iloc[0]
    )
    has_ends = len(ends) >= 2 and set(ends) <= set(body.columns) and not is_lone_header
    if not has_ends or any(_holds_values(values[1:, end]) for end in ends):
        raise UserError(
            f"{table.file_name} holds no edges. Each line needs two genes, and may add a weight. A matrix needs genes "
            "along both sides."
        )
    has_word_above_numbers = len(head) > 1 and bool((~is_number[0] & is_number[1:].all(0)).any())
    has_header = bool(titled_ends) or has_word_above_numbers or _has_words_above_ids(head[ends])

    numeric = [column for column in body.columns if is_number[:, column].any() and column not in ends]
    titled_weights = [column for column in numeric if WEIGHT_TITLE.fullmatch(titles[column])]
    later = [column for column in numeric if column > max(ends) and _may_be_weight(titles[column], values[:, column])]
    weights = titled_weights or later
    return _EdgeColumns(has_header, source=ends[0], target=ends[1], weight=weights[0] if weights else None)


def _gene_columns(body: pd.DataFrame) -> list[int]:
    """The columns of known genes, but not one that names an earlier one's genes again by another kind of id."""
    symbols: dict[int, pd.Series] = {}
    for column in body.columns:
        if genes.mostly_known(body[column].dropna()):
            own = body[column].map(lambda name: genes.symbol_of(name) or name, na_action="ignore")
            if not any((own == earlier).mean() > 0.5 for earlier in symbols.values()):
                symbols[column] = own
    return list(symbols)


def _holds_values(numbers: np.ndarray) -> bool:
    """Numbers name genes only as Entrez ids, which are whole, and not just 0 and 1."""
    if not len(numbers) or np.isnan(numbers).any():
        return False
    return bool((numbers % 1).any() or numbers.max() <= 1)


def _has_words_above_ids(ends: pd.DataFrame) -> bool:
    """Whether the first row holds titles, whatever they are: no gene, and not in any edge, above genes or other ids."""
    titles = ends.iloc[0].fillna("").tolist()
    below = ends.iloc[1:].stack().tolist()
    unknown = [title for title in titles if not genes.names_a_gene(title) and not title.isdecimal()]
    if not below or not unknown or set(unknown) & set(below):
        return False
    are_numbered = titles[0].rstrip("1Aa") == titles[1].rstrip("2Bb")
    has_a_word = any(not _FIGURE.search(title) for title in unknown)
    are_ids = np.mean([genes.is_gene(name) or bool(_FIGURE.search(name)) for name in below]) > 0.5
    return are_numbered or (has_a_word and bool(are_ids))


def _may_be_weight(title: str, numbers: np.ndarray) -> bool:
    """A p-value is largest for the weakest edge. Years and the numbers of papers or genes are large and whole."""
    numbers = numbers[np.isfinite(numbers)]
    are_ids = not (numbers % 1).any() and numbers.max() > _LARGEST_WHOLE_WEIGHT
    return not are_ids and not _ID_TITLE.fullmatch(title) and not _P_VALUE_TITLE.fullmatch(title)


def _titled_ends(titles: list[str]) -> list[int]:
    """The columns of the source and the target, if the titles name two ends. Otherwise none."""
    ends = [column for column, title in enumerate(titles) if _END_TITLE.fullmatch(title)]
    if len(ends) < 2:
        return []
    targets = [column for column in ends if _TARGET_TITLE.search(titles[column])]
    sources = [column for column in ends if column not in targets]
    if sources and targets:
        return [sources[0], targets[0]]
    return ends[:2]


def _untitled_ends(body: pd.DataFrame, is_number: np.ndarray) -> list[int]:
    """The first two columns, or the first and third where the second holds a relation, as in SIF."""
    columns = list(body.columns)
    if len(columns) < 3 or is_number[1:, columns[2]].any():
        return columns[:2]

    def holds_genes(column: int) -> tuple[float, int]:
        cells = body[column].dropna()
        return genes.share_known(cells), cells.nunique()

    return [columns[0], max(columns[1:3], key=holds_genes)]
