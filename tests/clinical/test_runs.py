"""Added value and kept validations of real runs: in Python, on the command line, in exports and on the pages."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import gnnrai
from gnnrai.analysis import external, findings
from gnnrai.analysis.reading import reading_of
from gnnrai.exports.clinical import clinical_tables, validation_sections
from gnnrai.pipeline import predict
from gnnrai.sources import library
from gnnrai.ui import predict_panels

FAR = {"site": ["far"]}


@pytest.fixture(scope="module")
def clinical_home(tmp_path_factory):
    """Runs on three kinds of outcome that never met the site "far", and a cohort with no outcome."""
    made = gnnrai.simulate_genes(120, 24, planted=6, effect=1.2, sets=2, name="ward")
    (values,) = made.cohort.layers.values()
    rng = np.random.default_rng(0)
    samples = made.cohort.samples.assign(
        site=np.repeat(["east", "west", "far"], 40),
        age=rng.integers(60, 90, 120).astype(float),
        level=20 + 3 * values.iloc[:, 0] + rng.normal(size=120),
        subtype=pd.qcut(values.iloc[:, 1], 3, labels=["A", "B", "C"]).astype(str),
    )
    cohort = replace(made.cohort, samples=samples, design=made.cohort.design.model_copy(update={"check": ("age",)}))
    choices = {"model": "linear", "gene_sets": "none", "network": "correlation", "drop": FAR, "workers": 1}
    folder = tmp_path_factory.mktemp("clinical")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GNNRAI_HOME", str(folder))
        gnnrai.train(cohort, "subtypes", label="subtype", folds=2, **choices)
        gnnrai.train("ward", "number", value="level", folds=2, **choices)
        gnnrai.train("ward", "sites", hold_out="site", **choices)
        unknown = {name: layer.tail(3) for name, layer in cohort.layers.items()}
        library.store_beside(gnnrai.Cohort("unknown", unknown, samples.tail(3)[[]], gnnrai.Design()))
    return folder


@pytest.fixture
def load(clinical_home, home):
    shutil.copytree(clinical_home, home)
    return gnnrai.load_run


def test_the_verdict_says_that_the_score_adds_and_any_endpoint_can_be_asked_about(load, command, tmp_path):
    run = load("sites")
    assert "The score adds to age and site" in findings.verdict(run)
    assert not gnnrai.added_value(run, "site", value="age").adds
    assert "hazard" not in command("added-value sites --clinical AGE --by site --out tables")
    written = pd.read_csv(tmp_path / "tables" / "model.csv")
    np.testing.assert_allclose(written["effect"], gnnrai.added_value(run, ["age"]).coefficients()["effect"])
    assert "Name a case and a control" in command("added-value sites --label subtype", 2)
    assert gnnrai.added_value(load("subtypes"), of_class="c").adds


def test_a_validation_counts_only_outsiders_at_the_runs_own_cut_off(load):
    run = load("sites")
    validation = gnnrai.validate(run, "ward")
    far = gnnrai.predict(run, "ward", FAR).set_index("sample_id")
    is_case = gnnrai.load_cohort("ward").samples.loc[far.index, run.manifest.design.label] == "case"
    found = (far["score"] > reading_of(run).cut_off)[is_case]
    assert list(validation.calls().loc[0, ["measure", "right", "of"]]) == ["sensitivity", found.sum(), len(found)]
    assert (far["call"][is_case] == "case").sum() == found.sum()
    assert "80 samples of the run, or of its donors, had to be left out." in validation.summary()
    assert validation.failures() == []
    with pytest.raises(gnnrai.UserError, match="who are not in the run"):
        gnnrai.validate(run, "ward", {"site": ["east"]})


def test_calls_that_miss_most_cases_are_said_to_though_the_auc_is_high(load):
    validation = gnnrai.validate(load("sites"), "ward", FAR)
    shifted = replace(validation, scores=validation.scores.assign(score=validation.scores["score"] / 100))
    assert shifted.metrics()["value"][0] > 0.9
    assert shifted.failures()[0] == "The calls miss most case samples here."
    assert any("too low on average" in sentence for sentence in shifted.summary())


def test_a_validation_is_kept_names_nobody_and_can_be_removed(load, command, tmp_path):
    assert "keeps this validation" not in command("predict sites ward --keep site=far --out a.csv --no-store")
    assert "10% are case" in command("predict sites ward --keep site=far --out a.csv --prevalence 0.1")
    command("predict sites ward --keep site=far --out a.csv")
    ids = list(gnnrai.load_cohort("ward").samples.index)
    gnnrai.validate(load("sites"), "ward", {"sample_id": ids[-20:]})
    gnnrai.rename_run(load("sites"), "renamed")
    run = load("renamed")
    gnnrai.save_checkpoint(run, tmp_path / "run.gnnrai")
    kept = gnnrai.validations(run)
    assert [validation.name for validation in kept] == ["ward, site far", "ward, chosen by sample_id"]
    copy = gnnrai.load_checkpoint(tmp_path / "run.gnnrai", "copy")
    assert gnnrai.validations(copy)[0].summary() == kept[0].summary()

    section, _ = validation_sections(run)
    drawn = [figure.to_json() + figure.table.to_csv() for figure in section.figures.values()]
    stored = pd.read_parquet(run.validation_file(1))
    everything = repr([section.sentences, section.tables, drawn, stored.to_csv(), stored.attrs])
    assert [sample for sample in ids if sample in everything] == []
    assert {"added_value_model", "validation_calls", "held_out_metrics"} <= set(clinical_tables(run))

    command("validations renamed --remove 'ward, site far'")
    assert [validation.name for validation in gnnrai.validations(run)] == ["ward, chosen by sample_id"]


def test_a_held_out_sites_cut_off_is_locked_on_the_other_sites(load):
    run = load("sites")
    east, _ = external.held_out_sites(run)
    assert set(run.samples["site"][east.reading.held_out.index]) == {"west"}
    by_site = run.metrics_by("site").query("group == 'east' and metric == 'auc'")
    assert external.side_by_side([east])["auc"][0] == pytest.approx(by_site["value"].iloc[0])


def test_numbers_get_intervals_and_many_classes_get_probabilities(load):
    calls = gnnrai.validate(load("number"), "ward", FAR).calls()
    assert calls["measure"].tolist() == ["coverage"]
    assert calls["value"][0] >= 0.85
    usual = gnnrai.predict(load("subtypes"), "ward", FAR).filter(like="probability")
    rare = gnnrai.predict(load("subtypes"), "ward", FAR, prevalence={"A": 0.02}).filter(like="probability")
    np.testing.assert_allclose(rare.sum(axis=1), 1)
    assert (rare["probability_A"] < usual["probability_A"]).all()
    with pytest.raises(gnnrai.UserError, match="takes a prevalence"):
        gnnrai.predict(load("number"), "ward", FAR, prevalence=0.1)


def draw_page(name):
    import runpy

    import streamlit as st

    from gnnrai.paths import APP_ROOT
    from gnnrai.ui import actions, choice, navigation

    st.navigation([navigation.page(title) for title in navigation.ICONS])
    actions.follow_up()
    with st.sidebar:
        choice.sidebar()
    runpy.run_path(str(APP_ROOT / "pages" / f"{name}.py"))


@pytest.fixture
def visit(load, monkeypatch):
    monkeypatch.setattr(predict_panels, "in_worker", lambda _, name, *arguments: getattr(predict, name)(*arguments))

    def open_page(name, **address):
        page = AppTest.from_function(draw_page, default_timeout=180, args=(name,))
        page.query_params.update(address)
        page.run()
        assert [problem.value for problem in [*page.exception, *page.error]] == []
        return page

    return open_page


def test_predict_opens_with_the_new_samples_and_a_run_that_suits_them(visit):
    page = visit("predict", cohort="unknown", samples="unknown")
    assert page.main.multiselect[0].value == ["unknown"]
    assert page.main.selectbox[0].value == "sites"
    usual = page.dataframe[0].value["probability"]
    page.number_input[0].set_value(1.0).run()
    assert (page.dataframe[0].value["probability"] < usual).all()
    page.main.selectbox[0].set_value("number").run()
    assert list(page.dataframe[0].value) == ["sample_id", "score", "low", "high", "percentile"]
    assert len(page.dataframe[0].value) == 3


@pytest.mark.parametrize("name", ["number", "subtypes"])
def test_the_pages_keep_a_validation_and_show_it_and_the_added_value(visit, name):
    page = visit("predict", run=name, samples="ward")
    next(button for button in page.button if button.label == "Keep this validation").click().run()
    assert "In 40 samples of ward" in str(
        [text.value for text in visit("performance", run=name, tab="Validation").markdown]
    )
    assert "adds to age" in visit("performance", run=name, tab="Added value").success[0].value
