"""The Train form's section that gives the gene list outside evidence."""

from pathlib import Path

import streamlit as st

from gnnrai.models.spec import RunSpec
from gnnrai.sources import catalogue, evidence
from gnnrai.store import workspace
from gnnrai.ui import uploads
from gnnrai.ui.fields import Form

_EXPLANATION = (
    "Results from other people help to rank the genes. Your data decide how far each source is trusted, and no "
    "model sees it."
)


def ask(form: Form, start: RunSpec) -> list[str | Path]:
    """The names and the files that were given."""
    titles = {name: f"The run {name}" for name in workspace.names("runs")}
    titles = {name: catalogue.entries()[name].title for name in evidence.listed()} | titles
    titles |= {name: name for name in start.evidence if name not in titles}
    with st.expander("Outside evidence", expanded=bool(start.evidence)):
        st.caption(_EXPLANATION)
        label = "Published results, or a run on other people"
        names = form.several(label, titles, start.evidence, format_func=titles.get, placeholder="None")
        files = uploads.several(form, "Or a table of genes with their effects")
    given: list[str | Path] = [*names, *(file.path for file in files)]
    # This stands outside the section, which may be folded while it still applies.
    with st.container():
        if given:
            st.caption(f"Sources of outside evidence: {len(given)}.")
    return given
