from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lifelines import CoxPHFitter
from lifelines.statistics import logrank_test
from lifelines.utils import concordance_index
from scipy.stats import chi2

import gnnrai
from gnnrai.analysis import findings, hazards, survival
from gnnrai.stats.log_rank import cross_validation_inflation, log_rank, martingale_residuals


@given(st.integers(0, 10_000))
def test_log_rank_matches_lifelines_with_ties_and_gaps(seed):
    rng = np.random.default_rng(seed)
    times, events = rng.integers(1, 15, 50), rng.random(50) < 0.7
    groups = rng.choice([0, 1, np.nan], (50, 2), p=[0.45, 0.45, 0.1])
    expected = [logrank_test(times[g == 0], times[g == 1], events[g == 0], events[g == 1]).p_value for g in groups.T]
    np.testing.assert_allclose(log_rank(groups, times, events), expected)
    assert martingale_residuals(times, events).sum() == pytest.approx(0, abs=1e-9)


def test_the_adjusted_test_agrees_with_a_cox_model():
    rng = np.random.default_rng(0)
    risk = rng.normal(size=600)
    table = pd.DataFrame({"risk": risk, "t": rng.exponential(np.exp(-risk)), "e": rng.random(600) < 0.8})
    groups, arguments = (
        1.0 * (risk[:, None] + rng.normal(size=(600, 4)) > 0),
        (table["t"].to_numpy(), table["e"].to_numpy()),
    )
    ours = log_rank(
        groups,
        *arguments,
        risk[:, None],
        CoxPHFitter().fit(table, "t", "e").predict_log_partial_hazard(table).to_numpy(),
    )
    expected = [CoxPHFitter().fit(table.assign(g=g), "t", "e").summary.at["g", "p"] for g in groups.T]
    np.testing.assert_allclose(ours, expected, atol=0.005)
    assert log_rank(groups, *arguments).max() < 1e-9


def test_median_split_handles_ties_and_refuses_tiny_groups():
    values = pd.DataFrame({"gain": [0] * 14 + [1] * 6, "loss": [0] * 14 + [-1] * 6, "rare": [0] * 18 + [1] * 2})
    assert survival.median_split(values).sum(min_count=1).fillna(-1).tolist() == [6, 14, -1]


def test_risk_groups_allow_for_cross_validation_and_the_wrong_order_is_no_finding():
    sheet = pd.DataFrame({"time_months": np.arange(1.0, 21), "event": 1, "group": [1.0] * 10 + [0.0] * 10})
    plain = logrank_test(np.arange(1, 11), np.arange(11, 21))
    one_split = SimpleNamespace(manifest=SimpleNamespace(folds=1))
    five_folds = SimpleNamespace(manifest=SimpleNamespace(folds=5))
    assert [survival.inflation_of(five_folds, basis) for basis in (None, "importance", "value")] == [2, 2, 1]
    assert survival.inflation_of(one_split, None) == 1
    assert plain.p_value < 0.0001
    assert survival.log_rank_note(sheet, None) == "Log-rank test: p < 0.0001"
    assert survival.log_rank_note(sheet, None, 2).endswith(f"p = {chi2.sf(plain.test_statistic / 2, 1):.2g}")
    assert "no worse" in survival.log_rank_note(sheet.assign(group=1 - sheet["group"]), None)


def test_cross_validated_risk_groups_on_noise_are_called_too_often_without_the_inflation():
    rng = np.random.default_rng(0)
    folds = np.arange(100) % 5
    inflation = cross_validation_inflation(5)
    p_values = []
    for _ in range(600):
        values = rng.normal(size=(100, 50))
        times = rng.exponential(size=100)
        events = rng.random(100) < 0.7
        risk = np.empty(100)
        for fold in range(5):
            training = folds != fold
            weights = martingale_residuals(times[training], events[training]) @ values[training]
            risk[~training] = values[~training] @ weights
        groups = 1.0 * (risk > np.median(risk))[:, None]
        if martingale_residuals(times, events) @ groups > 0:
            p_values.append([log_rank(groups, times, events, inflation=k)[0] for k in (1, inflation)])
    plain, inflated = (np.array(p_values) <= 0.05).sum(0) / 600
    assert plain > 0.06
    assert 0.005 < inflated < 0.04


def test_planted_pathways_lead_and_unrelated_curves_stay_null(cancer):
    run = gnnrai.train(cancer.cohort, gene_sets=cancer.gene_sets, network=cancer.network, folds=3, ensemble=1)
    assert set(run.pathways("mrna")["pathway"][:3]) == set(cancer.planted["gene_set"])
    assert run.biomarkers(layer="mrna")["gene"][:10].isin(cancer.planted["gene"]).sum() >= 7
    for basis in ("value", "importance"):
        tests = survival.split_tests(run, "gene", basis)
        unrelated = tests[~tests["gene"].isin(cancer.planted["gene"])]
        assert (unrelated["q_value"] <= 0.05).sum() <= 2
        assert (unrelated["p_value"] < 0.05).mean() < 0.08

    sheet, figures = survival.groups(run), findings.headline(run)
    assert figures["concordance"]["value"] == pytest.approx(
        concordance_index(sheet["time_months"], -sheet["risk"], sheet["event"])
    )
    assert figures["concordance_minus_clinical"]["ci_low"] > 0
    assert (figures["auc"]["samples"], figures["concordance"]["samples"]) == (sheet["survivor"].count(), 300)
    expected = (
        CoxPHFitter()
        .fit(sheet[["time_months", "event", "group", "age"]], "time_months", "event")
        .hazard_ratios_["group"]
    )
    assert hazards.hazard_ratios(run, columns=["age"])["hazard_ratio"][1] == pytest.approx(expected, rel=0.01)
    at_risk = next(trace for trace in gnnrai.plots.kaplan_meier(run).data if trace.mode == "text")
    assert [int(n) for n in at_risk.text] == [
        ((sheet["group"] == 0) & (sheet["time_months"] >= t)).sum() for t in at_risk.x
    ]
    np.testing.assert_allclose(gnnrai.predict(run, cancer.cohort)["score"], run.risk(), atol=1e-5)


def test_a_hazard_ratio_names_a_studys_columns_in_words(cancer):
    samples = cancer.cohort.samples
    study = replace(cancer.cohort, name="sim_tcga", samples=samples.assign(TUMOR_SIZE=np.arange(len(samples))))
    run = gnnrai.train(study, gene_sets=cancer.gene_sets, network=cancer.network, folds=2, ensemble=1, epochs=1)
    ratios = hazards.hazard_ratios(run, columns=["age", "TUMOR_SIZE"])
    assert ratios["adjusted_for"].tolist() == ["nothing", "age, tumor size"]


def test_shuffled_survival_gives_chance_and_no_curve(cancer):
    samples, columns = cancer.cohort.samples.copy(), cancer.cohort.design.task.columns
    samples[columns] = samples[columns].sample(frac=1, random_state=0).set_axis(samples.index)
    run = gnnrai.train(
        replace(cancer.cohort, samples=samples), gene_sets=cancer.gene_sets, network=cancer.network, folds=3, ensemble=1
    )
    assert run.metrics().query("metric in ('auc', 'concordance')")["ci_low"].max() < 0.5
    for kind in ("gene", "pathway"):
        assert min(survival.split_tests(run, kind, basis)["q_value"].min() for basis in ("value", "importance")) > 0.05


def test_each_model_takes_the_other_task(cancer, simulation):
    planted = list(cancer.planted["gene_set"].unique())
    choices = {"gene_sets": cancer.gene_sets, "network": cancer.network, "domains": planted, "layers": ["mrna"]}
    risk = gnnrai.train(cancer.cohort, model="gnnrai", ensemble=1, epochs=3, **choices)
    assert findings.headline(risk)["concordance_minus_clinical"]["ci_low"] > 0
    assert hazards.hazard_ratios(risk)["ci_low"][0] > 1.5
    assert len(survival.split_tests(risk, "pathway", "importance")) == 3
    classes = gnnrai.train(
        simulation.cohort, model="multilevel", gene_sets=simulation.gene_sets, network="inferred", folds=3, ensemble=1
    )
    assert findings.headline(classes)["auc"]["value"] > 0.9
    assert classes.biomarkers()["gene"][:10].isin(simulation.planted["gene"]).sum() >= 7
