"""Sample sheets as labs keep them, from the command line to the stored cohort, the run and its predictions."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import gnnrai
from gnnrai.data.checks import association
from gnnrai.exports.command import command as command_of

REPORTS = Path(__file__).parents[1] / "reports"
QUICK = "--model linear --gene-sets none --network correlation --folds 3 --repeats 1 --workers 1"


@pytest.fixture
def case(tmp_path):
    return lambda name: shutil.copytree(REPORTS / name, tmp_path, dirs_exist_ok=True)


def survival(name):
    return gnnrai.load_cohort(name).samples[["time_months", "event"]]


def test_one_unknown_age_does_not_hide_the_confounder(case, command):
    case("age-with-unknown")
    output = command("import u --omics protein=protein.csv --check age --samples samples.csv --label diagnosis")
    cohort = gnnrai.load_cohort("u")
    assert "unknown in 'age' (1 cell)" in output
    assert cohort.samples["age"].count() == 59
    assert association("age", cohort.samples, cohort.design) == pytest.approx(1.4e-10, rel=0.1)


def test_plates_are_categories_even_if_first_used_in_training(case, command):
    case("plate-numbers-adjust")
    command("import p --omics protein=protein.csv --samples samples.csv --label diagnosis --column-type plate=number")
    command("import q --omics protein=protein.csv --samples samples.csv --label diagnosis")
    assert gnnrai.load_cohort("p").samples["plate"].dtype == float
    assert set(gnnrai.load_cohort("q").samples["plate"]) == {"1", "2", "3"}

    command(f"train p --name p --adjust-for plate --column-type plate=categories {QUICK}")
    run = gnnrai.load_run("p")
    assert run.table("confounders").set_index("column").at["plate", "p_value"] == pytest.approx(1.2e-5, rel=0.1)
    assert run.metrics().query("metric == 'auc' and model == 'linear'")["value"].max() < 0.6
    assert "--column-type plate=categories" in command_of(run)


def recoding_form():
    import streamlit as st

    import gnnrai
    from gnnrai.ui import recode_fields
    from gnnrai.ui.fields import Form

    st.session_state.cohort = recode_fields.ask(Form("test"), gnnrai.load_run("cov"), gnnrai.load_cohort("age-days"))


def test_a_new_cohorts_columns_are_put_in_the_runs_terms_or_asked_about(case, command):
    case("new-cohort-covariate-coding")
    roles = "--label diagnosis --adjust-for sex --covariate age"
    command(f"import cov --omics protein=train.csv --samples train-samples.csv {roles}")
    command(f"train cov --name cov {QUICK}")
    other = pd.read_csv("new-same.csv").replace({"Female": "W", "case": "tumour", "control": "benign"})
    other.to_csv("new-other.csv", index=False)
    for name in ("same", "letters", "lowercase", "age-days", "other"):
        command(f"import {name} --omics protein=new.csv --samples new-{name}.csv --label diagnosis")

    def scores(name, options=""):
        command(f"predict cov {name} --out scores.csv {options}")
        return pd.read_csv("scores.csv")["score"].tolist()

    expected = scores("same")
    assert scores("letters") == pytest.approx(expected)
    assert scores("lowercase") == pytest.approx(expected)
    assert "--recode age:days=years" in command("predict cov age-days --out scores.csv", status=2)
    assert scores("age-days", "--recode age:days=years") == pytest.approx(expected, abs=0.002)
    assert "--recode sex:W=" in command("predict cov other --out scores.csv", status=2)
    assert scores("other", "--recode sex:W=Female") == pytest.approx(expected)
    assert "never saw sex = W" in command("predict cov other --out scores.csv --as-is sex")

    page = AppTest.from_function(recoding_form, default_timeout=180).run()
    for place, unit in enumerate(["days", "years"]):
        assert page.session_state.cohort is None
        page.selectbox[place].set_value(unit).run()
    on_the_page = gnnrai.predict(gnnrai.load_run("cov"), page.session_state.cohort)
    assert on_the_page["score"].tolist() == pytest.approx(expected, abs=0.002)


def test_a_tie_between_id_columns_is_a_question(case, command):
    case("numbered-samples")
    line = "import n --omics protein=protein.csv --samples samples.csv --label Dx"
    question = command(line, status=2)
    assert "'No.' and 'Sample ID'" in question
    assert "--sheet-id-column" in question
    command(f"{line} --sheet-id-column 'sample id'")
    samples = gnnrai.load_cohort("n").samples
    assert set(samples.index[samples["Dx"] == "AD"]) == {"2", "4", "6", "8", "10", "12"}


def test_the_sample_columns_of_one_table_are_no_features(case, command):
    case("one-table-outcome-columns")
    line = "--omics metabolite=table.csv --samples table.csv --label diagnosis"
    command(f"import o {line}")
    cohort = gnnrai.load_cohort("o")
    assert cohort.layers["metabolite"].shape[1] == 30
    assert list(cohort.samples) == ["diagnosis", "age", "dx_code", "years_since_onset"]
    command(f"import kept {line} --column-type years_since_onset=feature --column-type M100T30=number")
    assert list(gnnrai.load_cohort("kept").samples) == ["diagnosis", "age", "dx_code", "M100T30"]


@pytest.mark.parametrize(
    ("name", "sheet", "sample", "months"),
    [
        ("gdc-clinical-two-rows", "clinical.tsv", "K01", 12.9),
        ("survival-one-stray-death-day", "clinical.csv", "K04", 81.8),
    ],
)
def test_the_gdcs_survival(case, command, name, sheet, sample, months):
    case(name)
    command(f"import g --omics mrna=mrna.csv --samples {sheet} --time days_to_death --event vital_status")
    table = survival("g")
    assert table["event"].count() == 20
    assert table["event"].sum() == 10
    assert table.at[sample, "time_months"] == pytest.approx(months, abs=0.05)


@pytest.mark.parametrize("unit", ["", "--time-unit weeks"])
def test_weeks(case, command, unit):
    case("survival-weeks")
    command(f"import w --omics mrna=mrna.csv --samples samples.csv --time survival_weeks --event status {unit}")
    assert survival("w")["time_months"][:2].tolist() == pytest.approx([11.96, 35.88], abs=0.01)


@pytest.mark.parametrize(
    ("event", "count"), [("alive", 7), ("'Status (1=dead, 2=alive)'", 7), ("alive --event-value YES", 13)]
)
def test_which_value_is_the_event(case, command, event, count):
    case("survival-which-value-is-the-event")
    command(f"import a --omics mrna=mrna.csv --samples samples.csv --time months --event {event}")
    assert survival("a")["event"].sum() == count
