"""Predict: apply a run to other cohorts, validate it there, and say what each sample's score means."""

import streamlit as st

from gnnrai.names import ALL
from gnnrai.sources import library
from gnnrai.ui import actions, downloads, predict_panels, predict_start, recode_fields, widgets
from gnnrai.ui.fields import Form
from gnnrai.ui.widgets import plain

form = Form("predict")
run, gene_set, names = predict_start.begin(form)
downloads.name_files_after(run.name)
keep = predict_panels.keep_rules(form.part("samples of", names[0]), names[0]) if len(names) == 1 else {}
explanation = "Each gene is centred and scaled within the new cohort. Scores are then only ranks, from 0 to 1."
rescale = form.part(*names).toggle("Rescale them: these samples come from another platform", help=explanation)
if not names:
    st.info("Choose a cohort to score its samples. If their outcomes are known, you also see how well the run does.")
    st.stop()

form = form.part(actions.identity(run))
requests = {}
for name in names:
    cohort = recode_fields.ask(form.part("recode", name), run, library.load_cohort(name))
    if cohort is None:
        st.stop()
    requests[name] = predict_panels.Request(run, cohort, keep, rescale)
    predict_panels.notes(requests[name])


def each_sample() -> None:
    if gene_set != ALL:
        st.caption(plain(f"The scores are those of {run.title(gene_set)} alone."))
    shown = form.select("Samples of", names) if len(names) > 1 else names[0]
    predict_panels.samples(form, requests[shown], gene_set)


with_outcomes = [request for request in requests.values() if request.prediction().has_outcomes]
if with_outcomes:
    tabs = {"Validation": lambda: predict_panels.validation(form, with_outcomes), "Each sample": each_sample}
    widgets.tabs("predict tab", tabs)
else:
    st.header("Each sample", anchor=False)
    each_sample()
