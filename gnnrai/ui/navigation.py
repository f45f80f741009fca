"""The pages, by title."""

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from gnnrai.paths import APP_ROOT

SIDEBAR_KEYS = ("cohort", "run", "biodomain")
ICONS = {
    "Home": "home",
    "Data": "database",
    "Train": "play_circle",
    "Performance": "speed",
    "Survival": "trending_down",
    "Embeddings": "scatter_plot",
    "Biomarkers": "genetics",
    "Interactions": "hub",
    "Replication": "done_all",
    "Panel": "biotech",
    "Predict": "online_prediction",
    "Report": "description",
}


def page(title: str) -> StreamlitPage:
    path = APP_ROOT / "pages" / f"{title.lower()}.py"
    return st.Page(path, title=title, icon=f":material/{ICONS[title]}:", default=title == "Home")


def link(title: str, label: str, **opening: str) -> None:
    """A link that keeps the sidebar's choices, even in a new tab. `opening` tells the page more, such as its `tab`."""
    chosen = {key: st.query_params[key] for key in SIDEBAR_KEYS if key in st.query_params}
    st.page_link(page(title), label=label, query_params=chosen | opening)


def set_in_url(**values: str | None) -> None:
    """None takes a key out. Every change adds to the browser's history, so none is made without need."""
    before = st.query_params.to_dict()
    after = {key: value for key, value in (before | values).items() if value}
    if after != before:
        st.query_params.from_dict(after)
