import csv
import io

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from gnnrai.csv_text import file_name, to_csv


def test_text_cannot_run_as_a_formula_and_numbers_stay_numbers():
    table = pd.DataFrame({"=name": ["=1+1", "@x", "-cmd", "-", "-2.5"], "value": [-1.5, 2, 3, 4, 5]})
    assert to_csv(table).splitlines() == ["'=name,value", "'=1+1,-1.5", "'@x,2.0", "'-cmd,3.0", "-,4.0", "-2.5,5.0"]


def test_file_names_hold_no_path():
    assert file_name("../a/b: <c>") == "a-b-c"


@given(st.text("=+-@; \t\n1.a,"))
def test_no_cell_starts_a_formula_with_either_separator(text):
    (_, (cell,)) = csv.reader(io.StringIO(to_csv(pd.DataFrame({"name": [text + "a"]}))))
    assert not any(part.lstrip().startswith(("=", "+", "-", "@")) and "a" in part for part in cell.split(";"))
    assert cell.replace("'", "") == text + "a"


def test_file_names_are_safe_everywhere():
    assert [file_name(text) for text in ("../a:b", "NUL", "***")] == ["a-b", "NUL_", "unnamed"]
    assert len(file_name("遺" * 100).encode()) <= 200
