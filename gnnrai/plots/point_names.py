"""Finding room for the names of points, so that none covers another name or another named point."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gnnrai.plots import text_size, theme

_POINT_RADIUS = 4
_GAP = 3


class _Box(NamedTuple):
    """In pixels: its point, its centre's offset from that, and half its size."""

    x: float
    y: float
    right: float
    up: float
    half_width: float
    half_height: float

    def touches(self, other: "_Box", stretch: float) -> bool:
        """In a plot that is drawn `stretch` times as wide."""
        across = stretch * (self.x - other.x) + self.right - other.right
        down = self.y - other.y + self.up - other.up
        return abs(across) < self.half_width + other.half_width and abs(down) < self.half_height + other.half_height


def placed(layout: dict[str, Any], width: float, height: float, stretches: Sequence[float]) -> list[dict[str, Any]]:
    """The layout's annotations for a plot of this size, which may be drawn wider by any of the `stretches`."""
    annotations = layout.get("annotations", [])
    names = [annotation for annotation in annotations if annotation.get("name") == theme.POINT_NAME]
    kept = [annotation for annotation in annotations if annotation.get("name") != theme.POINT_NAME]
    points = []
    for name in names:
        x = width * _share(name["x"], layout["xaxis"]["range"])
        y = height * _share(name["y"], layout["yaxis"]["range"])
        points.append(_Box(x, y, 0, 0, _POINT_RADIUS, _POINT_RADIUS))
    taken: list[_Box] = []
    for name, point in zip(names, points, strict=True):
        obstacles = [*taken, *(other for other in points if other is not point)]
        for box in _places(point, name["text"]):
            is_inside = box.half_width <= box.x + box.right <= width - box.half_width
            is_inside &= box.half_height <= box.y + box.up <= height
            if is_inside and not any(box.touches(other, stretch) for other in obstacles for stretch in stretches):
                taken.append(box)
                kept.append(name | {"xshift": box.right, "yshift": box.up})
                break
    return kept


def _share(value: float, ends: Sequence[float]) -> float:
    return (value - ends[0]) / (ends[1] - ends[0])


def _places(point: _Box, text: str) -> list[_Box]:
    """Above it, to its right and left, below it, and at its corners."""
    half_width = text_size.width(text) / 2 + _GAP
    half_height = theme.FONT_PIXELS / 2 + 1
    across = half_width + _POINT_RADIUS
    up = half_height + _POINT_RADIUS
    offsets = [(0, up), (across, 0), (-across, 0), (0, -up)]
    offsets += [(side * half_width, level * up) for level in (1, -1) for side in (1, -1)]
    return [_Box(point.x, point.y, right, above, half_width, half_height) for right, above in offsets]
