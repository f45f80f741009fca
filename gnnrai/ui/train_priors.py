"""The Train form's gene sets and network."""

from functools import partial
from typing import Any, NamedTuple

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gnnrai.analysis import set_nouns, titles
from gnnrai.data.priors import GeneSets, Network
from gnnrai.models.spec import RunSpec, can_connect
from gnnrai.names import NO_GENE_SETS
from gnnrai.sources import catalogue, library
from gnnrai.ui import actions, widgets
from gnnrai.ui.fields import Form


class Places(NamedTuple):
    """Where the fields stand on the page."""

    gene_sets: DeltaGenerator
    chosen_sets: DeltaGenerator
    network: DeltaGenerator


def ask(form: Form, start: RunSpec, places: Places) -> dict[str, Any]:
    with places.gene_sets:
        options = [*library.offered(GeneSets), NO_GENE_SETS]
        explanation = "Groups of genes with one role, from which the model learns. Every measured gene is still tested."
        gene_sets = _prior(form, "Gene sets", options, start.gene_sets, explanation)
        is_prespecified = gene_sets in library.imported(GeneSets) and _prespecified(form, start)
    domains: list[str] = []
    with places.chosen_sets, widgets.errors_in_place():
        domains = _domains(form.part("sets of", gene_sets), gene_sets, start)
    with places.network:
        options = [*library.offered(Network), *start.method.learned_networks]
        explanation = "Which genes are linked, such as proteins that bind each other."
        network = _prior(form, "Network", options, start.network, explanation)
        connects = can_connect(start.method, gene_sets, network) and _connect_genes(form.part(start.preset), start)
    values = {"gene_sets": gene_sets, "network": network, "domains": domains}
    return values | {"prespecified": is_prespecified, "connect_genes": connects}


def _prespecified(form: Form, start: RunSpec) -> bool:
    explanation = "A list that matches these samples' top genes is otherwise taken to have been chosen on them."
    return form.checkbox("These sets were chosen on other samples", start.prespecified, help=explanation)


def _connect_genes(form: Form, start: RunSpec) -> bool:
    explanation = "Adds the measured genes that lie between a set's own in the network. They are marked as connectors."
    return form.checkbox("Connect each set's genes by shortest paths", start.connect_genes, help=explanation)


def _prior(form: Form, label: str, options: list[str], guess: str, explanation: str) -> str:
    return form.select(label, dict.fromkeys([*options, guess]), guess, format_func=_prior_title, help=explanation)


def _prior_title(name: str) -> str:
    title = titles.prior(name)
    if library.needs_download(name):
        size = catalogue.entries()[name].size
        return f"{title} (downloads {size / 1e6:.1f} MB)" if size else f"{title} (needs a download)"
    return title


def _domains(form: Form, name: str, start: RunSpec) -> list[str]:
    """The sets to train on, among the gene sets of this name. None of them means the usual ones."""
    if name == NO_GENE_SETS:
        return []
    if library.needs_download(name):
        st.caption("The usual sets are used, unless you choose among them.")
        label = "Download the sets now"
        actions.button(label, f"fetch {name}", partial(widgets.fetch, name), icon=":material/download:")
        return []
    prior = library.load(GeneSets, name)
    usual = f"The usual {len(prior.defaults)} of {len(prior.sets)}" if prior.defaults else f"All {len(prior.sets)}"
    noun = set_nouns.of_sets(name, prior.sets, start.method)
    return form.several(f"{noun.capitalize()}s to study", prior.sets, start.domains, placeholder=usual)
