"""The import form's third step: which columns of the sample sheet are the outcome, and what the others are for."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import streamlit as st

from gnnrai.analysis.number_formats import P_VALUE, column_format, with_minus_signs
from gnnrai.data import adjustments
from gnnrai.data.column_types import read_column
from gnnrai.data.corrections import Corrections
from gnnrai.data.design import Design
from gnnrai.data.tasks import TASKS
from gnnrai.data.tasks.choice import OutcomeChoice
from gnnrai.errors import UserError, some
from gnnrai.readers.sheet import Sheet
from gnnrai.sources import guesses, likely_outcome
from gnnrai.sources.roles import design_of, donors, name_columns
from gnnrai.ui import column_fields, import_sheet, outcome_fields, uploads
from gnnrai.ui.fields import Form
from gnnrai.ui.import_files import Layers
from gnnrai.ui.widgets import plain

_NO_OUTCOME = "None: only to predict"
_MOST_ROWS = 12


class Declared(NamedTuple):
    """`roles` is a design without an outcome."""

    roles: Design
    outcome: OutcomeChoice | None
    id_column: str | None = None


def ask(form: Form, uploaded: Sheet, layers: Layers | None) -> Declared | None:
    """What the columns mean, or None while a question is open."""
    described = import_sheet.ask(form, uploaded, layers or {})
    if described is None:
        return None
    sheet = described.sheet
    as_read = uploads.remembered(form, "the typed sheet", sheet, lambda: sheet.typed([]))
    columns_form = form.part("columns")
    corrections = column_fields.ask(columns_form, as_read, Corrections(), Corrections())
    typed = column_fields.corrected(columns_form, as_read, corrections)

    kinds = {task.title: kind for kind, task in TASKS.items()}
    likely = likely_outcome.likely_kind(typed)
    title = form.segments("Outcome", [*kinds, _NO_OUTCOME], TASKS[likely].title if likely else _NO_OUTCOME)
    outcome = None
    # The containers stay, so that the other fields keep their place when the kind changes.
    with st.container():
        if title in kinds:
            outcome = outcome_fields.ask(form, kinds[title], typed, lambda name: _as_names(sheet, name, corrections))
    with st.container():
        answers = outcome_fields.settle_doubts(form.part("doubts"), as_read, outcome, corrections)
    corrections |= answers or Corrections()
    is_open = answers is None or (title in kinds and outcome is None)

    others = typed.drop(columns=outcome.columns if outcome else [])
    roles = _structure(form, others, corrections)
    roles = _confounders(form, sheet, list(others), roles, None if is_open else outcome)
    with st.container():
        answers = column_fields.settle_doubts(form.part("doubts"), as_read, roles.clinical, corrections)
    if is_open or answers is None:
        return None
    roles = roles.model_copy(update={"corrections": described.corrections | corrections | answers})
    return Declared(roles, outcome, described.id_column)


def _as_names(sheet: Sheet, name: str, corrections: Corrections) -> pd.Series:
    column = sheet.typed([name], [name])[name]
    return read_column(column, corrections | Corrections(types={name: "categories"})).values


def _structure(form: Form, sheet: pd.DataFrame, corrections: Corrections) -> Design:
    columns = list(sheet)
    first, second, third = st.columns(3)
    with first:
        found = donors(sheet)
        nothing = "None" if found is None else f"Found: {found.name}"
        group = form.optional("Donor column", columns, None, nothing, help="A donor's samples always stay in one fold.")
    with second:
        explanation = "It is checked for confounding, and held fixed when genes are tested."
        batch = form.optional("Batch column", columns, guesses.column(sheet, "batch"), help=explanation)
    with third:
        explanation = "It says train or test for each sample, and replaces cross-validation."
        split = form.optional("Train/test column", columns, likely_outcome.split_column(sheet), help=explanation)
    return Design.checked(group=group, batch=batch, split=split, corrections=corrections)


def _confounders(form: Form, sheet: Sheet, columns: list[str], roles: Design, outcome: OutcomeChoice | None) -> Design:
    """The roles with the columns to adjust for, to feed to the model and to check. The evidence stands below them."""
    inputs = (sheet, roles, outcome)
    rows = uploads.remembered(form, "the evidence", inputs, lambda: _evidence(*inputs))
    proposed = [row.column for row in rows if row.is_proposed]
    # Where a column that predicts the outcome is no confounder, the genes are weighed beside it.
    are_adjusted = outcome is None or TASKS[outcome.kind].covariates_confound
    first, second, third = st.columns(3)

    def ask_adjusted(guess: list[str]) -> list[str]:
        explanation = "Regressed out of every gene. New samples then need these columns too."
        with first:
            return form.several("Adjust for", columns, guess, placeholder="Nothing", help=explanation)

    def ask_covariates(guess: list[str]) -> list[str]:
        explanation = "Given to the model beside the genes."
        with second:
            return form.several("Covariates", columns, guess, placeholder="None", help=explanation)

    # A column that the visitor gives the other role is no longer proposed.
    if are_adjusted:
        covariates = ask_covariates([])
        adjust_for = ask_adjusted([name for name in proposed if name not in covariates])
    else:
        adjust_for = ask_adjusted([])
        covariates = ask_covariates([name for name in proposed if name not in adjust_for])
    with third:
        # A proposal that is turned down is still checked.
        guess = [name for name in proposed if name not in (*adjust_for, *covariates, roles.batch)]
        explanation = "No model sees these. Results are compared with what they predict alone."
        check = form.several("Only check", columns, guess, placeholder="Nothing", help=explanation)
    with st.container():
        if rows:
            _show_evidence(rows)
    return Design.checked(**dict(roles) | {"adjust_for": adjust_for, "covariates": covariates, "check": check})


def _evidence(sheet: Sheet, roles: Design, outcome: OutcomeChoice | None) -> list[adjustments.Evidence]:
    if outcome is None:
        return []
    try:
        samples, design = design_of(sheet.typed(name_columns(roles, outcome)), roles, outcome, notes=[])
    except UserError:
        return []  # The next step shows what is wrong with the outcome.
    return adjustments.evidence(samples, design)


def _show_evidence(rows: list[adjustments.Evidence]) -> None:
    st.caption(
        "A column that goes with the outcome can pass for a finding. Adjust for what comes before the outcome, such as "
        "age. Never adjust for what results from it, such as a symptom: that removes what you are looking for."
    )
    shown = rows[:_MOST_ROWS]
    p_values = np.array([row.p_value for row in shown])
    p_format = column_format(p_values, P_VALUE)
    table = {
        "Column": [plain(row.column) for row in shown],
        "p": [with_minus_signs(p_format % p_value) for p_value in p_values],
        "By outcome": [plain(row.by_outcome) for row in shown],
        "Advice": [("**Proposed.** " if row.is_proposed else "") + plain(row.verdict) for row in shown],
    }
    st.table(table, border="horizontal")
    if rows[_MOST_ROWS:]:
        st.caption(plain(f"Also linked: {some((row.column for row in rows[_MOST_ROWS:]), 20)}."))
