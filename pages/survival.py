"""Survival: Kaplan-Meier curves for predicted risk, and for any gene or pathway."""

import pandas as pd
import streamlit as st

from gnnrai import plots
from gnnrai.analysis import findings, survival
from gnnrai.data.tasks.survival_columns import EVENT, TIME
from gnnrai.names import ALL
from gnnrai.stats.false_discoveries import SIGNIFICANT, significant
from gnnrai.stats.gene_sets import MIN_GENES
from gnnrai.ui import downloads, navigation, picking, results, widgets
from gnnrai.ui.fields import Form
from gnnrai.ui.widgets import plain

RISK = "Predicted risk"
KINDS: dict[str, survival.Kind | None] = {RISK: None, "A gene": "gene", "A pathway": "pathway"}
BASES: dict[survival.Basis, str] = {"value": "Its measured value", "importance": "Its importance to the model"}

run, gene_set = results.begin("Survival")
form = Form("survival")
design = run.manifest.design
simulated = run.manifest.about.simulated
if not survival.has_curves(run):
    st.info(
        plain(
            f"This run's outcome is {run.task.words.outcome}. Survival curves need a cohort with survival times, such "
            "as tcga-acc. If this cohort has them, choose Survival as the outcome of a new run."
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


def pick_split(kind: survival.Kind, basis: survival.Basis) -> survival.Split:
    """Ends the page if the search finds nothing."""
    tests = widgets.cached(survival.split_tests, run, kind, basis)
    st.write(f"{len(significant(tests)):,} of {len(tests):,} splits have a q of 0.05 or less.")
    if kind == "pathway":
        st.caption(pathway_note(tests))
    row = picking.table(form, tests, kind, f"survival by {kind} {basis}", simulated, height=215)
    if row is None:
        st.stop()
    test = "Adjusted for predicted risk" if basis == "importance" else "Log-rank test"
    st.write(f"{test}: p = {row['p_value']:.2g}. Allowing for all {len(tests):,} splits: q = {row['q_value']:.2g}.")
    return survival.Split(kind, row[kind], row["layer"], basis)


first, second, third = st.columns(3)
with first:
    linked = next(title for title, kind in KINDS.items() if kind == picking.linked_kind(form))
    kind = KINDS[form.select("Split patients by", KINDS if ALL in run.gene_sets() else [RISK], linked)]
with second:
    explanation = "Importance can merely follow the predicted risk, so its test and hazard ratio are adjusted for that."
    basis = form.select("At the median of", BASES, format_func=BASES.get, disabled=not kind, help=explanation)
with third:
    usable = [name for name in run.samples if name not in (*design.outcome_names, design.group)]
    of_cohort = form.part("columns of", run.spec.cohort)
    columns = of_cohort.several("Adjust the hazard ratio for", usable, design.clinical, placeholder="Nothing")

picking.leave_out_of_url(*(other for other in KINDS.values() if other and other != kind))
split = pick_split(kind, basis) if kind else None
if split is None:
    st.write(plain(findings.verdict(run, gene_set)))

widgets.figure(widgets.cached(plots.kaplan_meier, run, split, gene_set))
left, right = st.columns([2, 3])
with left:
    widgets.table(widgets.cached(survival.group_table, run, split, gene_set), "survival groups", simulated)
with right:
    widgets.table(widgets.cached(survival.hazard_ratios, run, split, gene_set, columns), "hazard ratios", simulated)
st.caption("A hazard ratio of 2 means that the high group has events at twice the rate of the low group.")
points = widgets.cached(survival.groups, run, split, gene_set)[[TIME, EVENT, "risk", "group"]]
downloads.csv(points, "survival curve", simulated, "Download each patient's time and group")
