"""The import form's questions on a sample sheet have no default, and their answers reach the cohort."""

import numpy as np
import pandas as pd
from streamlit.testing.v1 import AppTest


def import_form(folder):
    import streamlit as st

    from gnnrai.readers.sheet import read_sheet
    from gnnrai.sources.importing import assemble
    from gnnrai.sources.layer_file import LayerFile
    from gnnrai.ui import import_roles
    from gnnrai.ui.fields import Form

    sheet = read_sheet(folder / "sheet.csv")
    file = LayerFile(folder / "values.csv")
    layers = {"mrna": (file, file.read(sheet.possible_ids))}
    declared = import_roles.ask(Form("test"), sheet, layers)
    st.session_state.cohort = declared and assemble("new", layers, sheet, *declared)


def test_each_open_question_holds_the_import_back(tmp_path):
    random = np.random.default_rng(0)
    values = pd.DataFrame(random.normal(8, 1, (3, 24)), ["APP", "MDK", "CLU"], range(1, 25))
    values.to_csv(tmp_path / "values.csv")
    sheet = pd.DataFrame({"No.": range(1, 25), "Mouse": range(24, 0, -1), "status": [1, 1, 2] * 8})
    sheet = sheet.assign(months=random.permutation(24) * 3 + 1, age=[*random.permutation(23) + 40, 99])
    sheet.to_csv(tmp_path / "sheet.csv", index=False)

    page = AppTest.from_function(import_form, args=(tmp_path,), default_timeout=180).run()
    answers = {
        "Sample id column": "Mouse",
        "Value that marks the event": ["1"],
        "What is 99 in age?": "It means missing",
    }
    for label, answer in answers.items():
        assert not page.exception
        assert page.session_state.cohort is None
        (field,) = [field for field in (*page.selectbox, *page.multiselect) if field.label == label]
        assert not field.value
        field.set_value(answer).run()

    cohort = page.session_state.cohort
    assert cohort.samples["event"].sum() == 16
    assert cohort.design.covariates == ("age",)
    assert list(cohort.samples.index[cohort.samples["age"].isna()]) == ["1"]
