"""From a user's choices to a validated spec."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from gnnrai.data import genes, selection
from gnnrai.data.cohort import Cohort
from gnnrai.data.columns import find_columns
from gnnrai.data.corrections import Corrections
from gnnrai.data.design import Design, spelled_choice
from gnnrai.data.priors import GeneSets, Network
from gnnrai.data.run_sheet import run_sheet
from gnnrai.data.tasks.choice import OutcomeChoice
from gnnrai.errors import UserError, some
from gnnrai.models.method import MainMethod
from gnnrai.models.settings import Preset
from gnnrai.models.spec import RunSpec, can_connect
from gnnrai.models.table import MAIN_METHODS
from gnnrai.names import CORRELATION, LEARNED_NETWORKS, NO_GENE_SETS, SAMPLE_ID
from gnnrai.pipeline import evidence as outside_evidence
from gnnrai.readers.gene_sets import read_gene_sets
from gnnrai.readers.network import read_network
from gnnrai.readers.source import Source
from gnnrai.sources import built_in, catalogue, library
from gnnrai.spelling import spelled
from gnnrai.store import items, references

NO_COLUMNS = "none"
Prior = TypeVar("Prior", GeneSets, Network)


def build_spec(
    cohort: str | Cohort,
    *,
    outcome: OutcomeChoice | None = None,
    corrections: Corrections | None = None,
    gene_sets: str | Path | GeneSets | None = None,
    network: str | Path | Network | None = None,
    evidence: outside_evidence.Given | Sequence[outside_evidence.Given] = (),
    layers: Sequence[str] = (),
    keep: Mapping[str, Any] | None = None,
    drop: Mapping[str, Any] | None = None,
    drop_outliers: bool = False,
    covariates: Sequence[str] | None = None,
    adjust_for: Sequence[str] | None = None,
    hold_out: str | None = None,
    model: str | None = None,
    preset: Preset = "default",
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> RunSpec:
    """Fill in the cohort's defaults. Files and objects are stored in the workspace, so that the spec can name them.

    `options` are further fields of `RunSpec`, or of the method's settings. Those that are None keep their defaults.
    """
    data = library.load_cohort(cohort if isinstance(cohort, str) else library.store(cohort))
    outcome = _other_outcome(data, outcome)
    corrections = (corrections or Corrections()).spelled_as(data.samples)
    _, design = run_sheet(data, outcome, corrections, used=(), notes=[])
    (model,) = spelled([model or design.task.usual_model], list(MAIN_METHODS), "model")
    method = MAIN_METHODS[model]
    given = {name: value for name, value in options.items() if value is not None}
    fields = {name: value for name, value in given.items() if name in RunSpec.model_fields}
    changes = {**(settings or {}), **{name: value for name, value in given.items() if name not in fields}}
    if hold_out and "folds" in fields:
        raise UserError(f"Each value of '{hold_out}' is a fold, so give no number of folds.")

    drop_rules = selection.as_rules(drop)
    far = selection.outliers(data) if drop_outliers else []
    if far:
        drop_rules[SAMPLE_ID] = list(dict.fromkeys([*drop_rules.get(SAMPLE_ID, []), *far]))
    fed = _columns(data, covariates, design.covariates)
    usual_adjustment = design.adjust_for or [name for name in _advised_adjustment(data, design) if name not in fed]
    held_out = find_columns(data.samples, [hold_out])[0] if hold_out else None
    usual_adjustment = [*usual_adjustment, *preset_adjustment(data, design, method, preset, [*fed, held_out])]
    gene_sets = _named(GeneSets, gene_sets or _usual_gene_sets(data, design, method))
    network = _named(Network, network or _usual_network(data, method))
    fields.setdefault("connect_genes", method.connects_genes(preset) and can_connect(method, gene_sets, network))
    spec = RunSpec.checked(
        cohort=data.name,
        outcome=outcome,
        corrections=corrections,
        model=model,
        preset=preset,
        gene_sets=gene_sets,
        network=network,
        evidence=outside_evidence.named(evidence),
        layers=spelled(layers, list(data.layers), "layer") or list(data.layers),
        keep=selection.as_rules(keep),
        drop=drop_rules,
        covariates=fed,
        adjust_for=_columns(data, adjust_for, list(dict.fromkeys(usual_adjustment))),
        hold_out=held_out,
        settings=method.settings(data.about, preset, changes),
        **method.repetitions(preset) | {"horizon": design.horizon} | fields,
    )
    return suited_to_size(spec, data, chosen=[*fields, *changes])


def suited_to_size(spec: RunSpec, cohort: Cohort, chosen: Collection[str] = ()) -> RunSpec:
    """With the method's lighter defaults for a very large study. What the user has `chosen` stays."""
    gene_sets = len(spec.domains)
    if not gene_sets and spec.gene_sets in library.available(GeneSets):
        prior = library.load(GeneSets, spec.gene_sets)
        gene_sets = len(prior.defaults or prior.sets)
    economies = spec.method.economies(spec.preset, len(cohort.samples), gene_sets)
    changes = {name: value for name, value in economies.items() if name not in chosen}
    fields = {name: value for name, value in changes.items() if name in RunSpec.model_fields}
    settings = {name: value for name, value in changes.items() if name not in fields}
    return spec.model_copy(update=fields).with_settings(**settings)


def proposed_spec(
    cohort: str, model: str | None = None, outcome: OutcomeChoice | None = None, corrections: Corrections | None = None
) -> RunSpec:
    """What a page starts from. It names the method's usual network even if that has yet to be downloaded.

    Where the cohort's default prior was deleted, the page shows none in its place.
    """
    data = library.load_cohort(cohort)
    about = data.about
    lacks_gene_sets = about.gene_sets and about.gene_sets not in library.offered(GeneSets)
    lacks_network = about.network and about.network not in library.offered(Network)
    spec = build_spec(
        cohort,
        outcome=outcome,
        corrections=corrections,
        model=model,
        gene_sets=NO_GENE_SETS if lacks_gene_sets else None,
        network=CORRELATION if lacks_network else None,
    )
    # A built-in cohort must train without a connection.
    if about.network or cohort in built_in.KINDS or not _has_genes(data):
        return spec
    return spec.model_copy(update={"network": spec.method.usual_network})


def preset_adjustment(
    cohort: Cohort, design: Design, method: MainMethod, preset: Preset, taken: Sequence[str | None]
) -> list[str]:
    """The columns that the preset regresses out, among those that vary and have no other role in the run."""
    roles = {*taken, *design.outcome_names, design.group, design.split}
    named = method.adjusts_for(preset, list(cohort.samples))
    return [name for name in named if name not in roles and cohort.samples[name].nunique() > 1]


def with_preset(spec: RunSpec, preset: Preset, cohort: Cohort, design: Design) -> RunSpec:
    """The spec with all that another preset brings. The columns that it adjusts for already stay."""
    if preset == spec.preset:
        return spec
    method = spec.method
    of_preset = preset_adjustment(cohort, design, method, preset, [*spec.covariates, spec.hold_out])
    changes = {
        "preset": preset,
        "settings": method.settings(cohort.about, preset, {}),
        "adjust_for": tuple(dict.fromkeys([*spec.adjust_for, *of_preset])),
        "connect_genes": method.connects_genes(preset),
    }
    return spec.model_copy(update=changes | method.repetitions(preset))


def _other_outcome(cohort: Cohort, choice: OutcomeChoice | None) -> OutcomeChoice | None:
    """None where the choice is the cohort's own outcome, so that one run has one spec."""
    if choice is None:
        return None
    if not cohort.design.is_read_from(choice):
        return spelled_choice(choice, cohort.samples)
    if choice.time_unit or choice.event_value:
        raise UserError(
            f"The unit of '{choice.column}' and the event's value were set at import. To correct them, import the "
            "cohort again."
        )
    return None


def _is_at_hand(name: str | None) -> bool:
    return name is not None and not library.needs_download(name)


def _has_genes(cohort: Cohort) -> bool:
    return any(genes.share_known(values.columns) for values in cohort.layers.values())


def _usual_gene_sets(cohort: Cohort, design: Design, method: MainMethod) -> str:
    """A cohort that came with survival times gets no Alzheimer's biodomains, whichever outcome the run has."""
    usual = method.usual_gene_sets(design) and method.usual_gene_sets(cohort.design)
    return cohort.about.gene_sets or (usual if usual and _is_at_hand(usual) and _has_genes(cohort) else NO_GENE_SETS)


def _usual_network(cohort: Cohort, method: MainMethod) -> str:
    usual = method.usual_network
    return cohort.about.network or (usual if _is_at_hand(usual) else method.learned_networks[0])


def _advised_adjustment(cohort: Cohort, design: Design) -> Sequence[str]:
    """The catalogue's choice is no part of a cohort's design, whose checksum is how earlier runs find it."""
    entry = catalogue.entries().get(cohort.name)
    return [name for name in entry.adjust_for if name in design.check] if entry else []


def _columns(cohort: Cohort, given: Sequence[str] | None, usual: Sequence[str]) -> Sequence[str]:
    if given is None:
        return usual
    if list(given) == [NO_COLUMNS] and NO_COLUMNS not in cohort.samples:
        return ()
    return find_columns(cohort.samples, given)


def _named(kind: type[Prior], prior: str | Path | Prior) -> str:
    if not isinstance(prior, str | Path):
        return library.store_beside(prior)
    names = [*library.offered(kind), *([NO_GENE_SETS] if kind is GeneSets else LEARNED_NETWORKS)]
    if prior in names:
        return str(prior)
    if not Source.of(prior).path.is_file():
        if references.is_retired(items.KINDS[kind], str(prior)):
            library.require_offered(kind, str(prior))
        raise UserError(f"'{prior}' is neither a file nor one of: {some(names, 20)}.")
    if kind is GeneSets:
        return library.store_beside(read_gene_sets(Path(prior)))
    return library.store_beside(read_network(Path(prior)))
