from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gnnrai
from gnnrai.data.layer_kinds import LAYER_KINDS, kind_of_layer
from gnnrai.sources.scale_verdicts import judge

REPORTS = Path(__file__).parents[1] / "reports"


def imported(case, layer, file):
    folder = REPORTS / case
    return gnnrai.import_cohort(layer, {layer: folder / file}, folder / "samples.csv", "diagnosis")


def first_two(cohort):
    (values,) = cohort.layers.values()
    return list(values.loc[["K01", "K02"], "OR5AN1"])


@pytest.mark.parametrize("layer", ["mrna", "signal"])
def test_an_array_without_its_background_is_logged(layer):
    cohort = imported("array-background-negatives", layer, "signal.tsv")
    assert first_two(cohort) == [14, 13]
    assert cohort.layers[layer].min().min() == 0
    assert gnnrai.load_cohort(layer).about.scales[layer].scale == "unlogged"


@pytest.mark.parametrize("layer", ["mrna", "genes", "proteomics"])
def test_counts_are_counts_under_any_name(layer):
    cohort = imported("layer-name-changes-reading", layer, "counts.csv")
    assert first_two(cohort) == pytest.approx([16.03, 15.85], abs=0.01)


@pytest.mark.parametrize("layer", ["protein", "proteomics", "rna counts"])
def test_a_zero_intensity_is_a_gap_under_any_name(layer):
    cohort = imported("layer-name-changes-reading", layer, "lfq.csv")
    assert first_two(cohort) == pytest.approx([24.74, np.nan], abs=0.01, nan_ok=True)


@pytest.mark.parametrize("layer", ["mrna", "salmon"])
def test_fractional_counts_lose_their_depth(layer):
    cohort = imported("salmon-fractional-counts", layer, "salmon.merged.gene_counts_length_scaled.tsv")
    assert first_two(cohort) == pytest.approx([13.92, 13.78], abs=0.01)
    means = cohort.layers[layer].groupby(cohort.samples["diagnosis"]).mean()
    assert abs((means.loc["case"] - means.loc["control"]).mean()) < 0.1  # Depth alone would give log2(3).


def test_only_the_name_of_a_kind_states_a_kind():
    assert [kind_of_layer(name) for name in ("mrna", "rnaseq", "counts")] == ["mrna", "other", "other"]


LOGS = np.random.default_rng(0).normal(0, 2, 200) + np.random.default_rng(1).normal(0, 0.5, (30, 200))
IS_ZERO = np.random.default_rng(2).random(LOGS.shape) < 0.1


@pytest.mark.parametrize(
    ("values", "kind", "scale", "zeros"),
    [
        (np.where(IS_ZERO, 0, LOGS + 24), "protein", "logged", "undetected"),
        (np.where(IS_ZERO, 0, LOGS + 24), "other", "logged", "undetected"),
        (np.where(IS_ZERO, 0, LOGS), "protein", "logged", "measured"),
        ((LOGS + 3).clip(0), "mrna", "logged", "measured"),
        (100 * LOGS, "other", "logged", "measured"),
        (1e6 * 2**LOGS / (2**LOGS).sum(1, keepdims=True), "mrna", "unlogged", "measured"),
        (np.where(IS_ZERO, 0, 2 ** (LOGS + 6)), "metabolite", "unlogged", "undetected"),
        (np.tile(2**LOGS, 2).round().clip(0, 40), "mrna", "counts", "measured"),
        (np.where(IS_ZERO, 0, 100 - LOGS**2), "methylation", "logged", "measured"),
    ],
)
def test_verdicts(values, kind, scale, zeros):
    verdict = judge(values, LAYER_KINDS[kind])
    assert (verdict.scale, verdict.zeros) == (scale, zeros)


def test_a_real_unlogged_array_with_negative_values_is_logged(public_data):
    path = public_data / "real" / "leukemia.gct.gz"
    raw = pd.read_csv(path, sep="\t", skiprows=2).iloc[:, 2:]
    layer = gnnrai.import_cohort("leukemia", {"mrna": path}).layers["mrna"]
    assert layer.min().min() == 0
    assert layer.max().max() == pytest.approx(np.log2(raw.max().max() + 1))
