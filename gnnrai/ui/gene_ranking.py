"""The Biomarkers page's table of genes: its filters, its search, and the way to a match that a filter hides."""

from dataclasses import dataclass, replace

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gnnrai.analysis import gene_findings, titles
from gnnrai.analysis.gene_search import search_genes
from gnnrai.analysis.run import Run
from gnnrai.errors import listed, some
from gnnrai.names import ALL
from gnnrai.stats.false_discoveries import significant
from gnnrai.ui import gene_links, gene_table, gene_views, picking
from gnnrai.ui.fields import Form
from gnnrai.ui.widgets import plain

_ONLY_SIGNIFICANT = "Only significant"
_MOST_HIDDEN = 10


@dataclass(frozen=True)
class Filters:
    gene_set: str = ALL
    layer: str = ALL
    of_class: str | None = None
    only_significant: bool = False

    def rows(self, run: Run) -> pd.DataFrame:
        rows = gene_table.listed(run, self.gene_set)
        if self.layer != ALL:
            rows = rows[rows["layer"] == self.layer]
        if self.of_class:
            rows = rows[rows["class"] == self.of_class]
        return significant(rows) if self.only_significant else rows

    def each_alone(self) -> dict[str, "Filters"]:
        """Each filter that is set, under the words that describe the genes that it keeps."""
        filters = {
            f"in {self.gene_set}": Filters(gene_set=self.gene_set),
            f"measured as {titles.layer(self.layer)}": Filters(layer=self.layer),
            f"markers of {self.of_class}": Filters(of_class=self.of_class),
            "significant": Filters(only_significant=self.only_significant),
        }
        return {words: alone for words, alone in filters.items() if alone != Filters()}


def show(run: Run, form: Form, filters: Filters, words: str, toolbar: DeltaGenerator) -> None:
    """The table's own switches join the page's other filters in the `toolbar`."""
    more = False
    with toolbar:
        if gene_table.listed(run, filters.gene_set)["q_value"].notna().any():
            filters = replace(filters, only_significant=form.toggle(_ONLY_SIGNIFICANT))
        if run.has_gene_list:
            more = form.toggle("More columns", help="Each gene's plain test, and how far the model leans on it")
    rows = filters.rows(run)
    # The container stays, so that the table keeps its place in the page when a note comes or goes.
    with st.container():
        if words:
            rows = _found(run, form, filters, rows, words)
        elif rows.empty:
            st.info("No gene here is significant." if filters.only_significant else "No gene passes these filters.")
    if rows.empty:
        return
    subject = f"markers of {filters.of_class}" if filters.of_class else "biomarkers"
    gene_table.show(run, rows, f"{subject} {run.title(filters.gene_set)}", more, height=422)
    st.caption(f"Click a gene to open it. {gene_findings.RANK if run.has_gene_list else ''}")


def _found(run: Run, form: Form, filters: Filters, rows: pd.DataFrame, words: str) -> pd.DataFrame:
    """The search covers the whole run, so that it can tell a hidden gene from one that was not measured."""
    has_whole_list = ALL in run.listed_gene_sets()
    everything = gene_table.listed(run) if has_whole_list else rows
    search = search_genes(everything["gene"], words)
    if not search.names:
        return rows
    picking.explain(search, gene_table.absence(run))
    found = search.rows(rows)
    shown = set(found["gene"])
    hidden = [gene for name in search.names if shown.isdisjoint(name.features) for gene in name.features]
    if found.empty and not hidden:
        hidden = list(search.similar)
    hidden = list(dict.fromkeys(hidden))
    if hidden:
        _offer_hidden(run, form, filters, hidden)
    return found


def _offer_hidden(run: Run, form: Form, filters: Filters, hidden: list[str]) -> None:
    alone = filters.each_alone()
    reasons = [words for words, one in alone.items() if not set(hidden) <= set(one.rows(run)["gene"])] or list(alone)
    st.warning(
        plain(
            f"Measured, but hidden by a filter: {some(hidden, _MOST_HIDDEN)}. The table shows only genes that are "
            f"{listed(reasons)}."
        )
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Clear the filters", on_click=_clear, args=(form,), icon=":material/filter_alt_off:")
        gene_links.links({gene: plain(f"Open {gene}") for gene in hidden[:_MOST_HIDDEN]})


def _clear(form: Form) -> None:
    for label in ("Layer", "Markers of", _ONLY_SIGNIFICANT):
        form.forget(label)
    gene_views.show_all_gene_sets()
