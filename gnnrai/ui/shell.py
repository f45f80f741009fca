"""The frame around every page: navigation, the sidebar, and errors as plain messages."""

import streamlit as st

from gnnrai.errors import UserError
from gnnrai.ui import actions, choice, downloads, gate, gene_links, message_bar, navigation, widgets

_STYLE = """<style>
/* A table's own CSV button would neither defuse formulas nor warn of sample-level data. */
[data-testid="stElementToolbarButton"]:has([aria-label="Download as CSV"]) {display: none}
/* A script takes no room on the page. */
[data-testid="stElementContainer"]:has(> [data-testid="stHtml"] > script) {display: none}
[data-testid="stBottomBlockContainer"] {padding-top: 0.75rem; padding-bottom: 0.75rem}
/* The pages stand in pairs, so that the sidebar's choices fit below them on a laptop. */
[data-testid="stSidebarHeader"] {height: 2.5rem; min-height: 0; margin-bottom: 0}
[data-testid="stSidebarNavItems"] > div {display: grid; grid-template-columns: repeat(2, minmax(0, 1fr))}
[data-testid="stNavSectionHeader"] {grid-column: 1 / -1; margin: 0.3rem 0 0}
[data-testid="stSidebarNavItems"] li {margin: 0}
[data-testid="stSidebarNavLink"] {gap: 0.3rem; padding-left: 0.3rem; padding-right: 0}
[data-testid="stSidebarNavSeparator"] {padding-top: 0.5rem}
[data-testid="stSidebarUserContent"] {padding-top: 0.75rem; padding-bottom: 1rem}
[data-testid="stSidebarUserContent"] [data-testid="stVerticalBlock"] {gap: 0.5rem}
</style>"""


def show() -> None:
    st.set_page_config("gnnrai", "🧬", layout="wide")
    admitted = gate.admit()
    page = st.navigation(navigation.menu(), position="sidebar" if admitted else "hidden", expanded=True)
    if not admitted:
        return
    st.html(_STYLE)
    actions.drop_second_clicks()
    downloads.name_files_after()
    try:
        actions.follow_up()
        with st.sidebar:
            choice.sidebar()
            gene_links.search_box()
            gate.account()
        message_bar.show(page.title)
        page.run()
    except UserError as error:
        widgets.show_error(error)


def show_error(error: Exception) -> bool:
    """For errors that no page expects. Streamlit then shows nothing of its own."""
    widgets.show_error(error)
    return True
