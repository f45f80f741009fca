"""Kaplan-Meier and ROC curves say what they show, with the numbers that lifelines and scikit-learn give."""

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from sklearn.metrics import auc, roc_auc_score

from gnnrai import plots
from gnnrai.analysis import hazards, metrics, survival, survival_findings
from gnnrai.analysis.run import Run
from gnnrai.data.design import Design
from gnnrai.data.tasks.endpoints import curve_axis
from gnnrai.plots.roc_curves import roc_curves
from gnnrai.plots.survival import two_curves


@pytest.mark.parametrize(
    ("columns", "axis"),
    [
        (("OS_MONTHS", "OS_STATUS"), "Overall survival"),
        (("OS.time", "OS"), "Overall survival"),
        (("Overall Survival (Months)", "vital_status"), "Overall survival"),
        (("PFI.time", "PFI"), "Progression-free interval"),
        (("pfs_days", "event"), "Progression-free survival"),
        (("Disease Free (Months)", "Disease Free Status"), "Disease-free survival"),
        (("dss_months", "died"), "Disease-specific survival"),
        (("Event-free survival", "status"), "Event-free survival"),
        (("days_to_last_follow_up", "vital_status"), "Survival"),
        (("os_months", "pfs_status"), "Share without the event (pfs_status)"),
        (("os_months", "relapse"), "Share without the event (relapse)"),
        (("pfs_months", "died"), "Share without the event (died)"),
        (("months", "non_cancer_death"), "Share without the event (non_cancer_death)"),
        (("months_to_diagnosis", "status"), "Share without the event"),
        (("time", "event"), "Share without the event"),
        ((), "Share without the event"),
    ],
)
def test_an_endpoint_is_named_only_if_its_columns_leave_no_doubt(columns, axis):
    assert curve_axis(columns) == axis


def first_gene(run):
    return survival.Split("gene", run.features("all")["mrna"][0], "mrna")


def test_a_curve_gives_lifelines_hazard_ratio_and_its_patients_hold_the_value_that_split_them(released):
    run = released("survival")
    split = first_gene(run)
    patients = survival.patient_table(run, split)
    measured = run.cohort().layers["mrna"].loc[patients.index, split.name]
    np.testing.assert_allclose(patients["value"], measured)
    assert list(patients["group"]) == list((measured > measured.median()).astype(int))
    cox = CoxPHFitter().fit(patients[["time_months", "event", "group"]], "time_months", "event")
    ratio, low, high = cox.summary.loc["group", ["exp(coef)", "exp(coef) lower 95%", "exp(coef) upper 95%"]]
    figure = plots.kaplan_meier(run, split)
    assert figure.notes[0] == f"Hazard ratio, high to low: {ratio:.2f} (95% interval {low:.2f} to {high:.2f})"
    assert figure.name.endswith(f"by {split.name} (mRNA)")
    np.testing.assert_allclose(figure.table["cut_off"], measured.median())


def test_a_genes_curve_needs_no_finished_model(released, monkeypatch):
    run = released("survival")
    split = first_gene(run)
    finished = plots.kaplan_meier(run, split).table
    monkeypatch.setattr(Run, "gene_sets", lambda _: [])
    pd.testing.assert_frame_equal(plots.kaplan_meier(run, split).table, finished)


def test_a_split_among_many_is_judged_by_its_q(released):
    run = released("survival")
    best = survival.split_tests(run, "gene", "value").iloc[0]
    split = survival.Split("gene", best["gene"], best["layer"])
    medians = survival.group_table(run, split).set_index("group")["median_months"]
    assert f"was shorter with {medians.idxmin()} {split.name}" in survival_findings.finding(run, split, q_value=0.01)
    assert "do not clearly differ" in survival_findings.finding(run, split, q_value=0.2)


@pytest.mark.parametrize(
    ("events", "reason"),
    [
        ([1] * 6 + [0] * 6, "the low group has no events"),
        ([1] * 12, "the low group has no events while the other is followed"),
        ([0] * 12, "there are no events"),
    ],
)
def test_without_events_in_a_group_there_is_a_curve_and_no_hazard_ratio(events, reason):
    sheet = pd.DataFrame({"time_months": np.arange(1.0, 13), "event": events, "group": [1] * 6 + [0] * 6, "cut_off": 0})
    notes = [hazards.ratio_note(sheet, None), survival.log_rank_note(sheet, None)]
    figure = two_curves(sheet, Design(), "a gene", ("Low", "High"), False, "", notes)
    assert figure.notes[0] == f"No hazard ratio: {reason}"
    assert np.isnan(hazards.hazard_ratio(sheet, sheet[[]])).all()


def test_the_roc_curve_of_shifted_sites_has_the_area_that_it_states():
    rng = np.random.default_rng(0)
    is_case = rng.random(80) < 0.5
    sites = np.repeat(["north", "south"], 40)
    scores = (rng.normal(is_case) + 5 * (sites == "north")).round()
    samples = pd.DataFrame({"diagnosis": np.where(is_case, "AD", "control"), "site": sites}, list(map(str, range(80))))
    design = Design(label="diagnosis", classes=("control", "AD"), hold_out="site")
    rows = pd.DataFrame({"sample_id": samples.index, "model": "ridge", "repeat": 0, "score": scores / 20 + 0.3})
    figure = roc_curves(rows, metrics.evaluate(rows, samples, design), samples, design, "ROC curve", False)
    expected = np.mean([roc_auc_score(is_case[sites == site], scores[sites == site]) for site in ("north", "south")])
    assert expected > roc_auc_score(is_case, scores) + 0.05
    assert auc(figure.table["false_positive_rate"], figure.table["true_positive_rate"]) == pytest.approx(expected)
    assert figure.data[0].name.startswith(f"Ridge regression: AUC {expected:.2f} (")
    assert figure.layout.yaxis.scaleanchor == "x"
