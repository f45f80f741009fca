"""What pages, figures and reports call the things that are stored under a code name. A user's names stay as typed."""

from collections.abc import Iterable, Mapping
from typing import Any

from gnnrai.analysis.panel import COVARIATES_ALONE, SINGLE_MARKER
from gnnrai.data.column_titles import titled_note
from gnnrai.data.layer_kinds import LAYER_KINDS, layer_title
from gnnrai.errors import listed
from gnnrai.models.table import MODEL_TITLES
from gnnrai.names import ALL, CORRELATION, INFERRED, NO_GENE_SETS, set_without_genes
from gnnrai.sources import catalogue
from gnnrai.store.layout import RunFolder

_LEAD = "_minus_"
_MODELS = MODEL_TITLES | {COVARIATES_ALONE: "Covariates alone", SINGLE_MARKER: "Best single marker"}
_ABBREVIATIONS = {"auc": "AUC", "r2": "R²", "rmse": "RMSE"}
_PRIORS = {
    NO_GENE_SETS: "No gene sets",
    CORRELATION: "Correlations in this cohort",
    INFERRED: "Regulation inferred from this cohort",
    "reactome": "Reactome pathways",
    "demo-alzheimers-sets": "Simulated biodomains",
    "demo-alzheimers-network": "Simulated protein network",
    "demo-cancer-sets": "Simulated pathways",
    "demo-cancer-network": "Simulated regulatory network",
}
_GENE_SETS = {set_without_genes(layer): set_without_genes(layer_title(layer)) for layer in LAYER_KINDS}


def layer(name: str, for_all: str = "All layers") -> str:
    return for_all if name == ALL else layer_title(name)


def layers(names: Iterable[str]) -> str:
    """As they stand in a sentence: "mRNA, CNV and methylation"."""
    return listed([layer_title(name) for name in names])


def model(name: str) -> str:
    return _MODELS.get(name, name)


def metric(name: str, known: Mapping[str, Any] | None = None) -> str:
    """A measure, or a model's lead in it over another. `known` holds things with a `title`, as `Task.metrics` does."""
    measure, _, rival = name.partition(_LEAD)
    if known and measure in known:
        title = str(known[measure].title)
    elif measure.isidentifier() and measure.islower():
        title = _ABBREVIATIONS.get(measure) or measure.replace("_", " ").capitalize()
    else:
        title = measure
    return f"{title}, lead over {in_sentence(model(rival))}" if rival else title


def prior(name: str) -> str:
    """Gene sets, a network or outside evidence."""
    entry = catalogue.entries().get(name)
    return entry.title if entry else _PRIORS.get(name, name)


def gene_set(name: str, for_all: str = "All gene sets") -> str:
    return for_all if name == ALL else _GENE_SETS.get(name, name)


def notes(run: RunFolder) -> list[str]:
    """What was noted when the run was planned."""
    return [titled_note(note, run.samples, run.spec.cohort) for note in run.manifest.notes]


def in_sentence(title: str) -> str:
    """Without its first capital, unless it starts with a name such as GNNRAI or MiNet."""
    first_word = title.partition(" ")[0]
    return title[:1].lower() + title[1:] if first_word[1:].islower() else title
