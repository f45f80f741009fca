"""Showing text, tables and figures the same way on every page."""

import re
import sys
from collections.abc import Callable
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from gnnrai.csv_text import file_name, to_csv
from gnnrai.data import library
from gnnrai.results.findings import SIMULATED, search
from gnnrai.runs.run import Run

_SEARCH_ROWS = 2000
_NUMBER_FORMATS = {
    **dict.fromkeys(
        ("value", "auc", "ridge_auc", "ridge", "ci_low", "ci_high", "change", "change_low", "change_high"), "%.3f"
    ),
    "score": "%.3g",
    **dict.fromkeys(
        (
            "difference",
            "z_score",
            "stability",
            "share",
            "informative_share",
            "mean_share",
            "effect",
            "expected",
            "target_risk_score",
            "hazard_ratio",
        ),
        "%.2f",
    ),
    **dict.fromkeys(("p_value", "q_value", "plain_q"), "%.2g"),
    "median_months": "%.1f",
}
_COLUMN_HELP = {
    "stability": "The share of folds and seeds in which the gene is in the top tenth",
    "informative_share": "The share of correctly predicted samples in which it stands out. Not a test.",
    "effect": "Without any model: the classes' difference, or the log hazard ratio, per standard deviation",
    "plain_q": "The q of a plain test of this gene alone, unadjusted",
    "target_risk_score": "Published evidence for a role in Alzheimer's, from 0 to 5",
    "z_score": "Standard deviations above the mean score of its layer",
    "difference": "That class's mean minus the reference class's, unadjusted",
    "q_value": "The share of false findings to expect among the rows with this q or less",
    "median_months": "When half of the group has had the event. Empty if that was never reached.",
}


def plain(text: str) -> str:
    """Text that Markdown shows exactly as it is."""
    # A word joiner keeps a :shortcode: from becoming an emoji, which a backslash does not.
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", re.sub(r":(?=[\w+-][\w+/-]*:)", ":\u2060", text))


def mark_simulated(simulated: bool) -> None:
    if simulated:
        st.badge(SIMULATED, icon=":material/science:", color="orange")


def figure(drawing: go.Figure, name: str | None = None) -> None:
    """The camera button in the figure's corner downloads it as an image."""
    name = name or drawing.layout.title.text
    config = {
        "displayModeBar": True,
        "displaylogo": False,
        "showSendToCloud": False,
        "modeBarButtons": [["toImage", "resetViews"]],
        "toImageButtonOptions": {"format": "png", "scale": 3, "filename": file_name(name)},
    }
    st.plotly_chart(drawing, theme=None, config=config, key=f"figure {name}", height=drawing.layout.height)


def metric(label: str, row: pd.Series) -> None:
    interval = f"{row['ci_low']:.2f} to {row['ci_high']:.2f}"
    explanation = "Measured in samples that the model never trained on. Below it, the 95% confidence interval."
    st.metric(label, f"{row['value']:.2f}", interval, "off", help=explanation, border=True, delta_arrow="off")


def download(rows: pd.DataFrame, name: str, simulated: bool, label: str = "Download CSV") -> None:
    st.download_button(
        label,
        lambda: to_csv(rows, simulated),
        f"{file_name(name)}.csv",
        "text/csv",
        key=f"download {name}",
        on_click="ignore",
        icon=":material/download:",
    )


def table(rows: pd.DataFrame, name: str, simulated: bool, most: int = sys.maxsize, **options: Any) -> Any:
    """A table with its download. The browser gets at `most` so many rows. Returns what `st.dataframe` does."""
    config = {
        column: st.column_config.NumberColumn(format=form, help=_COLUMN_HELP.get(column))
        for column, form in _NUMBER_FORMATS.items()
    }
    if "height" in options and len(rows) < 6:
        options["height"] = "auto"
    hidden = not any(rows.index.names)
    shown = st.dataframe(rows.head(most), hide_index=hidden, column_config=config, placeholder="", **options)
    if len(rows) > most:
        st.caption(f"The first {most:,} of {len(rows):,} rows. Searches and the download cover all.")
    download(rows, name, simulated)
    return shown


def searchable(rows: pd.DataFrame, column: str, name: str, simulated: bool, **options: Any) -> pd.Series | None:
    """A table with a search box over one column. Returns the picked row, at first the top one."""
    words = st.text_input(f"Search {column}s", placeholder="One or more names", icon=":material/search:", live=True)
    found = search(rows, words, column)
    if found.empty:
        st.info(f"No {column} of that name was used here." if words else f"No {column} was used here.")
        return None
    # A new list starts again at its top row.
    key = f"pick {name} {pd.util.hash_pandas_object(found[[column, 'layer']].head(_SEARCH_ROWS)).sum()}"
    options = {"height": 420, "on_select": "rerun", "selection_mode": "single-row-required", "key": key} | options
    return found.iloc[next(iter(table(found, name, simulated, _SEARCH_ROWS, **options).selection.rows), 0)]


def fetch(name: str) -> None:
    """Download a catalogue entry, with a progress bar."""
    bar = st.progress(0.0, f"Downloading {name}")
    try:
        library.fetch(name, bar.progress)
    finally:
        bar.empty()


def layer_title(layer: str, for_all: str = "All layers, integrated") -> str:
    return {"all": for_all, "mrna": "mRNA", "mirna": "miRNA", "cnv": "CNV"}.get(layer, layer)


def cached(draw: Callable[..., Any], run: Run, *arguments: Any) -> Any:
    """A figure or table of a run, kept until the run has more results."""
    state = str(run.path), run.manifest.created, *run.gene_sets(), run.permutations(), *run.peers()
    return remember(draw, state, run, *arguments)


def remember(compute: Callable[..., Any], state: object, subject: object, *arguments: Any) -> Any:
    """`compute(subject, *arguments)`, shared between visits for as long as the subject is in this `state`."""
    return _remembered(compute.__qualname__, repr((state, arguments)), lambda: compute(subject, *arguments))


@st.cache_resource(max_entries=64, show_spinner="Drawing...")
def _remembered(name: str, key: str, _compute: Callable[[], Any]) -> Any:
    return _compute()
