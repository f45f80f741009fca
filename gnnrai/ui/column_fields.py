"""The fields that show and correct the sample columns' types, at import and at training."""

from collections.abc import Iterable
from functools import partial

import pandas as pd
import streamlit as st

from gnnrai.data.column_titles import column_title
from gnnrai.data.column_types import ColumnReading, overview, read_column, read_columns
from gnnrai.data.columns import as_numbers, as_text, is_number
from gnnrai.data.corrections import Corrections
from gnnrai.errors import some
from gnnrai.ui import uploads
from gnnrai.ui.fields import Form
from gnnrai.ui.widgets import plain

_MISSING = "It means missing"
_RIGHT = "It is a real value"
_CATEGORIES = "The column holds categories"


def ask(form: Form, sheet: pd.DataFrame, earlier: Corrections, start: Corrections, cohort: str = "") -> Corrections:
    """A folded section with each column's reading. It returns what the visitor adds to the `earlier` corrections.

    The fields begin at `start`. They are remembered for as long as `sheet` is the same object. `cohort` names
    a stored cohort, whose columns may have titles.
    """
    title_of = partial(column_title, cohort=cohort)
    columns = partial(form.several, format_func=title_of, placeholder="None")
    uncorrected = _readings(form, "uncorrected", sheet, earlier)
    section = st.expander(
        "Sample columns: their types, ranges and missing values", key="sample columns", on_change="rerun"
    )
    with section:
        table = st.empty()
        first, second, third, fourth = st.columns(4)
        with first:
            numbers = [name for name, reading in uncorrected.items() if reading.type == "number"]
            explanation = "For numbers that only name things, such as plates."
            categories = columns("Read as categories", numbers, start.types, help=explanation)
        with second:
            others = [name for name in sheet if name not in numbers and as_numbers(sheet[name]).nunique() > 1]
            explanation = "For numbers that lie on a scale, such as doses."
            quantities = columns("Read as a number", others, start.types, help=explanation)
        with third:
            explanation = "Choose the columns, and then their values that stand for a missing one."
            coded = columns("Have a code for missing", sheet, start.missing, help=explanation)
        with fourth:
            explanation = "Values that look impossible, or like a code, then count as data."
            as_is = columns("Take as they are", sheet, start.as_is, help=explanation)
        missing = {}
        for name in coded:
            values = as_text(sheet[name].dropna().sort_values(ascending=False)).unique()
            label = f"In {plain(title_of(name))}, these mean missing"
            missing[name] = form.several(label, values, start.missing.get(name, ()))
        corrections = Corrections.checked(
            types=dict.fromkeys(categories, "categories") | dict.fromkeys(quantities, "number"),
            missing={name: values for name, values in missing.items() if values},
            as_is=as_is,
        )
        # A browser draws a table slowly, even out of sight.
        if section.open:
            readings = _readings(form, "corrected", sheet, earlier | corrections)
            table.dataframe(overview({title_of(name): reading for name, reading in readings.items()}), hide_index=True)
    return corrections


def corrected(form: Form, sheet: pd.DataFrame, corrections: Corrections) -> pd.DataFrame:
    """The sheet as those corrections read it."""
    readings = _readings(form, "corrected", sheet, corrections)
    return pd.DataFrame({name: reading.values for name, reading in readings.items()}, sheet.index)


def _readings(form: Form, purpose: str, sheet: pd.DataFrame, corrections: Corrections) -> dict[str, ColumnReading]:
    # The sheet is kept with the result, so that its id cannot pass to another.
    _, readings = uploads.remembered(
        form, f"the {purpose} columns", (id(sheet), corrections), lambda: (sheet, read_columns(sheet, corrections))
    )
    return readings


def settle_doubts(
    form: Form, sheet: pd.DataFrame, used: Iterable[str], known: Corrections, fixed: Corrections | None = None
) -> Corrections | None:
    """Ask about each doubtful value of the columns in use. Returns the answers, or None while one is open.

    `fixed` is what an outcome requires of its columns, which no answer can change.
    """
    known |= fixed or Corrections()
    answers = Corrections()
    is_open = False
    for name in dict.fromkeys(used):
        reading = read_column(sheet[name], known)
        # Settling one value can bring another into doubt.
        while reading.doubtful:
            answer = _answer(form.part(name, *reading.doubtful), name, reading, can_retype=fixed is None)
            if answer is None:
                is_open = True
                break
            answers |= answer
            reading = read_column(sheet[name], known | answers)
    return None if is_open else answers


def _answer(form: Form, name: str, reading: ColumnReading, can_retype: bool) -> Corrections | None:
    options = [_MISSING]
    if is_number(reading.values):
        options.append(_RIGHT)
    elif can_retype:
        options.append(_CATEGORIES)
    with st.container(border=True):
        st.warning(plain(reading.doubt))
        answer = form.optional(
            f"What is {plain(some(reading.doubtful))} in {plain(name)}?", options, None, "Choose one", width=420
        )
    corrections = {
        _MISSING: Corrections(missing={name: reading.doubtful}),
        _RIGHT: Corrections(as_is=(name,)),
        _CATEGORIES: Corrections(types={name: "categories"}),
    }
    return corrections[answer] if answer else None
