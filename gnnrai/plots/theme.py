"""The one look of all figures. The palette is Okabe and Ito's, which stays distinct with colour blindness."""

import html
from collections.abc import Iterable
from typing import Any

import plotly.graph_objects as go
from plotly.colors import hex_to_rgb

BLUE, ORANGE, GREY, INK = "#0072B2", "#D55E00", "#8C8C8C", "#1F2933"
PALETTE = (BLUE, ORANGE, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
COLOUR_NAMES = dict(
    zip(PALETTE, ("Blue", "Orange", "Green", "Pink", "Amber", "Sky blue", "Black", "Yellow"), strict=True)
)
SEQUENTIAL = ((0, "#F4F8FB"), (1, BLUE))
_AXIS = {
    "gridcolor": "#E9ECEF",
    "zerolinecolor": "#CED4DA",
    "automargin": True,
    "ticklabelstandoff": 4,
    "title": {"standoff": 8, "font": {"size": 13}},
}
_TEMPLATE = go.layout.Template(
    layout={
        "colorway": PALETTE,
        "font": {"family": "Source Sans, Helvetica, Arial, sans-serif", "size": 13, "color": INK},
        "title": {"x": 0, "xref": "container", "pad": {"l": 4}, "font": {"size": 16}},
        "hovermode": "closest",
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
)


def plain(text: object) -> str:
    """Plotly reads tags and TeX in text. Users' text must stay text."""
    return html.escape(str(text), quote=False).replace("$", "&#36;")


def all_plain(texts: Iterable[object]) -> list[str]:
    return [plain(text) for text in texts]


def colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def direction_colours(classes: tuple[str, ...]) -> dict[str, str]:
    directions = [f"{way} in {name}" for name in classes[1:] for way in ("down", "up")]
    return {direction: colour(index) for index, direction in enumerate(directions)}


def faint(shade: str) -> str:
    return f"rgba({', '.join(map(str, hex_to_rgb(shade)))}, 0.15)"


def new_figure(title: str, simulated: bool, x: str = "", y: str = "", height: int = 400, **layout: Any) -> go.Figure:
    """An empty figure with its titles. One of simulated data says so."""
    heading = {"text": plain(title)} | ({"subtitle": {"text": "Simulated data"}} if simulated else {})
    return go.Figure(
        layout=go.Layout(
            template=_TEMPLATE,
            title=heading,
            height=height,
            margin={"l": 10, "r": 20, "t": 80, "b": 10},
            paper_bgcolor="white",
            plot_bgcolor="white",
            xaxis_title=plain(x),
            yaxis_title=plain(y),
        )
    ).update_layout(**layout)


def legend_below(figure: go.Figure) -> go.Figure:
    return figure.update_layout(showlegend=True, legend={"orientation": "h", "yref": "container", "y": 0, "x": 0})
