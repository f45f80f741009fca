from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gnnrai
from gnnrai.analysis import left_out
from gnnrai.jobs.choices import build_spec
from gnnrai.pipeline.matching import match
from gnnrai.pipeline.plan import write_plan
from gnnrai.store.layout import RunFolder

CASE = Path(__file__).parents[1] / "reports" / "new-cohort-tpm-after-counts"


def planned(cohort, folder):
    write_plan(build_spec(cohort, model="linear", gene_sets="none", network="correlation"), folder)
    return RunFolder(folder)


def shifted(values):
    return values + 3 * values.std() * np.random.default_rng(0).normal(size=values.shape[1])


def test_tpm_is_refused_by_a_run_on_counts_which_scores_new_counts_rightly():
    def imported(name, sheet):
        return gnnrai.import_cohort(name, {"mrna": CASE / f"{name}.csv"}, CASE / sheet, "diagnosis")

    run = gnnrai.train(imported("train-counts", "train-samples.csv"), model="linear", gene_sets="none", folds=2)
    with pytest.raises(gnnrai.UserError, match=r"run's values were divided by .* new ones were taken as log2"):
        gnnrai.predict(run, imported("new-tpm", "new-samples.csv"))
    counts = imported("new-counts", "new-samples.csv")
    assert list(gnnrai.predict(run, counts)["predicted"]) == list(counts.samples["diagnosis"])


def test_a_shifted_layer_is_left_out_and_the_other_is_used(run, simulation):
    cohort = simulation.cohort
    matched = match(run, replace(cohort, layers=cohort.layers | {"mrna": shifted(cohort.layers["mrna"])}), {}, False)
    assert list(matched.layers) == ["protein"]
    assert "The mRNA values" in matched.notes[-1]
    assert "not used" in matched.notes[-1]


def test_a_shift_in_one_layer_of_the_test_rows_is_noted(simulation, tmp_path):
    cohort = simulation.cohort
    samples = cohort.samples.assign(split=np.where(np.arange(90) < 60, "train", "test"))
    mrna = cohort.layers["mrna"].copy()
    is_test = samples["split"][mrna.index] == "test"
    mrna[is_test] = shifted(mrna)[is_test].astype("float32")
    design = cohort.design.model_copy(update={"split": "split"})
    run = planned(replace(cohort, layers=cohort.layers | {"mrna": mrna}, samples=samples, design=design), tmp_path)
    (note,) = [note for note in run.manifest.notes if "shifted" in note]
    assert note.startswith("mrna: the samples whose split is 'test'")


def test_features_that_are_left_out_are_counted(tiny, tmp_path):
    cohort, _ = tiny
    values = cohort.layers["mrna"].copy()
    values.iloc[2:, :5] = np.nan
    values.iloc[:, 5] = 1
    run = planned(replace(cohort, layers={"mrna": values}), tmp_path)
    assert left_out.sentences(run) == [
        "Of 24 mRNA features, the models could use 18: 5 were too often missing, 1 was constant."
    ]


def test_an_undetected_protein_scores_alike_alone_and_among_others():
    rng = np.random.default_rng(0)
    ids = pd.Index([f"s{number}" for number in range(60)])
    sheet = pd.DataFrame({"dx": ["control", "case"] * 30}, ids)
    values = pd.DataFrame(rng.normal(20, 1, (60, 40)), ids).rename(columns="P{}".format)
    values.iloc[::2, :3] = np.nan
    cohort = gnnrai.Cohort("old", {"protein": values}, sheet, gnnrai.Design(label="dx", classes=("control", "case")))
    run = gnnrai.train(cohort, model="linear", gene_sets="none", folds=2)
    new = (values + rng.normal(0, 0.01, values.shape)).rename(index="new {}".format)

    def scores(layer):
        unknown = gnnrai.Cohort("new", {"protein": layer}, layer.iloc[:, :0], gnnrai.Design(label="", classes=()))
        return gnnrai.predict(run, unknown).set_index("sample_id")["score"]

    together = scores(new)
    assert together.iloc[::2].max() < 0.5
    for rows in (new.index[:1], new.index[::2]):
        pd.testing.assert_series_equal(scores(new.loc[rows]), together[rows], check_names=False, atol=1e-5)
