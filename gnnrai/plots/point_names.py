"""Finding room for the names of points. None covers another, and each has a line to its point if that is in doubt."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gnnrai.plots import text_size, theme
from gnnrai.plots.theme import Drawing

Stretch = tuple[float, float]
"""By what factors a plot is wider and taller."""

_POINT_RADIUS = 4
_HALF_HEIGHT = theme.FONT_PIXELS / 2 + 1
_REACHES = (6, 16, 28, 45, 65, 90, 120)
"""The gaps between a point and its name that are tried, in pixels."""
_ANGLES = np.radians([90, 0, 180, 45, 135, 20, 160, -20, 200, -45, 225, 270])
_MOST_COVERED = 2
_COST_OF_COVERING = 30
"""A name moves this many pixels further off to leave one more point in view."""


class _Place(NamedTuple):
    """In pixels: a point, the offset of its name's centre from it, the name's half width, and the gap between them."""

    point: np.ndarray
    offset: np.ndarray
    half_width: float
    reach: float

    def covers(self, points: np.ndarray, margin: Sequence[float]) -> np.ndarray:
        distances = np.abs(points - self.point - self.offset)
        return (distances < np.add([self.half_width, _HALF_HEIGHT], margin)).all(axis=-1)

    def leader(self) -> np.ndarray:
        """Points along the line from the point to the name."""
        return self.point + np.linspace(0.1, 0.9, 12)[:, None] * self.offset

    def clashes(self, other: "_Place") -> bool:
        touches = self.covers(other.point + other.offset, [other.half_width, _HALF_HEIGHT])
        return bool(touches or self.covers(other.leader(), [0, 0]).any() or other.covers(self.leader(), [0, 0]).any())

    def stretched(self, factors: Stretch) -> "_Place":
        return self._replace(point=self.point * factors)


def arrange(figure: Drawing, layout: dict[str, Any], width: float, height: float, stretches: Sequence[Stretch]) -> None:
    """Move the layout's names for a plot of this size, which may be drawn larger by any of the `stretches`."""
    annotations = layout.get("annotations", [])
    names = [annotation for annotation in annotations if annotation.get("name") == theme.POINT_NAME]
    layout["annotations"] = [annotation for annotation in annotations if annotation.get("name") != theme.POINT_NAME]
    if not names:
        return
    low, high = np.array([layout["xaxis"]["range"], layout["yaxis"]["range"]]).T
    size = np.array([width, height])
    marks = [np.column_stack([trace.x, trace.y]) for trace in figure.select_traces({"mode": "markers"})]
    crowd = size * (np.vstack([np.empty((0, 2)), *marks]).astype(float) - low) / (high - low)
    named = size * (np.array([[name["x"], name["y"]] for name in names]) - low) / (high - low)

    taken: list[_Place] = []
    for name, point in zip(names, named, strict=True):
        for place in _places(point, name["text"], crowd, size):
            hides_a_named_point = place.covers(named, [2, 2]).any()
            if not hides_a_named_point and not _clashes(place, taken, stretches):
                taken.append(place)
                _write(layout, name, place, crowd)
                break


def _places(point: np.ndarray, text: str, crowd: np.ndarray, size: np.ndarray) -> list[_Place]:
    """The places within the plot that cover few points, the best first."""
    half_size = np.array([text_size.width(text) / 2 + 2, _HALF_HEIGHT])
    near = crowd[(np.abs(crowd - point) < _REACHES[-1] + 2 * half_size).all(axis=1)]
    places = []
    for reach in _REACHES:
        for direction in np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]):
            offset = reach * direction + half_size * np.clip(2 * direction, -1, 1)
            if (half_size <= point + offset).all() and (point + offset <= size - half_size).all():
                places.append(_Place(point, offset, half_size[0], reach))
    covered = np.array([place.covers(near, [2, 2]).sum() for place in places])
    costs = _COST_OF_COVERING * covered + [place.reach for place in places]
    return [places[index] for index in np.argsort(costs, kind="stable") if covered[index] <= _MOST_COVERED]


def _clashes(place: _Place, taken: Sequence[_Place], stretches: Sequence[Stretch]) -> bool:
    return any(place.stretched(factor).clashes(other.stretched(factor)) for other in taken for factor in stretches)


def _write(layout: dict[str, Any], name: dict[str, Any], place: _Place, crowd: np.ndarray) -> None:
    right, up = place.offset.tolist()
    layout["annotations"].append(name | {"xshift": right, "yshift": up})
    is_alone = place.covers(crowd, [2 * _POINT_RADIUS, 2 * _POINT_RADIUS]).sum() <= 1
    if place.reach == _REACHES[0] and is_alone:
        return
    half_size = np.array([place.half_width, _HALF_HEIGHT])
    x, y = np.clip(0, place.offset - half_size, place.offset + half_size).tolist()
    leader = {"type": "line", "x0": 0, "y0": 0, "x1": x, "y1": y, "line": {"color": theme.GREY, "width": 0.8}}
    anchors = {"xsizemode": "pixel", "ysizemode": "pixel", "xanchor": name["x"], "yanchor": name["y"]}
    layout.setdefault("shapes", []).append(leader | anchors)
