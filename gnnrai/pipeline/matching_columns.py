"""Matching a new cohort's sample columns to those that a run's models use."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from gnnrai.data.cohort import Cohort
from gnnrai.data.column_matching import matched_column
from gnnrai.data.corrections import Corrections
from gnnrai.data.levels import Mismatch
from gnnrai.errors import UserError, as_typed
from gnnrai.spelling import matches
from gnnrai.store.layout import RunFolder


def used_columns(run: RunFolder) -> list[str]:
    return list(dict.fromkeys([*run.spec.adjust_for, *run.spec.covariates]))


def matched_columns(
    run: RunFolder, cohort: Cohort, samples: pd.DataFrame, notes: list[str], names: Iterable[str] | None = None
) -> pd.DataFrame:
    """`samples`, which are rows of the cohort's sheet, with the run's columns in its spelling and its coding.

    `names` are the columns to match: by default, the run's covariates and those that it is adjusted for.
    """
    needed = used_columns(run) if names is None else list(names)
    found = matches(needed, samples)
    mismatches = []
    for name in needed:
        if name in found:
            try:
                column = _matched(run, cohort, name, samples[found[name]], notes)
            except Mismatch as mismatch:
                mismatches.append(mismatch)
                continue
        elif name in run.spec.adjust_for:
            raise UserError(f"The run is adjusted for '{name}', so the new cohort's sample sheet needs that column.")
        else:
            notes.append(f"The sample sheet has no '{name}', so everyone counts as typical in it.")
            column = pd.Series(np.nan, samples.index)
        samples = samples.assign(**{name: column})
    if len(mismatches) > 1:
        raise UserError("\n".join(map(str, mismatches)))
    if mismatches:
        raise mismatches[0]
    return samples


def _matched(run: RunFolder, cohort: Cohort, name: str, column: pd.Series, notes: list[str]) -> pd.Series:
    """A value that the run was told means "missing" means that here too."""
    is_as_is = column.name in cohort.design.corrections.as_is
    if column.isna().all() and name in run.spec.adjust_for and not is_as_is:
        raise UserError(
            f"The run is adjusted for '{name}', which is empty for every new sample. Fill it in, or let everyone count "
            f"as typical (--as-is {as_typed(name)})."
        )
    codes = run.manifest.design.corrections.missing.get(name, ())
    corrections = Corrections(missing={name: codes}, as_is=(name,) if is_as_is else ())
    return matched_column(run.samples[name], column.rename(name), corrections, notes)
