"""The fields that put a new cohort's sample columns in a run's terms. They appear only where there is a question."""

from collections.abc import Iterator, Sequence

import streamlit as st

from gnnrai.analysis.run import Run
from gnnrai.analysis.validation import outcome_for
from gnnrai.data.cohort import Cohort
from gnnrai.data.levels import Mismatch
from gnnrai.data.recoding import recoded
from gnnrai.data.time_units import MONTHS_PER
from gnnrai.pipeline.matching_columns import matched_columns, used_columns
from gnnrai.ui.fields import Form
from gnnrai.ui.widgets import plain

_CHOOSE = "Choose one"
_NO_MATCH = "None of these"
_MISSING = "It means missing"
_RIGHT = "It is right as it is"
_FIELDS_PER_ROW = 4


def ask(form: Form, run: Run, cohort: Cohort, columns: Sequence[str] | None = None) -> Cohort | None:
    """The cohort as the visitor has recoded it, or None while a question is open.

    The classes are always matched. `columns` are the others to match: by default, those that the run's models use.
    """
    names = used_columns(run) if columns is None else columns
    for turn in ("first", "second"):
        # An answer can bring up another question, as when a column has both a stray word and another unit.
        mismatches = list(_mismatches(run, cohort, names))
        answers = [_answer(form.part(turn, mismatch.column), cohort, mismatch) for mismatch in mismatches]
        for mismatch, answer in zip(mismatches, answers, strict=True):
            if answer is None:
                return None
            changes, is_as_is = answer
            cohort = recoded(cohort, {mismatch.column: changes}, [mismatch.column] if is_as_is else [])
    return cohort


def _mismatches(run: Run, cohort: Cohort, names: Sequence[str]) -> Iterator[Mismatch]:
    for name in names:
        try:
            matched_columns(run, cohort, cohort.samples, [], [name])
        except Mismatch as mismatch:
            yield mismatch
    try:
        outcome_for(run.manifest.design, run.spec.outcome, cohort, [])
    except Mismatch as mismatch:
        yield mismatch


def _answer(form: Form, cohort: Cohort, mismatch: Mismatch) -> tuple[dict[str, str], bool] | None:
    """The changes to the column, and whether the rest of it is to be taken as it is."""
    with st.container(border=True):
        st.warning(plain(f"{cohort.name}: {mismatch.problem}"))
        return _values(form, mismatch) if mismatch.theirs else _units(form, mismatch.column)


def _values(form: Form, mismatch: Mismatch) -> tuple[dict[str, str], bool] | None:
    options = [*mismatch.ours, _NO_MATCH] if mismatch.ours else [_MISSING, _RIGHT]
    if len(mismatch.theirs) > _FIELDS_PER_ROW and mismatch.ours and form.checkbox("None of them has a match"):
        return {}, True
    places = st.columns(_FIELDS_PER_ROW)
    answers = {}
    for number, value in enumerate(mismatch.theirs):
        with places[number % _FIELDS_PER_ROW]:
            answers[value] = form.optional(f"{plain(mismatch.column)} = {plain(value)} is", options, None, _CHOOSE)
    if None in answers.values():
        return None
    kept = {value for value, answer in answers.items() if answer in (_NO_MATCH, _RIGHT)}
    changes = {value: "" if answer == _MISSING else str(answer) for value, answer in answers.items()}
    return {value: new for value, new in changes.items() if value not in kept}, bool(kept)


def _units(form: Form, column: str) -> tuple[dict[str, str], bool] | None:
    first, second, third = st.columns(3, vertical_alignment="bottom")
    with third:
        is_right = form.checkbox("The unit is the same")
    with first:
        theirs = form.optional(f"Here, {plain(column)} is in", MONTHS_PER, None, _CHOOSE, disabled=is_right)
    with second:
        ours = form.optional("In training, it was in", MONTHS_PER, None, _CHOOSE, disabled=is_right)
    if is_right:
        return {}, True
    return ({theirs: ours}, False) if theirs and ours else None
