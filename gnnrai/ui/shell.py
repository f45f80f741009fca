"""The frame around every page: navigation, the sidebar, and errors as plain messages."""

import streamlit as st

from gnnrai.errors import UserError
from gnnrai.ui import choice, navigation
from gnnrai.ui.widgets import plain


def show() -> None:
    st.set_page_config("gnnrai", "🧬", layout="wide")
    page = st.navigation([navigation.page(title) for title in navigation.ICONS])
    with st.sidebar:
        choice.sidebar()
    try:
        page.run()
    except UserError as error:
        show_error(error)


def show_error(error: Exception) -> bool:
    if isinstance(error, UserError):
        st.error(plain(str(error)))
    elif isinstance(error, OSError):
        st.error(plain(f"The workspace could not be read or written: {error.strerror or error}. Reload to try again."))
    else:
        st.error("Something unexpected went wrong. Your runs are safe. The terminal that started gnnrai has details.")
    return True
