"""A sample column's type and values, at import and in a new cohort."""

import numpy as np
import pandas as pd
import pytest

from gnnrai import Design, UserError
from gnnrai.data.adjustments import evidence
from gnnrai.data.column_matching import matched_column
from gnnrai.data.column_types import read_column, settled
from gnnrai.data.corrections import Corrections
from gnnrai.data.levels import matched_levels
from gnnrai.data.tasks.choice import OutcomeChoice
from gnnrai.data.tasks.class_columns import likely_control
from gnnrai.data.tasks.event_columns import likely_events

AGES = list(range(55, 90))


def read(name, cells, **options):
    return read_column(pd.Series(cells, name=name), Corrections.from_options(**options))


@pytest.mark.parametrize(
    ("name", "cells", "column_type"),
    [
        ("Platte", [1, 2, 3] * 8, "categories"),
        ("day_of_run", [1.5, 2, 3] * 8, "number"),
        ("x", [*range(1, 21)] * 8, "categories"),
        ("x", [20240105, 20240212, 20240301] * 8, "categories"),
        ("plate", [101, 102, 103, 104] * 2, "categories"),
        ("x", ["01", "02", "unknown"] * 8, "categories"),
        ("x", ["1", "2", "3", "pilot"] * 8, "categories"),
        ("age", [3, 6, 12] * 8, "number"),
        ("x", AGES * 10, "number"),
        ("x", [*map(str, AGES), "unbekannt", "k.A."], "number"),
        ("x", [f"{age} yrs" for age in AGES], "number"),
        ("x", ["0", "1", "not reported"] * 8, "number"),
    ],
)
def test_types(name, cells, column_type):
    reading = read(name, cells)
    assert reading.type == column_type
    assert not reading.doubtful
    again = read_column(reading.values, Corrections())
    pd.testing.assert_series_equal(again.values, reading.values)


@pytest.mark.parametrize(
    ("name", "cells", "emptied"),
    [
        ("AgeAtDeath", [*AGES, 999, -1, 650], {"999", "-1", "650"}),
        ("PMI (h)", [2.5, 4, 8, 12, 30, -9], {"-9"}),
        ("mmse", [*range(15, 31), 88], {"88"}),
        ("mmse_change", [*range(15), -2, -1], set()),
        ("age", [*range(20, 140, 3)], set()),
        ("age_days", [*range(60, 120, 3), 400, 390], set()),
        ("sex", ["F", "M", "Unknown"], {"Unknown"}),
    ],
)
def test_what_cannot_be_data_is_missing(name, cells, emptied):
    assert set(read(name, cells).emptied) == emptied
    assert read(name, cells, as_is=[name]).emptied.empty


@pytest.mark.parametrize("odd", ["999", "-99", "650", "0", ">60"])
def test_a_doubt_is_a_question_that_can_be_answered(odd):
    sheet = pd.DataFrame({"Alter": [*map(str, AGES), odd]}).apply(lambda x: x if odd == ">60" else pd.to_numeric(x))
    with pytest.raises(UserError, match="--missing-value"):
        settled(sheet, ["alter"], Corrections(), [])
    answer = Corrections.from_options(missing_values={"Alter": odd})
    assert settled(sheet, ["alter"], answer, [])["Alter"].dropna().tolist() == AGES


def test_a_true_value_that_looks_like_a_code_can_be_the_outcome():
    design = Design(corrections=Corrections(as_is=("score",)))
    choice = OutcomeChoice(kind="number", column="score")
    sheet, _ = design.with_outcome(pd.DataFrame({"score": [12, 25, 30, 99]}), choice, [])
    assert sheet["score"].max() == 99


def test_ordinary_numbers_are_seldom_doubted():
    random = np.random.default_rng(0)
    columns = [random.lognormal(2, 1.5, 40) for _ in range(50)] + [random.normal(70, 9, 20).round() for _ in range(50)]
    assert sum(bool(read("x", cells).doubtful) for cells in columns) <= 1


@pytest.mark.parametrize(
    ("values", "control"),
    [
        (["AD", "Healthy control"], "Healthy control"),
        (["Responder", "Non-responder"], "Non-responder"),
        (["Treated", "Untreated"], "Untreated"),
        (["ER+", "ER-"], "ER-"),
        (["HER2 positive", "HER2 negative"], "HER2 negative"),
        (["G3", "G2"], "G2"),
        (["1", "0"], "0"),
        (["Y", "N"], "N"),
        (["adjacent", "tumour"], "adjacent"),
        (["normal", "not normal"], "normal"),
        (["1", "2"], None),
        (["F", "M"], None),
        (["AD", "PD"], None),
        (["control A", "control B"], None),
    ],
)
def test_the_control_is_never_left_to_the_alphabet(values, control):
    assert likely_control(values) == likely_control(values[::-1]) == control


def classes_design(labels, **options):
    sheet = pd.DataFrame({"dx": labels * 4})
    return Design().with_outcome(sheet, OutcomeChoice(kind="classes", column="dx", **options), [])


def test_questions_on_classes():
    with pytest.raises(UserError, match="--control"):
        classes_design(["AD", "PD"])
    with pytest.raises(UserError, match="--missing-value dx=9"):
        classes_design([0, 1, 9])
    assert classes_design(["AD", "PD", "unknown"], case="AD")[1].classes == ("PD", "AD")
    sheet, design = classes_design(["AD", "FTD", "PD"])
    with pytest.raises(UserError, match="Which is the control"):
        design.task.narrowed(sheet[sheet["dx"] != "FTD"], None)


@pytest.mark.parametrize(("theirs", "control"), [([1, 2], "1"), (["control", "MCI", "dementia"], "control")])
def test_classes_that_could_match_two_ways_are_a_question(theirs, control):
    _, ours = classes_design([0, 1] if control == "1" else ["control", "AD"])
    sheet, other = classes_design(theirs, control=control)
    with pytest.raises(UserError, match="--recode dx:"):
        ours.task.matched(other, sheet, [])


@pytest.mark.parametrize(
    ("name", "values", "events"),
    [
        ("survived", ["0", "1"], ["0"]),
        ("IsAlive", ["FALSE", "TRUE"], ["FALSE"]),
        ("Overall_Survival_Status", ["0", "1"], ["1"]),
        ("relapse", ["N", "Y"], ["Y"]),
        ("outcome [0: died; 1: censored]", ["0", "1"], ["0"]),
        ("x", ["Alive", "Died of disease", "Died of other causes"], ["Died of disease", "Died of other causes"]),
        ("x", ["no recurrence", "recurrence"], ["recurrence"]),
        ("PFS_STATUS", ["0:CENSORED", "1:PROGRESSION"], ["1:PROGRESSION"]),
        ("status", ["1", "2"], None),
        ("lebt", ["0", "1"], None),
        ("CNSR", ["0", "1"], None),
        ("relapse_free", ["no", "yes"], None),
        ("status (1=lebend, 0=tot)", ["0", "1"], None),
    ],
)
def test_which_value_is_the_event(name, values, events):
    assert likely_events(name, values) == events


@pytest.mark.parametrize(
    ("theirs", "ours", "expected"),
    [
        (["F", "m"], ["Female", "Male"], ["Female", "Male"]),
        (["III", "grade 2", "4"], ["G2", "G3"], ["G3", "G2", None]),
        (["Stage I", "IIIA"], ["Stage II", "Stage III"], [None, None]),
        (["Y", "no"], ["0", "1"], ["1", "0"]),
        (["Site 1", "site_2"], ["Site 10", "Site 2"], [None, "Site 2"]),
        (["C"], ["Case", "Control"], [None]),
        (["A", "ER-"], ["AB", "ER+"], [None, None]),
        (["3/4"], ["3_4", "3_3"], ["3_4"]),
    ],
)
def test_levels_match_only_where_they_can_be_one_thing(theirs, ours, expected):
    found = matched_levels(theirs, ours)
    assert [found.get(level) for level in theirs] == expected


def match(trained, new, **options):
    notes = []
    corrections = Corrections.from_options(**options)
    return matched_column(pd.Series(trained, name="x"), pd.Series(new, name="x"), corrections, notes), " ".join(notes)


@pytest.mark.parametrize(
    ("trained", "new"),
    [
        (AGES, [780, 900]),
        ([*range(7000, 32000, 500)], [60, 70]),
        (["Berlin", "Kiel"], ["Lund", "Lund"]),
        ([1.0, 2.0], [0.0, 1.0]),
    ],
)
def test_another_unit_or_coding_is_a_question(trained, new):
    with pytest.raises(UserError, match="--as-is x"):
        match(trained, new)
    assert match(trained, new, as_is=["x"])[1]


def test_a_new_cohorts_gaps_and_rare_values_are_counted():
    values, notes = match(AGES, ["60", "95", "n.k.", None, "71", "72", "73"])
    assert values.dropna().tolist() == [60, 95, 71, 72, 73]
    assert "missing for 2 of 7" in notes
    assert "55 to 89, for 1 of 7" in notes
    assert "never saw x = other" in match(["F", "M"], ["F", "M"] * 10 + ["other"])[1]


def test_only_what_comes_before_the_outcome_is_proposed():
    random = np.random.default_rng(0)
    is_case = np.arange(80) % 2
    sheet = pd.DataFrame(
        {
            "dx": np.where(is_case, "AD", "control"),
            "age": 65 + 8 * is_case + random.normal(0, 6, 80),
            "Geschlecht": random.choice(["M", "F"], 80),
            "age_at_diagnosis": np.where(is_case, random.normal(60, 5, 80), np.nan),
            "memory": 28 - 6 * is_case + random.normal(0, 3, 80),
            "plate": np.where(is_case, "P1", "P2"),
            "height": random.normal(170, 8, 80),
        }
    )
    rows = {row.column: row for row in evidence(sheet, Design(label="dx", classes=("control", "AD")))}
    assert [name for name, row in rows.items() if row.is_proposed] == ["age", "Geschlecht"]
    assert set(rows) == set(sheet) - {"dx", "height"}
    assert "hardly ever recorded for control" in rows["age_at_diagnosis"].verdict
    assert "without fail" in rows["plate"].verdict
