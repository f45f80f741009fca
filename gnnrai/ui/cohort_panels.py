"""A cohort at a glance, with the checks to make before training."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from gnnrai import plots
from gnnrai.analysis import artefacts, glossary, titles
from gnnrai.analysis.glossary import Term
from gnnrai.data import checks as checking
from gnnrai.data import summary
from gnnrai.data.cohort import Cohort
from gnnrai.data.column_titles import column_title, titled_note
from gnnrai.data.layer_kinds import LAYER_KINDS
from gnnrai.data.priors import GeneSets
from gnnrai.errors import some
from gnnrai.exports.annotated import write_annotated
from gnnrai.names import SAMPLE_ID
from gnnrai.readers import annotated
from gnnrai.sources import catalogue, library
from gnnrai.ui import downloads, too_good_panel, widgets
from gnnrai.ui.fields import Form
from gnnrai.ui.widgets import plain

_LEDGER_ROWS = 2000
_LAYER_TERMS = {
    "kind": Term("Measures", cells=lambda kind: LAYER_KINDS[kind].title),
    "Read as": Term("Read as", "The scale on which its file held the values"),
    "features": Term("Features", "The genes, proteins or other things that it measures"),
    "% missing": Term("% missing", form="%.1f"),
}


def _cached(compute: Callable[..., Any], cohort: Cohort, *arguments: Any) -> Any:
    return widgets.remember(compute, cohort.checksum, cohort, *arguments)


def checks(form: Form, cohort: Cohort, changes_first: bool = False) -> None:
    widgets.lead(summary.outcome(cohort))
    links = _cached(checking.column_links, cohort)
    _warn_of_confounders(cohort, links)
    with st.container():
        too_good_panel.show(cohort)
    for warning in _cached(artefacts.of_cohort, cohort):
        st.warning(plain(warning))
    _sizes(cohort)
    if cohort.about.notes:
        with st.expander("What matched, and what was dropped, merged or transformed", expanded=changes_first):
            _changes(cohort)
    left, right = st.columns(2, gap="large")
    with left:
        _pca(form, cohort)
    with right:
        _outcome_by_column(form, cohort, links)
    with widgets.errors_in_place():
        _coverage(form, cohort)


def _warn_of_confounders(cohort: Cohort, links: pd.DataFrame) -> None:
    linked = links["column"][links["confounded"]]
    entry = catalogue.entries().get(cohort.name)
    adjusted = [*cohort.design.adjust_for, *(entry.adjust_for if entry else ())]
    unadjusted = [column_title(name, cohort.name) for name in linked if name not in adjusted]
    if unadjusted:
        st.warning(
            plain(
                f"Linked with the outcome: {some(unadjusted, 8)}. A model may learn such a column instead. "
                "Adjust for it if it is a cause or a technical effect, but not if it is a result of the disease."
            )
        )


def _sizes(cohort: Cohort) -> None:
    simulated = cohort.about.simulated
    left, right = st.columns([3, 2])
    with left:
        st.markdown("**Layers**")
        widgets.table(_cached(summary.layers, cohort), f"{cohort.name} layers", simulated, terms=_LAYER_TERMS)
    with right:
        st.markdown("**Samples**")
        terms = {"layers": Term("With the layers")}
        widgets.table(summary.samples(cohort), f"{cohort.name} classes", simulated, as_given=True, terms=terms)


def _changes(cohort: Cohort) -> None:
    widgets.bullets(titled_note(note, cohort.samples, cohort.name) for note in cohort.about.notes)
    ledger = cohort.ledger
    if ledger is None or ledger.empty:
        return
    st.caption("Every sample and feature that did not pass unchanged:")
    samples_first = ledger.sort_values("kind", ascending=False, kind="stable")
    shown = glossary.with_titles(samples_first.head(_LEDGER_ROWS)).rename(columns=str.capitalize)
    st.dataframe(shown, hide_index=True, height=min(240, 38 + 35 * len(ledger)))
    downloads.csv(ledger, f"{cohort.name} changes", cohort.about.simulated, sample_level=True)


def _pca(form: Form, cohort: Cohort) -> None:
    design = cohort.design
    columns = [name for name in (design.batch, design.task.group_column, design.label, *cohort.samples) if name]
    left, right = st.columns(2)
    with left:
        layer = form.select("PCA of", cohort.layers, format_func=widgets.layer_title)
    with right:
        colour = (
            form.select("Coloured by", dict.fromkeys(columns), format_func=partial(column_title, cohort=cohort.name))
            if columns
            else None
        )
    widgets.figure(_cached(plots.cohort_pca, cohort, layer, colour))


def _outcome_by_column(form: Form, cohort: Cohort, links: pd.DataFrame) -> None:
    if links.empty:
        return
    labels = {
        row.column: f"{column_title(row.column, cohort.name)} (p = {row.p_value:.2g})" for row in links.itertuples()
    }
    column = form.select("Compare the outcome with", labels, format_func=labels.get)
    widgets.figure(plots.column_by_outcome(cohort, column))


def _coverage(form: Form, cohort: Cohort) -> None:
    available = library.available(GeneSets)
    preferred = [name for name in (cohort.about.gene_sets, "ad-biodomains", "reactome") if name and name in available]
    name = form.select(
        "Coverage of the gene sets in", dict.fromkeys([*preferred, *available]), format_func=titles.prior, width=320
    )
    coverage = checking.coverage(cohort, library.load(GeneSets, name))
    widgets.table(coverage, f"coverage of {name}", cohort.about.simulated, height=240)


def sample_sheet(cohort: Cohort) -> None:
    st.subheader("Sample sheet")
    terms = {column: Term(column_title(column, cohort.name)) for column in (SAMPLE_ID, *cohort.samples)}
    name = f"{cohort.name} sample sheet as shown"
    widgets.table(cohort.samples, name, cohort.about.simulated, as_given=True, terms=terms, height=280)

    def content() -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            return write_annotated(cohort, Path(folder)).read_bytes()

    if annotated.installed():
        downloads.button("Download every sample's data as MuData", content, cohort.name, ".h5mu", sample_level=True)
