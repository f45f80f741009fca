"""The choice of markers, on arrays."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gnnrai
from gnnrai.data.tasks.class_outcome import ClassOutcome
from gnnrai.models.fit import FitInput
from gnnrai.models.panel.learner import PanelLearner
from gnnrai.models.panel.selection import Candidates, Rule, Selector
from gnnrai.models.panel.tuning import tuned_panels
from gnnrai.models.spec import RunSpec
from gnnrai.stats.selection import forward_order, penalised_weights


def test_forward_selection_is_what_trying_every_column_gives():
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(40, 25)) + rng.normal(size=(40, 1))
    targets = columns[:, :6] @ rng.normal(size=(6, 2)) + rng.normal(size=(40, 2))
    penalties = rng.uniform(0.1, 20, 25)

    def loss(chosen):
        weights = penalised_weights(columns[:, chosen], targets, penalties[chosen])
        return ((targets - columns[:, chosen] @ weights) ** 2).sum() + penalties[chosen] @ (weights**2).sum(1)

    expected = [20]
    while len(expected) < 10:
        expected.append(min(set(range(25)) - set(expected), key=lambda column: loss([*expected, column])))
    assert forward_order(columns, targets, penalties, [20], 10) == expected


def loaded_samples(people, seed):
    """Eight weak markers under a strong loading, which the last column alone shows clearly."""
    rng = np.random.default_rng(seed)
    groups = np.arange(people) % 2
    normalised = rng.normal(0, 0.6, (people, 40))
    normalised[:, :8] += 0.5 * groups[:, None]
    normalised[:, -1] *= 0.1
    values = (normalised + rng.normal(0, 0.8, (people, 1))).astype("float32")
    no_adjusters = np.empty((people, 0))
    return Candidates(
        values, normalised.astype("float32"), no_adjusters, ClassOutcome(groups), np.arange(people), 0, ()
    )


def test_a_reference_marker_cancels_loading():
    choice = Selector(loaded_samples(300, 0), 6).choose(Rule(1.5, reference=True), 6)
    assert choice.reference == 39
    assert set(choice.columns[:-1]) < set(range(8))
    assert list(np.sign(choice.linear.weights[:, 1])) == [1, 1, 1, 1, 1, -1]


def test_the_scores_are_calibrated_and_do_not_depend_on_the_other_sizes():
    training = loaded_samples(300, 0)
    choice = tuned_panels(training, range(1, 9), seed=0)[6].choice
    alone = tuned_panels(training, [6], seed=0)[6].choice
    assert choice.columns == alone.columns
    np.testing.assert_allclose(choice.linear.weights, alone.linear.weights)
    new = loaded_samples(4000, 1)
    chances = 1 / (1 + np.exp(-choice.scores(new.values) @ [-1, 1]))
    by_fifth = pd.DataFrame({"chance": chances, "case": new.outcome.groups}).groupby(pd.qcut(chances, 5, False)).mean()
    assert by_fifth["chance"].to_numpy() == pytest.approx(by_fifth["case"].to_numpy(), abs=0.1)


def test_held_out_samples_change_nothing_in_a_formula():
    cohort = gnnrai.simulate_genes(60, 12, planted=4, effect=1, confounding=1).cohort
    spec = RunSpec(cohort="any", model="panel", adjust_for=("age",), settings={"size": 3})
    training = np.arange(60) < 40
    fit = FitInput(cohort.layers, {}, pd.DataFrame(), cohort.samples, training, cohort.design, spec, seed=0)
    values = cohort.layers["mrna"].copy()
    values.iloc[40:] = 3 * values.iloc[:20].to_numpy()
    samples = cohort.samples.copy()
    samples.iloc[40:] = samples.iloc[:20]
    first, second = PanelLearner().fit([fit, replace(fit, layers={"mrna": values}, samples=samples)])
    assert first.model.labels == second.model.labels
    for name, array in first.model.arrays.items():
        np.testing.assert_array_equal(array, second.model.arrays[name])
