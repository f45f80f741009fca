"""Networks: edge lists, matrices, SIF, STRING and GraphML. Ids become HGNC symbols where they are known."""

from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gnnrai.data import genes
from gnnrai.data.naming import prior_names
from gnnrai.data.priors import Network
from gnnrai.errors import UserError
from gnnrai.readers import limits
from gnnrai.readers.edge_list import WEIGHT_TITLE, read_edge_list
from gnnrai.readers.id_maps import read_id_map
from gnnrai.readers.source import Source
from gnnrai.readers.table import read_table
from gnnrai.readers.wrappers import unwrap

STRING_CONFIDENCE = 0.4
"""STRING's own default. Its downloads also hold millions of weaker guesses."""
_STRING_ID = r"\d+\.ENS[A-Z]*P\d+"
_STRING_SCALE = 1000
_GRAPHML_LABELS = ("symbol", "display name", "name", "label", "shared name")
_GRAPHML_ID = ""


def read_network(
    place: str | Path | Source, names: str | Path | Source | None = None, species: genes.Species | None = None
) -> Network:
    """`names` is an annotation file for the nodes. STRING's protein.info file is found if it lies beside the links."""
    source = Source.of(place)
    edges, notes = _read_edges(source)
    nodes = edges["source"].cat.categories.union(edges["target"].cat.categories)
    is_from_string = len(nodes) and nodes[:100].str.fullmatch(_STRING_ID).all()
    if is_from_string:
        names = names or _protein_info_beside(source, nodes[0])
        if edges["weight"].max() > 1:
            edges["weight"] /= _STRING_SCALE
            confident = edges["weight"] >= STRING_CONFIDENCE
            notes.append(f"Scores were divided by 1,000, and {(~confident).sum():,} rows under 0.4 were left out.")
            edges = edges[confident]

    annotated = read_id_map(names, nodes) if names else {}
    symbols, naming_notes = prior_names((annotated.get(node, node) for node in nodes), source.name, species)
    edges = _between_genes(edges, {node: symbols[annotated.get(node, node)] for node in nodes})
    edges = edges[edges["source"] != edges["target"]]
    edges = edges.drop_duplicates(["source", "target"], ignore_index=True)
    if edges.empty:
        raise UserError(f"{source.name} holds no edges between two different genes.")
    return Network(source.stem, edges, (*notes, Network(source.stem, edges).size(), *naming_notes))


def _read_edges(source: Source) -> tuple[pd.DataFrame, list[str]]:
    """The columns source and target, as categories, and weight. Then notes on the reading."""
    lines = unwrap(source).lines
    opening = list(islice(lines, 3))
    lines = chain(opening, lines)
    if any("<graphml" in line for _, line in opening):
        limits.require_within(source.name, source.expected_bytes(), limits.MAX_XML_BYTES, "bytes")
        return _graphml(source, "\n".join(line for _, line in lines)), ["Read as GraphML."]
    return read_edge_list(read_table(source, lines))


def _protein_info_beside(source: Source, example_id: str) -> Path:
    files = sorted(source.path.parent.glob("*protein.info*"))
    if not files:
        raise UserError(
            f"{source.name} names proteins by ids such as {example_id}. Give STRING's protein.info file too, or put "
            "it in the same folder."
        )
    return files[0]


def _between_genes(edges: pd.DataFrame, genes_by_node: dict[str, tuple[str, ...]]) -> pd.DataFrame:
    """The edges with genes for their nodes. A rodent's gene can have several orthologues, and a date no gene."""
    for end in ("source", "target"):
        nodes = edges[end].cat
        own_genes = pd.Series([genes_by_node[node] for node in nodes.categories], dtype=object)
        if own_genes.map(len).eq(1).all():
            edges = edges.assign(**{end: own_genes.str[0].to_numpy(object)[nodes.codes]})
        else:
            edges = edges.assign(**{end: own_genes.to_numpy()[nodes.codes]}).explode(end).dropna(subset=end)
    return edges


def _graphml(source: Source, text: str) -> pd.DataFrame:
    import networkx as nx

    try:
        graph = nx.parse_graphml(text)
    except (nx.NetworkXError, SyntaxError, ValueError, KeyError) as error:
        raise UserError(f"{source.name} is not valid GraphML: {error}.") from None
    if not graph.number_of_edges():
        raise UserError(f"{source.name} holds no edges.")
    labels = _graphml_labels(graph)
    rows = [(labels[start], labels[end], _graphml_weight(fields)) for start, end, fields in graph.edges(data=True)]
    edges = pd.DataFrame(rows, columns=["source", "target", "weight"])
    edges = edges.astype({"source": "category", "target": "category"})
    edges["weight"] = pd.to_numeric(edges["weight"], errors="coerce").astype(float)
    if not np.isfinite(edges["weight"]).all():
        raise UserError(f"{source.name}: an edge's weight is not a number.")
    return edges


def _graphml_labels(graph: Any) -> pd.Series:
    """Each node's name, from the field that holds most known genes. A node without that field keeps its id."""
    fields_by_node = {node: {_GRAPHML_ID: node, **fields} for node, fields in graph.nodes(data=True)}
    nodes = pd.DataFrame.from_dict(fields_by_node, "index")
    candidates = [name for name in (*_GRAPHML_LABELS, _GRAPHML_ID) if name in nodes]
    best = max(candidates, key=lambda name: genes.share_known(nodes[name].dropna().astype(str)))
    return nodes[best].fillna(nodes[_GRAPHML_ID]).astype(str)


def _graphml_weight(fields: dict[str, object]) -> object:
    """Cytoscape puts a namespace before a field's name, as in "stringdb::score"."""
    for name, value in fields.items():
        if WEIGHT_TITLE.fullmatch(name.split("::")[-1]):
            return value
    return 1
