import gzip
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import gnnrai
from gnnrai.analysis.gene_sets import own_members
from gnnrai.data.connectors import PathFinder
from gnnrai.exports.command import command as command_of


def edges_of(*pairs):
    return pd.DataFrame([pair.split("-") for pair in pairs], columns=["source", "target"]).assign(weight=1.0)


def connect(edges, seeds, unmeasured=()):
    genes = pd.Index(sorted({*edges["source"], *edges["target"], *seeds} - set(unmeasured)))
    connection = PathFinder(edges, genes).connect(seeds)
    return list(connection.connectors), connection.apart


def test_a_path_is_the_shortest_through_measured_genes():
    edges = edges_of("A-X", "B-X", "A-Y", "Y-Z", "Z-B", "B-C", "C-W")
    assert connect(edges, ["A", "B", "C"]) == (["X"], 0)
    assert connect(edges, ["A", "B", "C"], unmeasured=["X"]) == (["Y", "Z"], 0)
    assert connect(edges, ["A", "B", "C"], unmeasured=["X", "Z"]) == ([], 1)
    assert connect(edges, ["B", "C", "LONE"]) == ([], 1)
    assert connect(edges, ["A"]) == ([], 0)
    assert connect(edges.assign(weight=0.0), ["A", "B"]) == ([], 1)


def test_a_hub_is_taken_only_where_it_is_shorter():
    hub = ["A-HUB", "B-HUB", *(f"HUB-N{number}" for number in range(50))]
    assert connect(edges_of(*hub, "A-X", "X-B"), ["A", "B"]) == (["X"], 0)
    assert connect(edges_of(*hub, "A-X", "X-Y", "Y-B"), ["A", "B"]) == (["HUB"], 0)


@pytest.mark.parametrize("seed", range(5))
def test_the_paths_span_the_seeds_as_cheaply_as_the_whole_network_does(seed):
    graph = nx.relabel_nodes(nx.connected_watts_strogatz_graph(120, 4, 0.2, seed=seed), "G{}".format)
    seeds = list(np.random.default_rng(seed).choice(graph, 12, replace=False))
    connectors, apart = connect(nx.to_pandas_edgelist(graph).assign(weight=1.0), seeds)

    def tree_length(within):
        distances = nx.Graph()
        for a, b in combinations(seeds, 2):
            distances.add_edge(a, b, weight=nx.shortest_path_length(within, a, b))
        return nx.minimum_spanning_tree(distances).size("weight")

    assert apart == 0
    assert tree_length(graph.subgraph([*seeds, *connectors])) == tree_length(graph)
    assert len(connectors) <= tree_length(graph) - (len(seeds) - 1)


def test_a_run_counts_and_marks_its_connectors_and_tests_its_sets_without_them(tiny):
    cohort, _ = tiny
    a, b, c, d, between, *_ = cohort.layers["mrna"].columns
    sets = gnnrai.GeneSets("lists", {"split": [a, b], "whole": [c, d]})
    edges = pd.DataFrame({"source": [a, between, c], "target": [between, b, d], "weight": 1.0})
    choices = {"model": "linear", "gene_sets": sets, "folds": 2, "connect_genes": True}
    run = gnnrai.train(cohort, network=gnnrai.Network("links", edges), **choices)
    assert run.biomarkers("split").set_index("gene")["connector"].to_dict() == {a: False, b: False, between: True}
    assert list(run.biomarkers().query("connector")["gene"]) == [between]
    assert len(run.edges("split", "mrna")) == 2
    assert own_members(run, "mrna")["split"] == [a, b]
    assert "added 1 connector to the sets' 4 genes" in " ".join(run.manifest.notes)
    assert "added 1 connector gene." in gnnrai.methods(run).paragraph
    assert " --connect-genes" in command_of(run)
    with pytest.raises(gnnrai.UserError, match="a stored network"):
        gnnrai.train(cohort, network="correlation", **choices)


def test_string_is_read_from_its_two_files_and_a_damaged_one_is_not_kept(tmp_path, home):
    ids = [f"9606.ENSP0000000000{number}" for number in range(4)]
    scores = {(0, 1): 990, (1, 2): 450, (2, 3): 150}
    links = ["protein1 protein2 combined_score"]
    for (first, second), score in scores.items():
        links += [f"{ids[first]} {ids[second]} {score}", f"{ids[second]} {ids[first]} {score}"]
    info = ["#string_protein_id\tpreferred_name\tprotein_size\tannotation"]
    for protein, gene in zip(ids, ["APP", "BACE1", "SEPT2", "MAPT"], strict=True):
        info.append(f'{protein}\t{gene}\t100\tA protein; it has a 5\' end, and a "name".')
    mirror = tmp_path / "mirror" / "string-12"
    mirror.mkdir(parents=True)
    (mirror / "9606.protein.info.v12.0.txt.gz").write_bytes(gzip.compress("\n".join(info).encode()))
    packed = gzip.compress("\n".join(links).encode())

    (mirror / "9606.protein.physical.links.v12.0.txt.gz").write_bytes(packed[:-12])
    with pytest.raises(gnnrai.UserError):
        gnnrai.fetch("string-12")
    (mirror / "9606.protein.physical.links.v12.0.txt.gz").write_bytes(packed)
    edges = gnnrai.load_prior(gnnrai.Network, "string-12").edges
    assert edges.to_numpy().tolist() == [["APP", "BACE1", 0.99], ["BACE1", "SEPTIN2", 0.45]]
