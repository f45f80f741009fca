from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import gnnrai
from gnnrai.exports.command import command as command_of
from gnnrai.jobs.choices import build_spec
from gnnrai.models.gnnrai.covariates import paper_columns
from gnnrai.models.gnnrai.interactions import held_out_interactions
from gnnrai.pipeline import informative, interactions
from gnnrai.sources import library


@pytest.fixture
def donors(tiny):
    cohort, choices = tiny
    rng = np.random.default_rng(0)
    count = len(cohort.samples)
    columns = {"age": rng.normal(80, 5, count), "Sex": ["F", "M"] * (count // 2), "PMI (hrs)": rng.normal(8, 2, count)}
    return replace(cohort, samples=cohort.samples.assign(**columns)), choices


def test_the_papers_covariates_are_found_by_their_usual_names():
    assert paper_columns(["projid", "msex", "age_death", "pmi"]) == ["age_death", "msex", "pmi"]
    assert paper_columns(["stage", "age_at_onset", "age_65", "age_at_death", "Gender"]) == ["Gender"]


def test_the_preset_adjusts_unless_a_column_has_another_role_or_the_user_chooses(donors):
    cohort, choices = donors

    def adjusted(**more):
        return build_spec(cohort, **choices | {"preset": "paper"} | more).adjust_for

    assert adjusted() == ("age", "Sex", "PMI (hrs)")
    assert adjusted(covariates=["age"], hold_out="Sex", folds=None) == ("PMI (hrs)",)
    assert adjusted(adjust_for=["none"]) == ()
    assert adjusted(preset="default") == ()
    assert adjusted(model="multilevel") == ()
    assert not build_spec(cohort, preset="paper", network="correlation").connect_genes


def test_the_papers_second_model_ranks_by_its_hessians_and_sees_no_held_out_outcome(donors):
    cohort, choices = donors
    run = gnnrai.train(cohort, preset="paper", **choices)
    table = run.interactions()
    assert table.at[0, "score"] == pytest.approx(table.at[0, "hessian"])
    assert table.at[0, "score"] > 0
    (stage,) = interactions.second_stages(run)
    assert stage.folds[0].values.shape[2] == 16
    held = run.folds[0] == 0
    flipped = replace(stage.outcome, groups=np.where(held, 1 - stage.outcome.groups, stage.outcome.groups))
    real, other = (held_out_interactions(stage.folds, y, [[0]], stage.published) for y in (stage.outcome, flipped))
    np.testing.assert_array_equal(real[0, held], other[0, held])
    assert not np.array_equal(real[0, ~held], other[0, ~held])

    paragraph = gnnrai.methods(run).paragraph
    assert "second set transformer on their class tokens" in paragraph
    assert "regressed out age, Sex, PMI (hrs)" in paragraph
    assert "usual levels" not in paragraph


def test_an_earlier_run_of_the_preset_describes_and_repeats_what_it_did(released, home):
    manifest = home / "runs" / "classes" / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"preset": "default"', '"preset": "paper"'))
    run = released("classes")
    assert run.spec.preset == "paper"
    paragraph = gnnrai.methods(run).paragraph
    assert "beside a damped set transformer" in paragraph
    assert "shortest paths" not in paragraph
    assert "--set pairwise_path=True" in command_of(run)
    assert "--no-connect-genes" in command_of(run)
    assert list(gnnrai.rank_across([run])) == ["rank", "mean_share", "share in classes"]


def train_page():
    import gnnrai
    from gnnrai.ui import train_form

    train_form.show(gnnrai.load_cohort("tiny"))


def test_the_train_pages_switch_brings_the_adjustment_and_the_paths(donors):
    cohort, choices = donors
    about = cohort.about.model_copy(
        update={"gene_sets": library.store(choices["gene_sets"]), "network": library.store(choices["network"])}
    )
    library.store(replace(cohort, about=about))
    page = AppTest.from_function(train_page, default_timeout=180).run()

    def field(widgets, start):
        return next(widget for widget in widgets if widget.label.startswith(start))

    for preset, columns in (("paper", ["age", "Sex", "PMI (hrs)"]), ("default", [])):
        field(page.selectbox, "Preset").select(preset).run()
        assert field(page.multiselect, "Adjust for").value == columns
        assert field(page.checkbox, "Connect").value == (preset == "paper")


@pytest.mark.parametrize("scale", [0.01, 100])
def test_a_models_scale_does_not_decide_what_is_informative(scale):
    rng = np.random.default_rng(0)
    everyone = np.ones(400, bool)
    genes = [f"G{number}" for number in range(100)]

    def sizes(attributions):
        return informative.relative_sizes({"mrna": attributions}, {"mrna": everyone}, everyone, np.arange(400) % 2)

    real = rng.normal(size=(1, 100, 400))
    real[0, :2, :200] += 8
    null = [sizes(rng.normal(size=real.shape)) for _ in range(5)]
    significant = pd.MultiIndex.from_product([["mrna"], genes[1:]])
    shares = informative.calls(sizes(scale * real), null, {"mrna": genes}, significant).loc["mrna"].mean(axis=1)
    assert shares["G0"] == 0
    assert shares["G1"] == pytest.approx(0.525, abs=0.025)
    assert shares[genes[2:]].mean() == pytest.approx(0.05, abs=0.01)


def test_a_sample_counts_once_over_layers_and_models_and_only_if_it_is_predicted():
    def calls(rows):
        return pd.DataFrame(rows.values(), pd.MultiIndex.from_tuples(rows, names=["layer", "gene"]))

    first = calls({("mrna", "A"): [1, 1, 0, 1], ("protein", "A"): [1, 0, 0, 1], ("mrna", "B"): [0, 0, 0, 1]})
    second = calls({("mrna", "A"): [0, np.nan, 1, 0], ("mrna", "C"): [1, np.nan, 0, 0]})
    overall = calls({("mrna", "A"): [0, 0, 0, np.nan]})
    counts = informative.sample_counts([first, second], overall)
    assert counts.to_numpy().tolist() == [["A", 3, 3], ["C", 1, 3]]
    assert informative.sample_counts([overall], overall).empty
