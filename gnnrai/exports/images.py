"""Figures as SVG, PDF and PNG at a journal's column width. A browser draws the SVG, and the others come from that."""

import tempfile
import textwrap
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args
from xml.etree import ElementTree

from gnnrai import atomic
from gnnrai.csv_text import to_csv
from gnnrai.errors import UserError, some

if TYPE_CHECKING:
    from gnnrai.plots.theme import Drawing

Width = Literal["single", "medium", "double"]
Format = Literal["svg", "pdf", "png"]
MILLIMETRES: dict[Width, int] = {"single": 89, "medium": 120, "double": 183}
FORMATS: tuple[Format, ...] = get_args(Format)
DPI = 300
_POINTS_PER_MM = 72 / 25.4
_FONT_POINTS = (7, 5)
"""What journals ask for. Text has the first size, unless the figure needs more room."""
_PIXELS_PER_TITLE_LETTER = 8.2
_MOST_PIXELS = 2**26
_SVG = "http://www.w3.org/2000/svg"
_ONE_CHROME = threading.Lock()
PLOTLY_CONFIG = {"showSendToCloud": False, "displaylogo": False}

ElementTree.register_namespace("", _SVG)
ElementTree.register_namespace("xlink", "http://www.w3.org/1999/xlink")


class NoChrome(UserError):
    pass


def for_print(figure: "Drawing", width: Width) -> dict[str, Any]:
    """Plotly's description of the figure, laid out for that width."""
    from gnnrai.plots import theme

    if width not in MILLIMETRES:
        raise UserError(f"The widths are {some(MILLIMETRES)}.")
    drawn, points = figure.to_dict(), MILLIMETRES[width] * _POINTS_PER_MM
    least, most = (points * theme.FONT_PIXELS / size for size in _FONT_POINTS)
    pixels = round(min(max(least, theme.pixels_needed(figure)), most))
    layout, lines = drawn["layout"], textwrap.wrap(figure.title, int(pixels / _PIXELS_PER_TITLE_LETTER))
    more = 21 * (len(lines) - 1)
    layout["title"] |= {"text": "<br>".join(theme.all_plain(lines)), "y": 1, "yanchor": "top", "pad": {"t": 22, "l": 4}}
    layout["margin"]["t"] += more
    layout |= {"width": pixels, "height": layout["height"] + more, "paper_bgcolor": "white"}
    layout["font"] = {"family": "Arial, Helvetica, Liberation Sans, sans-serif"}
    return drawn


def convert(svg: str, width: Width, form: Format) -> bytes:
    """The drawing may come from a visitor's browser, so it may refer to nothing outside itself."""
    root = ElementTree.fromstring(svg if "<!" not in svg else "<refused/>")
    links = (value for element in root.iter() for name, value in element.attrib.items() if name.endswith("href"))
    if root.tag != f"{{{_SVG}}}svg" or not all(link.startswith("data:image/png;base64,") for link in links):
        raise UserError("The figure was not drawn as expected. Reload the page, and try again.")
    across, down = float(root.attrib["width"]), float(root.attrib["height"])
    # The converter takes a unit for a point.
    unit, size = ("mm", MILLIMETRES[width]) if form == "svg" else ("", MILLIMETRES[width] * _POINTS_PER_MM)
    if form == "png" and not 0 < (size * DPI / 72) ** 2 * down / across < _MOST_PIXELS:
        raise UserError("This figure is too tall for a PNG. Take the PDF or the SVG, or draw fewer rows.")
    root.attrib |= {
        "viewBox": f"0 0 {across} {down}",
        "width": f"{size}{unit}",
        "height": f"{size * down / across:.3f}{unit}",
    }
    sized = ElementTree.tostring(root, "unicode")
    if form == "svg":
        return sized.encode()
    import vl_convert

    return vl_convert.svg_to_pdf(sized) if form == "pdf" else vl_convert.svg_to_png(sized, ppi=DPI)


def _draw_in_chrome(figures: Mapping[str, "Drawing"], width: Width) -> dict[str, str]:
    import kaleido

    with tempfile.TemporaryDirectory() as folder, _ONE_CHROME:
        paths, jobs = {name: Path(folder, f"{place}.svg") for place, name in enumerate(figures)}, []
        for name, figure in figures.items():
            drawn = for_print(figure, width)
            size = {side: drawn["layout"][side] for side in ("width", "height")}
            jobs.append({"fig": drawn, "path": paths[name], "opts": {"format": "svg", **size}})
        try:
            kaleido.write_fig_from_object_sync(jobs, kopts={"mathjax": False}, cancel_on_error=True)
            return {name: path.read_text("utf-8") for name, path in paths.items()}
        except Exception as error:  # Kaleido and its browser driver share no base class for "Chrome did not work".
            raise NoChrome(f"images need a working Chrome or Chromium ({type(error).__name__})") from error


def save_figure(figure: "Drawing", path: str | Path, width: Width = "double") -> list[str]:
    """Write a figure as .svg, .pdf, .png or .html, or its data as .csv. Without Chrome, an image becomes HTML."""
    path, notes = Path(path), []
    form: Any = path.suffix.lower()[1:]
    if form not in (*FORMATS, "html", "csv"):
        raise UserError(f"A figure's file must end in .svg, .pdf, .png, .html or .csv, unlike {path.name}.")
    if form in FORMATS:
        try:
            atomic.write(path, convert(_draw_in_chrome({"": figure}, width)[""], width, form))
        except NoChrome as error:
            path, form = path.with_suffix(".html"), "html"
            notes.append(f"The figure was written as {path.name}, because {error}.")
    if form not in FORMATS:
        content = to_csv(figure.table, figure.simulated) if form == "csv" else figure.to_html(config=PLOTLY_CONFIG)
        atomic.write(path, content)
    return notes


def write_figures(figures: Mapping[str, "Drawing"], folder: Path, width: Width) -> list[str]:
    """Each figure in every format, with its data. Returns notes."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, figure in figures.items():
        save_figure(figure, folder / f"{name}.data.csv")
    try:
        drawings = _draw_in_chrome(figures, width)
    except NoChrome as error:
        for name, figure in figures.items():
            figure.write_html(folder / f"{name}.html", include_plotlyjs="directory", config=PLOTLY_CONFIG)
        return [f"Figures were written as HTML, because {error}. The dashboard's own downloads need neither."]
    notes = []
    for name, svg in drawings.items():
        try:
            for form in FORMATS:
                atomic.write(folder / f"{name}.{form}", convert(svg, width, form))
        except UserError as error:
            notes.append(f"{name}: {error}")
    return notes
