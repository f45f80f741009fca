"""Laying a figure out for a width. Plotly breaks no lines, and never makes a figure taller to fit its text."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import plotly.graph_objects as go

from gnnrai.plots import point_names, text_size, theme
from gnnrai.plots.text_size import line_count, wrapped
from gnnrai.plots.theme import LINE_PIXELS, Drawing

Description = dict[str, Any]
"""A figure, or a part of one, as Plotly's dictionaries describe it."""

PHONE_PIXELS = 356
_WIDEST_ON_PAGES = 600
_WINDOW_PIXELS = 600
_TITLE_LINE = 20
_NARROWEST_PLOT = 130
_ROOMY_PLOT = 260
_LARGEST_SQUARE = 520
_FLATTEST = 0.45
"""A plot's least height in print, as a share of its width."""
_MANY_ROWS = 12
_NUMBERS_AXIS = 55
"""The width of an axis of numbers with its label, or its height."""
_TICK_PIXELS = 35
"""The least room for a number on an axis. Plotly rounds its step up, so more room can leave a single number."""
_LEGEND_KEY = 50
_LEGEND_ROW = 20


def pixels_needed(figure: Drawing) -> float:
    """The width at which its row labels fit on one line beside the data, or that it asks for in its `meta`."""
    drawn = _described(figure)
    beside = _widest(_row_labels(figure)) + _right_labels(drawn["layout"]) + _colour_bar_width(drawn)
    return figure.layout.meta or _ROOMY_PLOT + beside


def for_page(figure: Drawing) -> tuple[go.Figure, int]:
    """Without its title and notes, for any width from a phone's up. Returns it, and the least width that it needs."""
    labels = _row_labels(figure)
    widest = _widest(labels)
    needed = _ROOMY_PLOT + widest / 2.5
    if len(labels) > _MANY_ROWS and widest < _ROOMY_PLOT and "yaxis2" not in figure.layout:
        # One wrapped label would make all these rows taller.
        needed = _NARROWEST_PLOT + 55 + widest + _colour_bar_width(_described(figure))
    pixels = round(min(max(PHONE_PIXELS, figure.layout.meta or needed), _WIDEST_ON_PAGES))
    return _stretchable(fitted(figure, pixels, headed=False, stretches=(1, 1.2, 1.5, 2, 3, 4.5))), pixels


def for_window(figure: Drawing) -> go.Figure:
    """For a browser's window, a notebook or a report."""
    return _stretchable(fitted(figure, _WINDOW_PIXELS, stretches=(1, 1.3, 1.7, 2.3, 3)))


def _stretchable(drawn: Description) -> go.Figure:
    del drawn["layout"]["width"]
    # It was checked when it was made, and checking takes longer than drawing.
    return go.Figure(drawn, _validate=False)


def _described(figure: Drawing) -> Description:
    """A copy in which, unlike that of `to_dict`, arrays are not encoded."""
    return {"data": [trace.to_plotly_json() for trace in figure.data], "layout": figure.layout.to_plotly_json()}


def _row_labels(figure: Drawing) -> Sequence[str]:
    axis = figure.layout.yaxis.to_plotly_json()
    return list(axis.get("ticktext", axis.get("categoryarray", ())))


def fitted(figure: Drawing, pixels: int, headed: bool = True, stretches: Sequence[float] = (1,)) -> Description:
    """Plotly's description of the figure for that width, with its text wrapped and the height that it needs.

    Unless `headed`, the title and notes are left out. `stretches` are factors by which it may be drawn wider.
    """
    drawn = _described(figure)
    layout = drawn["layout"]
    layout["width"] = pixels
    notes = [note for note in layout.get("annotations", ()) if note.get("name") == theme.NOTE]
    plot_height = (
        layout["height"] - theme.SURROUND_PIXELS - LINE_PIXELS * sum(line_count(note["text"]) for note in notes)
    )
    if not headed:
        layout["annotations"] = [other for other in layout.get("annotations", ()) if other not in notes]
        notes = []
    is_fixed = len(stretches) == 1
    is_square = layout["yaxis"].get("scaleanchor") == "x" and layout["xaxis"].get("visible", True)

    if _right_labels(layout) and pixels < _NARROWEST_PLOT + 40 + 2.5 * _right_labels(layout):
        layout["yaxis2"]["ticktext"] = [text.replace(" (", "<br>(") for text in layout["yaxis2"]["ticktext"]]
    right = layout["margin"]["r"] + _right_labels(layout) + _colour_bar_width(drawn)
    left = layout["margin"]["l"] + _fit_rows(drawn, pixels - right)
    plot_width = pixels - left - right
    if is_square:
        plot_width = min(plot_width, _LARGEST_SQUARE)
    if is_fixed and is_square:
        plot_height = plot_width
    elif is_fixed and "ticktext" not in layout["yaxis"]:
        plot_height = max(plot_height, _FLATTEST * plot_width)
    plot_height = max(plot_height, _rows_height(layout["yaxis"]), _rows_height(layout.get("yaxis2", {})))

    bottom = layout["margin"]["b"] + _fit_columns(drawn, plot_width)
    centre = left + plot_width / 2
    bottom += LINE_PIXELS * _wrap_axis_title(layout["xaxis"], 2 * min(centre, pixels - centre) - 20)
    if layout["yaxis"].get("domain", (0, 1))[0] > 0:
        # The axis stands above a table, within the plot's own height.
        bottom = layout["margin"]["b"]
    y_length = min(plot_width, plot_height) if is_square else plot_height * _span(layout["yaxis"].get("domain", (0, 1)))
    y_lines = _wrap_axis_title(layout["yaxis"], y_length - 10)
    plot_width -= LINE_PIXELS * max(0, y_lines - 1)
    spare = pixels - left - plot_width if is_square and is_fixed else 0
    bottom += _fit_legend(drawn, left, pixels - left - right, spare)

    top = _fit_title(layout, pixels, headed)
    for note in notes:
        note["text"] = wrapped(note["text"], pixels - left - 24)
        top += LINE_PIXELS * line_count(note["text"])
    layout["margin"]["t"] = top
    layout["height"] = round(top + plot_height + bottom)
    layout["title"] |= {"y": 1 - _TITLE_LINE / layout["height"], "yanchor": "bottom"}
    if is_square:
        side = min(plot_width, plot_height)
        point_names.arrange(figure, layout, side, side, [(1, 1), (plot_height / side, plot_height / side)])
    else:
        point_names.arrange(figure, layout, plot_width, plot_height, [(stretch, 1) for stretch in stretches])
    return drawn


def _widest(texts: Sequence[str]) -> float:
    return max((text_size.width(str(text)) for text in texts), default=0)


def _span(ends: Sequence[float]) -> float:
    return abs(ends[1] - ends[0])


def _right_labels(layout: Description) -> float:
    axis = layout.get("yaxis2", {})
    return _widest(axis.get("ticktext", ())) if axis.get("side") == "right" else 0


def _colour_bar_width(drawn: Description) -> float:
    shown = [trace.get("showscale", trace["type"] == "heatmap") for trace in drawn["data"]]
    shown += [trace.get("marker", {}).get("showscale") for trace in drawn["data"]]
    return 70 if any(shown) or "coloraxis" in drawn["layout"] else 0


def _name_ticks(drawn: Description, letter: str) -> None:
    """Give an axis of categories its labels as `ticktext`, which can be changed without moving the data."""
    axis = drawn["layout"][f"{letter}axis"]
    if axis.get("type") != "category" or "ticktext" in axis:
        return
    names = list(axis.get("categoryarray", ()))
    for trace in drawn["data"]:
        names += list(trace.get(letter, [trace["name"]] if trace["type"] == "box" else ()))
    names = list(dict.fromkeys(names))
    if all(isinstance(name, str) for name in names):
        axis |= {"tickmode": "array", "tickvals": list(range(len(names))), "ticktext": names}


def _fit_rows(drawn: Description, pixels: float) -> float:
    """Wraps the row labels, which share these pixels with the plot. Returns the width of the vertical axis."""
    axis = drawn["layout"]["yaxis"]
    if not axis.get("visible", True):
        return 0
    _name_ticks(drawn, "y")
    if "ticktext" not in axis:
        return max(_NUMBERS_AXIS, _widest(drawn["layout"].get("yaxis2", {}).get("ticktext", ())) + 20)
    title = LINE_PIXELS + 8 if axis.get("title", {}).get("text") else 0
    room = max(80, pixels - title - 20 - max(_NARROWEST_PLOT, 0.35 * pixels))
    axis["ticktext"] = [wrapped(str(label), room) for label in axis["ticktext"]]
    return _widest(axis["ticktext"]) + title + 8


def _rows_height(axis: Description) -> float:
    """The height at which no row label touches its neighbour."""
    rows = sorted(zip(axis.get("tickvals", ()), axis.get("ticktext", ()), strict=False))
    if not rows or axis.get("type") == "log":
        return 0
    units = _span(axis["range"]) if "range" in axis else rows[-1][0] + rows[0][0] + 1
    per_unit = LINE_PIXELS * max(line_count(rows[0][1]), line_count(rows[-1][1])) * len(rows) / units
    for (place, label), (next_place, next_label) in pairwise(rows):
        lines = (line_count(label) + line_count(next_label)) / 2
        gap = 4 if lines > 1 else -1
        per_unit = max(per_unit, (LINE_PIXELS * lines + gap) / (next_place - place))
    return per_unit * units / _span(axis.get("domain", (0, 1)))


def _fit_columns(drawn: Description, plot_width: float) -> float:
    """Wraps the names under the plot or, where there is no room, stands them upright. Returns the axis's height."""
    axis = drawn["layout"]["xaxis"]
    if not axis.get("visible", True):
        return 0
    _name_ticks(drawn, "x")
    if axis.get("type") != "category" or not len(axis.get("ticktext", ())):
        axis.setdefault("tickangle", 0)
        if "tickvals" not in axis:
            axis.setdefault("nticks", max(4, min(10, int(plot_width / _TICK_PIXELS))))
        return 30
    column = plot_width / len(axis["ticktext"])
    longest_word = _widest([word for label in axis["ticktext"] for word in label.split()])
    if column - 8 >= min(longest_word, 80):
        axis |= {"tickangle": 0, "ticktext": [wrapped(label, column - 8) for label in axis["ticktext"]]}
        return 13 + LINE_PIXELS * max(map(line_count, axis["ticktext"]))
    lines = max(1, int((column - 4) // LINE_PIXELS))
    length = max(140, 1.4 * _widest(axis["ticktext"]) / lines)
    axis |= {"tickangle": -90, "ticktext": [wrapped(label, length) for label in axis["ticktext"]]}
    return 16 + _widest(axis["ticktext"])


def _wrap_axis_title(axis: Description, pixels: float) -> int:
    """Returns its number of lines."""
    title = axis.get("title", {})
    if not title.get("text") or not axis.get("visible", True):
        return 0
    title["text"] = wrapped(title["text"], max(pixels, 100))
    return line_count(title["text"])


def _fit_legend(drawn: Description, left: float, below: float, beside: float) -> float:
    """Wraps its entries under the plot, or moves it beside a square one. Returns the height that it adds.

    These are the pixels to the left of the plot, below it and beside it.
    """
    layout = drawn["layout"]
    entries = [trace for trace in drawn["data"] if trace.get("name") and trace.get("showlegend", True)]
    if not entries or not layout.get("showlegend", len(entries) > 1):
        return 0
    is_beside = beside > 280
    room = beside - 20 if is_beside else layout["width"] - 10
    for trace in entries:
        if text_size.width(trace["name"]) > room - _LEGEND_KEY:
            trace["name"] = wrapped(trace["name"].replace(": ", ":<br>", 1), room - _LEGEND_KEY)
    if is_beside:
        layout["margin"]["r"] = beside
        layout["legend"] = {"x": 1, "xanchor": "left", "y": 0, "yanchor": "bottom", "tracegroupgap": 0}
        return 0
    layout["legend"] = layout.get("legend", {}) | theme.LEGEND_BELOW | {"maxheight": 1, "tracegroupgap": 0}
    heading = layout["legend"].get("title", {})
    if heading.get("text"):
        heading |= {"text": wrapped(heading["text"], below), "side": "top"}
    names = [trace["name"] for trace in entries]
    if _widest(names) + _LEGEND_KEY > layout["width"] - left - 10:
        layout["legend"] |= {"xref": "container", "x": 0}
    fits_one_row = sum(text_size.width(name) + _LEGEND_KEY for name in names) < below
    columns = len(names) if fits_one_row else max(1, int(below // (_widest(names) + _LEGEND_KEY)))
    rows = [names[row * columns : (row + 1) * columns] for row in range(math.ceil(len(names) / columns))]
    lines = line_count(heading.get("text", "")) + sum(max(map(line_count, row)) for row in rows)
    return 10 + _LEGEND_ROW * lines


def _fit_title(layout: Description, pixels: float, headed: bool) -> float:
    """Returns the room above the plot. Without a title, the mark of simulated data takes its place."""
    title = layout["title"]
    if not headed or not title["text"]:
        title["text"] = title.pop("subtitle", {}).get("text", "")
        title["font"] = {"size": theme.FONT_PIXELS}
    title["text"] = wrapped(title["text"], pixels - 12, theme.TITLE_PIXELS)
    lines = line_count(title["text"]) + ("subtitle" in title)
    return 18 + _TITLE_LINE * lines if lines else 12
