from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gnnrai
from gnnrai.analysis import artefacts
from gnnrai.data.layer_kinds import LAYER_KINDS
from gnnrai.jobs.choices import build_spec
from gnnrai.models.fit import FitInput
from gnnrai.models.normalisation import background, normalised
from gnnrai.models.preprocessing import Preprocessor

PROTEIN = LAYER_KINDS["protein"]
IS_CASE = np.arange(100) % 2 == 1
SHEET = pd.DataFrame({"dx": np.where(IS_CASE, "case", "control")}, [f"s{number}" for number in range(100)])
DESIGN = gnnrai.Design(label="dx", classes=("control", "case"))


def proteins(features=400, level_spread=2):
    rng = np.random.default_rng(0)
    values = rng.normal(20, level_spread, features) + rng.normal(0, 0.5, (100, features))
    return pd.DataFrame(values, SHEET.index).rename(columns="P{}".format)


def at_random(values, share):
    return values.mask(np.random.default_rng(1).random(values.shape) < share)


def loaded(values):
    return values.add(np.random.default_rng(2).normal(0, 0.3, 100) + IS_CASE, axis=0)


def case_minus_control(values):
    return values[IS_CASE].mean() - values[~IS_CASE].mean()


def cohort_of(values):
    return gnnrai.Cohort("made", {"protein": values}, SHEET, DESIGN)


@pytest.fixture
def fit_of():
    """A fit that sees ten features of a layer, and trains on the first 80 samples."""
    spec = build_spec(cohort_of(proteins(10)), model="linear", gene_sets="none")

    def make(values):
        layers = {"protein": values.iloc[:, :10]}
        backgrounds = {"protein": background(values)}
        return FitInput(layers, {}, None, SHEET, np.arange(100) < 80, DESIGN, spec, 0, backgrounds=backgrounds)

    return make


def test_loading_is_removed_and_markers_stay():
    values = proteins()
    values.iloc[IS_CASE, :20] += 1.5
    differences = case_minus_control(normalised(loaded(values), PROTEIN))
    assert differences[:20].mean() == pytest.approx(1.5, abs=0.1)
    assert differences[20:].mean() == pytest.approx(0, abs=0.03)


def test_fills_that_follow_the_loading_let_much_less_of_it_come_back():
    values = loaded(proteins()).mask(lambda table: table < 20)
    near_the_limit = values.isna().mean().between(0.1, 0.8)
    ours = normalised(values, PROTEIN)
    one_fill_each = ours.mask(values.isna(), ours.where(values.isna()).mean(), axis=1)
    left, otherwise = (case_minus_control(table)[near_the_limit].mean() for table in (ours, one_fill_each))
    assert abs(left) < 0.6 * otherwise


def test_biology_in_a_minority_of_features_is_no_loading():
    values = proteins()
    values += 0.4 * np.random.default_rng(3).normal(size=(100, 8))[:, np.arange(400) // 50]
    values.iloc[IS_CASE, :100] += 0.5
    np.testing.assert_allclose(normalised(values, PROTEIN), values, rtol=1e-6)


@pytest.mark.parametrize("kind", ["cnv", "methylation", "mutation"])
def test_kinds_that_measure_no_amounts_are_never_touched(kind):
    values = loaded(proteins()).mask(lambda table: table < 18)
    np.testing.assert_allclose(normalised(values, LAYER_KINDS[kind], "remove", "undetected"), values, rtol=1e-6)


def test_a_small_panel_keeps_its_level_unless_asked():
    panel = loaded(proteins(60))
    assert case_minus_control(normalised(panel, PROTEIN)).mean() > 0.8
    assert abs(case_minus_control(normalised(panel, PROTEIN, "remove")).mean()) < 0.1


@pytest.mark.parametrize(("level_spread", "limit"), [(2, 18), (0, 19.8)])
def test_gaps_below_a_limit_get_the_mean_of_the_values_that_they_hide(level_spread, limit):
    true = proteins(level_spread=level_spread)
    partly_seen = true.columns[(true < limit).mean().between(0.1, 0.6)]
    errors = (normalised(true.mask(true < limit), PROTEIN) - true).where(true < limit)[partly_seen]
    assert errors.count().sum() == (true[partly_seen] < limit).sum().sum()
    assert errors.mean().abs().median() < 0.1


@pytest.mark.parametrize("share", [0.02, 0.55])
def test_gaps_at_random_stay_gaps(share):
    values = at_random(proteins(), share)
    assert normalised(values, PROTEIN).isna().sum().sum() > 0.9 * values.isna().sum().sum()


def test_gaps_that_come_by_plex_stay_gaps():
    rng = np.random.default_rng(4)
    by_plex = rng.random((10, 400)) < rng.beta(0.3, 1, 400)
    values = proteins().mask(by_plex[np.arange(100) // 10])
    assert normalised(values, PROTEIN).isna().equals(values.isna())


def test_a_protein_that_is_on_in_one_class_is_kept_and_separates_the_classes(fit_of):
    values = at_random(proteins(), 0.05)
    values.loc[~IS_CASE, "P0"] = np.nan
    preprocessor, inputs = fit_of(values).preprocess(standardise=True)
    marker = inputs.values[0][:, 0]
    assert preprocessor.layers["protein"].features[0] == "P0"
    assert np.quantile(marker[IS_CASE], 0.2) > marker[~IS_CASE].max()


def test_a_gene_set_gets_the_whole_layers_loading_and_a_panel_can_do_without(fit_of):
    values = proteins()
    values.iloc[IS_CASE, :10] += 2
    fit = fit_of(loaded(values))
    whole = pd.DataFrame(fit.preprocess(standardise=False)[1].values[0])
    alone = pd.DataFrame(fit.preprocess(standardise=False, references=0)[1].values[0])
    assert case_minus_control(whole).mean() == pytest.approx(2, abs=0.1)
    assert case_minus_control(alone).mean() == pytest.approx(3, abs=0.2)
    assert len(fit.preprocess(True, references=3)[0].layers["protein"].loading.features) == 3


def test_held_out_samples_change_nothing_that_is_fitted_and_a_stored_model_does_the_same(fit_of):
    values = loaded(proteins()).mask(lambda table: table < 19)
    changed = pd.concat([values.iloc[:80], at_random(values.iloc[80:] * 2, 0.5)])
    preprocessor, inputs = fit_of(values).preprocess(standardise=True)
    stored = preprocessor.stored()
    assert np.isfinite(stored.arrays["fill/protein"]).any()
    assert stored.labels["references"]["protein"]
    np.testing.assert_equal(tuple(fit_of(changed).preprocess(standardise=True)[0].stored()), tuple(stored))
    np.testing.assert_array_equal(Preprocessor.restore(stored).apply({"protein": values}, SHEET).values, inputs.values)


def test_a_feature_that_a_new_cohort_lacks_is_typical_and_not_undetected(fit_of):
    values = proteins()
    values.iloc[:20, 0] = np.nan
    preprocessor, inputs = fit_of(values).preprocess(standardise=True)
    assert inputs.values[0][0, 0] < -1
    assert not preprocessor.apply({"protein": values.drop(columns="P0")}, SHEET).values[0][:, 0].any()


def test_the_background_is_the_same_in_any_part_that_holds_it():
    values = proteins(2500)
    chosen = background(values)
    part = values.loc[:, values.columns.isin([*chosen, *values.columns[:50]])].iloc[:, ::-1]
    pd.testing.assert_frame_equal(background(part), chosen)


def test_what_follows_the_outcome_is_reported():
    assert artefacts.of_cohort(cohort_of(at_random(proteins(), 0.1))) == []
    (removed,) = artefacts.of_cohort(cohort_of(loaded(proteins())))
    assert "higher in 'case'" in removed
    assert "It is removed" in removed
    (kept,) = artefacts.of_cohort(cohort_of(loaded(proteins(60))))
    assert "--loading remove" in kept
    poor_cases = proteins().where(~IS_CASE[:, None].repeat(400, 1), at_random(proteins(), 0.3))
    (gaps,) = artefacts.of_cohort(cohort_of(poor_cases))
    assert "30% in 'case', and 0% in 'control'" in gaps
    mostly_cases = {"protein": proteins()[IS_CASE | (np.arange(100) < 20)]}
    (presence,) = artefacts.of_cohort(replace(cohort_of(proteins()), layers=mostly_cases))
    assert "has this layer" in presence
