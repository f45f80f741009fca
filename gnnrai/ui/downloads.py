"""Download buttons. One that holds sample-level data says so beside it."""

import hashlib
import io
from collections.abc import Callable
from functools import cache, partial
from typing import IO, TYPE_CHECKING, Any

import pandas as pd
import streamlit as st

from gnnrai.csv_text import SAMPLE_LEVEL, file_name, is_sample_level, to_csv
from gnnrai.exports import images

if TYPE_CHECKING:
    from gnnrai.plots.theme import Drawing

_WIDTHS: dict[images.Width, str] = {"single": "One column", "medium": "1.5 columns", "double": "Two columns"}
_FORMATS: dict[images.Format, str] = {"svg": "SVG", "pdf": "PDF", "png": f"PNG, {images.DPI} dpi"}
# The page's own Plotly does the drawing. It loads with the first chart.
_DRAW = """export default async function ({data, setStateValue}) {
    while (!window.Plotly) await new Promise(resolve => setTimeout(resolve, 50));
    const figure = JSON.parse(data), {width, height} = figure.layout;
    setStateValue("svg", await window.Plotly.toImage(figure, {format: "svg", width, height, imageDataOnly: true}));
}"""


def button(
    label: str, content: Callable[[], str | bytes], stem: str, suffix: str, sample_level: bool = False, **options: Any
) -> None:
    """`content` is called only on a click."""
    options = {"key": f"download {stem}{suffix}", "on_click": "ignore", "icon": ":material/download:"} | options
    place = st.container(horizontal=True, vertical_alignment="center") if sample_level else st
    place.download_button(label, content, file_name(stem) + suffix, **options)
    if sample_level:
        place.caption(SAMPLE_LEVEL)


def written(save: Callable[[Any, IO[bytes]], object], subject: object) -> Callable[[], bytes]:
    """The content for `button`, from a function that writes its subject to a file."""

    def content() -> bytes:
        save(subject, file := io.BytesIO())
        return file.getvalue()

    return content


def csv(
    rows: pd.DataFrame, name: str, simulated: bool, label: str = "Download CSV", sample_level: bool = False
) -> None:
    button(label, partial(to_csv, rows, simulated), name, ".csv", sample_level or is_sample_level(rows))


@cache
def _drawer() -> Callable[..., Any]:
    return st.components.v2.component("gnnrai_svg", js=_DRAW)


@st.fragment
def figure_menu(figure: "Drawing") -> None:
    from plotly.io.json import to_json_plotly

    name = figure.title
    menu = st.popover("Save figure", icon=":material/download:", type="tertiary", key=f"menu {name}", on_change="rerun")
    if not menu.open:
        return
    with menu:
        width = st.radio(
            "Width in a journal",
            list(_WIDTHS),
            2,
            lambda width: f"{_WIDTHS[width]}, {images.MILLIMETRES[width]} mm",
            f"width {name}",
        )
        described = to_json_plotly(images.for_print(figure, width))
        key = f"svg {hashlib.sha256(described.encode()).hexdigest()}"
        svg = _drawer()(data=described, key=key, on_svg_change=lambda: None).get("svg")
        with st.container(horizontal=True):
            for form, label in _FORMATS.items():
                button(label, partial(images.convert, svg, width, form), name, f".{form}", disabled=not svg)
        csv(figure.table, f"{name} data", figure.simulated, "Its data as CSV")
