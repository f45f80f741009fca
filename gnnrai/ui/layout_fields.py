"""Which rows and columns of an uploaded matrix are read: the file's open questions, and the visitor's corrections."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import streamlit as st

from gnnrai.errors import UserError
from gnnrai.readers.layouts import MUTATIONS
from gnnrai.readers.matrix import Matrix
from gnnrai.readers.picks import ALL, NONE, LayoutQuestion, Pick
from gnnrai.readers.sheet import Sheet
from gnnrai.readers.source import Source
from gnnrai.sources.layer_file import LayerFile
from gnnrai.ui import uploads, widgets
from gnnrai.ui.fields import Form
from gnnrai.ui.widgets import plain

_LABELS: dict[Pick, str] = {
    "samples_in": "Samples are in",
    "value_column": "Values are in",
    "sample_column": "Samples are named by",
    "id_column": "Features are named by",
}
_SPECIAL_OPTIONS = {ALL: "Every column of numbers", NONE: "None: rows are mutations"}
_NOT_LONG = "No column: the table is not in long form"


class Reading(NamedTuple):
    file: LayerFile
    matrix: Matrix


def ask(form: Form, source: Source, sheet: Sheet | None) -> Reading | None:
    """How the file is read, or None while a question is open."""
    questions = st.container()
    read = partial(_answered, form, sheet, questions)
    try:
        reading = read(LayerFile(source), "the file as it is")
    except UserError as error:
        with questions:
            file = _named_columns(form, source, error)
        reading = read(file, "the file with named columns") if file else None
    if reading is None:
        return None

    # Each correction decides what the next can offer.
    for (pick, label), column in zip(_LABELS.items(), st.columns(len(_LABELS)), strict=True):
        options = _options(reading.matrix, pick)
        if getattr(reading.file, pick):
            options = options[:1]
        with column:
            chosen = form.part("corrections").select(label, options, format_func=_title, disabled=len(options) < 2)
        if chosen != options[0]:
            reading = read(_with(reading.file, pick, chosen), f"the file with its {pick}")
        if reading is None:
            return None

    if reading.matrix.format == MUTATIONS.name:
        st.caption(plain(reading.matrix.notes[0]))
        explanation = "Those without a row then have no mutation. Otherwise they lack this layer."
        if sheet and form.checkbox("Every sample of the sheet was sequenced", help=explanation):
            reading = read(replace(reading.file, sequenced=sheet.source), "the file with all samples") or reading
    with st.expander("First values, what was left out, and genes for probes"):
        details = st.container()
        annotation = uploads.one(form, "An annotation file, with each probe's gene")
    if annotation:
        reading = read(replace(reading.file, annotation=annotation.path), "the annotated file") or reading
    with details:
        st.dataframe(reading.matrix.values.iloc[:5, :8].T.reset_index(names="feature"), hide_index=True)
        for note in reading.matrix.notes:
            st.caption(plain(note))
    return reading


def _options(matrix: Matrix, pick: Pick) -> list[str]:
    """What the pick could be. The first is what was used."""
    if pick != "samples_in":
        return matrix.offers.get(pick) or ["the header"]
    if matrix.is_long or not matrix.offers:
        return [matrix.samples_in]
    return list(dict.fromkeys([matrix.samples_in, "rows", "columns"]))


def _title(option: str) -> str:
    return _SPECIAL_OPTIONS.get(option, option or "first column")


def _with(file: LayerFile, pick: Pick, answer: str) -> LayerFile:
    change: dict[str, Any] = {pick: answer}
    return replace(file, **change)


def _answered(form: Form, sheet: Sheet | None, place: Any, file: LayerFile, purpose: str) -> Reading | None:
    """Read the file, asking each question that it raises in `place`."""
    for answers in range(len(_LABELS) + 1):
        attempt = partial(_attempt, file, sheet)
        result = uploads.remembered(form, f"{purpose}, {answers} answers", (file, sheet), attempt)
        if isinstance(result, Matrix):
            return Reading(file, result)
        if not isinstance(result, LayoutQuestion):
            raise result
        options = result.options
        if result.pick == "value_column":
            options = [*options, ALL]
        elif result.pick != "samples_in":
            options = [*options, _NOT_LONG]
        with place:
            answer = form.part("questions", result.pick).select(
                plain(result.question), ["", *options], format_func=lambda option: _title(option or "(Choose)")
            )
        if not answer:
            place.info("The file cannot tell this. Answer the question above to go on.")
            return None
        file = replace(file, value_column=ALL) if answer == _NOT_LONG else _with(file, result.pick, answer)
    return None


def _attempt(file: LayerFile, sheet: Sheet | None) -> Matrix | UserError:
    """An error is returned, so that it is remembered and a large file is not read again to find it."""
    try:
        return file.read(sheet.possible_ids if sheet else ())
    except UserError as error:
        return error.with_traceback(None)


def _named_columns(form: Form, source: Source, error: UserError) -> LayerFile | None:
    """For a file that could not be read as it is: the columns that the visitor types in, if any."""
    message = st.container()
    file = LayerFile(source)
    with st.expander("Name the columns yourself"):
        for pick, column in zip(list(_LABELS)[1:], st.columns(3), strict=True):
            with column:
                title = form.part("named").text(f"{_LABELS[pick]} the column")
            file = _with(file, pick, title) if title else file
    if file != LayerFile(source):
        return file
    with message:
        widgets.show_error(error)
    return None
