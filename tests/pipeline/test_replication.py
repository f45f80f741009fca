from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, ttest_ind

import gnnrai
from gnnrai.analysis.gene_tests import feature_tests
from gnnrai.pipeline.replicate import _places
from gnnrai.stats.replication import agreement, pooled

DESIGN = gnnrai.Design(label="diagnosis", classes=("control", "AD"))


@pytest.fixture
def other(run, simulation):
    """80 other people with mRNA, under the run's own ids. Only the planted genes differ between their classes."""
    rng = np.random.default_rng(1)
    genes = simulation.cohort.layers["mrna"].columns
    ids = simulation.cohort.samples.index[:80]
    is_case = np.arange(80) % 2
    shifts = simulation.planted.set_index("gene")["effect"].reindex(genes, fill_value=0)
    values = pd.DataFrame(8 + rng.normal(size=(80, len(genes))) + np.outer(is_case, shifts), ids, genes, "float32")
    sheet = pd.DataFrame({"diagnosis": np.where(is_case, "AD", "control")}, ids)
    return gnnrai.Cohort("other", {"mrna": values}, sheet, DESIGN)


def test_planted_genes_replicate_in_other_people_and_not_with_shuffled_or_swapped_classes(run, other, simulation):
    replication = gnnrai.replicate(run, other)
    genes = replication.genes.set_index("gene")
    is_planted = genes.index.isin(simulation.planted["gene"])
    assert list(replication.genes.columns[:6]) == ["gene", "layer", "effect", "new_effect", "new_p", "replicated"]
    assert genes["replicated"][is_planted].all()
    assert genes["replicated"][~is_planted].mean() < 0.05
    own = run.biomarkers(layer="mrna").set_index("gene")
    np.testing.assert_allclose(genes["effect"], own["effect"][genes.index])
    means = other.layers["mrna"].groupby(other.samples["diagnosis"]).mean()
    np.testing.assert_allclose(genes["new_effect"], (means.loc["AD"] - means.loc["control"])[genes.index], atol=0.05)
    assert "The list holds in 80 samples" in repr(replication)

    swapped = gnnrai.replicate(run, other, recode={"diagnosis": {"AD": "control", "control": "AD"}})
    assert "goes the opposite way" in repr(swapped)
    assert not swapped.genes["replicated"][is_planted].any()
    shuffled = other.samples.assign(diagnosis=np.random.default_rng(0).permutation(other.samples["diagnosis"]))
    assert "is not confirmed" in repr(gnnrai.replicate(run, replace(other, samples=shuffled), top=30))
    assert len(gnnrai.plots.pooled_effects(replication).table) == 15
    assert len(gnnrai.plots.replicated_effects(replication).data[-1].x) == replication.summary["replicated"][0]


def test_people_whom_the_run_saw_are_no_replication(run, other, simulation):
    own = simulation.cohort
    renamed = {name: values.rename("copy {}".format) for name, values in own.layers.items()}
    copy = replace(own, name="copy", layers=renamed, samples=own.samples.rename("copy {}".format))
    other_tissue = replace(other, samples=own.samples.loc[other.samples.index])
    other_layer = replace(other, layers={"transcripts": other.layers["mrna"]})
    for cohort in (own, copy, other_tissue, other_layer):
        with pytest.raises(gnnrai.UserError, match="has seen all of these samples"):
            gnnrai.replicate(run, cohort)

    mrna = pd.concat([other.layers["mrna"], renamed["mrna"][:10]])
    sheet = pd.concat([other.samples, copy.samples[["diagnosis"]]]).loc[mrna.index]
    mixed = gnnrai.replicate(run, replace(other, layers={"mrna": mrna}, samples=sheet))
    assert "the run has seen them or their donors: 10 samples" in repr(mixed)
    pd.testing.assert_frame_equal(mixed.genes, gnnrai.replicate(run, other).genes)


def test_the_command_compares_a_named_layer_and_refuses_what_cannot_replicate(run, other, command):
    other.layers["mrna"].rename("new {}".format).T.to_csv("marks.csv")
    other.samples.rename("new {}".format).to_csv("sheet.csv")
    command("import marks --omics marks=marks.csv --kind marks=other --samples sheet.csv --label diagnosis")
    assert "--layer mrna=marks" in command("replicate first marks --out genes.csv", status=2)
    assert "The list holds" in command("replicate first marks --out genes.csv --layer mrna=marks --top 10")
    assert pd.read_csv("genes.csv")["listed"].sum() == 10
    one_class = "replicate first marks --out genes.csv --layer mrna=marks --keep diagnosis=AD"
    assert "No gene can be tested" in command(one_class, status=2)
    with pytest.raises(gnnrai.UserError, match="does not have the run's outcome"):
        gnnrai.replicate(run, replace(other, design=gnnrai.Design()))


def test_a_labelled_feature_matches_its_genes_only_plain_feature():
    ours = pd.Series(["app", "SRC|pY416", "MAPT|pT181", "CLU", "TREM2"])
    theirs = pd.Index(["APP", "SRC", "MAPT|pT217", "CLU|a", "TREM2|a", "TREM2|b"])
    assert list(_places(ours, theirs)) == [0, 1, -1, 3, -1]


def test_co_expressed_genes_do_not_agree_by_chance_as_they_do_for_a_coin():
    rng = np.random.default_rng(0)
    sheet = pd.DataFrame({"diagnosis": ["control", "AD"] * 15})
    p_values = []
    for _ in range(100):
        values = pd.DataFrame(rng.normal(size=(30, 1)) + rng.normal(size=(30, 30)))
        tests = feature_tests(values, sheet, DESIGN)
        found = agreement(np.ones(30), tests.z[0], tests.residuals, tests.residual_freedom)
        p_values.append([binom.sf(found.agreeing - 1, 30, 0.5), found.sign_p, found.p_value])
    coin, sign_test, joint_test = (np.array(p_values) <= 0.05).mean(0)
    assert coin > 0.25
    assert max(sign_test, joint_test) <= 0.1

    alone = feature_tests(values[[0]], sheet, DESIGN)
    expected = ttest_ind(values[0][1::2], values[0][::2], alternative="greater").pvalue
    assert agreement(np.ones(1), alone.z[0], alone.residuals, 28).p_value == pytest.approx(expected, rel=1e-4)


def test_pooling_weighs_each_study_by_its_precision():
    both = pooled(np.array([[1.0], [4.0]]), np.array([[3.0], [4.0]]))
    np.testing.assert_allclose(np.ravel(both), [2.08, 2.4, 0.5485], rtol=1e-4)


def test_a_run_of_an_earlier_format_gets_its_effects_worked_out_again(released):
    run = released("classes")
    own = run.cohort()
    values = own.layers["mrna"]
    means = values.groupby(own.samples["diagnosis"]).mean()
    noise = np.random.default_rng(0).normal(0, 0.1, values.shape)
    strangers = (values.groupby(own.samples["diagnosis"]).transform("mean") + noise).rename("new {}".format)
    cohort = gnnrai.Cohort("new", {"mrna": strangers}, own.samples.rename("new {}".format), own.design)
    genes = gnnrai.replicate(run, cohort).genes
    differences = (means.loc["case"] - means.loc["control"])[genes["gene"]]
    np.testing.assert_allclose(genes["effect"], differences, atol=0.01)
    np.testing.assert_allclose(genes["new_effect"], differences, atol=0.15)
