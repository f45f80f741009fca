"""Survival: Kaplan-Meier curves for predicted risk, and for any gene or pathway."""

from functools import partial

import pandas as pd
import streamlit as st

from gnnrai import plots
from gnnrai.analysis import findings, hazards, survival, survival_findings
from gnnrai.analysis.glossary import Term
from gnnrai.data.column_titles import column_title
from gnnrai.names import ALL
from gnnrai.stats.false_discoveries import SIGNIFICANT, significant
from gnnrai.stats.gene_sets import MIN_GENES
from gnnrai.ui import downloads, navigation, picking, results, widgets
from gnnrai.ui.fields import Form
from gnnrai.ui.widgets import plain

RISK = "Predicted risk"
KINDS: dict[str, survival.Kind | None] = {RISK: None, "A gene": "gene", "A pathway": "pathway"}
BASES: dict[survival.Basis, str] = {"value": "Its level", "importance": "Its importance"}
IMPORTANCE = (
    "Its level is what was measured. Its importance is how much the model leans on it for each patient. That can "
    "merely follow the predicted risk, so its test and hazard ratio are adjusted for the risk."
)
TERMS = {
    "group": Term("Half", "The patients below the median, and those above it", cells=str.capitalize),
    "events": Term("Events", "How many had the event while they were followed"),
    "adjusted_for": Term("Adjusted for", "What is held fixed when the halves are compared"),
}

run, gene_set = results.begin("Survival")
form = Form("survival")
design = run.manifest.design
simulated = run.manifest.about.simulated
if not survival.has_curves(run):
    st.info(
        plain(
            f"This run's outcome is {run.task.words.outcome}. Survival curves need a cohort with survival times, such "
            "as a cancer cohort. If this cohort has them, choose Survival as the outcome of a new run."
        )
    )
    navigation.link("Data", "Choose a cancer")
    st.stop()


def pathway_note(tests: pd.DataFrame) -> str:
    note = f"A pathway needs {MIN_GENES} measured genes in a layer to have a curve."
    if "set_q" not in tests:
        return note
    standing_out = (significant(tests)["set_q"] <= SIGNIFICANT).sum()
    return (
        f"{note} Where many genes go with survival, most sets of them split the patients too. Of the significant "
        f"splits, {standing_out:,} also stand out from the other genes: see Set q."
    )


def pick_split(kind: survival.Kind, basis: survival.Basis) -> tuple[survival.Split, float]:
    """Returns the picked split and its q. Ends the page if the search finds nothing."""
    tests = widgets.cached(survival.split_tests, run, kind, basis)
    name = f"survival by each {kind}" if basis == "value" else f"survival by the importance of each {kind}"
    row = picking.table(form, tests, kind, name, simulated, height=320)
    if row is None:
        st.stop()
    note = (
        f"Pick a row to draw it. This one has q = {row['q_value']:.2g}, which allows for trying all "
        f"{len(tests):,} splits. Of those, {len(significant(tests)):,} have a q of 0.05 or less."
    )
    st.caption(f"{note} {pathway_note(tests)}" if kind == "pathway" else note)
    return survival.Split(kind, row[kind], row["layer"], basis), row["q_value"]


def show_numbers(split: survival.Split | None) -> None:
    """The halves' sizes and hazard ratios, and each patient's row."""
    measure = survival.measure_title(split, gene_set)
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown("**The two halves**")
        halves = widgets.cached(survival.group_table, run, split, gene_set)
        widgets.table(halves, f"halves by {measure}", simulated, terms=TERMS)
        patients = widgets.cached(survival.patient_table, run, split, gene_set)
        downloads.csv(patients, f"patients by {measure}", simulated, "Download each patient's time, value and half")
    with right, widgets.errors_in_place():
        usable = [name for name in run.samples if name not in (*design.outcome_names, design.group)]
        columns = form.part("columns of", run.spec.cohort).several(
            "Adjust the hazard ratio for",
            usable,
            design.clinical,
            placeholder="Nothing",
            format_func=partial(column_title, cohort=run.spec.cohort),
        )
        ratios = widgets.cached(hazards.hazard_ratios, run, split, gene_set, columns)
        widgets.table(ratios, f"hazard ratios by {measure}", simulated, terms=TERMS)
        st.caption("A hazard ratio of 2 means that the high half has events at twice the rate of the low half.")


choices, curves = st.columns([5, 6], gap="medium")
with choices:
    with st.container(horizontal=True):
        linked = next(title for title, kind in KINDS.items() if kind == picking.linked_kind(form))
        kind = KINDS[form.select("Split patients by", KINDS if ALL in run.gene_sets() else [RISK], linked)]
        basis = form.select("At the median of", BASES, format_func=BASES.get, help=IMPORTANCE) if kind else "value"
    picking.leave_out_of_url(*(other for other in KINDS.values() if other and other != kind))
    split, q_value = pick_split(kind, basis) if kind else (None, None)
    finding = widgets.cached(survival_findings.finding, run, split, gene_set, q_value)
    if split is None:
        widgets.lead(finding)
        st.write(plain(findings.short_verdict(run, gene_set)))
        navigation.link("Performance", "See how well it predicts")
with curves:
    if split:
        widgets.lead(finding)
    widgets.figure(widgets.cached(plots.kaplan_meier, run, split, gene_set))
show_numbers(split)
