"""The imported gene sets and networks, to view, rename and delete, and previews of new ones."""

from functools import partial

import streamlit as st

from gnnrai.analysis.glossary import Term
from gnnrai.data.feature_names import has_feature
from gnnrai.data.priors import GeneSets, Network
from gnnrai.errors import some
from gnnrai.jobs import manage
from gnnrai.jobs.manage import PriorKind
from gnnrai.sources import library
from gnnrai.ui import choice, deleting, downloads, message_bar, renaming, widgets
from gnnrai.ui.widgets import plain

_NOUNS: dict[PriorKind, str] = {GeneSets: "gene sets", Network: "network"}
_MOST_GENES = 30
_PREVIEW_ROWS = 6


def show() -> None:
    imported = [(kind, name) for kind in _NOUNS for name in library.imported(kind)]
    if imported:
        st.subheader("Imported", anchor=False)
    for kind, name in imported:
        key = f"{_NOUNS[kind]} {name}"
        section = st.expander(plain(f"{name} ({_NOUNS[kind]})"), key=f"prior {key}", on_change="rerun")
        if not section.open:
            continue
        with section, widgets.errors_in_place():
            _manage(kind, name, key)
            if kind is GeneSets:
                _gene_sets(library.load(GeneSets, name))
            else:
                _network(library.load(Network, name))


def _manage(kind: PriorKind, name: str, key: str) -> None:
    def rename(new_name: str) -> str:
        manage.rename_prior(kind, name, new_name)
        return f"Renamed '{name}' to '{new_name}'."

    with st.container(horizontal=True):
        renaming.popover(key, name, rename, message_bar.post)
        with st.popover("Delete", icon=":material/delete:", key=f"deleting {key}"):
            st.write(plain(f"Delete the {_NOUNS[kind]} '{name}'? {manage.deleting_prior_means(kind, name)}"))
            deleting.confirm(key, partial(manage.delete_prior, kind, name))


def _set_rows(prior: GeneSets) -> list[dict[str, object]]:
    return [{"Set": name, "Size": len(genes), "Genes": some(genes, _MOST_GENES)} for name, genes in prior.sets.items()]


def _gene_sets(prior: GeneSets) -> None:
    st.dataframe(_set_rows(prior), hide_index=True)
    downloads.csv(prior.table(), f"{prior.name} genes", False, "Download every set's genes as CSV")


def _network(prior: Network) -> None:
    edges = prior.edges
    st.write(prior.size())
    widgets.table(
        edges,
        f"{prior.name} edges",
        False,
        as_given=True,
        terms={name: Term(name.capitalize()) for name in edges},
        height=280,
    )


def preview_gene_sets(prior: GeneSets) -> None:
    """How a file was read, before it is saved."""
    st.caption(plain(" ".join(prior.notes)))
    st.dataframe(_set_rows(prior)[:_PREVIEW_ROWS], hide_index=True)
    _overlap(list({gene for genes in prior.sets.values() for gene in genes}))


def preview_network(prior: Network) -> None:
    """How a file was read, before it is saved."""
    st.caption(plain(" ".join(prior.notes)))
    st.dataframe(prior.edges.head(_PREVIEW_ROWS).rename(columns=str.capitalize), hide_index=True)
    _overlap(prior.nodes())


def _overlap(genes: list[str]) -> None:
    cohort = choice.cohort()
    if cohort is None:
        return
    features = [feature for values in cohort.layers.values() for feature in values.columns]
    measured = has_feature(genes, features).sum()
    if measured:
        st.caption(plain(f"The cohort {cohort.name} measures {measured:,} of these {len(genes):,} genes."))
    else:
        st.warning(plain(f"The cohort {cohort.name} measures none of these genes, so they cannot be used with it."))
