"""The Performance page's tab on whether the score adds to clinical columns."""

from functools import partial

import streamlit as st

from gnnrai.analysis.clinical.added_value import AddedValue
from gnnrai.analysis.clinical.of_run import of_run, usual_columns
from gnnrai.analysis.clinical.terms import TABLE_TITLES, clinical_terms
from gnnrai.analysis.run import Run
from gnnrai.data.column_titles import column_title
from gnnrai.data.columns import as_text
from gnnrai.data.selection import grouping_columns
from gnnrai.data.tasks import TASKS
from gnnrai.data.tasks.choice import OutcomeChoice
from gnnrai.ui import actions, outcome_fields, widgets
from gnnrai.ui.fields import Form
from gnnrai.ui.widgets import plain

_OWN = "the run's own"


def show(run: Run, gene_set: str) -> None:
    form = Form("added value", actions.identity(run))
    design = run.manifest.design
    title_of = partial(column_title, cohort=run.spec.cohort)
    st.write("Does the score tell anything that a doctor does not already know from the clinical columns?")
    places = st.columns([3, 2, 1] if run.marked_classes else [3, 2])
    with places[1]:
        titles = {_OWN: f"The run's own: {run.task.words.outcome}"} | {kind: task.title for kind, task in TASKS.items()}
        kind = form.select(
            "Endpoint", titles, format_func=titles.get, help="Any column of the sample sheet can be one."
        )
    with places[-1]:
        of_class = form.select("The score for", run.marked_classes) if run.marked_classes else None
    endpoint = None if kind == _OWN else _other_endpoint(form, run, kind)
    offered = grouping_columns(run.samples, design)
    if endpoint:
        offered = [name for name in offered if name not in endpoint.columns]
        if design.label == run.task.group_column and design.label not in endpoint.columns:
            offered.append(design.label)
    with places[0]:
        columns = form.several(
            "Clinical columns",
            offered,
            usual_columns(run, design),
            format_func=title_of,
            placeholder="Choose one or more",
        )
    if kind != _OWN and endpoint is None:
        return
    if not columns:
        st.info("Choose the clinical columns." if offered else "The sample sheet has no clinical columns.")
        return
    question = (tuple(columns), endpoint, gene_set, of_class)
    added = widgets.cached(of_run, run, *question)
    verdict, *others = added.summary()
    (st.success if added.adds else st.info)(plain(verdict))
    widgets.bullets(others)
    _figures_and_tables(form, added, (run.path, run.manifest.created, question), offered)


def _other_endpoint(form: Form, run: Run, kind: str) -> OutcomeChoice | None:
    design = run.manifest.design
    sheet = run.samples.drop(columns=[name for name in (*run.task.columns, design.group, design.split) if name])
    return outcome_fields.ask(form, kind, sheet, lambda name: as_text(sheet[name]), unlikely=design.roles)


def _figures_and_tables(form: Form, added: AddedValue, state: object, offered: list[str]) -> None:
    from gnnrai.plots.added_value import added_value_figures, subgroups

    figures = dict(widgets.remember(added_value_figures, state, added))
    widgets.figure(figures.pop("performance"))
    widgets.figure(figures.pop("forest"))
    del figures["subgroups"]
    if figures:
        for place, figure in zip(st.columns(2), figures.values(), strict=False):
            with place:
                widgets.figure(figure)

    terms = clinical_terms(added.design, added.cohort)
    title_of = partial(column_title, cohort=added.cohort)
    by = form.several(
        "Subgroups by", offered, added.columns, format_func=title_of, help="Numbers are split into thirds."
    )
    tables = {"model": added.coefficients(), "proportional_hazards": added.proportional_hazards()}
    if by:
        figure = widgets.remember(subgroups, state, added, by)
        if figure.table["effect"].notna().any():
            widgets.figure(figure)
            tables = {"subgroups": figure.table} | tables
        else:
            st.info("These subgroups are too small, or their outcomes too well separated, to estimate an effect in.")
    with st.expander("The numbers behind these figures"):
        for name, rows in tables.items():
            if len(rows):
                st.markdown(f"**{TABLE_TITLES[name]}**")
                widgets.table(rows, f"added value {name}", added.simulated, terms=terms)
