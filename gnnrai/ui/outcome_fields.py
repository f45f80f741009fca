"""The fields that name an outcome, at import and at training. A task says which of them it needs."""

from collections.abc import Callable, Collection

import pandas as pd
import streamlit as st

from gnnrai.data.corrections import Corrections
from gnnrai.data.tasks import TASKS
from gnnrai.data.tasks.choice import TIME_UNITS, OutcomeChoice
from gnnrai.data.tasks.class_columns import likely_control
from gnnrai.data.tasks.event_columns import likely_events
from gnnrai.sources import guesses
from gnnrai.sources.likely_outcome import likely_columns
from gnnrai.ui import column_fields
from gnnrai.ui.fields import Form
from gnnrai.ui.widgets import plain

_CHOOSE = "Choose one"


def ask(
    form: Form,
    kind: str,
    sheet: pd.DataFrame,
    as_names: Callable[[str], pd.Series],
    start: OutcomeChoice | None = None,
    unlikely: Collection[str] = (),
) -> OutcomeChoice | None:
    """The chosen outcome of this kind or, until it is fully named, None and a note on what is missing.

    `as_names` gives a column's values as they would be spelled as classes. The fields begin at `start`, if there is
    one, and otherwise at a guess, which is never one of the `unlikely` columns.
    """
    task = TASKS[kind]
    form = form.part(kind)
    if start and start.kind != kind:
        start = None
    first, second, third, *more = st.columns(4 if task.is_timed else 3)
    with first:
        column = _column(form, kind, sheet, start, unlikely)

    options: dict[str, str | None] = {}
    missing = None if column else f"Choose the {task.column_title.lower()}."
    if task.is_timed:
        with second:
            event = _event(form, sheet.loc[:, sheet.columns != column], start)
        options["event"] = event
        if event:
            with third:
                is_named, options["event_value"] = _event_value(form.part("values of", event), as_names(event), start)
            if not is_named:
                missing = f"Choose the value of '{event}' that marks the event: the sheet does not tell."
        if not (column and event):
            missing = "Choose the time and event columns."
        with more[0]:
            unit = start.time_unit if start else None
            options["time_unit"] = form.optional("Time unit", TIME_UNITS, unit, "From its name or range")
    if column and "control" in task.options:
        # Two columns can share values, such as 0 and 1, that mean different things in each.
        of_column = form.part("values of", column)
        values = sorted(as_names(column).dropna().unique())
        earlier = start if start and start.column == column else None
        with second:
            options["control"] = _control(of_column, values, earlier)
        with third:
            options["case"] = _case(of_column, [value for value in values if value != options["control"]], earlier)
        is_pair = len(values) == 2 or options["case"]
        if is_pair and not options["control"] and not earlier:
            missing = "Choose the control: the class that the other is compared with."
    if missing:
        st.info(plain(missing))
        return None
    return OutcomeChoice.checked(kind=kind, column=column, **options)


def settle_doubts(
    form: Form, sheet: pd.DataFrame, outcome: OutcomeChoice | None, known: Corrections
) -> Corrections | None:
    """The answers on the outcome's doubtful values, or None while one is open."""
    if outcome is None:
        return Corrections()
    return column_fields.settle_doubts(
        form, sheet, outcome.columns, known, TASKS[outcome.kind].corrections(sheet, outcome)
    )


def _column(
    form: Form, kind: str, sheet: pd.DataFrame, start: OutcomeChoice | None, unlikely: Collection[str]
) -> str | None:
    """Unlikely columns are offered too, last, so that choosing one with a mistyped cell says what is wrong."""
    task = TASKS[kind]
    likely = [name for name in likely_columns(sheet, task) if name not in unlikely]
    explanation = None
    guess = next(iter(likely), None)
    if task.is_timed:
        explanation = "Until the event, or the end of follow-up."
        guess = guesses.column(sheet, "time")
    if start:
        guess = start.column
    return form.optional(task.column_title, dict.fromkeys([*likely, *sheet]), guess, _CHOOSE, help=explanation)


def _event(form: Form, sheet: pd.DataFrame, start: OutcomeChoice | None) -> str | None:
    guess = start.event if start else guesses.column(sheet, "event")
    return form.optional("Event column", sheet, guess, _CHOOSE, help="Whether the event happened.")


def _event_value(form: Form, column: pd.Series, start: OutcomeChoice | None) -> tuple[bool, str | None]:
    """Whether any value is chosen, and the option that names them unless they are those that the sheet suggests."""
    values = sorted(column.dropna().unique())
    likely = likely_events(str(column.name), values) or []
    guess = likely
    if start and start.event == column.name and start.event_value:
        guess = [start.event_value, *start.event_value.split(",")]
    explanation = "Every other value means that the event had not happened by that time."
    chosen = form.several(
        "Value that marks the event", values, dict.fromkeys(guess), placeholder=_CHOOSE, help=explanation
    )
    return bool(chosen), None if set(chosen) == set(likely) else ",".join(chosen)


def _control(form: Form, values: list[str], start: OutcomeChoice | None) -> str | None:
    guess = start.control if start else likely_control(values)
    return form.optional("Control", values, guess, _CHOOSE if len(values) == 2 else "None")


def _case(form: Form, values: list[str], start: OutcomeChoice | None) -> str | None:
    guess = values[0] if len(values) == 1 else None
    if start:
        guess = start.case
    explanation = "Choose one to compare it with the control alone. Otherwise all classes are told apart."
    return form.optional("Case", values, guess, "Keep every class", help=explanation)
