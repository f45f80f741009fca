from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.metrics import roc_auc_score

import gnnrai
from gnnrai.pipeline.predict import _Application


def strangers(simulation, change=lambda values: values, name="new {}"):
    """Other people like the training cohort's: each gene's values are dealt out again within each class."""
    cohort = simulation.cohort
    rng = np.random.default_rng(0)
    layers = {}
    for layer, values in cohort.layers.items():
        dealt = values.copy()
        for _, of_class in values.groupby(cohort.samples["diagnosis"]):
            dealt.loc[of_class.index] = rng.permuted(of_class.to_numpy(), axis=0)
        layers[layer] = change(dealt).rename(index=name.format)
    return replace(cohort, name="new", layers=layers, samples=cohort.samples.rename(index=name.format))


def changed(cohort, change):
    return replace(cohort, name="changed", layers={name: change(values) for name, values in cohort.layers.items()})


def in_run(run, cohort, rescale=False):
    return list(_Application(run, cohort, None, rescale).identities.is_among(run.samples))


def test_validation_follows_the_scores_and_ridge_is_the_runs_own(run, simulation):
    prediction = gnnrai.apply(run, "sim")
    scores = prediction.scores.query("gene_set == 'all'").set_index(["model", "sample_id"])["score"]
    stored = run.predictions("all").query("model in ('gnnrai', 'ridge')").set_index(["model", "sample_id"])["score"]
    np.testing.assert_allclose(scores[stored.index], stored, atol=1e-5)
    north = run.samples.query("site == 'north'")
    row = prediction.validation("site").query("group == 'north' and gene_set == 'all' and metric == 'auc'").iloc[0]
    assert row["value"] == pytest.approx(roc_auc_score(north["diagnosis"] == "AD", scores["gnnrai"][north.index]))
    assert "no external validation" in prediction.notes[-1]


def test_gene_order_case_companions_and_outcomes_change_no_score(run, simulation):
    new = strangers(simulation)
    expected = gnnrai.predict(run, new).set_index("sample_id")
    one = new.layers["mrna"].index.intersection(new.layers["protein"].index)[:1]
    layers = {name: values.loc[one].iloc[:, ::-1].rename(columns=str.lower) for name, values in new.layers.items()}
    alone = gnnrai.Cohort("one", layers, pd.DataFrame(index=one), gnnrai.Design(label="", classes=()))
    pd.testing.assert_frame_equal(gnnrai.predict(run, alone).set_index("sample_id"), expected.loc[one], atol=1e-5)
    assert gnnrai.apply(run, alone).validation().empty


def test_a_training_sample_under_another_id_still_meets_only_the_models_that_held_it_out(run, simulation):
    cohort, rename = simulation.cohort, "alias {}".format
    layers = {name: values.rename(index=rename) for name, values in cohort.layers.items()}
    renamed = replace(cohort, layers=layers, samples=cohort.samples.rename(index=rename))
    np.testing.assert_allclose(gnnrai.predict(run, renamed)["score"], run.risk(), atol=1e-5)


def test_a_stranger_who_shares_only_an_id_gets_the_whole_model(run, simulation):
    prediction = gnnrai.apply(run, strangers(simulation, name="{}"))
    np.testing.assert_allclose(prediction.table()["score"], gnnrai.predict(run, strangers(simulation))["score"])
    assert "90 of the samples share an id" in prediction.notes[-1]


def test_training_samples_are_known_though_changed_and_strangers_among_them_are_not(run, simulation):
    cohort = simulation.cohort
    namesakes = strangers(simulation, name="{}")
    rng = np.random.default_rng(1)
    remeasured = changed(cohort, lambda values: 2 * values + rng.normal(0, 4 * values.std(), values.shape))
    assert all(in_run(run, remeasured, rescale=True))
    rounded = {name: values.round(1).iloc[:, 5:].rename(index="x{}".format) for name, values in cohort.layers.items()}
    assert all(in_run(run, replace(cohort, layers=rounded, samples=cohort.samples.rename(index="x{}".format))))
    is_real = np.arange(90) % 3 == 0
    mixed = {name: values.copy() for name, values in namesakes.layers.items()}
    for name, values in cohort.layers.items():
        mixed[name].update(values[values.index.isin(cohort.samples.index[is_real])].round(2))
    assert in_run(run, replace(cohort, layers=mixed)) == list(is_real)


def test_without_the_training_values_scores_tell_namesakes_from_training_samples(run, simulation):
    gnnrai.delete_cohort("sim")
    assert all(in_run(run, changed(simulation.cohort, lambda values: values.round(1))))
    assert not any(in_run(run, strangers(simulation, name="{}")))


def test_another_sample_of_a_training_samples_donor_is_in_the_run(run, simulation):
    new = strangers(simulation)
    real = simulation.cohort.layers["protein"].head(1)
    layers = {"protein": pd.concat([real, new.layers["protein"].head(2)])}
    samples = pd.DataFrame({"person": ["a", "a", "b"]}, layers["protein"].index)
    assert in_run(run, gnnrai.Cohort("visits", layers, samples, gnnrai.Design(group="person"))) == [True, True, False]


def test_a_thin_layer_is_left_out_and_too_few_genes_are_refused(run, simulation):
    new = strangers(simulation)
    thin = new.layers | {"mrna": new.layers["mrna"].iloc[:, :20]}
    prediction = gnnrai.apply(run, replace(new, layers=thin))
    table = prediction.table().set_index("sample_id").dropna()
    assert list(table.index) == list(new.layers["protein"].index)
    assert (table["predicted"] == new.samples["diagnosis"][table.index]).mean() > 0.8
    assert "layer is not used" in prediction.notes[0]
    with pytest.raises(gnnrai.UserError, match="Half are needed"):
        gnnrai.predict(run, replace(new, layers={"mrna": thin["mrna"]}))


def test_another_platform_is_refused_until_rescaled_and_then_gets_ranks(run, simulation):
    other = strangers(simulation, lambda values: 3 * values - np.arange(values.shape[1]) % 7)
    with pytest.raises(gnnrai.UserError, match="rescal"):
        gnnrai.predict(run, other)
    ranks, same = (gnnrai.predict(run, it, rescale=True) for it in (other, strangers(simulation)))
    pd.testing.assert_frame_equal(ranks, same)
    assert list(ranks) == ["sample_id", "score"]
    np.testing.assert_allclose(np.sort(ranks["score"]), np.arange(1, 91) / 90)
    assert ranks["score"].corr(gnnrai.predict(run, strangers(simulation))["score"], "spearman") > 0.97


def test_explanations_add_up_to_the_difference_between_two_samples(run, simulation):
    new = strangers(simulation)
    scores = logit(gnnrai.predict(run, new).set_index("sample_id")["score"][new.has_layers().all(axis=1)])
    pair = [scores.idxmin(), scores.idxmax()]
    totals = gnnrai.explain(run, new, pair).groupby("sample_id")["attribution"].sum()
    assert np.diff(totals[pair]) == pytest.approx(np.diff(scores[pair]), rel=0.03)


@pytest.mark.parametrize("names", [("CTL", "Alzheimer"), ("Control", "ad"), ("healthy", "AD")])
def test_classes_are_matched_by_name_or_else_by_role(run, simulation, names):
    new = strangers(simulation)
    samples = new.samples.assign(dx=new.samples.pop("diagnosis").map(dict(zip(("control", "AD"), names, strict=True))))
    rows = gnnrai.apply(
        run,
        replace(simulation.cohort, layers=new.layers, samples=samples, design=gnnrai.Design(label="dx", classes=names)),
    ).validation()
    assert rows.query("gene_set == 'all' and metric == 'auc'")["value"].min() > 0.9
