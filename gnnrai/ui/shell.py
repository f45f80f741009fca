"""The frame around every page: navigation, the sidebar, and errors as plain messages."""

import streamlit as st

from gnnrai.errors import UserError, in_plain_words
from gnnrai.ui import choice, gate, navigation
from gnnrai.ui.widgets import plain

_STYLE = """<style>
/* A table's own CSV button would neither defuse formulas nor warn of sample-level data. */
[data-testid="stElementToolbarButton"]:has([aria-label="Download as CSV"]) {display: none}
/* A figure's text in plots.theme.INK takes the page's colour, light or dark. */
[data-testid="stPlotlyChart"] text[style*="fill: rgb(31, 41, 51)"] {fill: currentColor !important}
</style>"""


def show() -> None:
    st.set_page_config("gnnrai", "🧬", layout="wide")
    admitted = gate.admit()
    page = st.navigation(
        list(map(navigation.page, navigation.ICONS)), position="sidebar" if admitted else "hidden", expanded=True
    )
    if not admitted:
        return
    st.html(_STYLE)
    try:
        with st.sidebar:
            choice.sidebar()
            gate.account()
        page.run()
    except UserError as error:
        show_error(error)


def show_error(error: Exception) -> bool:
    if isinstance(error, FileNotFoundError):
        st.error("What this page was showing has just been renamed or deleted. Reload the page.")
    elif isinstance(error, UserError | OSError | MemoryError):
        st.error(plain(in_plain_words(error)))
    else:
        st.error("Something unexpected went wrong. Your runs are safe. The terminal that started gnnrai has details.")
    return True
