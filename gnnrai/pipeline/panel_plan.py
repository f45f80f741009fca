"""From a finished run and a user's wishes to a panel's spec, its candidates and its samples."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gnnrai.analysis import reuse, titles
from gnnrai.analysis.run import Run
from gnnrai.data.cohort import Cohort
from gnnrai.data.feature_names import reach
from gnnrai.errors import UserError, counted, some
from gnnrai.models.panel.method import MAX_SIZE, PanelSettings, marker_name
from gnnrai.models.spec import RunSpec
from gnnrai.models.table import PANEL
from gnnrai.names import ALL, CORRELATION, NO_GENE_SETS
from gnnrai.spelling import spelled


@dataclass(frozen=True)
class Wishes:
    """A marker is named by its gene, by its feature, or as LAYER:GENE."""

    size: int
    layers: Sequence[str] = ()
    candidates: Sequence[str] = ()
    force: Sequence[str] = ()
    without: Sequence[str] = ()
    prespecified: bool = False


@dataclass(frozen=True)
class PanelPlan:
    """`layers` holds the candidates. `folds` are the source's, for the `samples` that have one of those layers."""

    spec: RunSpec
    layers: dict[str, pd.DataFrame]
    samples: pd.DataFrame
    folds: np.ndarray
    not_held_out: str
    notes: list[str]


def plan_panel(source: Run, cohort: Cohort, wishes: Wishes) -> PanelPlan:
    if not 1 <= wishes.size <= MAX_SIZE:
        raise UserError(f"A panel has 1 to {MAX_SIZE} markers, not {wishes.size}.")
    notes: list[str] = []
    layers = spelled(wishes.layers, list(source.manifest.layers), "layer") or _testable_layers(source, cohort, notes)
    measured = measured_markers(source, cohort, layers)
    forced = _forced(_separated(wishes.force, measured), wishes.size, measured)
    without = _all_named(_separated(wishes.without, measured), measured)
    named = _candidates(_separated(wishes.candidates, measured), measured, notes)
    if set(forced.index) & set(without.index):
        raise UserError(f"{some(forced.index.intersection(without.index))} cannot be both forced in and left out.")
    offered = named.index if len(named) else _modelled(source)
    pool = measured[measured.index.isin([*offered, *forced.index]) & ~measured.index.isin(without.index)]
    if len(pool) < wishes.size:
        raise UserError(f"A panel of {wishes.size} cannot be made from {counted(len(pool), 'candidate')}.")

    values = {layer: cohort.layers[layer][rows["gene"]] for layer, rows in pool.groupby("layer", sort=False)}
    has_layer = cohort.has_layers().loc[source.samples.index, list(values)].any(axis=1).to_numpy()
    if not has_layer.all():
        notes.append(f"Samples without any candidate's layer were left out: {(~has_layer).sum():,}.")
    samples = source.samples[has_layer]
    folds = source.folds[:, has_layer]
    _require_every_fold(source, samples, folds)

    not_held_out = "" if len(named) else source.manifest.not_held_out
    if not (not_held_out or wishes.prespecified):
        lists = {"candidates": list(named["gene"]), "forced markers": list(forced["gene"])}
        not_held_out = reuse.chosen_on_these_samples(lists, cohort, samples, source.manifest.design)
    settings = PanelSettings.checked(
        size=wishes.size,
        candidates=tuple(named.index),
        forced=tuple(forced.index),
        without=tuple(without.index),
        source=source.name,
        source_created=source.manifest.created,
    )
    spec = _spec(source.spec, list(values), settings, wishes.prespecified)
    return PanelPlan(spec, values, samples, folds, not_held_out, notes)


def _testable_layers(source: Run, cohort: Cohort, notes: list[str]) -> list[str]:
    """Fixed test rows can lack a layer altogether, and could then not test its markers."""
    is_held_out = source.folds[0] >= 0
    is_tested = cohort.has_layers().loc[source.samples.index[is_held_out], list(source.manifest.layers)].any()
    if not is_tested.all():
        notes.append(f"No test sample has {some(is_tested.index[~is_tested])}, so no marker was chosen there.")
    return list(is_tested.index[is_tested])


def _modelled(source: Run) -> list[str]:
    return [marker_name(layer, feature) for layer, features in source.features(ALL).items() for feature in features]


def _spec(source: RunSpec, layers: list[str], settings: PanelSettings, prespecified: bool) -> RunSpec:
    """The source's choice of samples, columns and folds, without its priors and its model."""
    kept = source.model_dump(
        exclude={"preset", "domains", "connect_genes", "edge_weights", "graph", "search", "evidence"}
    )
    own = {"model": PANEL, "gene_sets": NO_GENE_SETS, "network": CORRELATION, "layers": layers, "ensemble": 1}
    return RunSpec.checked(**kept | own | {"settings": settings, "prespecified": prespecified})


def measured_markers(source: Run, cohort: Cohort, layers: Sequence[str]) -> pd.DataFrame:
    """The `layer` and `gene` of every feature that does not give the outcome away, by `marker_name`."""
    outcome_names = [name.casefold() for name in (*source.manifest.design.outcome_names, *cohort.design.outcome_names)]
    parts = []
    for layer in layers:
        features = cohort.layers[layer].columns
        is_outcome = features.str.casefold().isin(outcome_names)
        features = features[~is_outcome & ~features.isin(source.manifest.outcome_copies.get(layer, []))]
        names = [marker_name(layer, feature) for feature in features]
        parts.append(pd.DataFrame({"layer": layer, "gene": features}, names))
    return pd.concat(parts)


def _matches(names: Sequence[str], measured: pd.DataFrame) -> list[list[int]]:
    """For each name, the rows of the markers that it can mean."""
    names = [name.strip() for name in names]
    whole_names = {name.upper(): row for row, name in enumerate(measured.index)}
    found: list[list[int]] = [[] for _ in names]
    for place, row in zip(*reach(names, measured["gene"]), strict=True):
        found[place].append(row)
    for name, rows in zip(names, found, strict=True):
        if name.upper() in whole_names:
            rows[:] = [whole_names[name.upper()]]
    return found


def _separated(texts: Sequence[str], measured: pd.DataFrame) -> list[str]:
    """A text can list several markers. A metabolite's name can hold commas and spaces, so a known name stays whole."""
    names: list[str] = []
    for text, rows in zip(texts, _matches(texts, measured), strict=True):
        names += [text] if rows else re.findall(r"[^\s,;]+", text)
    return names


def _rows(found: list[list[int]], measured: pd.DataFrame) -> pd.DataFrame:
    return measured.iloc[sorted({row for rows in found for row in rows})]


def _unmatched(names: Sequence[str], found: list[list[int]]) -> list[str]:
    return [name for name, rows in zip(names, found, strict=True) if not rows]


def _all_named(names: Sequence[str], measured: pd.DataFrame) -> pd.DataFrame:
    found = _matches(names, measured)
    unknown = _unmatched(names, found)
    if unknown:
        raise UserError(f"There is no marker called {some(unknown)} in {titles.layers(measured['layer'].unique())}.")
    return _rows(found, measured)


def _forced(names: Sequence[str], size: int, measured: pd.DataFrame) -> pd.DataFrame:
    for name, rows in zip(names, _matches(names, measured), strict=True):
        if len(rows) > 1:
            raise UserError(f"{name} is measured more than once. Force one of: {some(measured.index[rows])}.")
    forced = _all_named(names, measured)
    if len(forced) > size:
        raise UserError(f"{len(forced)} forced markers do not fit in a panel of {size}. Ask for a larger one.")
    return forced


def _candidates(names: Sequence[str], measured: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """An assay's catalogue holds genes that a cohort lacks, so those are only counted."""
    found = _matches(names, measured)
    unknown = _unmatched(names, found)
    if unknown and len(unknown) == len(names):
        raise UserError(
            f"None of the candidates is measured in {titles.layers(measured['layer'].unique())}: {some(unknown)}."
        )
    if unknown:
        notes.append(f"Of the candidates, these are not measured: {some(unknown)}.")
    return _rows(found, measured)


def _require_every_fold(source: Run, samples: pd.DataFrame, folds: np.ndarray) -> None:
    for repeat in folds:
        for fold in range(source.manifest.folds):
            if not (repeat == fold).any():
                raise UserError("None of a fold's held-out samples has these layers, so the panel cannot be scored.")
            source.task.require_variety(samples[repeat != fold])
