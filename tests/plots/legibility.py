"""Measures the text of figures in a browser, at each width that they can be saved in."""

import json
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from gnnrai.exports import images

SMALLEST_POINTS = 5
"""The least that Nature's journals take."""


def in_print(figures, widths=tuple(images.MILLIMETRES)):
    """Each figure's description at each width, with that width in points."""
    return {
        f"{name}, {width}": (images.for_print(figure, width), images.MILLIMETRES[width] * 72 / 25.4)
        for name, figure in figures.items()
        for width in widths
    }


def measure(page, descriptions):
    """Draws them in a browser's blank page. Returns a line for each text that overlaps, is cut off or is too small."""
    page.add_script_tag(content=get_plotlyjs())
    figures = [
        {"name": name, "description": description, "points": points}
        for name, (description, points) in descriptions.items()
    ]
    script = Path(__file__).with_suffix(".js").read_text()
    request = f'{{"figures": {to_json_plotly(figures)}, "smallestPoints": {json.dumps(SMALLEST_POINTS)}}}'
    return page.evaluate(f"request => ({script})(JSON.parse(request))", request)


def faults(descriptions):
    with sync_playwright() as playwright:
        executable = shutil.which("chromium") or shutil.which("google-chrome")
        browser = playwright.chromium.launch(executable_path=executable, args=["--disable-gpu"])
        return measure(browser.new_page(), descriptions)
