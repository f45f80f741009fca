"""The pages, by title, in the order in which a study needs them."""

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from gnnrai.paths import APP_ROOT

SIDEBAR_KEYS = ("cohort", "run", "biodomain")
GROUPS = {
    "": {
        "Home": "home",
    },
    "Prepare": {
        "Data": "database",
        "Embeddings": "scatter_plot",
        "Subtypes": "bubble_chart",
        "Train": "play_circle",
    },
    "Explore": {
        "Biomarkers": "genetics",
        "Gene": "search",
        "Interactions": "hub",
        "Survival": "trending_down",
    },
    "Check": {
        "Performance": "speed",
        "Replication": "done_all",
    },
    "Use": {
        "Panel": "biotech",
        "Predict": "online_prediction",
        "Report": "description",
    },
}
"""Each step of a study, with the title and the icon of its pages."""
ICONS = {title: icon for group in GROUPS.values() for title, icon in group.items()}


def page(title: str) -> StreamlitPage:
    path = APP_ROOT / "pages" / f"{title.lower()}.py"
    return st.Page(path, title=title, icon=f":material/{ICONS[title]}:", default=title == "Home")


def menu() -> dict[str, list[StreamlitPage]]:
    return {step: [page(title) for title in titles] for step, titles in GROUPS.items()}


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
