"""A new cohort's sample column, checked against the type, the range and the levels that it had in training."""

from itertools import permutations

import numpy as np
import pandas as pd

from gnnrai.data.column_types import read_column
from gnnrai.data.columns import as_text, is_number
from gnnrai.data.corrections import Corrections
from gnnrai.data.levels import Mismatch, matched_levels
from gnnrai.data.run_sheet import note_missing
from gnnrai.data.time_units import MONTHS_PER
from gnnrai.errors import as_typed, some

_LARGEST_UNSEEN_SHARE = 0.1
"""A rare category that training happened to lack is noted. More than this share is another coding, or another place."""
_FAR_DEVIATIONS = 4
_FAR_RATIO = 3
_LIKELY_UNITS = [("days", "years"), ("months", "years"), ("years", "days"), ("years", "months"), ("minutes", "hours")]


def matched_column(trained: pd.Series, new: pd.Series, corrections: Corrections, notes: list[str]) -> pd.Series:
    """The new column in the terms of the trained one. Both have the name by which `corrections` know the column."""
    name = str(new.name)
    known = trained.dropna()
    if known.nunique() < 2:
        return new  # No model has learned anything from it.
    # A number with two values is a code, and has no range.
    is_quantity = is_number(known) and known.nunique() > 2
    rules = corrections | Corrections(types={name: "number" if is_quantity else "categories"})
    if len(read_column(known.rename(name), rules).emptied):
        # Training took as data what would now count as missing, so the new samples are read in the same way.
        rules |= Corrections(as_is=(name,))
    reading = read_column(new, rules)
    if len(reading.emptied):
        notes.append(f"In '{name}', these count as missing: {some(reading.emptied.unique())}.")
    if is_quantity:
        # What looks odd among a few new samples is no code if the training samples had its like.
        doubtful = [value for value in reading.doubtful if not _is_near(value, known)]
        if doubtful:
            raise _doubt(name, doubtful, known, is_number(reading.values))
        values = pd.to_numeric(reading.values)
        _check_range(known, values, name in corrections.as_is, notes)
    else:
        values = _matched_categories(as_text(known), reading.values, name in corrections.as_is, notes)
    note_missing(values, notes)
    return pd.to_numeric(values) if is_number(known) else values


def _is_near(value: str, known: pd.Series) -> bool:
    margin = (known.max() - known.min()) / 4
    return bool(known.min() - margin <= pd.to_numeric(value, errors="coerce") <= known.max() + margin)


def _span(numbers: pd.Series) -> str:
    return f"{numbers.min():g} to {numbers.max():g}"


def _doubt(name: str, doubtful: list[str], known: pd.Series, are_numbers: bool) -> Mismatch:
    problem = f"In training, '{name}' was a number from {_span(known)}. In the new samples it holds {some(doubtful)}."
    option = as_typed(f"{name}:{doubtful[0]}=")
    remedy = f"Give such a value its number, or nothing if it means missing (--recode {option})."
    if are_numbers:
        remedy += f" Or say that it is right (--as-is {as_typed(name)})."
    return Mismatch(problem, remedy, name, doubtful)


def _matched_categories(known: pd.Series, new: pd.Series, is_as_is: bool, notes: list[str]) -> pd.Series:
    name = str(new.name)
    ours = sorted(known.unique())
    names = matched_levels(new.dropna().unique(), ours)
    values = new.map(names).astype(object)
    unseen = new[values.isna()].dropna()
    theirs = sorted(unseen.unique())
    if len(unseen) > _LARGEST_UNSEEN_SHARE * new.count() and not is_as_is:
        # With 0/1 in one cohort and 1/2 in the other, the code that they share is in question too.
        are_codes = all(level.isdecimal() for level in (*ours, *theirs)) and len(ours) == 2
        asked = sorted(new.dropna().unique()) if are_codes else theirs
        raise Mismatch(
            f"The run knows '{name}' as {some(ours, 12)}, but {len(unseen):,} of the {len(new):,} new samples have "
            f"{some(theirs, 12)}.",
            f"Say what each value stands for (--recode {as_typed(f'{name}:{theirs[0]}=VALUE')}). "
            f"If they are new, as another site is, let them count as typical (--as-is {as_typed(name)}).",
            name,
            asked,
            ours,
        )
    renamed = [f"{their} as {our}" for their, our in names.items() if their != our]
    if renamed:
        notes.append(f"In '{name}', the values were read in the run's terms: {some(renamed, 12)}.")
    if theirs:
        notes.append(f"The run never saw {name} = {some(theirs)}, so that counts as missing.")
    return values


def _check_range(known: pd.Series, new: pd.Series, is_as_is: bool, notes: list[str]) -> None:
    name = str(new.name)
    values = new.dropna()
    if values.empty:
        return
    if _is_on_another_scale(known, values) and not is_as_is:
        old_unit, unit = _likely_units(known, values)
        raise Mismatch(
            f"In training, '{name}' ran from {_span(known)}, but in the new samples it runs from {_span(values)}. "
            "Is it in another unit?",
            f"Convert it in the sheet or, for a time, name both units (such as --recode "
            f"{as_typed(f'{name}:{old_unit}={unit}')}). Or say that it is right (--as-is {as_typed(name)}).",
            name,
        )
    outside = values[~values.between(known.min(), known.max())]
    if len(outside):
        notes.append(
            f"'{name}' lies outside the training samples' range, {_span(known)}, for {len(outside):,} of "
            f"{len(new):,} samples, whose scores are less sure."
        )


def _is_on_another_scale(known: pd.Series, new: pd.Series) -> bool:
    """Whether the typical new value is outside the training range, and far from the typical one there."""
    typical = new.median()
    if known.min() <= typical <= known.max():
        return False
    if abs(typical - known.mean()) > _FAR_DEVIATIONS * known.std():
        return True
    # A wide range in a small unit, such as ages in days, leaves room for any age in years within a few deviations.
    return bool(known.min() > 0 and typical < known.min() / _FAR_RATIO)


def _likely_units(known: pd.Series, new: pd.Series) -> tuple[str, str]:
    """The two units of time whose ratio is nearest to that of the columns. It is only an example in a message."""
    ratio = abs(known.median() / new.median()) if new.median() and known.median() else 1

    def misfit(units: tuple[str, str]) -> float:
        is_unusual = units not in _LIKELY_UNITS
        return abs(np.log(MONTHS_PER[units[0]] / MONTHS_PER[units[1]] / ratio)) + is_unusual

    return min(((old, unit) for old, unit in permutations(MONTHS_PER, 2)), key=misfit)
