"""Download buttons. One that holds sample-level data says so beside it."""

import io
from collections.abc import Callable
from functools import partial
from typing import IO, TYPE_CHECKING, Any

import pandas as pd
import streamlit as st

from gnnrai.csv_text import SAMPLE_LEVEL, file_name, is_sample_level, to_csv
from gnnrai.exports import images

if TYPE_CHECKING:
    from gnnrai.plots.theme import Drawing

_WIDTHS: dict[images.Width, str] = {"single": "One column", "medium": "1.5 columns", "double": "Two columns"}
_FORMATS: dict[images.Format, str] = {"svg": "SVG", "pdf": "PDF", "png": f"PNG, {images.DPI} dpi"}
_LABELS = {"title": "Title", "x": "Horizontal axis", "y": "Vertical axis"}
_PREVIEW_PIXELS = 720
_SUBJECT = "subject of downloads"
_SAVING = "figure being saved"
# A download button gives up the focus when it is clicked, and the window then no longer hears the Escape key.
_CLOSE_ON_ESCAPE = """<script>
document.body.onkeydown = ({key, target}) => {
    const close = document.querySelector('[role="dialog"] [aria-label="Close"]');
    if (key === "Escape" && target === document.body) close?.click();
};
</script>"""


def name_files_after(*subject: str) -> None:
    """The page's tables and figures are saved under names that begin like this, such as with the run's name."""
    st.session_state[_SUBJECT] = subject


def with_subject(name: str) -> str:
    """What a file shows, after those parts of the page's subject that this does not say already."""
    return " ".join([*(part for part in st.session_state.get(_SUBJECT, ()) if part not in name), name])


def button(
    label: str, content: Callable[[], str | bytes], stem: str, suffix: str, sample_level: bool = False, **options: Any
) -> None:
    """A download button. `content` is called only on a click, and a `UserError` from it is shown under the button."""
    defaults = {"key": f"download {stem}{suffix}", "on_click": "ignore", "icon": ":material/download:"}
    options = defaults | options
    name = file_name(stem) + suffix
    if sample_level:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.download_button(label, content, name, **options)
            st.caption(SAMPLE_LEVEL)
    else:
        st.download_button(label, content, name, **options)


def written(save: Callable[[Any, IO[bytes]], object], subject: object) -> Callable[[], bytes]:
    """The content for `button`, from a function that writes its subject to a file."""

    def content() -> bytes:
        file = io.BytesIO()
        save(subject, file)
        return file.getvalue()

    return content


def csv(
    rows: pd.DataFrame, name: str, simulated: bool, label: str = "Download CSV", sample_level: bool = False
) -> None:
    button(label, partial(to_csv, rows, simulated), with_subject(name), ".csv", sample_level or is_sample_level(rows))


def _width_label(width: images.Width) -> str:
    return f"{_WIDTHS[width]}, {images.MILLIMETRES[width]} mm"


@st.fragment
def figure_menu(figure: "Drawing") -> None:
    """A button for the window that saves the figure at a journal's width, or its data."""
    if st.button("Save figure", icon=":material/download:", type="tertiary", key=f"menu {figure.name}"):
        st.session_state[_SAVING] = figure.name
    # The window stays when the page is redrawn, as it is while a run trains.
    if st.session_state.get(_SAVING) == figure.name:
        _save_window(figure)


def _stop_saving() -> None:
    st.session_state.pop(_SAVING, None)


@st.dialog("Save this figure", width="large", on_dismiss=_stop_saving)
def _save_window(figure: "Drawing") -> None:
    st.html(_CLOSE_ON_ESCAPE, unsafe_allow_javascript=True)
    choices, preview = st.columns([2, 3], gap="medium")
    with choices:
        widths = list(_WIDTHS)
        width = st.radio("Width in a journal", widths, widths.index("double"), _width_label, key="figure width")
        labels = {
            place: st.text_input(_LABELS[place], text, key=f"{place} of {figure.name}", live=True)
            for place, text in figure.labels.items()
        }
        st.caption("Empty a box to remove its text.")
        # A click can come before the buttons are redrawn, so they take the figure from here only when clicked.
        latest = st.session_state.setdefault(f"edited {figure.name}", {})
        latest.update(figure=figure.retitled(**labels), width=width)
        with st.container(horizontal=True, gap="xsmall"):
            for form, label in _FORMATS.items():
                button(label, partial(_latest_image, latest, form), with_subject(figure.name), f".{form}")
        csv(figure.table, f"{figure.name} data", figure.simulated, "Its data as CSV")
    with preview:
        for note in images.size_notes(**latest):
            st.caption(note)
        share = images.MILLIMETRES[width] / images.MILLIMETRES["double"]
        st.image(_latest_image(latest, "svg").decode(), width=round(_PREVIEW_PIXELS * share))


def _latest_image(latest: dict[str, Any], form: images.Format) -> bytes:
    return images.image(**latest, form=form)
