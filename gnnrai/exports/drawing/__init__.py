"""Drawing a Plotly figure as SVG without a browser.

The plotly.js that comes with Plotly runs in an embedded JavaScript engine, which can reach neither files nor the
network. The two scripts beside this module stand in for the page that it draws on.
"""

import atexit
import json
import string
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.resources import files
from typing import Any

from gnnrai.late_imports import IMPORTING

FONT_FAMILY = "Arial, Helvetica, Liberation Sans, sans-serif"
"""The first three have the same letter widths. The converter to PDF and PNG carries the third."""
_SECONDS_PER_FIGURE = 300
_DRAW = """async function (description) {
    const holder = document.createElement("div");
    await Plotly.newPlot(holder, {...JSON.parse(description), config: {staticPlot: true, _exportedPlot: true}});
    const svg = Plotly.Snapshot.toSVG(holder);
    Plotly.purge(holder);
    Canvas.painted.length = 0;
    return svg;
}"""
_ENGINE_THREAD = ThreadPoolExecutor(1, "drawing")
"""Figures are drawn one at a time, and away from any event loop, such as a notebook's, that the engine would block."""


def svg(description: dict[str, Any]) -> str:
    """The SVG text of a figure, from Plotly's description of it with a width and a height."""
    with IMPORTING:
        from plotly.io.json import to_json_plotly

    text = to_json_plotly(description)

    def draw() -> str:
        return _drawing_function()(text).get(timeout=_SECONDS_PER_FIGURE)

    return _ENGINE_THREAD.submit(draw).result()


@cache
def _drawing_function() -> Any:
    """Loading plotly.js takes ten times as long as drawing a figure, so the engine stays."""
    from plotly.offline import get_plotlyjs
    from py_mini_racer import MiniRacer

    from gnnrai.plots import text_size

    widths = {letter: text_size.width(letter, size=1) for letter in string.printable + "\N{MINUS SIGN}≤≥"}
    engine = MiniRacer()
    atexit.register(engine.close)
    engine.eval(f"const LETTER_WIDTHS = {json.dumps(widths)};")
    for script in ("page.js", "measuring.js"):
        engine.eval((files(__name__) / script).read_text("utf-8"))
    engine.eval(get_plotlyjs())
    return engine.eval(f"({_DRAW})")
