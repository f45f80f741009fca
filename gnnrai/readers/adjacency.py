"""A network as a matrix: genes along both sides, and in each cell the weight of their edge, or 0 for none."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gnnrai.data import genes
from gnnrai.errors import UserError
from gnnrai.readers import limits
from gnnrai.readers.numbers import to_numbers
from gnnrai.readers.table import Chunk, Table

_MARKS = {"true": "1", "false": "0", "x": "1", "yes": "1", "no": "0"}
_DENSE_SHARE = 0.9
_FEWEST_DENSE_GENES = 10


def is_adjacency(table: Table, head: pd.DataFrame) -> bool:
    """`head` holds the first rows under the header. Its titles are the rows' names, or are genes above numbers."""
    titles = table.first_row
    if head.empty or len(titles) < 3:
        return False
    _, is_word = _weights(table, pa.array(head.iloc[:, 1:].fillna("").to_numpy().ravel(), pa.string()))
    if is_word.any():
        return False
    row_names = head.iloc[:, 0].dropna()
    title_set = {_as_r_spells(title) for title in titles[1:]}
    names_recur = sum(_as_r_spells(name) in title_set for name in row_names) > len(row_names) / 2
    return (names_recur and row_names.is_unique and len(row_names) > 1) or genes.mostly_known(titles[1:])


def _as_r_spells(name: str) -> str:
    """R turns the hyphens in a header into dots."""
    return name.replace("-", ".")


def _weights(table: Table, cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    places = pc.index_in(pc.utf8_lower(cells), pa.array(list(_MARKS)))
    cells = pc.coalesce(pa.array(list(_MARKS.values())).take(places), cells)
    return to_numbers(cells, table.separator, table.file_name)


def read_adjacency(table: Table, chunks: Iterable[Chunk], head: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The edges, as `read_edge_list` gives them, and notes on the reading."""
    _, is_name = _weights(table, pa.array(head.iloc[:, 0].fillna(""), pa.string()))
    has_row_names = bool(is_name.any() or head.iloc[:, 0].isin(table.first_row[1:]).all())
    value_columns = np.arange(int(has_row_names), len(table.first_row))
    column_names = table.first_row[value_columns[0] :]
    row_names: list[str] = []
    parts = []
    rows_read = 0
    for chunk in chunks:
        weights, is_word = _weights(table, chunk.take(value_columns))
        if is_word.any():
            line = chunk.lines[is_word.argmax() // len(value_columns)]
            raise UserError(f"{table.file_name}, line {line}: a cell of the matrix is not a number.")
        weights = weights.reshape(len(chunk.lines), -1)
        rows, columns = np.nonzero(np.isfinite(weights) & (weights != 0))
        parts.append(pd.DataFrame({"source": rows + rows_read, "target": columns, "weight": weights[rows, columns]}))
        limits.require_within(table.file_name, sum(map(len, parts)), limits.MAX_LINES, "edges")
        row_names += chunk.take([0]).to_pylist()
        rows_read += len(chunk.lines)
    if not has_row_names:
        row_names = column_names
    if len(row_names) != rows_read or not all(row_names + column_names):
        raise UserError(f"{table.file_name}: each row and each column of the matrix needs its gene's name.")
    by_r_spelling = {_as_r_spells(name): name for name in row_names}
    column_names = [by_r_spelling.get(name, name) for name in column_names]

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
