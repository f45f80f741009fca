"""From a spec to a run's folder, ready to train."""

import time
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

from gnnrai.analysis import artefacts, reuse
from gnnrai.data import outcome_copies, replicates, selection
from gnnrai.data.cohort import Cohort
from gnnrai.data.columns import is_number, require_columns
from gnnrai.data.design import Design
from gnnrai.data.fingerprints import fingerprints
from gnnrai.data.flow import Flow, LayerFlow, Step
from gnnrai.data.priors import Network
from gnnrai.data.run_sheet import check_columns, run_sheet
from gnnrai.errors import UserError, some
from gnnrai.models.folds import assign_folds
from gnnrai.models.spec import RunSpec
from gnnrai.models.table import RIDGE
from gnnrai.names import ALL, LEARNED_NETWORKS, NO_GENE_SETS, SAMPLE_ID
from gnnrai.pipeline import evidence
from gnnrai.pipeline.features import measured_features, require_matching_network, trainable_features
from gnnrai.pipeline.shifts import held_out_shifts
from gnnrai.pipeline.treatments import treatments
from gnnrai.sources import library
from gnnrai.store import workspace
from gnnrai.store.layout import REGULATORS, Manifest, RunFolder

_MOST_HAND_PICKED_SETS = 10
_LIBRARIES = ("gnnrai", "torch", "torch-geometric", "captum", "scikit-learn", "numpy", "pandas")


def write_plan(spec: RunSpec, folder: Path) -> None:
    """Check that the spec can be trained, and write the run's samples, folds, features, network and manifest."""
    cohort = library.load_cohort(spec.cohort)
    notes: list[str] = []
    sheet, design = run_sheet(cohort, spec.outcome, spec.corrections, [*spec.covariates, *spec.adjust_for], notes)
    if not design.label:
        raise UserError(
            f"'{cohort.name}' has no outcome, so it can be predicted but not trained on. If a column of its sample "
            "sheet is the outcome, choose that."
        )
    outcome_columns = {*design.outcome_names, *cohort.design.outcome_names}
    imported = cohort
    cohort, copies = _without_outcome_copies(spec, cohort, sheet, design, notes)
    features = measured_features(spec, cohort, outcome_columns, notes)
    samples, steps = _chosen_samples(spec, cohort, sheet, design, features)
    samples, design = design.task.narrowed(samples, spec.horizon)
    _require_usable_columns(spec, samples, design, cohort.design)
    design = _run_design(spec, design, samples, notes)
    check_columns(samples, design, notes)
    samples, design = _with_replicates_together(cohort, samples, design, notes)
    folds = assign_folds(samples, design, spec.folds, spec.repeats, spec.seed)
    notes += artefacts.warnings(cohort, samples, design, spec.layers, spec.loading)
    notes += held_out_shifts(spec, cohort, samples, design, folds)
    treated = treatments(spec, cohort, samples, features)
    features = trainable_features(features, cohort, samples, folds, notes)

    network = None if spec.network in LEARNED_NETWORKS else library.load(Network, spec.network)
    if network:
        require_matching_network(spec, cohort, network)
    graphs = spec.method.plan_graphs(spec, cohort, features, network, notes)
    manifest = Manifest(
        spec=spec,
        design=design,
        about=cohort.about,
        cohort_checksum=imported.checksum,
        gene_sets=_sizes(features),
        layers=tuple(_layers(spec, features)),
        kinds=cohort.kinds,
        outcome_copies=copies,
        treatments=treated,
        networks=graphs.sources,
        folds=folds.max() + 1,
        stored_models=(spec.model, RIDGE),
        not_held_out=_reuse_of_samples(spec, features, imported, samples, design),
        flow=Flow(samples=steps, layers={name: LayerFlow.of(imported, name, samples.index) for name in spec.layers}),
        notes=tuple(notes),
        versions={name: version(name) for name in _LIBRARIES},
        created=time.time(),
    )
    for layer, names in graphs.regulators.items():
        names = names[~names.str.casefold().isin(map(str.casefold, outcome_columns))]
        features = pd.concat([features, pd.DataFrame({"gene_set": REGULATORS, "layer": layer, "feature": names})])

    workspace.write_manifest(folder, manifest.model_dump())
    run = RunFolder(folder)
    samples.to_parquet(run.table_file("samples"))
    evidence.store_with(run, imported)
    pd.DataFrame(folds.T).rename(columns=str).to_parquet(run.table_file("folds"))
    features.to_parquet(run.table_file("features"), index=False)
    _edge_table(graphs.edges).to_parquet(run.table_file("network"), index=False)
    hashes = fingerprints(cohort.layers, run.features(ALL))
    hashes[hashes[SAMPLE_ID].isin(samples.index)].to_parquet(run.table_file("fingerprints"), index=False)


def _without_outcome_copies(
    spec: RunSpec, cohort: Cohort, sheet: pd.DataFrame, design: Design, notes: list[str]
) -> tuple[Cohort, dict[str, list[str]]]:
    samples = selection.choose(sheet, spec.keep, spec.drop)
    layers = {name: cohort.layers[name] for name in spec.layers}
    copies = outcome_copies.find(layers, samples[design.task.is_known(samples)], design)
    if not copies:
        return cohort, copies
    notes.append(outcome_copies.describe(copies))
    remaining = {name: cohort.layers[name].drop(columns=features) for name, features in copies.items()}
    return replace(cohort, layers=cohort.layers | remaining), copies


def _with_replicates_together(
    cohort: Cohort, samples: pd.DataFrame, design: Design, notes: list[str]
) -> tuple[pd.DataFrame, Design]:
    groups = replicates.near_identical(cohort, samples, design)
    if groups:
        notes.append(replicates.describe(samples, design, groups, named=False))
    return replicates.as_one_donor(samples, design, groups)


def _reuse_of_samples(
    spec: RunSpec, features: pd.DataFrame, cohort: Cohort, samples: pd.DataFrame, design: Design
) -> str:
    """Only a user's own few lists are suspect. In a whole collection of pathways, some lead the ranking by merit."""
    is_users_own = spec.gene_sets != NO_GENE_SETS and not library.is_provided(spec.gene_sets)
    if spec.prespecified or not is_users_own or features["gene_set"].nunique() > _MOST_HAND_PICKED_SETS:
        return ""
    if spec.connect_genes:
        features = features[~features["connector"]]
    lists = features.groupby("gene_set")["feature"].agg(list).to_dict()
    return reuse.chosen_on_these_samples(lists, cohort, samples, design)


def _layers(spec: RunSpec, features: pd.DataFrame) -> list[str]:
    return [layer for layer in spec.layers if layer in set(features["layer"])]


def _chosen_samples(
    spec: RunSpec, cohort: Cohort, sheet: pd.DataFrame, design: Design, features: pd.DataFrame
) -> tuple[pd.DataFrame, tuple[Step, ...]]:
    """And how many remained after each step of the choice."""
    has_layer = cohort.has_layers()[_layers(spec, features)]
    is_measured = has_layer.all(axis=1) if spec.complete_only else has_layer.any(axis=1)
    chosen = selection.choose(sheet[is_measured], spec.keep, spec.drop)
    known = chosen[design.task.is_known(chosen)]
    counts = {
        "In the cohort": len(sheet),
        "Measured in every layer" if spec.complete_only else "Measured in a layer that is used": is_measured.sum(),
        "Chosen for this run": len(chosen),
        "With a known outcome": len(known),
    }
    return known, tuple(Step(what=what, count=count) for what, count in counts.items())


def _require_usable_columns(spec: RunSpec, samples: pd.DataFrame, design: Design, imported: Design) -> None:
    if spec.hold_out in design.outcome_names:
        raise UserError(f"'{spec.hold_out}' is the outcome, so it cannot be held out.")
    for name in (*spec.covariates, *spec.adjust_for):
        if name == spec.hold_out:
            raise UserError(
                f"No model sees the {name} that it is scored on, so it cannot be adjusted for or be a covariate too. "
                "Take it out of those (--adjust-for, --covariate)."
            )
        if name in design.outcome_names:
            raise UserError(f"'{name}' is the outcome, so it cannot be a covariate or be adjusted for.")
        if name in spec.covariates and name in imported.outcome_names:
            raise UserError(
                f"'{name}' is the cohort's own outcome, so it is never fed to a model. It can be adjusted for."
            )
        require_columns(samples, [name])
        column = samples[name]
        if not is_number(column) and column.nunique() > len(samples) / 4:
            raise UserError(
                f"'{name}' is text with {column.nunique()} different values, such as "
                f"{some(column.dropna().unique()[::-1], 3)}: too many to adjust for or to use as a covariate. "
                "If it is a number, say so (--column-type)."
            )


def _run_design(spec: RunSpec, design: Design, samples: pd.DataFrame, notes: list[str]) -> Design:
    """The cohort's design, with the run's own covariates. The cohort's are still checked for confounding."""
    split = design.split
    if split and samples[split].nunique() == 1:
        notes.append(f"The chosen samples are all '{samples[split].iloc[0]}' rows, so they are cross-validated.")
        split = None
    changes = {"covariates": spec.covariates, "adjust_for": spec.adjust_for, "check": design.clinical, "split": split}
    changes |= {"hold_out": spec.hold_out, "batch": design.batch or spec.hold_out}
    return Design.checked(**design.model_dump() | changes)


def _sizes(features: pd.DataFrame) -> dict[str, dict[str, int]]:
    """Small sets come first, and train first, so that there is soon something to look at."""
    sizes = {name: rows["layer"].value_counts(sort=False).to_dict() for name, rows in features.groupby("gene_set")}
    return dict(sorted(sizes.items(), key=lambda item: np.sum(list(item[1].values()))))


def _edge_table(by_layer: dict[str, pd.DataFrame]) -> pd.DataFrame:
    parts = [edges.assign(layer=layer) for layer, edges in by_layer.items()]
    table = pd.concat(parts) if parts else pd.DataFrame(columns=["source", "target", "weight", "layer"])
    return table.astype({"source": "category", "target": "category", "weight": float})
