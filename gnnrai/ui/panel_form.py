"""The form that makes a panel from a run."""

from functools import partial

import streamlit as st

from gnnrai.analysis.panel import PanelRun, panels_of
from gnnrai.analysis.run import Run
from gnnrai.api.panels import panel
from gnnrai.jobs.manage import free_name
from gnnrai.models.panel.method import MAX_SIZE, PanelSettings
from gnnrai.names import MAX_NAME
from gnnrai.ui import actions, choice, widgets
from gnnrai.ui.fields import Form
from gnnrai.ui.widgets import plain

_HOW_TO_NAME = "Genes between commas or on lines of their own. For a gene that is in several layers, write protein:APP."


def show(source: Run, like: PanelRun | None = None) -> None:
    """The fields start from the choices of the panel that the new one is to be `like`."""
    form = Form("panel", actions.identity(like or source))
    start = like.settings if like else PanelSettings.checked()
    size = form.slider(
        "Markers", 1, MAX_SIZE, start.size, help="You will see every size's accuracy, whichever you take."
    )
    layers: list[str] = []
    if len(source.manifest.layers) > 1:
        guess = like.spec.layers if like else source.manifest.layers
        layers = form.several("Layers to choose from", source.manifest.layers, guess, format_func=widgets.layer_title)

    def markers(label: str, earlier: tuple[str, ...], placeholder: str) -> list[str]:
        text = form.long_text(label, "\n".join(earlier), placeholder=placeholder, help=_HOW_TO_NAME)
        return text.splitlines()

    first, second, third = st.columns(3)
    with first:
        candidates = markers("Choose only from", start.candidates, "Every gene that the run's model had")
    with second:
        force = markers("Must hold", start.forced, "None")
    with third:
        without = markers("Must not hold", start.without, "None")
    prespecified = False
    if candidates or force:
        explanation = "Genes that you picked from this cohort's own results make the accuracy look better than it is."
        guess_prespecified = bool(like and like.spec.prespecified)
        prespecified = form.checkbox(
            "I chose these without this cohort's results", guess_prespecified, help=explanation
        )
    name = form.text("Name", free_name(f"{source.name} panel of {size}"), max_chars=MAX_NAME)

    def opened(made: Run) -> None:
        form.forget("Name")
        st.session_state["panel tab"] = "Accuracy"
        choice.choose_run(made)

    wishes = {"candidates": candidates, "force": force, "without": without}
    make = partial(panel, source, name, size=size, layers=layers, prespecified=prespecified, **wishes)
    actions.button("Make the panel", f"panel of {actions.identity(source)}", make, opened, type="primary")
    _offer_others([other for other in panels_of(source) if other != like])


def _offer_others(panels: list[PanelRun]) -> None:
    if not panels:
        return
    st.header("Earlier panels of this run", anchor=False)
    with st.container(horizontal=True):
        for other in panels:
            key = f"open {actions.identity(other)}"
            st.button(plain(other.name), key=key, on_click=choice.choose_run, args=(other,))
