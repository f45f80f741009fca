"""A cohort's sample sheet as one run uses it."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from gnnrai.data.cohort import Cohort
from gnnrai.data.column_types import note_types, settled
from gnnrai.data.columns import is_number
from gnnrai.data.corrections import Corrections
from gnnrai.data.design import Design
from gnnrai.data.tasks.choice import OutcomeChoice
from gnnrai.errors import UserError, some


def run_sheet(
    cohort: Cohort, outcome: OutcomeChoice | None, corrections: Corrections, used: Iterable[str], notes: list[str]
) -> tuple[pd.DataFrame, Design]:
    """The sheet and the design for a run's outcome, with the columns that it uses checked as an import checks them.

    A column may be `used` here for the first time, and a cohort may never have passed through an import.
    """
    if corrections.features:
        raise UserError(f"To make {some(corrections.features)} a feature, import the cohort again.")
    corrections = corrections.spelled_as(cohort.samples)
    own = cohort.design.model_copy(update={"corrections": cohort.design.corrections | corrections})
    sheet, design = replace(cohort, design=own).with_outcome(outcome, notes)
    # No correction changes the type of the outcome, and donors and batches are always names.
    types = {name: "number" if is_number(sheet[name]) else "categories" for name in design.task.columns}
    types |= {name: "categories" for name in (design.group, design.split, design.batch) if name}
    names = [name for name in (*used, *design.possible_confounders, *corrections.columns) if name in sheet]
    return settled(sheet, names, design.corrections | Corrections.checked(types=types), notes), design


def check_columns(samples: pd.DataFrame, design: Design, notes: list[str]) -> None:
    """Say how a run's chosen samples use their columns, and how many cells they lack."""
    note_types(samples, design.clinical, design.corrections, notes)
    for name in dict.fromkeys([*design.adjust_for, *design.covariates]):
        note_missing(samples[name], notes)


def note_missing(column: pd.Series, notes: list[str]) -> None:
    missing = column.isna().sum()
    if missing:
        notes.append(
            f"'{column.name}' is missing for {missing:,} of {len(column):,} samples, which count as typical in it."
        )
