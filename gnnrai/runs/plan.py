"""From a user's choices to a validated spec, and from a spec to a run's folder, ready to train."""

import time
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from gnnrai import workspace
from gnnrai.data import library, selection
from gnnrai.data.cohort import SAMPLE_ID, Cohort, Design, is_number, require_columns
from gnnrai.data.priors import GeneSets, Network, locate
from gnnrai.errors import UserError, some
from gnnrai.readers.priors import read_gene_sets, read_network
from gnnrai.runs.layout import Manifest
from gnnrai.spec import ALL, CORRELATION, NO_GENE_SETS, PRESETS, RunSpec, Settings
from gnnrai.training.folds import assign_folds

MAX_GENE_SETS = 500
MAX_NODES = 100_000
WHOLE_LAYERS = "All features"
_MIN_NETWORK_COVERAGE = 0.1
_LIBRARIES = ("gnnrai", "torch", "captum", "scikit-learn", "numpy", "pandas")

Prior = TypeVar("Prior", GeneSets, Network)


def default_gene_sets(cohort: Cohort) -> str:
    return cohort.about.gene_sets or (NO_GENE_SETS if library.needs_download("ad-biodomains") else "ad-biodomains")


def default_network(cohort: Cohort) -> str:
    return cohort.about.network or (CORRELATION if library.needs_download("pathway-commons-9") else "pathway-commons-9")


def build_spec(
    cohort: str | Cohort,
    *,
    gene_sets: str | Path | GeneSets | None = None,
    network: str | Path | Network | None = None,
    domains: Sequence[str] = (),
    layers: Sequence[str] = (),
    keep: Mapping[str, Any] | None = None,
    drop: Mapping[str, Any] | None = None,
    drop_outliers: bool = False,
    covariates: Sequence[str] | None = None,
    adjust_for: Sequence[str] | None = None,
    preset: str = "default",
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> RunSpec:
    """Fill in the cohort's defaults. Files and objects are stored in the workspace, so that the spec can name them.

    `options` are further fields of `RunSpec` or `Settings`; those that are None keep their defaults.
    """
    data = library.load_cohort(cohort if isinstance(cohort, str) else library.store(cohort))
    if preset not in PRESETS:
        raise UserError(f"There is no preset '{preset}'. Choose from: {some(PRESETS)}.")
    options = {key: value for key, value in options.items() if value is not None}
    changes = {key: options.pop(key) for key in list(options) if key in Settings.model_fields}
    keep_rules, drop_rules = (
        {column: [str(value) for value in np.atleast_1d(values)] for column, values in (rules or {}).items()}
        for rules in (keep, drop)
    )
    if drop_outliers and (far := selection.outliers(data)):
        drop_rules[SAMPLE_ID] = list(dict.fromkeys([*drop_rules.get(SAMPLE_ID, []), *far]))
    return RunSpec.checked(
        cohort=data.name,
        preset=preset,
        gene_sets=_named(GeneSets, gene_sets or default_gene_sets(data)),
        network=_named(Network, network or default_network(data)),
        domains=domains,
        layers=_spelled(layers, list(data.layers), "layer") or list(data.layers),
        keep=keep_rules,
        drop=drop_rules,
        covariates=data.design.covariates if covariates is None else covariates,
        adjust_for=data.design.adjust_for if adjust_for is None else adjust_for,
        settings=Settings.checked(**{**PRESETS[preset].model_dump(), **(settings or {}), **changes}),
        **options,
    )


def _named(kind: type[Prior], prior: str | Path | Prior) -> str:
    if isinstance(prior, str | Path):
        names = [*library.offered(kind), NO_GENE_SETS if kind is GeneSets else CORRELATION]
        if prior in names:
            return str(prior)
        if not Path(prior).is_file():
            raise UserError(f"'{prior}' is neither a file nor one of: {some(names, 20)}.")
        return library.store_beside(read_gene_sets(Path(prior)) if kind is GeneSets else read_network(Path(prior)))  # type: ignore[type-var]
    return library.store_beside(prior)


def _spelled(given: Sequence[str], known: list[str], noun: str) -> list[str]:
    """The known names that were given, in any letter case, in their own order."""
    spelling = {name.casefold(): name for name in known} | {name: name for name in known}
    found = {name: spelling.get(name) or spelling.get(name.strip().casefold()) for name in given}
    if unknown := [name for name, match in found.items() if match is None]:
        raise UserError(f"There is no {noun} called {some(unknown)}. Choose from: {some(known, 20)}.")
    return [name for name in known if name in found.values()]


def write_plan(spec: RunSpec, folder: Path) -> None:
    """Check that the spec can be trained, and write the run's samples, folds, features, network and manifest."""
    cohort, notes = library.load_cohort(spec.cohort), list[str]()
    features = _features(spec, cohort, notes)
    layers = [layer for layer in spec.layers if layer in set(features["layer"])]
    samples = selection.choose(cohort.samples[cohort.has_layers()[layers].any(axis=1)], spec.keep, spec.drop)
    samples = samples[cohort.design.codes(samples) >= 0]
    design = _design(spec, cohort.design, samples, notes)
    folds = assign_folds(samples, design, spec.folds, spec.repeats, spec.seed)
    edges, networks = _edges(spec, features, notes)
    sizes = {name: rows["layer"].value_counts(sort=False).to_dict() for name, rows in features.groupby("gene_set")}
    manifest = Manifest(
        spec=spec,
        design=design,
        about=cohort.about,
        cohort_checksum=cohort.checksum,
        # Small sets train first, so that there is soon something to look at.
        gene_sets=dict(sorted(sizes.items(), key=lambda item: sum(item[1].values()))),
        networks=networks,
        folds=folds.max() + 1,
        notes=tuple(notes),
        versions={name: version(name) for name in _LIBRARIES},
        created=time.time(),
    )
    samples.to_parquet(folder / "samples.parquet")
    pd.DataFrame(folds.T).rename(columns=str).to_parquet(folder / "folds.parquet")
    features.to_parquet(folder / "features.parquet", index=False)
    edges.to_parquet(folder / "network.parquet", index=False)
    workspace.write_manifest(folder, manifest.model_dump())


def _design(spec: RunSpec, design: Design, samples: pd.DataFrame, notes: list[str]) -> Design:
    """The cohort's design, narrowed to the chosen samples and columns."""
    classes = tuple(name for name in design.classes if (samples[design.label] == name).any())
    if len(classes) < 2:
        raise UserError(f"The chosen samples must hold two classes. They hold: {some(classes) or 'no samples'}.")
    require_columns(samples, [*spec.covariates, *spec.adjust_for])
    for name in (*spec.covariates, *spec.adjust_for):
        if name == design.label:
            raise UserError(f"'{name}' is the outcome, so it cannot be a covariate or be adjusted for.")
        if not is_number(samples[name]) and samples[name].nunique() > len(samples) / 4:
            raise UserError(
                f"'{name}' is text with {samples[name].nunique()} different values, such as "
                f"{some(samples[name].dropna().unique()[::-1], 3)}: too many to adjust for or to use as a covariate. "
                "If it should be a number, correct the cells that are not."
            )
    split = design.split
    if split and samples[split].nunique() == 1:
        notes.append(f"The chosen samples are all '{samples[split].iloc[0]}' rows, so they are cross-validated.")
        split = None
    changes = {"covariates": spec.covariates, "adjust_for": spec.adjust_for, "check": design.possible_confounders}
    return Design.checked(**design.model_dump() | changes | {"classes": classes, "split": split})


def _features(spec: RunSpec, cohort: Cohort, notes: list[str]) -> pd.DataFrame:
    """One row per gene set, layer and measured feature."""
    measured = {layer: cohort.layers[layer].columns for layer in spec.layers}
    if spec.gene_sets == NO_GENE_SETS:
        _spelled(spec.domains, [WHOLE_LAYERS], "gene set")
        members = pd.DataFrame({"set": WHOLE_LAYERS, "gene": np.concatenate(list(measured.values()))})
    else:
        prior = library.load(GeneSets, spec.gene_sets)
        chosen = _spelled(spec.domains, list(prior.sets), "gene set") or prior.defaults or list(prior.sets)
        members = prior.table().loc[lambda rows: rows["set"].isin(chosen)].replace({"set": {ALL: f"{ALL} (gene set)"}})
    parts = []
    for layer, columns in measured.items():
        place = locate(members["gene"], columns)
        found = {"gene_set": members["set"][place >= 0], "layer": layer, "feature": columns[place[place >= 0]]}
        parts.append(pd.DataFrame(found).drop_duplicates())
        if parts[-1].empty:
            notes.append(f"No gene set has a gene in the layer {layer}, so that layer is not used.")
    features = pd.concat(parts, ignore_index=True)
    if features.empty:
        raise UserError(
            f"No gene set shares a gene with the cohort. The sets name {some(members['gene'], 3)}; the cohort has "
            f"{some(measured[spec.layers[0]], 3)}. Use other gene sets, or none."
        )
    if empty := sorted(set(members["set"]) - set(features["gene_set"])):
        notes.append(f"Gene sets with no measured gene were left out: {some(empty)}.")
    if (count := features["gene_set"].nunique()) > MAX_GENE_SETS:
        raise UserError(f"A run takes at most {MAX_GENE_SETS} gene sets, not {count:,}. Choose some of them.")
    if (nodes := features.groupby(["gene_set", "layer"]).size().max()) > MAX_NODES:
        raise UserError(f"A graph takes at most {MAX_NODES:,} features, not {nodes:,}. Use gene sets.")
    return features


def _edges(spec: RunSpec, features: pd.DataFrame, notes: list[str]) -> tuple[pd.DataFrame, dict[str, str]]:
    """The network's edges among each layer's features, and where each layer's graph comes from."""
    networks = dict.fromkeys(features["layer"].unique(), CORRELATION)
    parts = []
    if spec.network != CORRELATION:
        edges = library.load(Network, spec.network).edges
        for layer, rows in features.groupby("layer"):
            names = pd.Index(rows["feature"].unique())
            ends = np.array([locate(edges[end], names) for end in ("source", "target")])
            if len(np.unique(ends[ends >= 0])) < _MIN_NETWORK_COVERAGE * len(names):
                notes.append(f"{spec.network} covers under a tenth of the layer {layer}, which uses correlations.")
            else:
                networks[layer] = spec.network
                parts.append(edges[(ends >= 0).all(0)].assign(layer=layer))
    table = pd.concat(parts) if parts else pd.DataFrame(columns=["source", "target", "weight", "layer"])
    return table.astype({"source": "category", "target": "category", "weight": float}), networks
