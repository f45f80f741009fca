"""A layout of a graph in which no name covers anything, and no edge runs through a node.

The nodes stand on the left and right of a ring, each in a row of its own, with their names outside it. Edges stay
inside. Places are in pixels, with x = 0 at the centre and y growing downwards.

The ring is laid out as narrow as it is ever drawn. Text and nodes have the same size at any width, so stretching the
ring sideways only moves things further apart.
"""

from dataclasses import dataclass
from typing import Literal

import networkx as nx
import numpy as np
from scipy.interpolate import BPoly

from gnnrai.plots import text_size, theme

NARROWEST_PIXELS = 320
LARGEST_RADIUS = 9
THICKEST_LINE = 5
NAME_GAP = 13
"""From a node's centre to its name."""
_WIDEST_NAME = 92
_ROW_GAP = 6
_ROOMY_ROW = 48
_ROOMY_HEIGHT = 400
_WIDTH_AT_THE_ENDS = 0.45
"""The ring's width at its top and bottom, as a share of that at its middle."""
_SHALLOWEST_BEND = 18
_CLEARANCE = LARGEST_RADIUS + THICKEST_LINE / 2 + 0.5
_USUAL_STRETCH = 4
_MOST_LABELS = 30
_STEPS = np.linspace(0, 1, 33)

Edge = tuple[str, str]


@dataclass(frozen=True)
class Place:
    """A node's centre, its name broken into lines in Plotly's markup, and the side on which that stands."""

    x: float
    y: float
    name: str
    side: Literal["left", "right", "top"]


@dataclass(frozen=True)
class Ring:
    """`margin` is the room for names on each side. A path is an array of points, one of which may hold a label."""

    half_width: float
    height: float
    margin: float
    places: dict[str, Place]
    paths: dict[Edge, np.ndarray]
    label_steps: dict[Edge, int]


def ring_of(graph: nx.Graph) -> Ring:
    """The nodes go down the left side and up the right, in their order. A graph's `focus` stands alone on top."""
    focus = graph.graph.get("focus")
    names = {node: text_size.wrapped(theme.plain(node), _WIDEST_NAME) for node in graph}
    around = [node for node in graph if node != focus]
    margin = NAME_GAP + 3 + max((text_size.width(names[node]) for node in around), default=0)
    half_width = NARROWEST_PIXELS / 2 - margin

    places = {}
    top = 0.0
    if focus in graph:
        top = NAME_GAP + _row_height(names[focus])
        places[focus] = Place(0, top, names[focus], "top")
        top += 2 * LARGEST_RADIUS
    middle = (len(around) + 1) // 2
    sides: dict[Literal["left", "right"], list[str]] = {"left": around[:middle], "right": around[middle:][::-1]}
    rows = {side: np.array([_row_height(names[node]) for node in nodes]) for side, nodes in sides.items()}
    height = max(min(_ROOMY_ROW * middle, _ROOMY_HEIGHT), *(heights.sum() for heights in rows.values()))
    for side, nodes in sides.items():
        shares = (rows[side].cumsum() - rows[side] / 2) / rows[side].sum()
        for node, share in zip(nodes, shares, strict=True):
            x = half_width * np.sqrt(1 - (1 - _WIDTH_AT_THE_ENDS**2) * (2 * share - 1) ** 2)
            places[node] = Place(-x if side == "left" else x, top + share * height, names[node], side)

    paths = {(a, b): _path(a, b, places, half_width, height) for a, b in graph.edges if a != b}
    return Ring(half_width, top + height, margin, places, paths, _label_steps(graph, places, paths))


def _row_height(name: str) -> float:
    return theme.LINE_PIXELS * text_size.line_count(name) + _ROW_GAP


def _path(a: str, b: str, places: dict[str, Place], half_width: float, height: float) -> np.ndarray:
    """A Bézier curve that passes no other node.

    Its control points go from one node along its row into the ring, and back out along the other's row. No node lies on
    that route, and the more often the two corners are repeated, the closer the curve keeps to it.
    """
    start = places[a]
    end = places[b]
    bend = 0.0
    if start.side == end.side:
        nearest = min(abs(start.x), abs(end.x))
        depth = _SHALLOWEST_BEND + half_width * abs(start.y - end.y) / height
        bend = np.sign(start.x) * max(0, nearest - depth)
    corners = [(bend, start.y), (bend, end.y)]
    others = np.array([(place.x, place.y) for node, place in places.items() if node not in (a, b)]).reshape(-1, 2)
    for repeats in (1, 2, 4, 8):
        controls = np.array([(start.x, start.y), *np.repeat(corners, repeats, axis=0), (end.x, end.y)])
        path = BPoly(controls[:, None], [0, 1])(_STEPS)
        if (_distances(others, path) >= _CLEARANCE).all():
            return path
    return np.array([(start.x, start.y), *corners, (end.x, end.y)])


def _distances(points: np.ndarray, path: np.ndarray) -> np.ndarray:
    """From each point to the nearest of the path's straight pieces."""
    pieces = np.diff(path, axis=0)
    offsets = points[:, None] - path[:-1]
    shares = (offsets * pieces).sum(axis=2) / (pieces**2).sum(axis=1).clip(1e-9)
    return np.linalg.norm(offsets - shares.clip(0, 1)[..., None] * pieces, axis=2).min(axis=1)


def _label_steps(graph: nx.Graph, places: dict[str, Place], paths: dict[Edge, np.ndarray]) -> dict[Edge, int]:
    """Each label goes where its edge is furthest from the others, the best rank first. One with no room is left out."""
    labels = {edge: graph.edges[edge]["label"] for edge in paths if graph.edges[edge]["label"]}
    taken: list[tuple[float, ...]] = [(place.x, place.y, LARGEST_RADIUS) for place in places.values()]
    stretch = np.array([_USUAL_STRETCH, 1])
    steps = {}
    for edge in sorted(labels, key=lambda edge: graph.edges[edge].get("rank", 0))[:_MOST_LABELS]:
        half_width = text_size.width(labels[edge]) / 2 + 2
        x, y, half_widths = np.array(taken).T
        candidates = paths[edge]
        is_beside = np.abs(candidates[:, :1] - x) >= half_width + half_widths
        is_above_or_below = np.abs(candidates[:, 1:] - y) > theme.LINE_PIXELS + 1
        free = np.flatnonzero((is_beside | is_above_or_below).all(axis=1))
        if not len(free):
            continue
        room = np.full(len(free), float(theme.LINE_PIXELS))
        for other, path in paths.items():
            if other != edge:
                room = np.minimum(room, _distances(candidates[free] * stretch, path * stretch))
        roomiest = free[room == room.max()]
        steps[edge] = int(roomiest[len(roomiest) // 2])
        taken.append((*candidates[steps[edge]], half_width))
    return steps
