"""Another cohort's sample columns, rewritten in a run's terms as the user says."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from gnnrai.data.cohort import Cohort
from gnnrai.data.columns import as_numbers, as_text, find_columns, is_number, is_one_of
from gnnrai.data.corrections import Corrections
from gnnrai.data.time_units import MONTHS_PER
from gnnrai.errors import UserError, some

Recoding = Mapping[str, Mapping[str, str]]
"""By column, the new name of each old value. An empty name means missing. Two units of time convert a number."""


def parse_recoding(options: Sequence[str] | None) -> Recoding:
    """From repeated COL:OLD=NEW options."""
    recoding: dict[str, dict[str, str]] = {}
    for option in options or ():
        column, _, change = option.partition(":")
        old, equals, new = change.rpartition("=")
        if not (column and old and equals):
            raise UserError(f"--recode takes COL:OLD=NEW, such as sex:M=Male or age:days=years, not '{option}'.")
        recoding.setdefault(column.strip(), {})[old.strip()] = new.strip()
    return recoding


def recoded(cohort: Cohort, recode: Recoding | None = None, as_is: Iterable[str] = ()) -> Cohort:
    """The cohort with these values renamed, and with no doubt left about the `as_is` columns. Nothing is stored."""
    trusted = Corrections(as_is=tuple(as_is)).spelled_as(cohort.samples)
    if not (recode or trusted.as_is):
        return cohort
    samples = cohort.samples.copy()
    design = cohort.design
    classes = design.classes
    for given, values in (recode or {}).items():
        (name,) = find_columns(samples, [given])
        changes = {str(old): str(new) for old, new in values.items()}
        samples[name] = _recoded_column(samples[name], changes)
        if name == design.label and classes:
            classes = tuple(_renamed(pd.Series(classes), changes).dropna().unique())
    design = design.model_copy(update={"classes": classes, "corrections": design.corrections | trusted})
    return replace(cohort, samples=samples, design=design)


def _recoded_column(column: pd.Series, changes: dict[str, str]) -> pd.Series:
    units = {old: new for old, new in changes.items() if {old, new} <= MONTHS_PER.keys()}
    values = {old: new for old, new in changes.items() if old not in units}
    unknown = [old for old in values if not is_one_of(column, [old]).any()]
    if unknown:
        known = some(as_text(column).dropna().unique(), 12)
        raise UserError(f"No sample has {column.name} = {some(unknown)}. Its values are: {known}.")
    renamed = _renamed(column, values)
    numbers = as_numbers(renamed)
    for old, new in units.items():
        numbers = numbers * MONTHS_PER[old] / MONTHS_PER[new]
    stays_a_number = is_number(column) and numbers.count() == renamed.count()
    return numbers if units or stays_a_number else renamed


def _renamed(column: pd.Series, changes: dict[str, str]) -> pd.Series:
    """All at once, so that two values can swap."""
    renamed = as_text(column)
    for old, new in changes.items():
        renamed = renamed.mask(is_one_of(column, [old]), new)
    return renamed.mask(renamed == "")
