"""Home: the chosen run's findings, and the ways to start a study."""

import streamlit as st

from gnnrai.sources.built_in import TCGA_ACC
from gnnrai.ui import choice, findings_panel, results, study_choices, widgets

chosen = choice.current()
st.title("gnnrai")
widgets.mark_simulated(chosen.simulated)

if chosen.run:
    panels = {study_choices.FINDINGS_TAB: findings_panel.show, "New study": study_choices.show}
    widgets.tabs(study_choices.TAB_KEY, panels)
else:
    # A new workspace starts on this cohort, which its visitor has not chosen.
    if chosen.cohort != TCGA_ACC:
        results.explain_absence(None)
    study_choices.show()
