"""Survival times and events, as sample sheets record them."""

import re

import numpy as np
import pandas as pd

from gnnrai.data.columns import as_numbers
from gnnrai.data.tasks.choice import TIME_UNITS, TimeUnit
from gnnrai.data.tasks.event_columns import read_events
from gnnrai.data.time_units import MONTHS_PER, units_in
from gnnrai.errors import UserError, some

TIME = "time_months"
EVENT = "event"
_LONGEST_MONTHS = 1200
_FOLLOW_UP = re.compile(r"last.?(follow.?up|contact|known.?alive)", re.IGNORECASE)
_DEATH = re.compile(r"to.?death|death.?days", re.IGNORECASE)


def read_survival(
    sheet: pd.DataFrame, time: str, event: str, unit: TimeUnit | None, notes: list[str], event_value: str | None = None
) -> pd.DataFrame:
    """`time_months` and `event` (1 or 0) per row. Both are missing where either is missing or unusable."""
    events = read_events(sheet[event], event_value, notes)
    times = _times(sheet, time, events, notes)
    if (times < 0).any():
        notes.append(f"A negative time cannot be used, so these have no outcome: {some(times.index[times < 0])}.")
    months = times.where(times >= 0) * MONTHS_PER[unit or _unit(times, time, notes)]
    if months.max() > _LONGEST_MONTHS:
        raise UserError(
            f"'{time}' would reach {months.max() / 12:.0f} years. Give its right unit, such as days (--time-unit)."
        )
    table = pd.DataFrame({TIME: months, EVENT: events})
    is_incomplete = table.isna().any(axis=1)
    table[is_incomplete] = np.nan
    if is_incomplete.any():
        notes.append(f"{is_incomplete.sum():,} samples lack a time or a status, and are not trained on.")
    return table


def _times(sheet: pd.DataFrame, name: str, events: pd.Series, notes: list[str]) -> pd.Series:
    """Many sheets keep the time of death in one column, and that of the last follow-up in another."""
    times = as_numbers(sheet[name])
    words = sheet[name][pd.to_numeric(sheet[name], errors="coerce").isna()].dropna().unique()
    if len(words) or times.isna().all():
        raise UserError(f"The time column '{name}' must hold numbers, not {some(words) or 'only empty cells'}.")
    is_censored = events == 0
    has_event = events == 1
    sides = [
        (is_censored, has_event, _FOLLOW_UP, _DEATH, "without an event", "follow-up time"),
        (has_event, is_censored, _DEATH, _FOLLOW_UP, "with an event", "time to the event"),
    ]
    for rows, others, own_pattern, others_pattern, who, what in sides:
        is_mostly_empty = times[rows].isna().mean() > 0.5 > times[others].isna().mean()
        if not (is_mostly_empty or others_pattern.search(name)):
            continue
        partner = _partner(sheet[rows], name, own_pattern)
        if partner is not None:
            notes.append(f"Those {who} take their time from '{partner.name}'.")
            times = times.mask(rows, partner.fillna(times))
        elif is_mostly_empty:
            raise UserError(f"'{name}' is empty for most of those {who}. Put their {what} in it too.")
    return times


def _partner(rows: pd.DataFrame, name: str, pattern: re.Pattern) -> pd.Series | None:
    """The fullest other column of such a name that is in the same unit, as far as the names tell."""
    candidates = [
        as_numbers(rows[column])
        for column in rows
        if column != name and pattern.search(column) and units_in(column) == units_in(name)
    ]
    return max((column for column in candidates if column.count()), key=pd.Series.count, default=None)


def _unit(times: pd.Series, name: str, notes: list[str]) -> str:
    named = units_in(name)
    if len(named) == 1:
        return named[0]
    longest = times.max()
    if longest > 600 and not named:
        unit = "days"
    elif 30 < longest < 360 and not named:
        unit = "months"
    else:
        choices = f"{', '.join(TIME_UNITS[:-1])} or {TIME_UNITS[-1]}"
        raise UserError(f"Is '{name}' in {choices}? It reaches {longest:g}. Give the time unit (--time-unit).")
    notes.append(f"'{name}' reaches {longest:g}, so it was read as {unit}. Give the time unit if that is wrong.")
    return unit
