"""The Train form's section on loading and gaps, with a warning for each that follows the outcome."""

from collections.abc import Mapping
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gnnrai.analysis import artefacts
from gnnrai.data import selection
from gnnrai.data.cohort import Cohort
from gnnrai.data.treatment import GapRule, LoadingRule
from gnnrai.models.spec import RunSpec
from gnnrai.ui import widgets
from gnnrai.ui.fields import Form
from gnnrai.ui.widgets import plain

_LOADING: dict[LoadingRule, str] = {
    "auto": "Remove it where a layer shows one",
    "remove": "Remove it",
    "keep": "Keep it",
}
_GAPS: dict[GapRule, str] = {"auto": "Judge each feature", "undetected": "Not detected", "random": "Missing at random"}


def ask(
    form: Form, cohort: Cohort, start: RunSpec, chosen: Mapping[str, Any], remarks: DeltaGenerator
) -> dict[str, Any]:
    """The spec's `loading` and `gaps`. `chosen` holds its outcome, layers, keep and drop. Warnings go to `remarks`."""
    with st.expander("Loading and missing values", expanded=(start.loading, start.gaps) != ("auto", "auto")):
        left, right = st.columns(2)
        with left:
            explanation = "More material, or deeper sequencing, raises all of a sample's values alike."
            loading = form.select("Sample loading", _LOADING, start.loading, format_func=_LOADING.get, help=explanation)
        with right:
            explanation = "What was not detected counts as low. What is missing at random counts as typical."
            gaps = form.select("Missing values", _GAPS, start.gaps, format_func=_GAPS.get, help=explanation)
    choices = {name: chosen[name] for name in ("outcome", "layers", "keep", "drop")}
    with remarks, widgets.errors_in_place():
        for warning in widgets.remember(_artefact_warnings, cohort.checksum, cohort, choices, loading):
            st.warning(plain(warning))
    return {"loading": loading, "gaps": gaps}


def _artefact_warnings(cohort: Cohort, choices: Mapping[str, Any], loading: LoadingRule) -> list[str]:
    sheet, design = cohort.with_outcome(choices["outcome"], notes=[])
    samples = selection.choose(sheet, choices["keep"], choices["drop"])
    return artefacts.warnings(cohort, samples, design, choices["layers"], loading)
