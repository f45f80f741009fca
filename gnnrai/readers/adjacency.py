"""A network as a matrix: genes along both sides, and in each cell the weight of their edge, or 0 for none."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gnnrai.data import genes
from gnnrai.errors import UserError
from gnnrai.readers import limits
from gnnrai.readers.layouts import TOTAL
from gnnrai.readers.numbers import to_numbers
from gnnrai.readers.table import Chunk, Table

_MARKS = {"true": "1", "false": "0", "x": "1", "yes": "1", "no": "0"}
_DENSE_SHARE = 0.9
_FEWEST_DENSE_GENES = 10


class MatrixColumns(NamedTuple):
    """`names` is the column that names the rows. Without one, the rows are in the order of the `values`."""

    names: int | None
    values: list[int]


def find_matrix(table: Table, head: pd.DataFrame) -> MatrixColumns | None:
    """In a matrix, the titles above numbers are genes, or are the rows' names. `head` holds the first rows."""
    titles = table.first_row
    if head.empty:
        return None
    _, is_word = _weights(table, pa.array(head.fillna("").to_numpy().ravel(), pa.string()))
    is_text = is_word.reshape(head.shape).mean(0) > 0.5
    title_keys = set(map(_key, titles))

    def recurs(column: int) -> bool:
        names = head[column].dropna()
        return len(names) > 1 and names.is_unique and names.map(_key).isin(title_keys).mean() > 0.5

    text_columns = np.flatnonzero(is_text).tolist()
    recurring = [column for column in (*text_columns, 0) if recurs(column)]
    names = next(iter([*recurring, *text_columns]), None)
    values = [column for column, title in enumerate(titles) if title and not is_text[column] and column != names]
    values = [column for column in values if not TOTAL.fullmatch(titles[column])]
    if len(values) < 2:
        return None
    row_keys = set(head[names].dropna().map(_key)) if recurring else set()
    shared = sum(_key(titles[column]) in row_keys for column in values)
    if shared > len(row_keys) / 2 or genes.mostly_known(titles[column] for column in values):
        return MatrixColumns(names, values)
    return None


def _key(name: str) -> str:
    """R turns the hyphens in a header into dots."""
    return name.replace("-", ".").casefold()


def _weights(table: Table, cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    places = pc.index_in(pc.utf8_lower(cells), pa.array(list(_MARKS)))
    cells = pc.coalesce(pa.array(list(_MARKS.values())).take(places), cells)
    return to_numbers(cells, table.separator, table.file_name)


def read_adjacency(table: Table, chunks: Iterable[Chunk], found: MatrixColumns) -> tuple[pd.DataFrame, list[str]]:
    """The edges, as `read_edge_list` gives them, and notes on the reading."""
    column_names = [table.first_row[column] for column in found.values]
    row_names: list[str] = []
    parts = []
    rows_read = 0
    for chunk in chunks:
        weights, is_word = _weights(table, chunk.take(found.values))
        if is_word.any():
            line = chunk.lines[is_word.argmax() // len(found.values)]
            raise UserError(f"{table.file_name}, line {line}: a cell of the matrix is not a number.")
        weights = weights.reshape(len(chunk.lines), -1)
        if found.names is not None:
            names = chunk.take([found.names]).to_pylist()
            weights = weights[[not TOTAL.fullmatch(name) for name in names]]
            row_names += [name for name in names if not TOTAL.fullmatch(name)]
        rows, columns = np.nonzero(np.isfinite(weights) & (weights != 0))
        parts.append(pd.DataFrame({"source": rows + rows_read, "target": columns, "weight": weights[rows, columns]}))
        limits.require_within(table.file_name, sum(map(len, parts)), limits.MAX_LINES, "edges")
        rows_read += len(weights)
    if found.names is None:
        row_names = column_names
    if len(row_names) != rows_read or not all(row_names):
        raise UserError(f"{table.file_name}: each row of the matrix needs its gene's name.")
    spellings = {_key(name): name for name in row_names}
    column_names = [spellings.get(_key(name), name) for name in column_names]

    codes, nodes = pd.factorize(np.array(row_names + column_names, object))
    edges = pd.concat(parts, ignore_index=True)
    edges["source"] = codes[edges["source"]]
    edges["target"] = codes[len(row_names) + edges["target"]]
    edges = edges[edges["source"] != edges["target"]]
    notes = _density_notes(len(edges), len(row_names), len(column_names))
    edges, direction = _directed(edges, row_names, column_names)
    for end in ("source", "target"):
        edges = edges.assign(**{end: pd.Categorical.from_codes(edges[end], nodes)})
    return edges, [f"Read as a matrix of genes by genes, {direction}.", *notes]


def _density_notes(edges: int, rows: int, columns: int) -> list[str]:
    if min(rows, columns) < _FEWEST_DENSE_GENES or edges < _DENSE_SHARE * rows * (columns - 1):
        return []
    return ["Nearly every pair has a weight, and so an edge. Set the cells of the pairs that are not linked to 0."]


def _directed(edges: pd.DataFrame, row_names: list[str], column_names: list[str]) -> tuple[pd.DataFrame, str]:
    """A symmetric matrix gives each pair once. In any other, edges run from the rows, or from the regulators."""
    mirrored = edges.rename(columns={"source": "target", "target": "source"})[edges.columns]
    in_order = edges.sort_values(["source", "target"]).to_numpy()
    if np.allclose(in_order, mirrored.sort_values(["source", "target"]).to_numpy(), rtol=0, atol=1e-6):
        return edges[edges["source"] < edges["target"]], "which is symmetric"
    if _share_of_factors(column_names) > _share_of_factors(row_names) + 0.25:
        return mirrored, "with edges from its columns, which are transcription factors, to its rows"
    return edges, "with edges from its rows to its columns"


def _share_of_factors(names: list[str]) -> float:
    return sum(name.upper() in genes.transcription_factors() for name in names) / len(names)
