"""Which gene the Gene page is about: the one in its address, else the last one seen, else the run's first."""

from typing import NoReturn

import pandas as pd
import streamlit as st

from gnnrai.analysis import gene_profile
from gnnrai.analysis.gene_search import Search, search_genes
from gnnrai.analysis.panel import PanelRun
from gnnrai.analysis.run import Run
from gnnrai.data import genes
from gnnrai.data.cohort import Cohort
from gnnrai.data.feature_names import genes_of
from gnnrai.errors import some
from gnnrai.sources import library
from gnnrai.ui import choice, downloads, gene_links, gene_table, navigation, picking, results, widgets
from gnnrai.ui.widgets import plain

_LAST_SEEN = "last gene"
_MOST_OTHER_NAMES = 8
_MOST_LINKS = 30


def begin() -> tuple[Run | None, str]:
    """Draws the page's heading. If the address names no gene or several, the page ends with what was found."""
    run = _run()
    downloads.name_files_after(run.name if run else choice.current().cohort)
    features = gene_profile.measured(run)["gene"] if run else _features_of_cohort()
    text = st.query_params.get("gene", "").strip() or _usual_gene(run, features)
    if not text:
        _heading("Gene")
        results.explain_absence(run)
        st.stop()
    meant = gene_profile.genes_meant(features, text)
    search = Search(()) if text in meant else search_genes(features, text)
    if not meant and len(search.similar) == 1:
        meant = [genes_of(search.similar[0])[0]]
    if len(meant) != 1 or len(search.names) > 1:
        _heading("Genes found")
        _end_with_matches(run, search)

    (gene,) = meant
    st.session_state[_LAST_SEEN] = gene
    navigation.set_in_url(gene=text)
    _heading(f"Gene: {gene}")
    _names(gene, search)
    return run, gene


def _run() -> Run | None:
    """A panel has only its few markers, so its genes are shown from the run that it was made from."""
    run = choice.current().run
    if run and run.method.is_locked:
        return PanelRun.of(run).source() or run
    return run


def _features_of_cohort() -> pd.Series:
    name = choice.current().cohort
    layers = library.load_cohort(name).layers.values() if name in library.available(Cohort) else ()
    return pd.Series([feature for values in layers for feature in values.columns], dtype=object)


def _usual_gene(run: Run | None, features: pd.Series) -> str:
    last_seen = st.session_state.get(_LAST_SEEN, "")
    if run is None or (last_seen and features.str.contains(last_seen, regex=False).any()):
        return last_seen
    return next(iter(gene_profile.ranked(run)["gene"]), "")


def _heading(title: str) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", horizontal_alignment="distribute"):
        st.title(plain(title), width="content", anchor=False)
        gene_links.search_box("Another gene, or a list", width=260)
    widgets.mark_simulated(choice.current().simulated)


def _names(gene: str, search: Search) -> None:
    full_name = genes.full_name(gene)
    if not full_name:
        return
    other_names = list(filter(None, genes.other_names().get(gene, "").split(", ")))
    notes = [f"Also called {some(other_names, _MOST_OTHER_NAMES)}." if other_names else "", search.readings()]
    note = plain(" ".join(filter(None, notes)))
    st.markdown(f"**{plain(full_name)}**" + (f" &nbsp; :small[:gray[{note}]]" if note else ""))


def _end_with_matches(run: Run | None, search: Search) -> NoReturn:
    if not search.names:
        st.info("Type a gene's name, or paste a list.")
    picking.explain(search, gene_table.absence(run) if run else "Not measured in this cohort")
    rows = search.rows(gene_table.listed(run)) if run and len(gene_profile.ranked(run)) else pd.DataFrame({"gene": []})
    if run and len(rows):
        gene_table.show(run, rows, "genes found")
    ranked = set(rows["gene"])
    unranked = [feature for feature in (*search.exact, *search.similar) if feature not in ranked]
    others = [*search.absent, *unranked][:_MOST_LINKS]
    if others:
        st.caption("These have no rank here. Open one to see its function, and what other runs found:")
        gene_links.links({gene: plain(gene) for gene in others})
    st.stop()
