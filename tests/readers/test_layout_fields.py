"""The import form's questions about a table's shape."""

import pandas as pd
from streamlit.testing.v1 import AppTest

from gnnrai.sources import guesses

ROWS = [
    f"{well},{substance},{number}.5,{number * number}.25"
    for number, (well, substance) in enumerate((well, substance) for well in "abc" for substance in ("x1", "x2"))
]


def page(path):
    import streamlit as st

    from gnnrai.readers.source import Source
    from gnnrai.ui import layout_fields
    from gnnrai.ui.fields import Form

    reading = layout_fields.ask(Form("test"), Source.of(path), None)
    st.session_state["values"] = reading and reading.matrix.values.loc["a"].to_dict()


def answer(app, words, option):
    (box,) = [box for box in app.selectbox if words in box.label.replace("\\", "")]
    box.set_value(option).run()
    assert not app.exception


def test_questions_are_asked_in_turn_and_answers_can_be_changed(file):
    app = AppTest.from_function(page, args=[file("\n".join(["wer,was,roh,netto", *ROWS]))], default_timeout=120).run()
    assert not app.exception
    assert app.session_state["values"] is None
    answer(app, "Which column names the samples", "wer")
    assert app.session_state["values"] is None
    answer(app, "Which column holds the measurements", "roh")
    assert app.session_state["values"] == {"x1": 0.5, "x2": 1.5}
    answer(app, "Which column holds the measurements", "netto")
    assert app.session_state["values"] == {"x1": 0.25, "x2": 1.25}

    # A wrong answer gives an error, and can be taken back.
    answer(app, "Which column holds the measurements", "all")
    assert app.session_state["values"] is None
    answer(app, "Which column holds the measurements", "roh")
    assert app.session_state["values"] == {"x1": 0.5, "x2": 1.5}


def test_a_time_of_follow_up_is_proposed_only_where_there_is_no_other():
    sheet = pd.DataFrame(columns=["days_to_last_followup", "Overall_Survival_Status"])
    assert [guesses.column(sheet, role) for role in ("time", "event")] == list(sheet)
    assert guesses.column(sheet.assign(os_months=None), "time") == "os_months"
