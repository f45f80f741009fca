"""The clinical statistics, against R, lifelines, scikit-survival and scikit-learn. None needs a trained run."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.utils import concordance_index
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score, roc_curve

from gnnrai import Design, UserError
from gnnrai.analysis.clinical.added_value import BOTH, CHANGE, CLINIC, AddedValue
from gnnrai.analysis.clinical.patients import one_per_donor
from gnnrai.data.tasks.survival import at_horizon
from gnnrai.stats import decisions, metrics, regression, time_to_event

ANSWERS = Path(__file__).parent / "answers"
R = pd.read_csv(ANSWERS / "r.csv").groupby("name")["value"].agg(list)
PATIENTS, SURVIVAL = at_horizon(pd.read_csv(ANSWERS / "patients.csv"), Design(), 24)
DESIGNS = {
    "survival": SURVIVAL,
    "classes": Design(label="status", classes=("control", "case")),
    "number": Design(kind="number", label="level"),
}
EVENTS = (PATIENTS["event"] == 1).to_numpy()
MONTHS = np.array([6, 24, 48])


def added(kind, patients=PATIENTS, columns=("age", "stage"), folds=1):
    return AddedValue(patients, DESIGNS[kind], patients["score"], columns, folds=folds)


@pytest.mark.parametrize("kind", DESIGNS)
def test_the_model_its_test_and_its_subgroups_are_those_of_r(kind):
    result = added(kind)
    np.testing.assert_allclose(result.coefficients().iloc[:, 1:].to_numpy().ravel(), R[f"{kind} model"], rtol=1e-4)
    assert [result.p_value] == pytest.approx(R[f"{kind} p"], rel=1e-4)
    second_stage = result.subgroups(["stage"]).set_index("group").loc["II"]
    assert [second_stage["effect"]] == pytest.approx(R[f"{kind} stage II"], rel=1e-4)
    assert [second_stage["interaction_p"]] == pytest.approx(R[f"{kind} interaction"], rel=1e-4)


def test_proportional_hazards_are_checked_as_in_r():
    table = added("survival").proportional_hazards()
    np.testing.assert_allclose(table.iloc[:, 1:].to_numpy().ravel(), R["proportional hazards"], rtol=1e-4)
    assert added("classes").proportional_hazards().empty


def test_cox_estimates_are_those_of_lifelines():
    theirs = CoxPHFitter().fit(PATIENTS[["score", "age", "time_months", "event"]], "time_months", "event")
    ours = regression.cox(PATIENTS[["score", "age"]].to_numpy(float), PATIENTS["time_months"].to_numpy(), EVENTS)
    np.testing.assert_allclose(ours.coefficients, theirs.params_, rtol=1e-4)
    np.testing.assert_allclose(ours.errors, theirs.standard_errors_, rtol=1e-4)


def test_survival_curves_are_those_of_r():
    curve = time_to_event.kaplan_meier(PATIENTS["time_months"].to_numpy(), EVENTS)
    np.testing.assert_allclose(curve.at(MONTHS), R["Kaplan-Meier"], rtol=1e-6)
    untied = PATIENTS.assign(time_months=PATIENTS["exact_months"])
    reading = SURVIVAL.task.reading(SURVIVAL, untied[["score"]], untied)
    patient = pd.DataFrame({"score": [1.0]})
    # The slope has a slight penalty, which R's has not.
    np.testing.assert_allclose(reading.curves(patient, MONTHS).iloc[0], R["curve of a score of 1"], atol=1e-3)
    said = reading.columns(patient).iloc[0]
    assert said["survival"] == pytest.approx(R["curve of a score of 1"][1], abs=1e-3)
    assert said["risk_group"] == "high"
    assert said["percentile"] == pytest.approx(100 * (PATIENTS["score"] < 1).mean())


def test_the_auc_over_time_is_that_of_scikit_survival():
    """From cumulative_dynamic_auc(outcomes, outcomes, score, [6, 24, 48]) in its version 0.28."""
    times = PATIENTS["exact_months"].to_numpy()
    ours = [
        metrics.auc(PATIENTS["score"].to_numpy(), times <= month, time_to_event.weights_at(month, times, EVENTS)[None])
        for month in MONTHS
    ]
    np.testing.assert_allclose(np.ravel(ours), [0.737471135243088, 0.7768369961173868, 0.820498634473382])
    within_folds = added("survival", PATIENTS.assign(time_months=times)).auc_over_time([24]).set_index("model")
    assert within_folds.at["The score", "value"] == pytest.approx(ours[1][0], abs=0.02)


def test_cross_validation_is_fair_to_a_column_with_ties_and_the_change_is_paired():
    late = PATIENTS["stage"] == "III"
    table = added("survival", PATIENTS.assign(late=late), ["age", "late"]).performance().set_index("model")
    expected = concordance_index(PATIENTS["time_months"], -late.astype(int), EVENTS)
    assert table.at["late alone", "value"] == pytest.approx(expected, abs=0.01)
    assert table.at[CHANGE, "value"] == pytest.approx(table.at[BOTH, "value"] - table.at[CLINIC, "value"])
    table = added("classes").performance().set_index("model")
    expected = roc_auc_score(PATIENTS["status"] == "case", PATIENTS["score"])
    assert table.at["The score", "value"] == pytest.approx(expected, abs=0.02)


def test_the_decision_curve_counts_true_and_false_positives():
    assert decisions.net_benefit(40 / 100, 30 / 40, 0.2) == pytest.approx(30 / 100 - 10 / 100 * 0.2 / 0.8)
    curve = added("survival").decision_curve().set_index(["model", "threshold"])["net_benefit"]
    risk = 1 - KaplanMeierFitter().fit(PATIENTS["time_months"], EVENTS).predict(24)
    assert curve["Act on everyone", 0.2] == pytest.approx(risk - (1 - risk) * 0.25)
    assert curve[BOTH, 0.6] > max(0, curve["Act on everyone", 0.6])
    assert added("number").decision_curve().empty


def test_pooled_scores_of_noise_rarely_add_though_the_usual_test_often_says_so():
    rng = np.random.default_rng(0)
    folds = np.arange(len(PATIENTS)) % 3
    residuals = PATIENTS["level"].to_numpy() - PATIENTS["level"].mean()
    ours = []
    usual = []
    for _ in range(400):
        genes = rng.normal(size=(len(PATIENTS), 200))
        scores = (genes @ genes.T * (folds[:, None] != folds)) @ residuals
        result = added("number", PATIENTS.assign(score=scores), ["age"], folds=3)
        ours.append(result.adds)
        usual.append(result.fit.p_values()[0] < 0.05)
    assert np.mean(ours) < 0.05 < np.mean(usual)


def test_a_score_that_runs_backwards_adds_nothing():
    result = added("survival", PATIENTS.assign(score=-PATIENTS["score"]))
    assert result.verdict() == "The score adds nothing to age and stage."
    assert result.performance().set_index("model").at[CHANGE, "value"] == 0


def test_donors_count_once():
    thrice = pd.concat([PATIENTS.assign(donor=PATIENTS.index)] * 3, ignore_index=True)
    design = SURVIVAL.model_copy(update={"group": "donor"})
    result = AddedValue(thrice, design, thrice["score"], ["age", "stage"])
    pd.testing.assert_frame_equal(result.coefficients(), added("survival").coefficients())
    pairs = pd.DataFrame({"donor": np.arange(80) // 2, "status": ["case", "control"] * 40, "score": 0.0})
    chosen = one_per_donor(pairs, DESIGNS["classes"].model_copy(update={"group": "donor"}), pairs[["score"]])
    assert sorted(pairs["donor"][chosen.index]) == list(range(40))
    assert 10 < (pairs["status"][chosen.index] == "case").sum() < 30


def test_gaps_repeated_columns_and_perfect_scores_are_said_plainly():
    awkward = PATIENTS.assign(age=PATIENTS["age"].mask(PATIENTS.index < 7), days=PATIENTS["age"] * 365)
    text = " ".join(added("survival", awkward, ["age", "days"]).remarks())
    assert "143 samples" in text
    assert "7 samples without age" in text
    assert "days told nothing" in text
    perfect = added("classes", PATIENTS.assign(score=(PATIENTS["status"] == "case") + PATIENTS["score"] / 100))
    assert perfect.adds
    assert "cannot pin down its odds ratio" in perfect.verdict()


@pytest.mark.parametrize(
    ("rows", "columns", "message"),
    [
        (150, ["event"], "is the outcome"),
        (150, ["weight"], "no column"),
        (150, [], "Name the"),
        (6, ["age"], "too few"),
    ],
)
def test_what_cannot_be_modelled_is_refused(rows, columns, message):
    with pytest.raises(UserError, match=message):
        added("survival", PATIENTS.head(rows).assign(event=np.arange(rows) % 2), columns)


def test_the_cut_off_is_youdens():
    is_case = (PATIENTS["status"] == "case").to_numpy()
    false_positives, true_positives, _ = roc_curve(is_case, PATIENTS["score"])
    called = PATIENTS["score"] > decisions.youden(PATIENTS["score"].to_numpy(), is_case)
    assert called[is_case].mean() - called[~is_case].mean() == pytest.approx(max(true_positives - false_positives))


def test_a_timid_score_becomes_the_true_probability_at_the_stated_prevalence():
    """With classes N(0, 1) and N(2, 1), the log likelihood ratio of x is 2 x - 2."""
    is_case = np.arange(6000) < 2000
    held_out = pd.DataFrame({"score": expit((np.random.default_rng(0).normal(2 * is_case) - 0.5) / 3)})
    design = DESIGNS["classes"]
    reading = design.task.reading(design, held_out, pd.DataFrame({"status": np.where(is_case, "case", "control")}))
    values = np.array([0, 1, 2.5])
    new = pd.DataFrame({"score": expit((values - 0.5) / 3)})
    for stated, prevalence in [(0.05, 0.05), ({"CONTROL": 0.4}, 0.6), (None, 1 / 3)]:
        expected = expit(2 * values - 2 + logit(prevalence))
        np.testing.assert_allclose(reading.columns(new, stated)["probability"], expected, atol=0.025)
    for impossible in (10, 0, {"case": 0.5, "control": 0.7}, {"other": 0.1}):
        with pytest.raises(UserError):
            reading.columns(new, impossible)


def test_the_interval_of_a_number_holds_95_of_100_new_values_of_a_skewed_outcome():
    values = pd.DataFrame({"level": np.random.default_rng(0).exponential(size=4000), "score": 1.0})
    design = DESIGNS["number"]
    ends = design.task.reading(design, values[["score"]][:2000], values).columns(values[2000:])
    assert values["level"][2000:].between(ends["low"], ends["high"]).mean() == pytest.approx(0.95, abs=0.015)


def test_a_score_that_all_but_separates_the_classes_adds_without_an_odds_ratio():
    is_case = PATIENTS["status"] == "case"
    scores = 4 * is_case + np.random.default_rng(0).normal(size=len(PATIENTS))
    result = added("classes", PATIENTS.assign(score=scores), ["age"])
    assert 10 < np.exp(result.fit.coefficients[0]) < 1e12
    assert result.coefficients().iloc[0, 1:].isna().all()
    assert result.verdict().endswith("but these samples cannot pin down its odds ratio.")
    assert "Some terms have no odds ratio" in " ".join(result.remarks())
