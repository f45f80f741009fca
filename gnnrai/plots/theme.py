"""The one look of all figures.

The palette is Okabe and Ito's, which stays distinct with colour blindness. Its black and yellow are replaced, since
figures stand on both light and dark pages.
"""

import html
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.colors import hex_to_rgb

BLUE, ORANGE, GREY, INK = "#0072B2", "#D55E00", "#8C8C8C", "#1F2933"
PALETTE = (BLUE, ORANGE, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#8A63D2", "#999933")
COLOUR_NAMES = dict(
    zip(PALETTE, ("Blue", "Orange", "Green", "Pink", "Amber", "Sky blue", "Purple", "Olive"), strict=True)
)
CLEAR = "rgba(0, 0, 0, 0)"
SEQUENTIAL = ((0, "#F4F8FB"), (1, BLUE))
GUIDE = {"dash": "dot", "color": GREY, "width": 1}
"""The line that marks chance, or perfect agreement."""
FONT_PIXELS = 13
"""The size of all text but the title. In print it becomes 5 to 7 points, so no text may be smaller."""
LINE_PIXELS = 17
TITLE_PIXELS = 15
SURROUND_PIXELS = 130
"""What a figure's `height` allows for its title and for what is under the plot."""
NOTE = "note"
POINT_NAME = "point name"
"""These two name the annotations that `fitting` lays out."""
GENES = "genes"
"""The `meta` of a trace whose marks are genes, named in its `customdata`. On a page, a click opens the gene."""
LEGEND_BELOW = {"orientation": "h", "yref": "container", "y": 0, "x": 0}
_SIMULATED = "Simulated data"
_AXIS = {
    "showgrid": False,
    "gridcolor": "rgba(140, 140, 140, 0.18)",
    "zeroline": False,
    "zerolinecolor": "rgba(140, 140, 140, 0.45)",
    "showline": True,
    "linecolor": GREY,
    "ticks": "outside",
    "ticklen": 4,
    "tickcolor": GREY,
    "automargin": True,
    "ticklabelstandoff": 2,
    "ticklabeloverflow": "allow",
    "exponentformat": "none",
    "title": {"standoff": 8, "font": {"size": FONT_PIXELS}},
}
_COLOUR_BAR = {"title": {"font": {"size": FONT_PIXELS}}, "thickness": 12, "outlinewidth": 0}
_TEMPLATE = go.layout.Template(
    data={"heatmap": [{"colorbar": _COLOUR_BAR}]},
    layout={
        "colorway": PALETTE,
        "font": {"family": "Source Sans, Helvetica, Arial, sans-serif", "size": FONT_PIXELS, "color": INK},
        "title": {
            "x": 0,
            "xref": "container",
            "pad": {"l": 4},
            "font": {"size": TITLE_PIXELS},
            "subtitle": {"font": {"size": FONT_PIXELS}},
        },
        "legend": {"title": {"font": {"size": FONT_PIXELS}}},
        "coloraxis": {"colorbar": _COLOUR_BAR},
        "hovermode": "closest",
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    },
)


def plain(text: object) -> str:
    """Plotly reads tags and TeX in text. Users' text must stay text."""
    return html.escape(str(text), quote=False).replace("$", "&#36;")


def all_plain(texts: Iterable[object]) -> list[str]:
    return [plain(text) for text in texts]


def colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def faint(shade: str, opacity: float = 0.15) -> str:
    red, green, blue = hex_to_rgb(shade)
    return f"rgba({red}, {green}, {blue}, {opacity})"


def error_bars(values: pd.Series, low: pd.Series, high: pd.Series, thickness: float) -> dict[str, Any]:
    return {"array": high - values, "arrayminus": values - low, "width": 0, "thickness": thickness}


class Drawing(go.Figure):
    """A Plotly figure with the `table` that it shows, and a `caption` that says how to read it."""

    _table: pd.DataFrame
    _caption: str
    _name: str
    _on_page: tuple[go.Figure, int] | None = None

    @property
    def table(self) -> pd.DataFrame:
        return self._table

    @property
    def caption(self) -> str:
        return self._caption

    def described(self, caption: str) -> "Drawing":
        self._caption = caption
        return self

    def showing(self, table: pd.DataFrame) -> "Drawing":
        self._table = table
        return self

    @property
    def name(self) -> str:
        """What it shows, for naming its files. That is its first title, whatever it is called later."""
        return self._name

    @property
    def title(self) -> str:
        return html.unescape(self.layout.title.text)

    @property
    def simulated(self) -> bool:
        return self.layout.title.subtitle.text == _SIMULATED

    @property
    def notes(self) -> list[str]:
        """The lines of statistics above its plot."""
        texts = [note.text for note in self.layout.annotations if note.name == NOTE]
        return [html.unescape(line) for text in texts for line in text.split("<br>")]

    @property
    def labels(self) -> dict[str, str]:
        """Its `title`, and the `x` and `y` labels of those axes that have one, as `retitled` takes them."""
        axes = {"x": self.layout.xaxis.title.text, "y": self.layout.yaxis.title.text}
        return {"title": self.title} | {axis: html.unescape(text) for axis, text in axes.items() if text}

    def retitled(self, title: str | None = None, x: str | None = None, y: str | None = None) -> "Drawing":
        """A copy with another title or other axis labels. A figure of simulated data still says so.

        Args:
            title, x, y: The new texts. An empty one removes the text, and None keeps it.

        Example:
            >>> gnnrai.plots.roc(run).retitled("", x="1 - specificity")
        """
        copy = Drawing(self)
        copy._table = self._table
        copy._caption = self._caption
        copy._name = self._name
        for owner, text in ((copy.layout, title), (copy.layout.xaxis, x), (copy.layout.yaxis, y)):
            if text is not None:
                owner.title.text = plain(" ".join(text.split()))
        return copy

    def on_page(self) -> tuple[go.Figure, int]:
        """What `fitting.for_page` gives. It is worked out once, since pages are redrawn at every click."""
        from gnnrai.plots import fitting

        if self._on_page is None:
            self._on_page = fitting.for_page(self)
        return self._on_page

    def show(self, *arguments: Any, **options: Any) -> Any:
        return self._for_window().show(*arguments, **options)

    def to_html(self, *arguments: Any, **options: Any) -> str:
        return str(self._for_window().to_html(*arguments, **options))

    def _ipython_display_(self) -> None:
        self._for_window()._ipython_display_()

    def _for_window(self) -> go.Figure:
        from gnnrai.plots import fitting

        return fitting.for_window(self)


def new_figure(
    title: str,
    simulated: bool,
    table: pd.DataFrame,
    caption: str,
    x: str = "",
    y: str = "",
    height: int = 400,
    **layout: Any,
) -> Drawing:
    """An empty figure with its titles. One of simulated data says so."""
    usual = {
        "template": _TEMPLATE,
        "title": {"text": plain(title)} | ({"subtitle": {"text": _SIMULATED}} if simulated else {}),
        "height": height,
        "margin": {"l": 10, "r": 20, "t": 80 if simulated else 56, "b": 10},
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
        "xaxis": {"title": {"text": plain(x)}},
        "yaxis": {"title": {"text": plain(y)}},
    }
    figure = Drawing(layout=usual)
    figure._table = table
    figure._caption = caption
    figure._name = title
    return figure.update_layout(**layout) if layout else figure


def legend_below(figure: Drawing) -> Drawing:
    return figure.update_layout(showlegend=True, legend=LEGEND_BELOW)


def label_rows(figure: Drawing, labels: Sequence[str], guides: bool = True) -> Drawing:
    """Name the rows at y = 0, 1, 2 and so on, from the top down. `guides` are faint lines along them."""
    figure.layout.yaxis.update(
        tickvals=list(range(len(labels))),
        ticktext=all_plain(labels),
        range=[len(labels) - 0.5, -0.5],
        showgrid=guides,
        showline=False,
        ticks="",
        ticklabelstandoff=6,
    )
    return figure


def add_note(figure: Drawing, *lines: str) -> Drawing:
    """Statistics above the plot, where they cover no data."""
    figure.layout.margin.t += LINE_PIXELS * len(lines)
    figure.layout.height += LINE_PIXELS * len(lines)
    place = {"xref": "paper", "yref": "paper", "x": 0, "y": 1, "xanchor": "left", "yanchor": "bottom", "yshift": 4}
    return figure.add_annotation(name=NOTE, text="<br>".join(all_plain(lines)), showarrow=False, align="left", **place)


def name_points(figure: Drawing, x: Iterable[float], y: Iterable[float], names: Iterable[str]) -> Drawing:
    """Write names beside points, the most important first. Both axes need a `range`.

    When the figure is fitted to a width, each name goes where there is room, or is left out.
    """
    for across, up, name in zip(x, y, names, strict=True):
        figure.add_annotation(name=POINT_NAME, x=across, y=up, text=plain(name), showarrow=False, yshift=11)
    return figure


def padded(values: Any, share: float = 0.05) -> list[float]:
    """An axis range that holds the values, with this share of room at each end."""
    low = float(np.nanmin(values))
    high = float(np.nanmax(values))
    room = share * (high - low) or 1
    return [low - room, high + room]


def square(figure: Drawing) -> Drawing:
    """Give a unit the same length on both axes, which must have the same range."""
    figure.update_xaxes(constrain="domain", constraintoward="left")
    return figure.update_yaxes(scaleanchor="x", constrain="domain", constraintoward="top")


def add_diagonal(figure: Drawing, low: float, high: float) -> Drawing:
    """The line of perfect agreement, in a square plot."""
    figure.add_shape(type="line", x0=low, y0=low, x1=high, y1=high, line=GUIDE)
    ends = padded([low, high], 0.02)
    return square(figure.update_xaxes(range=ends).update_yaxes(range=ends))
