"""Showing text, errors, tables and figures the same way on every page."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd
import streamlit as st

from gnnrai.analysis import glossary, kept_validations, titles
from gnnrai.analysis.controls import on_page
from gnnrai.analysis.findings import SIMULATED, number
from gnnrai.analysis.number_formats import column_formats, with_minus_signs
from gnnrai.analysis.run import Run
from gnnrai.errors import DamagedError, UserError, in_plain_words
from gnnrai.sources import library
from gnnrai.sources.catalogue import DownloadFailed
from gnnrai.ui import charts, downloads, gene_links

if TYPE_CHECKING:
    from gnnrai.plots.theme import Drawing

EXPECTED_ERRORS = (UserError, OSError, MemoryError)
"""Those that the visitor can put right."""

# A backslash does not keep these from becoming an emoji, an arrow or a link. A word joiner does.
_STYLED = re.compile(r":(?=[\w+-][\w+/-]*:)|<(?=[-=])|-(?=[->])|[>~](?==)")
_LINKED = re.compile(r":(?=//)|www(?=\.)|(?<=\S)@", re.IGNORECASE)
_WITH_WORD_JOINER = "\\g<0>\u2060"
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")


def plain(text: str, links: bool = False) -> str:
    """Text that Markdown shows as it is, with controls in place of a message's options. `links` is for our own."""
    text = on_page(text)
    if not links:
        text = _LINKED.sub(_WITH_WORD_JOINER, text)
    text = _STYLED.sub(_WITH_WORD_JOINER, text)
    return _PUNCTUATION.sub(r"\\\g<0>", text)


def show_error(error: Exception) -> None:
    if isinstance(error, FileNotFoundError):
        st.error("What this page was showing has just been renamed or deleted. Reload the page.")
    elif isinstance(error, EXPECTED_ERRORS):
        st.error(plain(in_plain_words(error), links=isinstance(error, DownloadFailed)))
        if isinstance(error, DamagedError):
            st.caption("A damaged run can be deleted under Runs on the Train page, and anything else on the Data page.")
    else:
        st.error("Something unexpected went wrong. Your runs are safe. The terminal that started gnnrai has details.")


@contextmanager
def errors_in_place() -> Iterator[None]:
    """Show an error that the visitor can put right here, and go on with the rest of the page."""
    try:
        yield
    except EXPECTED_ERRORS as error:
        show_error(error)


def lead(text: str) -> None:
    """The finding with which a page or a tab begins."""
    st.markdown(f"**{plain(text)}**")


def bullets(sentences: Iterable[str]) -> None:
    lines = [f"- {plain(sentence)}" for sentence in sentences if sentence]
    if lines:
        st.markdown("\n".join(lines))


def mark_simulated(simulated: bool) -> None:
    if simulated:
        st.badge(SIMULATED, icon=":material/science:", color="orange")


@dataclass
class _SteeredBox:
    value: str | None
    version: int = 0


def steered_select(
    label: str, options: Sequence[str], value: str | None, on_pick: Callable[[str], None], **extra: Any
) -> None:
    """A select box that always shows `value`.

    A value that the visitor did not pick makes it a new widget, and the old one is no longer heard. Otherwise a timed
    refresh that was already on its way would bring back the old value, as if they had picked that.
    """
    box = st.session_state.setdefault(f"{label} box", _SteeredBox(value))
    if box.value != value:
        box.version += 1
        box.value = value
    version = box.version
    key = f"{label} {version}"

    def picked() -> None:
        if box.version == version:
            box.value = st.session_state[key]
            on_pick(box.value)

    index = None if value is None else options.index(value)
    st.selectbox(label, options, index, key=key, on_change=picked, **extra)


def tabs(key: str, panels: Mapping[str, Callable[[], None]]) -> None:
    """Tabs by title, of which only the open one is drawn. Setting `key` in the session state opens another.

    A link can name the `tab` that is open at first.
    """
    if key not in st.session_state and st.query_params.get("tab") in panels:
        st.session_state[key] = st.query_params["tab"]
    for tab, panel in zip(st.tabs(list(panels), key=key, on_change="rerun"), panels.values(), strict=True):
        if tab.open:
            with tab, errors_in_place():
                panel()


def chart(drawing: "Drawing", key: str | None = None, **options: Any) -> Any:
    """`key` tells apart figures of one title on a page. `options` go to `st.plotly_chart`, whose result is returned."""
    key = f"figure {key or drawing.name}"
    return charts.show(drawing, key, **gene_links.chart_options(drawing, key) | options)


def figure(drawing: "Drawing", key: str | None = None, **options: Any) -> Any:
    """A figure, how to read it, and its downloads. The arguments and the result are those of `chart`."""
    state = chart(drawing, key, **options)
    with st.container(horizontal=True, wrap=False):
        st.caption(plain(drawing.caption), width="stretch")
        with st.container(width="content"):
            downloads.figure_menu(drawing)
    return state


def named_figure(run: Run, name: str, **view: Any) -> None:
    """A figure that a task asks for by name. `view` holds fields of `by_name.View`."""
    from gnnrai.plots import by_name

    figure(cached(by_name.draw, run, name, by_name.View(**view)))


def metric(label: str, row: pd.Series, meaning: str) -> None:
    """A card for a row of metrics, with its interval."""
    interval = f"{number(row['ci_low'])} to {number(row['ci_high'])}"
    explanation = f"{meaning} Below it: {glossary.INTERVAL}"
    # Streamlit reads a leading hyphen as the direction of a change.
    interval = with_minus_signs(interval)
    st.metric(label, number(row["value"]), interval, "off", help=explanation, border=True, delta_arrow="off")


def table(
    rows: pd.DataFrame,
    name: str,
    simulated: bool,
    score: str | None = None,
    as_given: bool = False,
    terms: Mapping[str, glossary.Term] | None = None,
    **options: Any,
) -> Any:
    """A table, with a download of the same rows and columns. Returns what `st.dataframe` does.

    `score` says what its column of that name means, and `terms` explains the columns that depend on a run's outcome.
    Columns that are the user's own are shown `as_given`, but for any `terms`. Otherwise code names give way to titles,
    and genes are links. The download keeps the stored names.
    """
    rows = rows.reset_index(drop=not any(rows.index.names))
    rows = rows[[column for column in options.pop("column_order", None) or rows if column in rows]]
    if "height" in options and len(rows) < 6:
        options["height"] = "auto"
    if as_given:
        shown = rows
        formats = column_formats(shown, {})
        config = {
            column: _column_config((terms or {}).get(column, glossary.Term(column)), formats.get(column))
            for column in shown
        }
    else:
        shown = glossary.with_titles(rows, terms)
        formats = glossary.formats(shown, terms)
        described = {column: glossary.term(column, terms) for column in shown}
        if score and "score" in described:
            described["score"] = described["score"]._replace(meaning=score)
        config = {column: _column_config(term, formats.get(column)) for column, term in described.items()}
        for column in shown.columns.intersection(gene_links.COLUMNS):
            config[column] = gene_links.column(name, column, described[column].title)
    # A lazy table is sorted on the server, so the browser needs only the rows in view. But its rows cannot be
    # selected, and Streamlit does not sort it at all if it has buttons, as a column of genes does.
    has_genes = not as_given and not shown.columns.intersection(gene_links.COLUMNS).empty
    options.setdefault("lazy", not has_genes and "on_select" not in options)
    state = st.dataframe(shown, hide_index=True, column_config=config, placeholder="", **options)
    downloads.csv(rows, name, simulated)
    return state


def _column_config(term: glossary.Term, number_format: str | None) -> Any:
    # A meaning can hold the outcome's name, which is the user's text.
    explanation = term.meaning and plain(term.meaning)
    if number_format:
        return st.column_config.NumberColumn(term.title, help=explanation, format=number_format)
    return st.column_config.Column(term.title, help=explanation)


def fetch(name: str) -> str:
    """Download a catalogue entry, with a progress bar. Returns its name."""
    bar = st.progress(0.0, plain(f"Downloading {name}"))
    try:
        library.fetch(name, lambda share, text: bar.progress(share, plain(text)))
    except UserError:
        bar.empty()
        raise
    return name


def layer_title(layer: str, for_all: str = "All layers, integrated") -> str:
    return titles.layer(layer, for_all)


def cached(draw: Callable[..., Any], run: Run, *arguments: Any) -> Any:
    """A figure or table of a run, kept until the run has more results."""
    state = (str(run.path), run.manifest.created, run.gene_sets(), run.permutations(), run.peers())
    return remember(draw, (state, run.has_gene_list, kept_validations.stamps(run)), run, *arguments)


def remember(compute: Callable[..., Any], state: object, subject: object, *arguments: Any) -> Any:
    """`compute(subject, *arguments)`, shared between visits for as long as the subject is in this `state`."""
    return _remembered(compute.__qualname__, repr((state, arguments)), lambda: compute(subject, *arguments))


@st.cache_resource(max_entries=64, show_spinner="Drawing...")
def _remembered(name: str, key: str, _compute: Callable[[], Any]) -> Any:
    return _compute()
