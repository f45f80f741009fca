import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import gnnrai
from gnnrai.data.tasks.class_outcome import ClassOutcome
from gnnrai.data.tasks.number_outcome import NumberOutcome
from gnnrai.data.tasks.survival_outcome import SurvivalOutcome
from gnnrai.models.gnnrai.additive import additive_basis, draw_outcome, fit_additive, score_statistics
from gnnrai.models.permutation import gene_statistics, permuted

DESIGN = gnnrai.Design(label="label", classes=("a", "b"))


@given(st.integers(0, 1000))
def test_donors_move_whole_and_stay_in_their_batch(seed):
    rng = np.random.default_rng(seed)
    people = pd.DataFrame(
        {"donor": range(40), "label": rng.choice(["a", "b"], 40), "site": rng.choice(list("xyz"), 40)}
    )
    samples = people.loc[people.index.repeat(rng.integers(1, 4, 40))].reset_index(drop=True)
    shuffled = permuted(samples, DESIGN.model_copy(update={"group": "donor", "batch": "site"}), rng)
    assert shuffled.groupby("donor")["label"].nunique().max() == 1
    after = shuffled.drop_duplicates("donor")
    assert after.value_counts(["site", "label"]).to_dict() == people.value_counts(["site", "label"]).to_dict()
    assert list(after["label"]) != list(people["label"])


def test_paired_samples_swap_within_their_donor():
    samples = pd.DataFrame({"donor": np.arange(30).repeat(2), "label": ["a", "b"] * 30})
    shuffled = permuted(samples, DESIGN.model_copy(update={"group": "donor"}), np.random.default_rng(0))
    assert (shuffled.groupby("donor")["label"].nunique() == 2).all()
    assert 0.2 < (shuffled["label"] != samples["label"]).mean() < 0.8


def test_survival_moves_as_one_and_keeps_its_link_with_a_covariate():
    cohort = gnnrai.simulate_genes(survival=True, confounding=1.5).cohort
    before, after = cohort.samples, permuted(cohort.samples, cohort.design, np.random.default_rng(0))
    columns = ["time_months", "event"]
    assert sorted(after[columns].itertuples(index=False)) == sorted(before[columns].itertuples(index=False))
    assert (after["time_months"] != before["time_months"]).mean() > 0.8
    links = [sheet["age"].corr(sheet["time_months"], "spearman") for sheet in (before, after)]
    assert links[0] < -0.4
    assert abs(links[0] - links[1]) < 0.08


def test_a_genes_statistic_is_a_scale_free_correlation():
    rng = np.random.default_rng(0)
    samples, readings = pd.DataFrame({"label": ["a", "b"] * 25}), rng.normal(size=(1, 4, 50))
    readings[0, 3] = 0
    expected = [stats.pearsonr(row, samples["label"] == "b")[0] * 7 for row in readings[0, :3]]
    scaled = readings * np.array([1e-6, 1, 1e3, 1])[:, None]
    np.testing.assert_allclose(gene_statistics(scaled, samples, DESIGN, np.zeros(50)), [*expected, 0])


def test_the_additive_null_keeps_main_effects_and_its_score_test_is_standard_normal():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(1500, 2))
    basis, times = additive_basis(scores, scores[:, :0]), rng.exponential(np.exp(-scores[:, 0]))
    classes, survival = (
        ClassOutcome(1 * (rng.logistic(size=1500) < scores[:, 0])),
        SurvivalOutcome(np.zeros(1500, int), times, rng.random(1500) < 0.7),
    )
    number = NumberOutcome(np.full(1500, -1), scores[:, 0] + rng.exponential(size=1500))
    for outcome in (classes, survival, number):
        drawn = draw_outcome(fit_additive(basis, outcome), outcome, np.arange(1500), rng)
        assert 0.7 < np.polyfit(scores[:, 0], fit_additive(basis, drawn), 1)[0] < 1.3
        z = score_statistics(rng.normal(size=(1500, 300)) + 3 * scores[:, :1], np.zeros((300, 1500, 1)), basis, drawn)
        assert abs(z.mean()) < 0.2
        assert 0.85 < z.std() < 1.15
