"""Gene lists that were chosen on the samples on which they are to be scored."""

from dataclasses import replace

import numpy as np

import gnnrai
from gnnrai.analysis import findings
from gnnrai.analysis.reuse import chosen_on_these_samples


def recognised(genes, cohort, samples=None):
    samples = cohort.samples if samples is None else samples
    return chosen_on_these_samples({"mine": genes}, cohort, samples, cohort.design)


def test_a_runs_top_genes_are_known_retyped_and_under_other_sample_ids(run):
    cohort = run.cohort()
    top = list(run.biomarkers()["gene"].drop_duplicates().head(10))
    retyped = [gene.lower() for gene in reversed(top[1:])] + ["UNMEASURED", cohort.layers["mrna"].columns[-1]]
    assert "the run 'first'" in recognised(retyped, cohort)
    layers = {name: values.rename(index="new {}".format) for name, values in cohort.layers.items()}
    again = replace(cohort, layers=layers, samples=cohort.samples.rename(index="new {}".format))
    assert "the run 'first'" in recognised(top, again)


def test_another_programs_top_genes_are_known_but_not_those_of_other_samples():
    cohort = gnnrai.simulate_genes(80, 2000, planted=0).cohort
    first_half = cohort.samples.iloc[:40]
    means = cohort.layers["mrna"].iloc[:40].groupby(first_half["diagnosis"]).mean()
    top = list(means.diff().iloc[-1].abs().nlargest(10).index)
    assert "not held out" in recognised(top, cohort, first_half)
    assert not recognised(top, cohort, cohort.samples.iloc[40:])
    rng = np.random.default_rng(0)
    assert not any(recognised(rng.choice(means.columns, size), cohort) for size in (2, 5, 10, 50, 500, 1500))


def test_a_panel_of_reused_candidates_is_not_called_held_out(run):
    top = list(run.biomarkers()["gene"].drop_duplicates().head(5))
    verdict = findings.verdict(gnnrai.panel(run, size=2, candidates=top))
    assert "not held out" in verdict
    assert "never trained on" not in verdict
    assert not gnnrai.panel(run, size=2, candidates=top, prespecified=True).manifest.not_held_out
