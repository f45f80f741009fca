"""The one cross-validation: stratified, grouped by donor, repeated and seeded."""

import warnings

import numpy as np
import pandas as pd

from gnnrai.data.columns import as_text
from gnnrai.data.design import Design
from gnnrai.data.tasks.outcome import Outcome
from gnnrai.errors import UserError, some
from gnnrai.late_imports import IMPORTING
from gnnrai.models.large_cohorts import MANY_SAMPLES

ALWAYS_TRAINING = -1
MAX_FOLDS = 20
_INNER_FOLDS_OF_MANY = 3


def assign_folds(samples: pd.DataFrame, design: Design, folds: int, repeats: int, seed: int) -> np.ndarray:
    """[repeat, sample]: the fold in which each sample is held out.

    A train/test column gives a single fold, and a `hold_out` column one fold for each of its values.
    """
    task = design.task
    donors = design.donors(samples)
    if design.hold_out:
        assignment = np.tile(_fold_of_each_value(samples[design.hold_out], design, donors), (repeats, 1))
    elif design.split:
        is_test = (samples[design.split] == "test").to_numpy()
        leaking = samples.index[is_test & np.isin(donors, donors[~is_test])]
        if len(leaking):
            raise UserError(f"These test samples have a donor or a replicate in the training rows: {some(leaking)}.")
        task.require_variety(samples[is_test])
        assignment = np.tile(np.where(is_test, 0, ALWAYS_TRAINING), (repeats, 1))
    else:
        task.require_folds(samples, folds)
        strata = task.outcome(samples).strata(folds)
        seeds = np.random.SeedSequence(seed).generate_state(repeats)
        assignment = np.array([stratified_folds(strata, donors, folds, int(state)) for state in seeds])
    for repeat in assignment:
        for fold in range(repeat.max() + 1):
            task.require_variety(samples[repeat != fold])
    return assignment


def held_out_values(column: pd.Series) -> list[str]:
    """The site, batch or study that each fold holds out, in the folds' order."""
    return sorted(as_text(column).dropna().unique())


def _fold_of_each_value(column: pd.Series, design: Design, donors: np.ndarray) -> np.ndarray:
    name = column.name
    if design.split:
        raise UserError(
            f"'{design.split}' already fixes the test samples. To hold out each {name}, keep only its train rows."
        )
    if column.isna().any():
        raise UserError(f"'{name}' is empty for {some(column.index[column.isna()])}. Fill it in, or drop them.")
    values = held_out_values(column)
    if not 2 <= len(values) <= MAX_FOLDS:
        raise UserError(f"To be held out, '{name}' needs 2 to {MAX_FOLDS} different values. It has {len(values):,}.")
    assignment = pd.Index(values).get_indexer(as_text(column))
    is_spread = pd.Series(assignment).groupby(donors).transform("nunique").to_numpy() > 1
    if is_spread.any():
        raise UserError(
            f"Some donors have samples in more than one {name}, so a model would be scored on donors that it has "
            f"seen: {some(column.index[is_spread])}. Keep one {name} of each donor."
        )
    return assignment


def stratified_folds(strata: np.ndarray, donors: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """A fold per sample, with each donor's samples together and the strata spread evenly."""
    if len(np.unique(donors)) == len(donors) > MANY_SAMPLES:
        return _dealt(strata, folds, seed)
    with IMPORTING:
        from sklearn.model_selection import StratifiedGroupKFold

    assignment = np.empty(len(strata), int)
    splits = StratifiedGroupKFold(folds, shuffle=True, random_state=seed).split(strata, strata, donors)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # A rare stratum is no fault.
        for fold, (_, held_out) in enumerate(splits):
            assignment[held_out] = fold
    return assignment


def _dealt(strata: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Where no donor has two samples, shuffling each stratum and dealing it out like cards serves, and is faster."""
    order = np.lexsort((np.random.default_rng(seed).random(len(strata)), strata))
    return order.argsort() % folds


def inner_folds(outcome: Outcome, donors: np.ndarray, seed: int, most: int = 5) -> list[np.ndarray]:
    """Which of these training samples each inner fold holds out. A fold that takes all of a class is left out."""
    donor_count = len(set(donors))
    if donor_count > MANY_SAMPLES:
        most = min(most, _INNER_FOLDS_OF_MANY)
    folds = min(most, outcome.scarcest(), donor_count)
    if folds < 2:
        return []
    strata = outcome.strata(folds)
    if donor_count < len(donors):
        assignment = stratified_folds(strata, donors, folds, seed % 2**32)
    else:
        assignment = _dealt(strata, folds, seed)
    held_out = [assignment == fold for fold in np.unique(assignment)]
    return [rows for rows in held_out if outcome.take(~rows).scarcest()]
