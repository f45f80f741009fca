"""Gene sets (GMT) and networks (edge lists). Ids become HGNC symbols where they are known."""

import csv
import re
from pathlib import Path

import numpy as np
import pandas as pd

from gnnrai.data import genes
from gnnrai.data.priors import GeneSets, Network
from gnnrai.errors import UserError
from gnnrai.readers.table import read_lines, read_table
from gnnrai.workspace import MAX_NAME

_END = re.compile(
    r"#?\s*(source|target|from|to|tf|regulator|[uvab]|(gene|node|protein|symbol|participant|interactor)[ _.]?[12ab]?)",
    re.IGNORECASE,
)
_TARGET = re.compile(r"(target|to|[2bv])$", re.IGNORECASE)
_WEIGHT = re.compile(r"weight|importance|(combined.)?score|confidence", re.IGNORECASE)


def _name(path: Path) -> str:
    return path.name.removesuffix(".gz").rsplit(".", 1)[0][: MAX_NAME - 6].strip()


def read_gene_sets(path: Path) -> GeneSets:
    """Each line holds a set's name, a description, then its genes, separated by tabs."""
    sets: dict[str, list[str]] = {}
    for number, line in enumerate(read_lines(path), 1):
        if "\t" not in line.strip() or line.startswith("#"):
            continue
        name, _, *members = (cell.strip() for cell in next(csv.reader([line], delimiter="\t")))
        if not name or name in sets:
            raise UserError(f"{path.name}, line {number}: every gene set needs a name of its own, not '{name}'.")
        if any(members):
            sets[name] = list(filter(None, members))
    if not sets:
        raise UserError(f"{path.name} holds no gene set. A GMT line is a name, a description and genes, between tabs.")
    symbols = genes.to_symbols(gene for members in sets.values() for gene in members)
    mapped = {name: list(dict.fromkeys(symbols.get(gene, gene) for gene in members)) for name, members in sets.items()}
    return GeneSets(_name(path), mapped)


def read_network(path: Path) -> Network:
    """Two columns of genes, with or without a header, a relation between them, or a weight after them."""
    table = read_table(path)
    first = pd.DataFrame([table.first_row], index=[0]).replace("", None)
    cells = pd.concat([first, table.body()]) if table.lines else first
    numeric = table.numbers(cells.iloc[:100]).notna()
    named = [column for column, cell in enumerate(table.first_row) if _END.fullmatch(cell)]
    named.sort(key=lambda column: bool(_TARGET.search(table.first_row[column])))
    headed = len(named) >= 2 or (len(cells) > 1 and (numeric.iloc[1:].all() & ~numeric.iloc[0]).any())
    cells = cells.iloc[int(headed) :].dropna(axis=1, how="all")
    ends = named[:2] if len(named) >= 2 else list(cells.columns[:2])
    if len(named) < 2 and cells.shape[1] > 2 and not numeric[cells.columns[2]].iloc[1:].any():
        # SIF puts the relation in the middle.
        middle, last = (cells[column].head(100).dropna() for column in cells.columns[1:3])
        if (last.map(genes.is_gene).sum(), last.nunique()) > (middle.map(genes.is_gene).sum(), middle.nunique()):
            ends[1] = cells.columns[2]
    if len(ends) < 2 or not set(ends) <= set(cells.columns):
        raise UserError(f"{path.name} holds no edges. Each line needs two genes, and may add a weight.")
    if len(broken := cells.index[cells[ends].isna().any(axis=1)]):
        raise UserError(f"{path.name}, line {max(broken[0], 1)}: an edge needs two genes.")

    weights = np.ones(len(cells))
    candidates = [column for column in cells.columns if numeric[column].any() and column not in ends]
    candidates = [column for column in candidates if column > max(ends) or _WEIGHT.fullmatch(table.first_row[column])]
    if candidates:
        column = next((column for column in candidates if _WEIGHT.fullmatch(table.first_row[column])), candidates[0])
        weights = table.numbers(cells[[column]])[column].to_numpy()
        if len(bad := cells.index[~np.isfinite(weights)]):
            raise UserError(f"{path.name}, line {max(bad[0], 1)}: the weight is missing or not a number.")
    symbols = genes.to_symbols(pd.unique(cells[ends].to_numpy().ravel()))
    source, target = (cells[end].map(lambda gene: symbols.get(gene, gene)).to_numpy() for end in ends)
    edges = pd.DataFrame({"source": source, "target": target, "weight": weights})
    return Network(_name(path), edges[source != target].drop_duplicates(["source", "target"], ignore_index=True))
