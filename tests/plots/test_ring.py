"""The geometry of graphs, measured here without the layout's own arithmetic."""

import html
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from gnnrai.analysis import networks, pair_findings
from gnnrai.plots import ring, text_size, theme

WORDS = ["APP", "WWW1", "Metal Binding and", "HOMEOSTASIS_OF_MITOCHONDRIAL_IONS", "<b>&", "il", "基因", "a|b"]


def random_graph(seed):
    rng = np.random.default_rng(seed)
    size = [1, 2, 3, 5, 16, 21, 40, 90][seed % 8]
    graph = nx.gnm_random_graph(size, int(rng.integers(size, 3 * size + 1)), seed=seed)
    most_words = [1, 1, 4][seed % 3]
    names = {node: " ".join([*rng.choice(WORDS, rng.integers(most_words)), str(node)]) for node in graph}
    graph = nx.relabel_nodes(graph, names)
    if seed % 5 < 2:
        graph.graph["focus"] = names[0]
        graph.add_edges_from((names[0], name) for name in graph)
    for rank, (*_, edge) in enumerate(graph.edges(data=True), 1):
        edge.update(rank=rank, label=str(rank) if size <= 40 else "")
    return graph


def name_box(place, x):
    """Left, right, top and bottom, for a node of any radius."""
    width = text_size.width(place.name)
    height = theme.LINE_PIXELS * text_size.line_count(place.name)
    if place.side == "top":
        return x - width / 2, x + width / 2, place.y - ring.NAME_GAP - height, place.y - ring.LARGEST_RADIUS
    ends = np.array([ring.LARGEST_RADIUS, ring.NAME_GAP + width]) * (1 if place.side == "right" else -1)
    return *sorted(x + ends), place.y - height / 2, place.y + height / 2


def overlap(a, b):
    return a[0] < b[1] - 1e-6 and b[0] < a[1] - 1e-6 and a[2] < b[3] - 1e-6 and b[2] < a[3] - 1e-6


@pytest.mark.parametrize("seed", range(16))
def test_nothing_is_cut_off_or_covered_at_any_width(seed):
    graph = random_graph(seed)
    layout = ring.ring_of(graph)
    assert set(layout.paths) == {(a, b) for a, b in graph.edges if a != b}
    for node, place in layout.places.items():
        assert "".join(html.unescape(place.name.replace("<br>", "")).split()) == "".join(node.split())

    for pixels in (ring.NARROWEST_PIXELS, 470, 1300):
        stretch = np.array([(pixels / 2 - layout.margin) / layout.half_width, 1])
        centres = np.array([(layout.places[node].x, layout.places[node].y) for node in graph]) * stretch
        names = np.array([name_box(layout.places[node], x) for node, (x, _) in zip(graph, centres, strict=True)])
        boxes = [*names, *(centres.repeat(2, axis=1) + ring.LARGEST_RADIUS * np.array([-1, 1, -1, 1]))]
        for edge, step in layout.label_steps.items():
            half_size = np.array([text_size.width(graph.edges[edge]["label"]), theme.LINE_PIXELS]) / 2
            boxes.append((layout.paths[edge][step] * stretch).repeat(2) + half_size.repeat(2) * [-1, 1, -1, 1])
        boxes = np.array(boxes)
        assert not any(overlap(a, b) for a, b in combinations(boxes.tolist(), 2))
        assert np.abs(boxes[:, :2]).max() <= pixels / 2
        assert 0 <= boxes[:, 2:].min() <= boxes[:, 2:].max() <= layout.height + 1e-6

        for edge, path in layout.paths.items():
            is_end = np.isin(list(graph), edge)
            points = np.linspace(path[:-1], path[1:], 400 // len(path)).reshape(-1, 2) * stretch
            assert np.allclose(sorted(centres[is_end].tolist()), sorted((path[[0, -1]] * stretch).tolist()))
            distances = np.linalg.norm(points[:, None] - centres[~is_end], axis=2)
            assert (distances > ring.LARGEST_RADIUS + ring.THICKEST_LINE / 2).all()
            x, y = points.T[..., None]
            assert not ((names[:, 0] < x) & (x < names[:, 1]) & (names[:, 2] < y) & (y < names[:, 3])).any()


def test_the_leading_pairs_of_sixteen_sets_all_show_their_rank():
    graph = nx.relabel_nodes(nx.gnm_random_graph(16, 12, seed=0), lambda node: f"Mitochondrial Metabolism {node}")
    for rank, (*_, edge) in enumerate(graph.edges(data=True), 1):
        edge.update(rank=rank, label=str(rank))
    assert len(ring.ring_of(graph).label_steps) == 12


def test_the_finding_counts_only_links_between_top_genes(run):
    graph = networks.biomarker_graph(run, "Synapse", "mrna", top=5)
    leaders = set(run.biomarkers("Synapse", "mrna")["gene"].head(5))
    edges = run.edges("Synapse", "mrna")
    among = edges[edges["source"].isin(leaders) & edges["target"].isin(leaders)]
    linked = {*among["source"], *among["target"]}
    assert pair_findings.linked_leaders(graph).startswith(f"{len(linked) or 'None'} of the top 5 genes")
