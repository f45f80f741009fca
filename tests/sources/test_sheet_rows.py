"""A sheet's ids and repeated rows, and the sample columns of a table that is also a matrix."""

import numpy as np
import pandas as pd
import pytest

import gnnrai
from gnnrai.data.tasks.choice import OutcomeChoice
from gnnrai.sources.frames import cohort_from
from gnnrai.sources.one_table import sample_columns

RANDOM = np.random.default_rng(0)
IDS = [f"S{number}" for number in range(1, 25)]
VALUES = pd.DataFrame(RANDOM.normal(8, 1, (24, 4)), IDS, ["APP", "MDK", "APOE", "CLU"])
DIAGNOSES = ["control", "AD"] * 12
METABOLITES = [f"metabolite {letter}" for letter in "abcdefghijklmnopqrst"]


@pytest.fixture
def imported(tmp_path):
    def call(sheet, values=VALUES, **options):
        values.T.to_csv(tmp_path / "values.csv")
        sheet.to_csv(tmp_path / "sheet.csv", index=False)
        return gnnrai.import_cohort("own", {"mrna": tmp_path / "values.csv"}, tmp_path / "sheet.csv", "dx", **options)

    return call


def test_repeated_rows_merge_where_they_agree(imported):
    first = pd.DataFrame({"project": "P", "case": IDS, "dx": DIAGNOSES, "age": range(60, 84), "drug": "a"})
    cohort = imported(pd.concat([first, first.assign(age="NA", drug="b", dx=first["dx"].str.upper())]))
    assert list(cohort.samples) == ["project", "dx", "age"]
    assert cohort.samples["age"].tolist() == list(range(60, 84))


def test_repeated_rows_that_differ_in_the_outcome_are_refused(imported):
    with pytest.raises(gnnrai.UserError, match="line 26: sample S1 is listed twice, with dx = control and AD"):
        imported(pd.DataFrame({"id": [*IDS, "S1"], "dx": [*DIAGNOSES, "AD"]}))


@pytest.mark.parametrize(
    "ids", [[*range(24, 1, -1), 100], [f"mouse {letter}" for letter in "abcdefghijklmnopqrstuvwx"]]
)
def test_a_row_count_does_not_beat_the_ids_in_silence(imported, ids):
    sheet = pd.DataFrame({"No.": range(1, 25), "Animal ID": ids, "dx": DIAGNOSES})
    with pytest.raises(gnnrai.UserError, match="--sheet-id-column"):
        imported(sheet, VALUES.set_axis(range(1, 25)))


def table(before, features, after=()):
    names = [*before, *features, *after]
    return pd.DataFrame(RANDOM.lognormal(3, 1, (24, len(names))), columns=names)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (table(["creatinine"], [f"HMDB{n}" for n in range(20)], ["tau"]), ["creatinine", "tau"]),
        (table(["waist", "bmi"], [*METABOLITES, "ATP"]), ["waist", "bmi"]),
        (table([], METABOLITES).assign(**{"metabolite j": [0, 1] * 12}), ["metabolite j"]),
        (table([], [*(f"PC {n}:1" for n in range(20)), "SM 1:1", "SM 2:1", "SM 3:1"]), []),
        ((table([], METABOLITES) * np.logspace(-2, 2, 20)).round(), []),
    ],
)
def test_sample_columns_are_told_by_name_place_and_values(values, expected):
    assert sample_columns(values, ["sample", "dx", *values], ["dx"], same_file=True) == expected


def test_data_in_memory_are_typed_as_files_are():
    sheet = pd.DataFrame({"dx": DIAGNOSES, "age": [*range(60, 83), "unknown"], "plate": [1, 2, 3] * 8}, IDS)
    sheet["dose"] = pd.Categorical([0, 5, 10] * 8)
    cohort = cohort_from("x", {"mrna": VALUES}, sheet, gnnrai.Design(), OutcomeChoice(kind="classes", column="dx"))
    assert list(cohort.samples.select_dtypes("number")) == ["age"]
