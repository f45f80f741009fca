"""The part of a cohort that can replicate a run: people whom the run never saw, in layers that match its own."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from gnnrai.analysis import titles
from gnnrai.analysis.gene_tests import held_fixed
from gnnrai.analysis.run import Run
from gnnrai.analysis.validation import outcome_for
from gnnrai.data import selection
from gnnrai.data.cohort import Cohort
from gnnrai.data.design import Design
from gnnrai.data.fingerprints import fingerprints
from gnnrai.data.layer_kinds import kind_of_layer
from gnnrai.errors import UserError, counted, some
from gnnrai.names import ALL, SAMPLE_ID
from gnnrai.pipeline.identity import Identities
from gnnrai.pipeline.matching import Matched
from gnnrai.spelling import matches, spelled

_TELLING_VALUES = 8
_SAME_SHARE = 0.9
_OF_EXPRESSION = {"mrna", "protein"}
"""Kinds of layer in which a gene is expected to go the same way."""


def new_samples(run: Run, cohort: Cohort, keep: selection.Rules, notes: list[str]) -> tuple[pd.DataFrame, Design]:
    """The sheet of the kept samples that have the run's outcome and are new to it, and the design of their tests."""
    sheet, design = _with_outcome(run, cohort, notes)
    kept = selection.choose(cohort.samples, keep, {})
    is_seen = _seen(run, cohort, kept, design.group, notes)
    if is_seen.any() and is_seen.all():
        raise UserError(
            f"Run '{run.name}' has seen all of these samples, or their donors, so they cannot replicate it. Choose "
            "another cohort, or train without some of this one's samples, such as one site's. If these are other "
            "people whose ids only coincide with the run's, import them under other ids."
        )
    if is_seen.any():
        notes.append(f"Left out, since the run has seen them or their donors: {counted(is_seen.sum(), 'sample')}.")
    sheet = sheet.loc[kept.index[~is_seen]]
    is_known = np.asarray(design.task.is_known(sheet))
    if not is_known.any():
        raise UserError(f"No sample of '{cohort.name}' is left that has the run's outcome and is new to it.")
    if not is_known.all():
        notes.append(f"Left out, since they lack the run's outcome: {counted((~is_known).sum(), 'sample')}.")
    return sheet[is_known], _adjusted(run, cohort, sheet[is_known], design, notes)


def _with_outcome(run: Run, cohort: Cohort, notes: list[str]) -> tuple[pd.DataFrame, Design]:
    about_outcome: list[str] = []
    sheet, design = outcome_for(run.manifest.design, run.spec.outcome, cohort, about_outcome)
    if not design.task.is_known(sheet).any():
        problem = (
            f"'{cohort.name}' does not have the run's outcome, {run.task.words.outcome}, so it cannot replicate it."
        )
        raise UserError(
            f"{problem} The outcome must be of the same kind, with the same classes or the same column name."
        )
    notes += about_outcome
    if not design.group and run.manifest.design.group in sheet and sheet[run.manifest.design.group].notna().all():
        design = design.model_copy(update={"group": run.manifest.design.group})
    return sheet, design


def _seen(run: Run, cohort: Cohort, kept: pd.DataFrame, donor_column: str | None, notes: list[str]) -> np.ndarray:
    """Without the run's own measurements to compare with, a shared id counts as the same person."""
    same_layers = [name for name in run.manifest.layers if name in cohort.layers]
    layers = {name: cohort.layers[name][cohort.layers[name].index.isin(kept.index)] for name in same_layers}
    copies = fingerprints(layers, run.features(ALL)).merge(run.table("fingerprints"), on=["layer", "fingerprint"])
    ids_in_run = copies.set_index(f"{SAMPLE_ID}_x")[f"{SAMPLE_ID}_y"]
    comparable = {} if _sheets_agree(run.samples, kept) else layers
    matched = Matched(comparable, kept, pd.DataFrame(), ids_in_run, notes)
    identities = Identities(run, matched, donor_column, score_changes=lambda _: np.empty((0, 1)))
    if len(identities.strangers):
        notes.append(
            f"Samples that share an id with one of the run's, but count as other people since their values differ: "
            f"{len(identities.strangers):,}. If they are the same donors, declare a donor column in both cohorts."
        )
    return identities.is_among(run.samples)


def _sheets_agree(ours: pd.DataFrame, theirs: pd.DataFrame) -> bool:
    """Whether a number such as age shows that shared ids name the same people. Another tissue's values would not."""
    shared_ids = ours.index.intersection(theirs.index)
    for name in ours.select_dtypes("number").columns.intersection(theirs.columns):
        numbers = ours.loc[shared_ids, name].dropna()
        if numbers.nunique() >= _TELLING_VALUES and (numbers == theirs.loc[numbers.index, name]).mean() >= _SAME_SHARE:
            return True
    return False


def _adjusted(run: Run, cohort: Cohort, sheet: pd.DataFrame, design: Design, notes: list[str]) -> Design:
    """Held fixed are the run's columns that this sheet has, and another cohort's own. So is the cohort's batch."""
    trained = run.manifest.design
    outcome_names = {*design.outcome_names, *trained.outcome_names}
    usable = [name for name in sheet if name not in outcome_names and sheet[name].notna().any()]
    wanted = [name for name in held_fixed(trained) if name != trained.batch]
    found = matches(wanted, usable)
    own = [] if cohort.name == run.spec.cohort else cohort.design.adjust_for
    columns = [name for name in dict.fromkeys([*found.values(), *own]) if name in usable]
    batch = cohort.design.batch if cohort.design.batch in usable else None
    adjusted = design.model_copy(update={"adjust_for": tuple(columns), "batch": batch})

    varying = [name for name in held_fixed(adjusted) if sheet[name].nunique() > 1]
    notes.append(
        f"The new effects are adjusted for {some(varying, 12)}." if varying else "The new effects are not adjusted."
    )
    lacking = [name for name in wanted if name not in found]
    if lacking:
        notes.append(f"The run's effects are adjusted for {some(lacking, 12)}, which these samples lack.")
    return adjusted


def paired_layers(run: Run, cohort: Cohort, chosen: Mapping[str, str] | None, notes: list[str]) -> dict[str, str]:
    """The cohort's layer for each of the run's that has one. Without a choice, these are the `usual_layers`."""
    pairs = usual_layers(run, cohort)
    if chosen:
        pairs = {}
        for ours, theirs in chosen.items():
            (layer,) = spelled([ours], list(run.manifest.layers), "layer of the run")
            (pairs[layer],) = spelled([theirs], list(cohort.layers), "layer of the cohort")
    if not pairs:
        raise UserError(
            f"The run has the layers {titles.layers(run.manifest.layers)}, and '{cohort.name}' has "
            f"{titles.layers(cohort.layers)}. Say "
            f"which to compare (--layer {run.manifest.layers[0]}={next(iter(cohort.layers))})."
        )
    notes += [
        f"The run's {titles.layer(ours)} is compared with {titles.layer(theirs)}."
        for ours, theirs in pairs.items()
        if ours != theirs
    ]
    unpaired = [name for name in run.manifest.layers if name not in pairs]
    if unpaired:
        notes.append(f"Not tested: the run's {titles.layers(unpaired)}.")
    return pairs


def usual_layers(run: Run, cohort: Cohort) -> dict[str, str]:
    """Layers pair by name, or else by kind. If none does, mRNA and protein stand in for each other."""
    kinds = {name: kind_of_layer(name, run.manifest.kinds.get(name)) for name in run.manifest.layers}
    pairs = matches(kinds, cohort.layers)
    for name, kind in kinds.items():
        alike = [theirs for theirs in cohort.layers if cohort.kind_of(theirs) == kind]
        if name not in pairs and len(alike) == 1:
            pairs[name] = alike[0]
    if pairs:
        return pairs
    theirs = [name for name in cohort.layers if cohort.kind_of(name) in _OF_EXPRESSION]
    return {name: theirs[0] for name, kind in kinds.items() if kind in _OF_EXPRESSION and len(theirs) == 1}
