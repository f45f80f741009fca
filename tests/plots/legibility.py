"""Measures the text of figures in a browser, at each width that they can be saved in."""

import html
from pathlib import Path

from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from gnnrai.exports import drawing, images
from gnnrai.plots import fitting, theme

SMALLEST_POINTS = 5
"""The least that Nature's journals take."""


def in_print(figures, widths=tuple(images.MILLIMETRES)):
    """Each figure's SVG at each width, by name."""
    entries = {}
    for name, figure in figures.items():
        for width in widths:
            description = images.for_print(figure, width)
            points = images.MILLIMETRES[width] * 72 / 25.4
            entries[f"{name}, {width}"] = entry(description, points) | {"drawing": drawing.svg(description)}
    return entries


def on_a_phone(figures):
    """Each figure as the pages show it at their narrowest."""
    entries = {}
    for name, figure in figures.items():
        shown, pixels = fitting.for_page(figure)
        description = shown.to_dict()
        description["layout"]["width"] = pixels
        entries[f"{name}, phone"] = entry(description, pixels)
    return entries


def entry(description, points):
    """For the browser to draw. `points` is its width on paper."""
    notes = [note["text"] for note in description["layout"].get("annotations", ()) if note.get("name") == theme.NOTE]
    lines = [html.unescape(line) for note in notes for line in note.split("<br>")]
    return {"drawing": description, "points": points, "notes": lines}


def measure(page, entries):
    """Shows them in a browser's blank page. Returns a line for each text that overlaps, is cut off or is too small."""
    if not all(isinstance(each["drawing"], str) for each in entries.values()):
        page.add_script_tag(content=get_plotlyjs())
    request = {"figures": [each | {"name": name} for name, each in entries.items()], "smallestPoints": SMALLEST_POINTS}
    script = Path(__file__).with_suffix(".js").read_text()
    return page.evaluate(f"request => ({script}\n)(JSON.parse(request))", to_json_plotly(request))
