import numpy as np
import pandas as pd
import pytest

from gnnrai import UserError
from gnnrai.data.tasks.survival_columns import read_survival


def read(columns, unit=None):
    sheet = pd.DataFrame(columns)
    return read_survival(sheet, *sheet.columns[:2], unit, []).round(2).to_numpy().tolist()


@pytest.mark.parametrize(
    "status", [["1", "0"], ["1:DECEASED", "0:LIVING"], ["Dead", "alive"], ["TRUE", "FALSE"], ["1.0", "0.0"]]
)
@pytest.mark.parametrize(
    ("name", "times", "unit"),
    [("OS_MONTHS", [12, 48], None), ("years", [1, 4], None), ("OS.time", [365.25, 1461], None), ("t", [1, 4], "years")],
)
def test_spellings_of_one_outcome(status, name, times, unit):
    assert read({name: times, "status": status}, unit) == [[12, 1], [48, 0]]


def test_the_living_take_their_follow_up_and_negative_times_are_unused():
    columns = {
        "days_to_death": [365.25, np.nan, -3],
        "vital": ["Dead", "Alive", "Dead"],
        "days_to_last_follow_up": [1, 1461, 1],
    }
    np.testing.assert_array_equal(read(columns), [[12, 1], [48, 0], [np.nan, np.nan]])


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"time": [1, 9], "status": ["1", "0"]}, "days, weeks, months or years"),
        ({"months": [100, 4000], "status": ["1", "0"]}, "right unit"),
        ({"months": [1, 9], "censored": ["1", "0"]}, "--event-value"),
        ({"months": [1, 9, 3], "status": ["0", "1", "2"]}, "holds 0, 1, 2"),
        ({"months": ["1", ">60"], "status": ["1", "0"]}, ">60"),
        ({"months": [1, np.nan], "status": ["1", "0"]}, "follow-up"),
    ],
)
def test_an_ambiguous_outcome_is_refused(columns, words):
    with pytest.raises(UserError, match=words):
        read(columns)
