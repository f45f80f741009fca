"""Each kind of outcome, and the linear model, on every page and in both forms."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import gnnrai
from gnnrai.data.tasks import TASKS
from gnnrai.data.tasks.choice import OutcomeChoice
from gnnrai.data.tasks.number import Number
from gnnrai.models.linear.method import GraphGuidedLinear
from gnnrai.models.table import MAIN_METHODS
from gnnrai.sources import library, likely_outcome
from gnnrai.store import workspace
from gnnrai.ui import predict_panels
from gnnrai.ui.navigation import ICONS

TABS = {
    "Performance": (
        "performance tab",
        ["Sets and layers", "Other methods", "Experiments", "Sample columns", "All measures"],
    ),
    "Gene": ("gene tab", ["Other runs", "Neighbours", "Gene sets", "Outside evidence", "In the model"]),
    "Train": ("train tab", ["Runs"]),
    "Data": ("data tab", ["Chosen cohort"]),
}


@pytest.fixture(scope="module")
def outcomes_home(tmp_path_factory):
    """A cohort imported with a number, and linear runs on that and on three classes."""
    made = gnnrai.simulate_genes(48, 24, planted=6, effect=1.0, sets=2, name="tiny")
    (values,) = made.cohort.layers.values()
    random = np.random.default_rng(0)
    samples = made.cohort.samples.assign(
        mmse=20 + 3 * values.iloc[:, 0] + random.normal(size=48),
        subtype=pd.qcut(values.iloc[:, 1], 3, labels=["A", "B", "C"]).astype(str),
        age=random.integers(60, 90, 48),
        months=random.exponential(40, 48),
        died=random.integers(0, 4, 48).clip(0, 1),
    )
    samples, design = made.cohort.design.with_outcome(samples, OutcomeChoice(kind="number", column="mmse"), [])
    cohort = replace(made.cohort, samples=samples, design=design)
    choices = {"model": "linear", "gene_sets": made.gene_sets, "network": made.network, "folds": 2, "workers": 1}
    folder = tmp_path_factory.mktemp("outcomes")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GNNRAI_HOME", str(folder))
        gnnrai.train(cohort, "number", **choices)
        gnnrai.train("tiny", "subtypes", label="subtype", **choices)
    return folder


@pytest.fixture
def runs(outcomes_home, home):
    shutil.copytree(outcomes_home, home)


def draw_page():
    """As the shell does, but every error is raised."""
    import runpy

    import streamlit as st

    from gnnrai.paths import APP_ROOT
    from gnnrai.ui import actions, choice, navigation

    st.navigation([navigation.page(name) for name in navigation.ICONS])
    actions.follow_up()
    with st.sidebar:
        choice.sidebar()
    runpy.run_path(str(APP_ROOT / "pages" / f"{st.session_state.title.lower()}.py"))


def redrawn(page):
    page.run()
    assert [problem.value for problem in [*page.exception, *page.error]] == []
    return page


def visit(title, run):
    page = AppTest.from_function(draw_page, default_timeout=180)
    page.query_params["run"] = run
    return turn_to(page, title)


def turn_to(page, title, tab=None):
    page.session_state["title"] = title
    if tab:
        key, _ = TABS[title]
        page.session_state[key] = tab
    return redrawn(page)


def field(page, label):
    (found,) = [box for box in [*page.main.selectbox, *page.main.multiselect] if box.label == label]
    return found


def answer(page, label, value):
    field(page, label).set_value(value)
    redrawn(page)


def press(page, label):
    next(button for button in page.button if button.label == label).click()
    redrawn(page)


def figures(page):
    return " ".join(str(part.proto) for kind in ("html", "plotly_chart") for part in page.get(kind))


@pytest.mark.parametrize("name", ["number", "subtypes"])
def test_every_page_and_tab_is_drawn_for_a_linear_run(runs, name):
    page = visit("Home", name)
    for title in list(ICONS)[1:]:
        assert turn_to(page, title).title[0].value.startswith(title)
    for title, (_, tabs) in TABS.items():
        for tab in tabs:
            assert "Training loss" not in figures(turn_to(page, title, tab))


def test_home_gives_a_numbers_three_metrics_with_their_intervals(runs):
    page = visit("Home", "number")
    cards = {card.label: card for card in page.metric}
    rows = gnnrai.load_run("number").metrics("all").set_index(["model", "metric"]).loc["linear"]
    for title, metric in (("Held-out Correlation", "correlation"), ("R²", "r2"), ("RMSE", "rmse")):
        card = cards[title]
        assert float(card.value) == pytest.approx(rows.at[metric, "value"], abs=0.005)
        assert card.delta.endswith(f" to {rows.at[metric, 'ci_high']:.2f}")
    assert "Predicted against observed" in figures(page)
    assert "Predicted against observed" in figures(turn_to(page, "Performance"))


def test_each_of_three_classes_has_its_markers_and_each_pair_its_auc(runs):
    page = visit("Performance", "subtypes")
    assert "each pair of classes" in figures(page)
    turn_to(page, "Biomarkers")
    answer(page, "Markers of", "C")
    expected = gnnrai.load_run("subtypes").biomarkers(of_class="C")
    assert list(page.dataframe[0].value["gene"]) == list(expected["gene"])
    assert "Markers of" not in [box.label for box in visit("Biomarkers", "number").selectbox]


def test_runs_of_different_outcomes_are_not_drawn_on_one_axis(runs):
    page = turn_to(visit("Train", "number"), "Train", "Compare")
    classes, number = (chart.proto.spec for chart in page.get("plotly_chart"))
    assert "AUC, with 95% interval" in classes
    assert '"name":"number"' not in classes
    assert "Correlation, with 95% interval" in number


def test_compared_runs_lead_with_their_shared_genes_and_name_their_settings(runs):
    page = turn_to(visit("Train", "number"), "Train", "Compare")
    tops = [set(gnnrai.load_run(name).biomarkers().query("rank <= 20")["gene"]) for name in ("number", "subtypes")]
    assert f"**{len(tops[0] & tops[1])} genes are among the top 20 of both runs" in "".join(page.markdown.values)
    assert list(page.dataframe[1].value["setting"]) == ["Outcome"]


def test_a_number_is_predicted_and_validated(runs, monkeypatch):
    def in_this_process(module, function, *arguments):
        from gnnrai.pipeline import predict

        return getattr(predict, function)(*arguments)

    monkeypatch.setattr(predict_panels, "in_worker", in_this_process)
    page = visit("Predict", "number")
    answer(page, "Cohorts to predict", ["tiny"])
    assert field(page, "Measure").options == ["Correlation", "R²"]
    page.session_state["predict tab"] = "Each sample"
    assert "Push towards higher mmse" in figures(redrawn(page))


def test_another_outcome_keeps_the_other_choices_and_neither_outcome_is_a_covariate(runs):
    page = visit("Train", "number")
    answer(page, "Covariates", ["age", "subtype"])
    answer(page, "Model", "linear")
    answer(page, "Outcome", "classes")
    answer(page, "Outcome column", "subtype")
    assert not {"mmse", "subtype"} & set(field(page, "Covariates").options)
    assert "mmse" in field(page, "Adjust for").options
    answer(page, "Outcome", "")
    assert field(page, "Covariates").value == ["age", "subtype"]

    answer(page, "Outcome", "survival")
    answer(page, "Event column", "died")
    with workspace.lock("queue"):
        press(page, "Start training")
    spec = gnnrai.load_run("tiny run").spec
    assert spec.outcome == OutcomeChoice(kind="survival", column="months", event="died")
    assert (spec.model, spec.covariates, spec.horizon) == ("linear", ("age", "subtype"), 36)


def test_retraining_starts_from_the_runs_outcome_and_a_convolution_can_be_chosen(runs):
    page = turn_to(visit("Train", "subtypes"), "Train", "Runs")
    press(page, "Retrain with changes")
    assert field(page, "Outcome column").value == "subtype"
    with workspace.lock("queue"):
        press(page, "Start training")
        assert gnnrai.load_run("tiny run").spec == gnnrai.load_run("subtypes").spec
        page.session_state["advanced settings"] = True
        answer(page, "Model", "gnnrai")
        answer(page, "Convolution", "gcn")
        press(page, "Start training")
    assert gnnrai.load_run("tiny run 2").spec.settings.convolution == "gcn"


def test_a_cohort_without_an_outcome_is_trained_on_one_of_its_columns(runs):
    library.store(replace(gnnrai.load_cohort("tiny"), name="bare", design=gnnrai.Design()))
    page = visit("Train", "number")
    page.sidebar.selectbox[0].set_value("bare")
    redrawn(page)
    assert field(page, "Outcome").options == [task.title for task in TASKS.values()]
    answer(page, "Outcome", "number")
    with workspace.lock("queue"):
        press(page, "Start training")
    assert gnnrai.load_run("bare run").spec.outcome == OutcomeChoice(kind="number", column="mmse")


def test_a_new_task_and_a_new_method_appear_on_the_train_form(runs, monkeypatch):
    class Dose(Number):
        title = "A dose"
        column_title = "Column of doses"

    class Other(GraphGuidedLinear):
        words = replace(GraphGuidedLinear.words, summary="Another model")

    monkeypatch.setitem(TASKS, "dose", Dose)
    monkeypatch.setitem(MAIN_METHODS, "other", Other())
    page = visit("Train", "number")
    answer(page, "Outcome", "dose")
    answer(page, "Column of doses", "age")
    answer(page, "Model", "other")
    assert "A dose" in field(page, "Outcome").options
    assert "Another model" in field(page, "Model").options


@pytest.mark.parametrize(
    ("columns", "kind", "column"),
    [
        (["sample_id", "sex", "age", "MMSE"], "number", "MMSE"),
        (["sex", "braak"], "number", "braak"),
        (["donor_id", "split", "days_to_labor"], "number", "days_to_labor"),
        (["MMSE", "braak", "diagnosis"], "classes", "diagnosis"),
        (["age", "grade"], "classes", "grade"),
    ],
)
def test_the_likeliest_outcome_is_proposed(columns, kind, column):
    rows = np.arange(28)
    sheet = pd.DataFrame(
        {
            "sample_id": rows,
            "donor_id": rows // 2,
            "sex": rows % 2,
            "age": 60 + rows,
            "MMSE": 30 - rows // 2,
            "braak": ["I", "II", "III", "IV", "V", "VI", "0"] * 4,
            "split": ["train", "test"] * 14,
            "days_to_labor": -3.0 * rows,
            "diagnosis": ["AD", "control"] * 14,
            "grade": 1 + rows % 3,
        }
    )[columns]
    assert likely_outcome.likely_kind(sheet) == kind
    assert likely_outcome.likely_columns(sheet, TASKS[kind])[0] == column
