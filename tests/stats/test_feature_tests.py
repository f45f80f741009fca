"""Each feature's own test, against R's limma and survival. r_answers/make.R wrote the study and their answers."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gnnrai.analysis.gene_tests import feature_tests
from gnnrai.data.design import Design
from gnnrai.data.tasks.survival import at_horizon

FOLDER = Path(__file__).parent / "r_answers"
STUDY = pd.read_csv(FOLDER / "study.csv")
VALUES = STUDY.filter(regex=r"^g\d")
DIAGNOSIS = {"label": "diagnosis", "classes": ("control", "case")}
DESIGNS = {
    "plain": Design(**DIAGNOSIS, check=("age",)),
    "adjusted": Design(**DIAGNOSIS, adjust_for=("age",), batch="site"),
    "number": Design(kind="number", label="dose", covariates=("age",)),
    "paired": Design(label="tissue", classes=("normal", "tumour"), group="donor"),
    "donor means": Design(label="smoker", classes=("no", "yes"), group="donor"),
    "three classes": Design(label="subtype", classes=("A", "B", "C"), adjust_for=("age",)),
    "survival": at_horizon(STUDY, Design(covariates=("age",), batch="site"), 12)[1],
}


@pytest.mark.parametrize("case", DESIGNS)
def test_effects_intervals_and_p_values_are_those_of_r(case):
    expected = pd.read_csv(FOLDER / "answers.csv").query("case == @case")
    tests = feature_tests(VALUES, at_horizon(STUDY, Design(), 12)[0], DESIGNS[case])
    effects = tests.effects[0]
    margins = tests.margins()[0]
    ours = np.column_stack([effects, effects - margins, effects + margins])
    np.testing.assert_allclose(ours, expected[["effect", "low", "high"]], atol=5e-4)
    # limma's F test takes the coefficients' correlation from all samples, so it is exact only without gaps.
    exact = VALUES.notna().all().to_numpy() if case == "three classes" else slice(None)
    np.testing.assert_allclose(tests.p_values[exact], expected["p"][exact], rtol=1e-4)


@pytest.mark.parametrize("paired_donors", [0, 1, 3, 15])
def test_partly_paired_samples_keep_the_error_rate(paired_donors):
    rng = np.random.default_rng(paired_donors)
    donors = np.arange(20).repeat(3)
    is_case = np.where(donors < paired_donors, np.arange(60) % 3 == 0, donors % 2 == 0)
    samples = pd.DataFrame({"donor": donors, "diagnosis": np.where(is_case, "case", "control")})
    donor_spread = rng.uniform(0, 2, 4000)
    values = rng.normal(size=(60, 4000)) + donor_spread * rng.normal(size=(20, 4000))[donors]
    tests = feature_tests(pd.DataFrame(values), samples, Design(**DIAGNOSIS, group="donor"))
    assert 0.035 < (tests.p_values < 0.05).mean() < 0.065


def test_what_cannot_be_tested_gets_no_result():
    values = VALUES.assign(g1=7.3, g2=np.nan, g3=VALUES["g3"].where(STUDY["diagnosis"] == "case"))
    tests = feature_tests(values, STUDY, DESIGNS["adjusted"])
    assert list(np.isnan(tests.p_values)) == [True] * 3 + [False] * 17
    np.testing.assert_allclose(np.linalg.norm(tests.residuals, axis=0), [0] * 3 + [1] * 17, atol=1e-5)
    confounded = feature_tests(VALUES, STUDY.assign(site=STUDY["diagnosis"]), DESIGNS["adjusted"])
    assert np.isnan(confounded.effects).all()


def test_rare_mutations_in_a_small_class_keep_the_error_rate():
    rng = np.random.default_rng(0)
    samples = pd.DataFrame({"diagnosis": ["case"] * 20 + ["control"] * 180})
    values = pd.DataFrame(rng.random((200, 3000)) < 0.03, dtype=float)
    values[0] = (samples.index < 12) * 1.0
    p_values = feature_tests(values, samples, Design(**DIAGNOSIS)).p_values
    assert p_values[0] < 1e-12
    assert (p_values[1:] < 0.001).sum() <= 5


def test_replicates_of_paired_samples_count_once():
    twice = STUDY.index.repeat(2)
    once = feature_tests(VALUES, STUDY, DESIGNS["paired"])
    again = feature_tests(VALUES.loc[twice].reset_index(drop=True), STUDY.loc[twice].reset_index(), DESIGNS["paired"])
    np.testing.assert_allclose(again.p_values, once.p_values)
