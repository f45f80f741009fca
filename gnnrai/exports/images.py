"""Figures as SVG, PDF and PNG at a journal's column width. The SVG is drawn first, and the others come from it."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args
from xml.etree import ElementTree

from gnnrai import atomic
from gnnrai.csv_text import to_csv
from gnnrai.errors import UserError, some
from gnnrai.exports import drawing

if TYPE_CHECKING:
    from gnnrai.plots.theme import Drawing

Width = Literal["single", "medium", "double"]
Format = Literal["svg", "pdf", "png"]
MILLIMETRES: dict[Width, int] = {"single": 89, "medium": 120, "double": 183}
FORMATS: tuple[Format, ...] = get_args(Format)
DPI = 300
_PAGE_MILLIMETRES = 247
_POINTS_PER_INCH = 72
_POINTS_PER_MM = _POINTS_PER_INCH / 25.4
_USUAL_FONT_POINTS = 7
_SMALLEST_FONT_POINTS = 5
"""Journals ask for these. Text has the usual size, unless the figure needs more room."""
_MOST_PIXELS = 2**26
_SVG = "http://www.w3.org/2000/svg"
PLOTLY_CONFIG = {"showSendToCloud": False, "displaylogo": False}

ElementTree.register_namespace("", _SVG)


def for_print(figure: "Drawing", width: Width) -> dict[str, Any]:
    """Plotly's description of the figure, laid out for that width."""
    from gnnrai.plots import fitting, theme

    if width not in MILLIMETRES:
        raise UserError(f"The widths are {some(MILLIMETRES)}.")
    points = MILLIMETRES[width] * _POINTS_PER_MM
    # The more pixels are squeezed into the width, the smaller the text is on paper.
    fewest_pixels = points * theme.FONT_PIXELS / _USUAL_FONT_POINTS
    most_pixels = points * theme.FONT_PIXELS / _SMALLEST_FONT_POINTS
    pixels = round(min(max(fewest_pixels, fitting.pixels_needed(figure)), most_pixels))
    drawn = fitting.fitted(figure, pixels)
    drawn["layout"]["paper_bgcolor"] = "white"
    drawn["layout"]["font"] = {"family": drawing.FONT_FAMILY}
    for trace in drawn["data"]:
        # WebGL keeps a page quick, but it draws no SVG.
        if trace["type"] == "scattergl":
            trace["type"] = "scatter"
    return drawn


def image(figure: "Drawing", width: Width, form: Format) -> bytes:
    """The figure as a file of that width and format."""
    return _converted(drawing.svg(for_print(figure, width)), width, form)


def size_notes(figure: "Drawing", width: Width) -> list[str]:
    """Says if the figure, at this width, is too tall for a page."""
    layout = for_print(figure, width)["layout"]
    height = MILLIMETRES[width] * layout["height"] / layout["width"]
    if height <= _PAGE_MILLIMETRES:
        return []
    return [f"At this width the figure is {height:.0f} mm tall. A journal's page holds about {_PAGE_MILLIMETRES} mm."]


def _converted(svg: str, width: Width, form: Format) -> bytes:
    """An SVG drawing as a file of that format and width."""
    root = ElementTree.fromstring(svg)
    across = float(root.attrib["width"])
    down = float(root.attrib["height"])
    if form == "svg":
        unit = "mm"
        size: float = MILLIMETRES[width]
    else:
        # The converter takes a length without a unit for points.
        unit = ""
        size = MILLIMETRES[width] * _POINTS_PER_MM
    if form == "png":
        pixels_across = size * DPI / _POINTS_PER_INCH
        pixels = pixels_across**2 * down / across
        if not 0 < pixels < _MOST_PIXELS:
            raise UserError("This figure is too tall for a PNG. Take the PDF or the SVG, or draw fewer rows.")
    root.set("viewBox", f"0 0 {across} {down}")
    root.set("width", f"{size}{unit}")
    root.set("height", f"{size * down / across:.3f}{unit}")
    sized = ElementTree.tostring(root, "unicode")
    if form == "svg":
        return sized.encode()
    import vl_convert

    return vl_convert.svg_to_pdf(sized) if form == "pdf" else vl_convert.svg_to_png(sized, ppi=DPI)


def save_figure(figure: "Drawing", path: str | Path, width: Width = "double") -> list[str]:
    """Write a figure to a file.

    Args:
        figure: A figure from `gnnrai.plots`.
        path: It ends in .svg, .pdf, .png or .html for the figure, or in .csv for its data.
        width: An image's width in a journal: "single" (89 mm), "medium" (120 mm) or "double" (183 mm).

    Returns:
        Notes for the user, such as that the figure is taller than a journal's page.

    Example:
        >>> gnnrai.save_figure(gnnrai.plots.roc(run), "roc.pdf", "single")
    """
    path = Path(path)
    form: Any = path.suffix.lower().removeprefix(".")
    if form == "csv":
        atomic.write(path, to_csv(figure.table, figure.simulated))
    elif form == "html":
        from gnnrai.plots import fitting

        atomic.write(path, fitting.for_window(figure).to_html(config=PLOTLY_CONFIG))
    elif form in FORMATS:
        atomic.write(path, image(figure, width, form))
        return size_notes(figure, width)
    else:
        raise UserError(f"A figure's file must end in .svg, .pdf, .png, .html or .csv, unlike {path.name}.")
    return []


def write_figures(figures: Mapping[str, "Drawing"], folder: Path, width: Width) -> list[str]:
    """Each figure in every format, with its data, and one file that says what they show. Returns notes."""
    folder.mkdir(parents=True, exist_ok=True)
    captions = [f"{name}: {figure.name}\n{figure.caption}\n" for name, figure in figures.items()]
    atomic.write(folder / "captions.txt", "\n".join(captions))
    notes = []
    for name, figure in figures.items():
        save_figure(figure, folder / f"{name}.data.csv")
        svg = drawing.svg(for_print(figure, width))
        try:
            for form in FORMATS:
                atomic.write(folder / f"{name}.{form}", _converted(svg, width, form))
        except UserError as error:
            notes.append(f"{name}: {error}")
    return notes
