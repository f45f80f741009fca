from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gnnrai
from gnnrai import Cohort, Design, UserError
from gnnrai.analysis import findings
from gnnrai.data import outcome_copies, replicates, too_good
from gnnrai.jobs import queue
from gnnrai.jobs.choices import build_spec

REPORTS = Path(__file__).parents[1] / "reports"
DESIGN = Design(label="diagnosis", classes=("control", "AD"))


def cohort_of(values, layer="protein", design=DESIGN, **columns):
    ids = pd.Index([f"s{row}" for row in range(len(values))], name="sample_id")
    sheet = pd.DataFrame({"diagnosis": np.resize(["control", "AD"], len(ids)), **columns}, ids)
    table = pd.DataFrame(values, ids).rename(columns="f{}".format)
    return Cohort("mine", {layer: table}, sheet, design)


def groups_in(cohort):
    return replicates.near_identical(cohort, cohort.samples, cohort.design)


def plan(cohort, **choices):
    return queue.submit(build_spec(cohort, model="linear", gene_sets="none", **choices), "planned")


def test_technical_replicates_share_a_fold_and_show_no_signal():
    folder = REPORTS / "technical-replicates"
    cohort = gnnrai.import_cohort("r", {"protein": folder / "protein.csv"}, folder / "samples.csv", "diagnosis")
    run = gnnrai.train(cohort, model="linear", gene_sets="none", workers=1)
    assert pd.Series(run.folds[0]).groupby(run.samples["BioReplicate"].to_numpy()).nunique().max() == 1
    assert not findings.has_signal(run)


@given(st.integers(0, 1000), st.integers(8, 40), st.integers(2, 4))
def test_planted_replicates_are_found_exactly(seed, animals, injections):
    rng = np.random.default_rng(seed)
    values = np.repeat(rng.normal(size=(animals, 200)), injections, 0)
    groups = groups_in(cohort_of(values + 0.3 * rng.normal(size=values.shape)))
    assert groups == np.char.add("s", np.arange(len(values)).astype(str)).reshape(animals, -1).tolist()


@given(st.integers(0, 1000), st.integers(6, 100), st.integers(5, 200), st.integers(0, 3))
def test_strangers_of_a_few_subtypes_are_no_replicates(seed, samples, features, factors):
    rng = np.random.default_rng(seed)
    shared = rng.normal(size=(samples, factors)) @ rng.normal(size=(factors, features))
    subtypes = rng.normal(size=(2, features))[np.arange(samples) % 2]
    assert groups_in(cohort_of(rng.normal(size=(samples, features)) + shared + subtypes)) == []


def test_a_column_completes_replicates_that_are_too_noisy_to_find():
    rng = np.random.default_rng(0)
    values = np.repeat(rng.normal(size=(30, 300)), 2, 0)
    values += np.repeat([0.2, 3], 30)[:, None] * rng.normal(size=values.shape)
    assert len(groups_in(cohort_of(values))) == 15
    assert len(groups_in(cohort_of(values, tube=[f"t{row // 2}" for row in range(60)]))) == 30


def test_a_duplicate_with_another_label_is_pointed_out_and_never_crosses_a_split():
    values = np.random.default_rng(0).normal(size=(40, 12))
    values[39] = values[0]
    (warning,) = too_good.warnings(cohort_of(values))
    assert "s0 = s39" in warning
    assert "the outcome differs" in warning
    split = DESIGN.model_copy(update={"split": "part"})
    with pytest.raises(UserError, match="replicate in the training rows: s39"):
        plan(cohort_of(values, design=split, part=np.repeat(["train", "test"], 20)))


def test_a_copy_of_the_outcome_is_left_out_but_a_strong_marker_is_not():
    rng = np.random.default_rng(0)
    is_case = np.arange(60) % 2
    values = rng.normal(size=(60, 30))
    values[:, 0] = 2 - is_case
    values[7, 0] = 2
    values[:, 1] = is_case * rng.uniform(1, 9, 60)
    values[:, 2] += 20 * is_case
    values[is_case == 0, 3] = np.nan
    run = plan(cohort_of(values))
    assert run.manifest.outcome_copies == {"protein": ["f0", "f1"]}
    assert run.features("all")["protein"] == [f"f{place}" for place in range(2, 30)]
    assert "copy the outcome" in run.manifest.notes[0]
    assert run.cohort().layers["protein"].shape == (60, 30)


def test_a_gene_without_reads_in_one_class_is_a_marker():
    rng = np.random.default_rng(0)
    values = np.log2(1 + rng.poisson(rng.lognormal(1, 2, 200), (60, 200)))
    values[:, 0] = np.arange(60) % 2 * rng.uniform(4, 6, 60)
    cohort = cohort_of(values, "mrna")
    assert outcome_copies.find(cohort.layers, cohort.samples, DESIGN) == {}


def test_a_number_in_other_units_is_a_copy():
    rng = np.random.default_rng(0)
    days = rng.uniform(1, 900, 50)
    values = np.column_stack([np.log2(days / 30), days + rng.normal(0, 90, 50), rng.normal(size=(50, 9))])
    cohort = cohort_of(values, design=Design(kind="number", label="days"), days=days)
    assert outcome_copies.find(cohort.layers, cohort.samples, cohort.design) == {"protein": ["f0"]}


def test_a_mutation_that_matches_few_samples_by_chance_is_no_copy():
    cohort = cohort_of(np.random.default_rng(0).integers(0, 2, (8, 2000)).astype(float), "mutation")
    assert outcome_copies.find(cohort.layers, cohort.samples, DESIGN) == {}


@pytest.mark.parametrize(("effect", "expected"), [(0, False), (1.5, True)])
def test_a_model_that_was_fed_age_has_signal_only_if_its_genes_add(effect, expected):
    rng = np.random.default_rng(0)
    is_case = np.arange(120) % 2
    values = rng.normal(size=(120, 30))
    values[:, :5] += effect * is_case[:, None]
    design = DESIGN.model_copy(update={"covariates": ("age",), "check": ("sex",)})
    columns = {"age": 70 + 8 * is_case + 6 * rng.normal(size=120), "sex": rng.choice(["F", "M"], 120)}
    run = queue.finish(plan(cohort_of(values, design=design, **columns)))
    assert findings.beats_chance(run, findings.headline(run))
    assert findings.has_signal(run) == expected
