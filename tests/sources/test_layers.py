from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gnnrai.data import genes, selection
from gnnrai.sources import layers
from gnnrai.sources.ledger import Ledger


def tidy_layer(name, values):
    return layers.tidy_layer(name, values, ledger := Ledger()), ledger.notes


@given(st.integers(0, 1000), st.floats(7, 30), st.sampled_from(["mrna", "protein", "other"]))
def test_log2_is_taken_once(seed, level, name):
    raw = pd.DataFrame(2 ** np.random.default_rng(seed).normal(level, 2, (8, 20))).rename(columns="f{}".format)
    once, _ = tidy_layer(name, raw)
    np.testing.assert_allclose(once, np.log2(raw + 1), rtol=1e-6)
    pd.testing.assert_frame_equal(tidy_layer(name, once)[0], once)


def test_zeros_are_undetected_proteins_but_real_counts():
    raw = pd.DataFrame({"a": [0, 1023.0], "b": [255, 63.0]})
    assert np.isnan(tidy_layer("protein", raw)[0].iloc[0, 0])
    assert tidy_layer("mrna", raw)[0].to_numpy().tolist() == [[0, 8], [10, 6]]
    assert tidy_layer("methylation", raw / 11)[0].iloc[1, 0] == 93


@pytest.mark.parametrize(
    ("name", "symbol"),
    [
        ("tp53", "TP53"),
        ("ENSG00000141510.18", "TP53"),
        ("X0X0X0;P04637-2", "TP53"),
        ("SEPT2", "SEPTIN2"),
        ("APP|P05067", "APP"),
    ],
)
def test_ids_become_symbols(name, symbol):
    assert genes.to_symbols([name]) == {name: symbol}


def test_ambiguous_ids_are_left_alone():
    assert genes.to_symbols(["7157", "351"]) == {"7157": "TP53", "351": "APP"}
    assert genes.to_symbols(["1", "2", "3"]) == {}
    assert genes.to_symbols(["SEPT2", "SEPTIN2"]) == {"SEPTIN2": "SEPTIN2"}
    metabolites = pd.DataFrame(np.eye(3), columns=["PEP", "lactate", "citrate"])
    assert list(tidy_layer("metabolite", metabolites)[0]) == ["PEP", "lactate", "citrate"]


def test_the_most_complete_duplicate_is_kept_and_noted():
    layer, notes = tidy_layer("mrna", pd.DataFrame([[9, 1], [np.nan, 2]], columns=["TP53", "ENSG00000141510"]))
    assert layer.to_dict("list") == {"TP53": [1, 2]}
    assert "TP53" in notes[-1]


def test_only_a_spoiled_sample_is_an_outlier(simulation):
    values = simulation.cohort.layers["mrna"].copy()
    assert selection.outliers(simulation.cohort) == []
    values.iloc[4] += np.random.default_rng(0).normal(0, 2, values.shape[1]).astype("float32")
    assert selection.outliers(replace(simulation.cohort, layers={"mrna": values})) == [values.index[4]]


@given(st.integers(0, 1000), st.integers(2, 50))
def test_counts_do_not_depend_on_sequencing_depth_or_on_other_samples(seed, depth):
    counts = pd.DataFrame(np.random.default_rng(seed).poisson(200, (4, 30))).rename(columns="f{}".format)
    layer, notes = tidy_layer("mrna", counts.mul([depth, 1, 1, 1], axis=0))
    np.testing.assert_allclose(layer, np.log2(1 + 1e6 * counts.div(counts.sum(axis=1), axis=0)), rtol=1e-6)
    assert "library size" in notes[0]


@pytest.mark.parametrize("scale", ["unlogged", "counts"])
def test_any_correction_is_followed_and_its_cost_is_noted(scale):
    logged = pd.DataFrame(np.random.default_rng(0).uniform(1, 12, (50, 40))).rename(columns="f{}".format)
    logged.iloc[-1, -1] = -0.1
    ledger = Ledger()
    assert layers.tidy_layer("mrna", logged, ledger, scale).iloc[-1, -1] == 0
    assert "although hardly any is above 50" in ledger.notes[0]
    assert "1 negative values" in ledger.notes[1]
