"""The ways to a gene's page: from a table, a row of names, a figure or the search box. None of them ends the visit."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import streamlit as st

from gnnrai.ui import navigation

if TYPE_CHECKING:
    from gnnrai.plots.theme import Drawing

COLUMNS = ("gene", "gene_a", "gene_b", "stand_in")
"""The columns of a table whose cells are genes."""
_PAGE = "Gene"


def open_gene(name: str) -> None:
    """Go to the page of a gene or feature, or of whatever a search for this text finds. It works in a callback too."""
    chosen = {key: st.query_params[key] for key in navigation.SIDEBAR_KEYS if key in st.query_params}
    st.switch_page(navigation.page(_PAGE), query_params=chosen | {"gene": name})


def link(gene: str, label: str) -> None:
    """A link to a gene's page. The label is Markdown."""
    navigation.link(_PAGE, label, gene=gene)


def links(labels: Mapping[str, str]) -> None:
    """A row of links, from each gene's label, which is Markdown."""
    with st.container(horizontal=True, gap="xsmall"):
        for gene, label in labels.items():
            link(gene, f":primary[{label}]")


def column(table: str, name: str, title: str) -> Any:
    """How `st.dataframe` shows a column of genes, so that a click on one opens it. `table` is unique on its page."""
    key = f"open {name} of {table}"
    return st.column_config.ButtonColumn(
        title,
        help="Click a gene to see all that is known about it here.",
        alignment="left",
        on_click=partial(_open_cell, key),
        key=key,
    )


def _open_cell(key: str) -> None:
    click = st.session_state.get(key)
    if click:
        open_gene(click["label"])


def chart_options(drawing: "Drawing", key: str) -> dict[str, Any]:
    """What `st.plotly_chart` needs, beside this `key`, so that a click on a gene's mark opens it.

    A trace stands for genes if its `meta` is "genes". Its `customdata`, or the first column of that, names them.
    """
    traces = {place for place, trace in enumerate(drawing.data) if trace.meta == "genes"}
    if not traces:
        return {}
    return {"on_select": partial(_open_mark, key, traces), "selection_mode": "points"}


def _open_mark(key: str, traces: Iterable[int]) -> None:
    for point in st.session_state[key]["selection"]["points"]:
        if point["curve_number"] in traces:
            data = point["customdata"]
            open_gene(data if isinstance(data, str) else data[0])


def search_box(label: str = "Find a gene", **look: Any) -> None:
    """A field that opens whatever is typed or pasted into it. Two on one page need different labels."""
    st.text_input(
        label,
        key=label,
        on_change=partial(_open_search, label),
        placeholder=label,
        icon=":material/search:",
        label_visibility="collapsed",
        **look,
    )


def _open_search(key: str) -> None:
    text = st.session_state[key].strip()
    st.session_state[key] = ""
    if text:
        open_gene(text)
