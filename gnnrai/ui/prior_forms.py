"""Adding one's own gene sets and networks."""

from dataclasses import dataclass
from pathlib import Path
from typing import cast, get_args

import streamlit as st

from gnnrai.analysis import titles
from gnnrai.data.genes import Species
from gnnrai.data.priors import GeneSets
from gnnrai.errors import UserError
from gnnrai.readers.gene_sets import beside, gene_list, read_gene_sets, set_columns
from gnnrai.readers.network import read_network
from gnnrai.sources import library
from gnnrai.ui import actions, message_bar, prior_panels, uploads, widgets
from gnnrai.ui.fields import Form

_USUAL_NAME = "My genes"
_LONGEST_NAME = 40


@dataclass(frozen=True)
class _Saved:
    """What to tell the visitor."""

    text: str
    warning: bool = False


def show() -> None:
    st.subheader("Add your own", anchor=False)
    left, middle, right = st.columns(3, border=True)
    with left:
        _gene_sets(Form("gene sets"))
    with middle:
        _gene_list(Form("gene list"))
    with right:
        _network(Form("network"))


def _store_sets(sets: GeneSets) -> _Saved:
    name = library.store_beside(sets)
    text = f"Saved as '{name}'."
    if name != sets.name:
        text = f"Saved as '{name}', since other gene sets are called '{sets.name}'."
    # The first note tells the shape, and the others what became of the ids.
    on_ids = sets.notes[1:]
    return _Saved(" ".join([text, "Choose it under Gene sets on the Train page.", *on_ids]), warning=bool(on_ids))


def _finish(form: Form, saved: _Saved) -> None:
    form.clear()
    message_bar.post(saved.text, warning=saved.warning)


def _species(form: Form) -> Species | None:
    chosen = form.optional("Species", get_args(Species), nothing="Recognise it")
    return cast(Species | None, chosen)


def _gene_sets(form: Form) -> None:
    st.markdown("**Gene sets**")
    file = uploads.one(form, "A GMT file, or a table of sets and genes")
    sets = None
    if file:
        with widgets.errors_in_place():
            sets = _read_sets(form.part(str(file.path)), file.path)
            prior_panels.preview_gene_sets(sets)

    def save() -> _Saved:
        if sets is None:
            raise UserError("Upload a file of gene sets first.")
        return _store_sets(sets)

    actions.button("Save the gene sets", "save gene sets", save, lambda saved: _finish(form, saved), disabled=not sets)


def _read_sets(form: Form, path: Path) -> GeneSets:
    """Where several columns of a long table could name the sets, the visitor picks one."""
    species = _species(form)
    titles = uploads.remembered(form, "columns", path, lambda: set_columns(path))
    column = form.optional("Sets are named by", titles, nothing="Work it out") if len(titles) > 1 else None
    return uploads.remembered(form, "sets", (species, column), lambda: read_gene_sets(path, species, column))


def _gene_list(form: Form) -> None:
    st.markdown("**A list of genes as a set**")
    typed = form.part("list")
    name = typed.text("Name of the set", placeholder=_USUAL_NAME, max_chars=_LONGEST_NAME) or _USUAL_NAME
    text = typed.long_text("Genes", placeholder="APP, MAPT, APOE")
    species = _species(typed)
    base = form.optional(
        "Beside the sets of", library.available(GeneSets), nothing="Nothing: on its own", title=titles.prior
    )

    def save() -> _Saved:
        own = gene_list(name, text, species)
        return _store_sets(beside(library.load(GeneSets, base), own) if base else own)

    actions.button("Save the list", "save gene list", save, lambda saved: _finish(typed, saved))


def _network(form: Form) -> None:
    st.markdown("**A network**")
    file = uploads.one(form, "An edge list or matrix, or a SIF, STRING, SCENIC or GraphML file")
    names = uploads.one(form, "For a STRING download, its protein.info file")
    network = None
    if file:
        with widgets.errors_in_place():
            inputs = (file.path, names.path if names else None, _species(form.part(str(file.path))))
            network = uploads.remembered(form, "network", inputs, lambda: read_network(*inputs))
            prior_panels.preview_network(network)

    def save() -> _Saved:
        if network is None:
            raise UserError("Upload a network's file first.")
        stored = f"Saved {len(network.edges):,} edges as '{library.store_beside(network)}'."
        return _Saved(f"{stored} Choose it under Network on the Train page.")

    actions.button("Save the network", "save network", save, lambda saved: _finish(form, saved), disabled=not network)
