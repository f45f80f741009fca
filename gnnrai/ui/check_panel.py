"""The button that checks the computer that gnnrai runs on, and what it finds."""

import streamlit as st

from gnnrai.api.checking import check
from gnnrai.ui.widgets import plain

_RESULTS = "results of the check"
_BOXES = {"works": (st.success, "check_circle"), "absent": (st.info, "info"), "fails": (st.error, "error")}


def show() -> None:
    st.write(
        "Find out whether the computer that runs gnnrai can use its GPU, save figures and reach the public data. "
        "This takes about ten seconds. It asks the catalogue's servers, but downloads nothing."
    )
    if st.button("Run the check", icon=":material/troubleshoot:"):
        with st.spinner("Checking..."):
            st.session_state[_RESULTS] = check()
    if _RESULTS not in st.session_state:
        return
    for result in st.session_state[_RESULTS].itertuples():
        box, icon = _BOXES[result.status]
        box(f"**{plain(result.part)}.** {plain(result.finding)} {plain(result.advice)}", icon=f":material/{icon}:")
