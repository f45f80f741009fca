import pandas as pd

from gnnrai.csv_text import file_name, to_csv


def test_text_cannot_run_as_a_formula_and_numbers_stay_numbers():
    table = pd.DataFrame({"=name": ["=1+1", "@x", "-cmd", "-", "-2.5"], "value": [-1.5, 2, 3, 4, 5]})
    assert to_csv(table).splitlines() == ["'=name,value", "'=1+1,-1.5", "'@x,2.0", "'-cmd,3.0", "-,4.0", "-2.5,5.0"]


def test_file_names_hold_no_path():
    assert file_name("../a/b: <c>") == "a-b-c"
