"""A figure on a page, whose width is not known. Its title and statistics become text that the browser wraps."""

import html
from typing import TYPE_CHECKING, Any

import streamlit as st

if TYPE_CHECKING:
    from gnnrai.plots.theme import Drawing

_CONFIG = {"displayModeBar": False, "showSendToCloud": False}
_PHONE = "(max-width: 640px)"


def show(drawing: "Drawing", key: str, **options: Any) -> Any:
    """Returns what `st.plotly_chart` does with these `options`. On a phone, a figure that needs more room scrolls."""
    figure, pixels = drawing.on_page()
    with st.container(gap=None):
        st.html(_heading(drawing, pixels))
        return st.plotly_chart(figure, theme=None, config=_CONFIG, key=key, height=figure.layout.height, **options)


def _heading(drawing: "Drawing", pixels: int) -> str:
    """With the styles that give the figure's text the page's colour, light or dark, and the figure its least width."""
    # Plotly is loaded only once there is a figure.
    from plotly.colors import hex_to_rgb

    from gnnrai.plots.theme import INK

    ink = f'[data-testid="stPlotlyChart"] text[style*="fill: rgb{hex_to_rgb(INK)}"]'
    mark = f'[data-figure-width="{pixels}"]'
    frame = f'[data-testid="stVerticalBlock"]:has(> [data-testid="stElementContainer"] {mark})'
    style = (
        f"{ink} {{fill: currentColor !important}} "
        f"@media {_PHONE} {{{frame} {{overflow-x: auto}} {frame} > :last-child {{min-width: {pixels}px}}}}"
    )
    title = f'<div style="font-weight: 600">{html.escape(drawing.title)}</div>'
    notes = "".join(f'<div style="font-size: 0.875rem">{html.escape(note)}</div>' for note in drawing.notes)
    return f'<div data-figure-width="{pixels}"><style>{style}</style>{title}{notes}</div>'
