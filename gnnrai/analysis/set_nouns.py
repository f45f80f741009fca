"""What gene sets are called: biodomains if they are Alzheimer's, and otherwise pathways or gene sets."""

from collections.abc import Collection

from gnnrai.data.priors import PAPER_BIODOMAINS
from gnnrai.models.method import MainMethod
from gnnrai.sources.built_in import REACTOME
from gnnrai.store.layout import RunFolder

BIODOMAIN = "biodomain"


def of_sets(prior: str, names: Collection[str], method: MainMethod) -> str:
    """The word for one of these sets, which come from the gene sets called `prior`."""
    # Reactome has pathways that are named as biodomains are, such as Apoptosis.
    if prior == REACTOME:
        return "pathway"
    share_of_biodomains = sum(name in PAPER_BIODOMAINS for name in names) / max(1, len(names))
    if BIODOMAIN in prior.casefold() or share_of_biodomains > 0.5:
        return BIODOMAIN
    return method.words.gene_set


def of_run(run: RunFolder) -> str:
    """The word for one of a run's gene sets."""
    return of_sets(run.spec.gene_sets, run.manifest.gene_sets, run.method)
