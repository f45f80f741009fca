"""Data frames, AnnData and MuData go into `train` and `predict` as they are."""

import anndata
import mudata
import numpy as np
import pandas as pd
import pytest

import gnnrai
from gnnrai.data.tasks.choice import OutcomeChoice
from gnnrai.sources.frames import cohort_from

QUICK = {"model": "linear", "folds": 2, "workers": 1}


@pytest.fixture(scope="module")
def tables():
    cohort = gnnrai.simulate_genes(60, 20, planted=6, effect=1.5).cohort
    return cohort.layers["mrna"], cohort.samples[["diagnosis", "age"]]


def test_every_container_gives_the_run_of_the_same_files(tables, tmp_path):
    values, sheet = tables
    values.to_csv(tmp_path / "mrna.csv")
    sheet.to_csv(tmp_path / "samples.csv")
    cohort = gnnrai.import_cohort("files", {"mrna": tmp_path / "mrna.csv"}, tmp_path / "samples.csv", "diagnosis")
    expected = gnnrai.train(cohort, **QUICK).risk()
    annotated = anndata.AnnData(values, sheet)
    for data, samples in (({"mrna": values}, sheet), (mudata.MuData({"mrna": annotated}), None)):
        run = gnnrai.train(data, label="diagnosis", samples=samples, **QUICK)
        pd.testing.assert_series_equal(run.risk(), expected, atol=1e-4)

    for data in (annotated, values.iloc[::-1, ::-1], values.join(sheet)):
        scores = gnnrai.predict(run, data).set_index("sample_id")["score"]
        np.testing.assert_allclose(scores[expected.index], expected, atol=1e-4)


def test_the_sample_columns_of_one_table_are_no_features(tables):
    values, sheet = tables
    table = values.join(sheet).assign(score=values.iloc[:, :3].sum(axis=1))
    run = gnnrai.train(table, value="score", **QUICK)
    assert set(run.table("features")["feature"]) == set(values.columns)


def test_a_frame_beside_a_sheet_keeps_features_that_are_no_genes(tables):
    values, sheet = tables
    metabolites = values.iloc[:, :4].set_axis(["glucose", "lactate", "ATP", "GC"], axis=1)
    choice = OutcomeChoice(kind="classes", column="diagnosis")
    cohort = cohort_from("x", {"metabolite": metabolites}, sheet, gnnrai.Design(), choice)
    assert list(cohort.layers["metabolite"]) == list(metabolites)


@pytest.mark.parametrize(
    ("change", "choices", "words"),
    [
        (lambda table: table, {}, "Name the outcome"),
        (lambda table: table.to_numpy(), {"label": "diagnosis"}, "must be a data frame"),
        (lambda table: pd.concat([table, table[:1]]), {"label": "diagnosis"}, "twice"),
        (lambda table: table.drop(columns="diagnosis"), {"label": "diagnosis"}, "diagnosis"),
    ],
)
def test_data_that_cannot_be_used_are_refused_and_not_stored(tables, home, change, choices, words):
    values, sheet = tables
    with pytest.raises(gnnrai.UserError, match=words):
        gnnrai.train(change(values.join(sheet)), **choices)
    assert not list(home.glob("cohorts/*"))
