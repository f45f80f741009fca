"""A table in which a gene or a pathway is searched for and picked. The pick lasts for the visit, and is in the URL."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from gnnrai.analysis.gene_search import Search, search_genes, search_pathways
from gnnrai.ui import navigation, widgets
from gnnrai.ui.fields import Form
from gnnrai.ui.widgets import plain

_KINDS = ("gene", "pathway")
_SEARCHES = {"gene": search_genes, "pathway": search_pathways}
_HINTS = {"gene": "A name, an alias or a pasted list", "pathway": "Words of its name"}


@dataclass
class _Pick:
    """`words` is the search under which it was picked."""

    name: str | None = None
    layer: str | None = None
    words: str = ""


def _pick(kind: str) -> _Pick:
    linked = _Pick(st.query_params.get(kind), st.query_params.get("layer"))
    return Form("picks").keep(kind, linked)


def linked_kind(form: Form) -> str | None:
    """Which kind the URL named when this form was first shown, so that its page can open on that kind's table."""
    named = [kind for kind in _KINDS if kind in st.query_params]
    return form.keep("linked kind", named[-1] if named else None)


def leave_out_of_url(*kinds: str) -> None:
    """For a view that has no table of these kinds."""
    values: dict[str, str | None] = dict.fromkeys(kinds)
    if not any(kind in st.query_params for kind in _KINDS if kind not in kinds):
        values["layer"] = None
    navigation.set_in_url(**values)


def search_field(form: Form, kind: str = "gene", **look: Any) -> str:
    return form.text(f"Search {kind}s", placeholder=_HINTS[kind], icon=":material/search:", live=True, **look)


def explain(search: Search, absence: str, kind: str = "gene") -> None:
    """Says how the names were read, and which matched nothing. `absence` is the reason that a real gene does not."""
    failures = search.failures(absence, kind)
    if search.readings():
        st.caption(plain(search.readings()))
    if failures:
        st.info(plain(failures))


def matches(rows: pd.DataFrame, words: str, kind: str = "gene", absence: str = "Not in this table") -> pd.DataFrame:
    """The rows that a search finds, or all of them if it is empty. It says what matched nothing."""
    # The container stays, so that the table keeps its place in the page when a note comes or goes.
    with st.container():
        search = _SEARCHES[kind](rows[kind], words) if words else None
        if search is None or not search.names:
            return rows
        explain(search, absence, kind)
        return search.rows(rows, kind)


def searched(
    form: Form, rows: pd.DataFrame, at_first: pd.DataFrame | None = None, absence: str = "Not in this table"
) -> pd.DataFrame:
    """Draws a search field for genes, and returns its `matches`. While it is empty, those are the rows `at_first`."""
    words = search_field(form)
    found = matches(rows, words, absence=absence)
    return found if words or at_first is None else at_first


def table(form: Form, rows: pd.DataFrame, kind: str, name: str, simulated: bool, **options: Any) -> pd.Series | None:
    """Show rows that have the columns `kind` and layer. Returns the picked row, at first the top one."""
    pick = _pick(kind)
    words = search_field(form, kind)
    found = matches(rows, words, kind)
    if found.empty:
        if not words:
            st.info(f"There is no {kind} to show here.")
        leave_out_of_url(kind)
        return None

    # A new search starts at its best match.
    earlier = _position(found, kind, pick) if words in ("", pick.words) else None
    start = earlier or 0
    order = pd.util.hash_pandas_object(found[[kind, "layer"]].reset_index(drop=True)).sum()
    state = widgets.table(
        found,
        name,
        simulated,
        key=f"pick {name} {order} {words}",
        on_select="rerun",
        selection_mode="single-row-required",
        selection_default={"selection": {"rows": [start]}},
        **options,
    )
    position = next((row for row in state.selection.rows if row < len(found)), start)
    row = found.iloc[position]
    if words or position != start or earlier is not None:
        pick.name = str(row[kind])
        pick.layer = str(row["layer"])
        pick.words = words
        navigation.set_in_url(**{kind: pick.name}, layer=pick.layer)
    else:
        leave_out_of_url(kind)
    return row


def _position(rows: pd.DataFrame, kind: str, pick: _Pick) -> int | None:
    matches = rows[kind] == pick.name
    if pick.layer:
        matches &= rows["layer"] == pick.layer
    return int(matches.to_numpy().argmax()) if matches.any() else None
