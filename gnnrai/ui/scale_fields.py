"""The import form's verdict on a layer's scale, with histograms, and the visitor's corrections to it."""

import pandas as pd
import streamlit as st

from gnnrai.data.layer_kinds import LAYER_KINDS
from gnnrai.data.scales import Scale, Zeros
from gnnrai.sources.layers import transformed
from gnnrai.sources.scale_verdicts import judge
from gnnrai.ui import widgets
from gnnrai.ui.fields import Form
from gnnrai.ui.widgets import plain

_SCALES: dict[Scale, str] = {
    "logged": "Already logged: use as is",
    "unlogged": "Not logged: take log2",
    "counts": "Raw counts: log2 CPM",
}
_ZEROS: dict[Zeros, str] = {"measured": "A measured value", "undetected": "Not detected"}
_SHOWN_SAMPLES = 20


def scale_and_zeros(
    form: Form, name: str, values: pd.DataFrame, kind: str, known: Scale | None = None
) -> tuple[Scale, Zeros]:
    """`name` is the file's, and `known` is the scale that its format implies."""
    from gnnrai.plots.values import value_histogram  # Plotly is loaded only once there is a figure.

    array = values.to_numpy()
    layer_kind = LAYER_KINDS[kind]
    fields, before, after = st.columns([3, 4, 4])
    with fields:
        likely = judge(array, layer_kind)
        scale = form.select("Values are", _SCALES, known or likely.scale, format_func=_SCALES.get)
        usual = likely if scale == likely.scale else judge(array, layer_kind, scale)
        zeros = form.select("A zero is", _ZEROS, usual.zeros, format_func=_ZEROS.get)
        st.caption(plain(f"The values will be {usual.transform}, since {usual.reason}."))
    shown = array[:: max(1, len(array) // _SHOWN_SAMPLES)]
    logged, _ = transformed(shown, usual.model_copy(update={"zeros": zeros}))
    with before:
        widgets.chart(value_histogram(shown, "In the file", "Value"), key=f"{name} in the file")
    with after:
        drawing = value_histogram(logged, "As it will be used", "Value" if scale == "logged" else "log2 value")
        widgets.chart(drawing, key=f"{name} as used")
    st.caption(plain(drawing.caption))
    return scale, zeros
