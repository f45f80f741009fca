"""Warnings of replicates and of copies of the outcome, on the pages that come before training."""

from functools import partial

import streamlit as st

from gnnrai.data import too_good
from gnnrai.data.cohort import Cohort
from gnnrai.ui import background, widgets

_MANY_VALUES = 1_000_000
_WAITING = "Looking for replicates, and for features that copy the outcome..."


def show(cohort: Cohort) -> None:
    """The page does not wait for the search of a large cohort. A run makes its own search, whatever is shown."""
    if sum(values.size for values in cohort.layers.values()) > _MANY_VALUES:
        key = ("too good", cohort.checksum)
        sentences = background.result(key, partial(too_good.warnings, cohort), _WAITING, height=60) or []
    else:
        sentences = widgets.remember(too_good.warnings, cohort.checksum, cohort)
    for sentence in sentences:
        st.warning(widgets.plain(sentence))
