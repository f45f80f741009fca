"""Networks: edge lists, SIF, STRING and GraphML. Ids become HGNC symbols where they are known."""

import re
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from gnnrai.data import genes
from gnnrai.data.priors import Network
from gnnrai.errors import UserError
from gnnrai.readers import limits
from gnnrai.readers.id_maps import read_id_map
from gnnrai.readers.numbers import to_numbers
from gnnrai.readers.source import Source
from gnnrai.readers.table import Chunk, Table, read_table
from gnnrai.readers.wrappers import unwrap

STRING_CONFIDENCE = 0.4
"""STRING's own default. Its downloads also hold millions of weaker guesses."""
_END = re.compile(
    r"#?\s*(source|target|from|to|tf|regulator|[uvab]|(gene|node|protein|symbol|participant|interactor)[ _.]?[12ab]?)",
    re.IGNORECASE,
)
_TARGET = re.compile(r"(target|to|[2bv])$", re.IGNORECASE)
_WEIGHT = re.compile(r"weight|importance|(combined.)?score|confidence", re.IGNORECASE)
_STRING_ID = r"\d+\.ENS[A-Z]*P\d+"


def read_network(place: str | Path | Source, names: str | Path | Source | None = None) -> Network:
    """`names` is an annotation file for the nodes. STRING's protein.info file is found if it lies beside the links."""
    source, notes = Source.of(place), []
    lines = unwrap(source).lines
    opening = list(islice(lines, 3))
    if any("<graphml" in line for _, line in opening):
        limits.require_within(source.name, source.expected_bytes(), limits.MAX_XML_BYTES, "bytes")
        edges = _graphml(source, "\n".join(line for _, line in chain(opening, lines)))
    else:
        edges = _edge_list(read_table(source, chain(opening, lines)))
    nodes = edges["source"].cat.categories.union(edges["target"].cat.categories)
    if nodes[:100].str.fullmatch(_STRING_ID).all():
        if not (names := names or next(iter(sorted(source.path.parent.glob("*protein.info*"))), None)):
            raise UserError(
                f"{source.name} names proteins by ids such as {nodes[0]}. Give STRING's protein.info file too, or put "
                "it in the same folder."
            )
        if edges["weight"].max() > 1:
            strong = edges.assign(weight=edges["weight"] / 1000).loc[lambda rows: rows["weight"] >= STRING_CONFIDENCE]
            notes.append(
                f"Scores were divided by 1,000, and {len(edges) - len(strong):,} rows under 0.4 were left out."
            )
            edges = strong
    named = read_id_map(names, nodes) if names else {}
    symbols = genes.to_symbols(named.get(node, node) for node in nodes)
    final = {node: symbols.get(name := named.get(node, node), name) for node in nodes}
    edges = edges.assign(**{end: edges[end].map(final).astype(object) for end in ("source", "target")})
    edges = edges[edges["source"] != edges["target"]].drop_duplicates(["source", "target"], ignore_index=True)
    if edges.empty:
        raise UserError(f"{source.name} holds no edges between two different genes.")
    return Network(source.stem, edges, tuple(notes))


def _graphml(source: Source, text: str) -> pd.DataFrame:
    import networkx as nx

    try:
        graph = nx.parse_graphml(text)
    except (nx.NetworkXError, SyntaxError, ValueError, KeyError) as error:
        raise UserError(f"{source.name} is not valid GraphML: {error}.") from None
    if not graph.number_of_edges():
        raise UserError(f"{source.name} holds no edges.")
    nodes = pd.DataFrame.from_dict({node: {"": node, **own} for node, own in graph.nodes(data=True)}, "index")
    titles = ["", *(name for name in ("symbol", "display name", "name", "label", "shared name") if name in nodes)]
    best = max([*titles[1:], ""], key=lambda name: genes.share_known(nodes[name].dropna().astype(str)))
    label, rows = nodes[best].fillna(nodes[""]).astype(str), []
    for start, end, own in graph.edges(data=True):
        weights = (value for key, value in own.items() if _WEIGHT.fullmatch(key.split("::")[-1]))
        rows.append((label[start], label[end], next(weights, 1)))
    edges = pd.DataFrame(rows, columns=["source", "target", "weight"]).astype(
        {"source": "category", "target": "category"}
    )
    edges["weight"] = pd.to_numeric(edges["weight"], errors="coerce").astype(float)
    if not np.isfinite(edges["weight"]).all():
        raise UserError(f"{source.name}: an edge's weight is not a number.")
    return edges


def _edge_list(table: Table) -> pd.DataFrame:
    """Two columns of genes, with or without a header, a relation between them, or a weight after them."""
    top = Chunk(np.array([1]), pa.array(table.first_row))
    opening = [top, *islice(table.chunks, 1)]
    head = pd.concat(chunk.frame(range(len(table.first_row))).head(100) for chunk in opening)
    headed, ends, weight = _columns(table, head)
    parts: dict[str, list[pa.Array]] = {"source": [], "target": [], "weight": []}
    for chunk in chain(opening[headed:], table.chunks):
        for name, column in zip(parts, ends, strict=False):
            parts[name].append(chunk.take([column]).dictionary_encode())
            if (empty := parts[name][-1].dictionary.index("").as_py()) >= 0:
                line = chunk.lines[parts[name][-1].indices.index(empty).as_py()]
                raise UserError(f"{table.file_name}, line {line}: an edge needs two genes.")
        weights = np.ones(len(chunk.lines))
        if weight is not None:
            weights = to_numbers(chunk.take([weight]), table.separator, table.file_name)[0]
        if len(bad := chunk.lines[~np.isfinite(weights)]):
            raise UserError(f"{table.file_name}, line {bad[0]}: the weight is missing or not a number.")
        parts["weight"].append(pa.array(weights))
    return pa.table({name: pa.chunked_array(own) for name, own in parts.items()}).to_pandas()


def _columns(table: Table, head: pd.DataFrame) -> tuple[bool, list[int], int | None]:
    """Whether the first row is a header, the columns of the two ends, and the weight's."""
    values = to_numbers(pa.array(head.to_numpy().ravel(), pa.string()), ";", table.file_name)[0]
    numeric = pd.DataFrame(~np.isnan(values.reshape(head.shape)))
    named = [column for column, cell in enumerate(table.first_row) if _END.fullmatch(cell)]
    named.sort(key=lambda column: bool(_TARGET.search(table.first_row[column])))
    headed = len(named) >= 2 or (len(head) > 1 and bool((numeric.iloc[1:].all() & ~numeric.iloc[0]).any()))
    cells = head.iloc[int(headed) :].dropna(axis=1, how="all")
    targets = [column for column in named if _TARGET.search(table.first_row[column])]
    ends = (
        [named[0], targets[0] if targets and targets[0] != named[0] else named[1]]
        if len(named) >= 2
        else list(cells.columns[:2])
    )
    if len(named) < 2 and cells.shape[1] > 2 and not numeric[cells.columns[2]].iloc[1:].any():
        # SIF puts the relation in the middle.
        middle, last = (cells[column].dropna() for column in cells.columns[1:3])
        if (genes.share_known(last), last.nunique()) > (genes.share_known(middle), middle.nunique()):
            ends[1] = cells.columns[2]
    if len(ends) < 2 or not set(ends) <= set(cells.columns):
        raise UserError(f"{table.file_name} holds no edges. Each line needs two genes, and may add a weight.")
    candidates = [column for column in cells.columns if numeric[column].any() and column not in ends]
    titled = [column for column in candidates if _WEIGHT.fullmatch(table.first_row[column])]
    later = [column for column in candidates if column > max(ends) and "PUBMED" not in table.first_row[column].upper()]
    return headed, ends, next(iter([*titled, *later]), None)
