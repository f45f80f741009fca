"""From the columns that a user declares to a cohort's design."""

import re

import pandas as pd

from gnnrai.data.column_types import note_types, settled, with_types
from gnnrai.data.columns import as_text, words_of
from gnnrai.data.corrections import Corrections
from gnnrai.data.design import Design, spelled_choice
from gnnrai.data.tasks import TASKS
from gnnrai.data.tasks.choice import OutcomeChoice
from gnnrai.errors import UserError, some

_DONOR_COLUMN = re.compile(r"_?(donor|patient|subject|individual|participant)[ _.]?(id)?|projid", re.IGNORECASE)
_SAMPLE_COLUMN = re.compile(r"sample[ _.]?(id|name|no\.?|number)?", re.IGNORECASE)
_TCGA_PATIENT = r"^(TCGA.\w\w.\w{4})"
_SIDES = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_MOST_ANSWERS = 3
"""A column called "patient" with no more values than this holds answers, not ids."""


def is_id_name(name: str) -> bool:
    """Whether a column's name says that it identifies samples or donors."""
    return bool(_DONOR_COLUMN.fullmatch(name) or _SAMPLE_COLUMN.fullmatch(name) or words_of(name)[-1:] == ["id"])


def spelled_as(sheet: pd.DataFrame, roles: Design, choice: OutcomeChoice | None) -> tuple[Design, OutcomeChoice | None]:
    """Checked, and with each column in the sheet's own letter case. `roles` is a design without an outcome."""
    choice = choice and spelled_choice(choice, sheet)
    roles = roles.spelled_as(sheet)
    for name in choice.columns if choice else ():
        if name in roles.roles:
            raise UserError(f"'{name}' is the outcome, so it can have no other role.")
    return roles, choice


def name_columns(roles: Design, choice: OutcomeChoice | None) -> list[str]:
    """Those whose values are names, even if they look like numbers."""
    names = [roles.group, roles.batch, roles.split]
    names += [name for name, column_type in roles.corrections.types.items() if column_type == "categories"]
    if choice:
        names.append(choice.event)
        if TASKS[choice.kind].reads_names:
            names.append(choice.column)
    return [name for name in names if name]


def design_of(
    sheet: pd.DataFrame, roles: Design, choice: OutcomeChoice | None, notes: list[str]
) -> tuple[pd.DataFrame, Design]:
    """The sheet with each column of its type and the outcome in its stored form, and what the columns mean."""
    sheet = _typed(sheet, roles, choice, notes)
    found = None if roles.group else donors(sheet)
    if found is not None:
        notes.append(f"Some donors have several samples, going by '{found.name}'. Each donor's stay in one fold.")
        sheet = sheet.assign(**{str(found.name): found})
        roles = roles.model_copy(update={"group": found.name})
    if roles.split:
        sheet = sheet.assign(**{roles.split: _required_sides(sheet[roles.split])})
    return roles.with_outcome(sheet, choice, notes) if choice else (sheet, roles)


def _typed(sheet: pd.DataFrame, roles: Design, choice: OutcomeChoice | None, notes: list[str]) -> pd.DataFrame:
    """The outcome's columns are left for its task to read."""
    outcome = sheet[choice.columns if choice else []]
    names = [name for name in (roles.group, roles.batch, roles.split) if name]
    corrections = roles.corrections | Corrections(types=dict.fromkeys(names, "categories"))
    others = with_types(sheet.drop(columns=outcome.columns), corrections, notes)
    others = settled(others, roles.clinical, corrections, notes)
    note_types(others, roles.clinical, corrections, notes)
    return others.join(outcome)[sheet.columns]


def donors(sheet: pd.DataFrame) -> pd.Series | None:
    """Each sample's donor, if a column's name or TCGA's barcodes show that some donor has several samples."""
    candidates = [as_text(sheet[name]) for name in sheet if _DONOR_COLUMN.fullmatch(name)]
    barcodes = sheet.index.str.extract(_TCGA_PATIENT, expand=False)
    candidates.append(pd.Series(barcodes, sheet.index, name="patient barcode"))
    for column in candidates:
        if column.dropna().duplicated().any() and column.nunique() > _MOST_ANSWERS:
            return column.fillna(sheet.index.to_series())
    return None


def sides(column: pd.Series) -> pd.Series:
    """Each cell as "train" or "test", or missing if it says neither."""
    return as_text(column).map(lambda value: _SIDES.get(value.casefold()), na_action="ignore")


def _required_sides(column: pd.Series) -> pd.Series:
    named = sides(column)
    others = column.index[named.isna()]
    if len(others):
        raise UserError(f"The column '{column.name}' must say train or test; for {some(others)} it does not.")
    return named
