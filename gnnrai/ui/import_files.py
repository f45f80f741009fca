"""The import form's second step: how each uploaded file was read, and the visitor's corrections to that."""

from dataclasses import replace

import streamlit as st

from gnnrai.data import genes
from gnnrai.data.layer_kinds import LAYER_KINDS, kind_of_layer
from gnnrai.errors import UserError
from gnnrai.readers import annotated
from gnnrai.readers.matrix import Matrix, Side
from gnnrai.readers.sheet import Sheet, read_sheet
from gnnrai.readers.source import Source
from gnnrai.sources import guesses
from gnnrai.sources.layer_file import LayerFile
from gnnrai.sources.layers import Scale, guess_scale
from gnnrai.sources.symbols import Ids, guess_ids
from gnnrai.ui import uploads, widgets
from gnnrai.ui.fields import Form
from gnnrai.ui.uploads import Upload
from gnnrai.ui.widgets import plain

Layers = dict[str, tuple[LayerFile, Matrix]]

_SIDES: tuple[Side, ...] = ("columns", "rows")
_IDS: dict[Ids, str] = {"genes": "Genes or proteins", "entrez": "Entrez numbers", "other": "Not genes: keep the names"}
_SCALES: dict[Scale, str] = {
    "logged": "Already logged: use as is",
    "unlogged": "Not logged: take log2",
    "counts": "Raw counts: log2 CPM",
}


def stem(file: LayerFile) -> str:
    """A name for what the file holds."""
    return Source.of(file.path).stem


def sheet(form: Form, upload: Upload) -> Sheet:
    parts = _parts(form.part("sheet"), upload)
    source = parts[0]
    if source.kind == "hdf5":
        source = replace(source, part=None)
    elif len(parts) > 1:
        worksheets = {_title(part): part for part in parts}
        guess = _title(parts[guesses.sheet_place(parts)])
        source = worksheets[form.select("Worksheet with the samples", worksheets, guess)]
    return uploads.remembered(form, "the sheet", source, lambda: read_sheet(source))


def layers(form: Form, files: list[Upload], sheet: Sheet | None) -> Layers | None:
    """Each layer's file and matrix, by the layer's name, or None while any of them cannot be read."""
    sources: list[Source] = []
    opened = 0
    for upload in files:
        with widgets.errors_in_place():
            sources += _sources(form.part("file", upload.name), upload, sheet)
            opened += 1
    found: Layers = {}
    for source in sources:
        with st.container(border=True), widgets.errors_in_place():
            name, file, matrix = _layer(form.part("layer", source.name), source, sheet)
            if name in found:
                raise UserError(f"Two files are both the layer {name}. Give one of them another layer name.")
            found[name] = (file, matrix)
    return found if opened == len(files) and len(found) == len(sources) else None


def _parts(form: Form, upload: Upload) -> list[Source]:
    """The file, or each of its worksheets or modalities if it has several."""
    source = Source(upload.path)

    def list_parts() -> list[str]:
        if source.kind == "workbook":
            return source.worksheets()
        return annotated.modalities(source) if source.kind == "hdf5" else []

    names = uploads.remembered(form, "the parts", source, list_parts)
    return [Source(source.path, name) for name in names] if len(names) > 1 else [source]


def _title(source: Source) -> str:
    return source.part or source.name


def _kind_title(kind: str) -> str:
    return LAYER_KINDS[kind].title


def _holds_sheet(source: Source, sheet: Sheet | None) -> bool:
    """One file that is uploaded on both sides has two paths."""
    if sheet is None or source.name != sheet.source.name:
        return False
    return source.path.stat().st_size == sheet.source.path.stat().st_size


def _sources(form: Form, upload: Upload, sheet: Sheet | None) -> list[Source]:
    """The parts of a file that are layers."""
    parts = _parts(form, upload)
    candidates = {_title(part): part for part in parts if not _holds_sheet(part, sheet)}
    if len(candidates) < 2:
        return list(candidates.values()) or parts
    chosen = form.several(plain(f"Layers in {upload.name}"), candidates, list(candidates)[:1])
    return [candidates[title] for title in chosen]


def _layer(form: Form, source: Source, sheet: Sheet | None) -> tuple[str, LayerFile, Matrix]:
    """The layer's name, how to read its file, and what that gives."""
    if sheet and _holds_sheet(source, sheet):
        source = sheet.source
    title = st.empty()
    title.markdown(f"**{plain(source.name)}**")
    name_column, kind_column, side_column, ids_column, scale_column = st.columns([3, 3, 3, 4, 4])

    def read(file: LayerFile, purpose: str) -> Matrix:
        sample_ids = sheet.possible_ids if sheet else ()
        return uploads.remembered(form, purpose, (file, sheet), lambda: file.read(sample_ids))

    uncorrected = read(LayerFile(source), "the file as it is")
    with name_column:
        name = form.select_or_type("Layer", [guesses.layer_name(uncorrected), *guesses.LAYERS]).strip().lower()
    with kind_column:
        explanation = "This decides what a zero means, and how the layer is linked to the others."
        kind = form.select("Measures", LAYER_KINDS, kind_of_layer(name), format_func=_kind_title, help=explanation)
    with side_column:
        side = form.select("Samples are in", _SIDES, uncorrected.samples_in)
    with st.expander("First values, and genes for probes"):
        preview = st.empty()
        left, right = st.columns(2)
        with left:
            columns = list(dict.fromkeys([uncorrected.id_column, *uncorrected.text_columns]))
            id_column = form.select("Column that names the genes", columns, disabled=len(columns) < 2)
        with right:
            annotation = uploads.one(form, "Or an annotation file, with each probe's gene")
    file = LayerFile(
        source,
        samples_in=side if side != uncorrected.samples_in else None,
        id_column=id_column if id_column != uncorrected.id_column else None,
        annotation=annotation.path if annotation else None,
    )
    matrix = uncorrected if file == LayerFile(source) else read(file, "the corrected file")

    values = matrix.values
    with ids_column:
        ids = form.select("Features are", _IDS, guess_ids(name, values.columns, kind), format_func=_IDS.get)
    with scale_column:
        scale = form.select("Values are", _SCALES, guess_scale(name, values, kind), format_func=_SCALES.get)
    size = f"{len(values):,} samples and {values.shape[1]:,} features"
    description = f"{matrix.format} with {size}, named by {genes.kind_of(values.columns)}."
    title.markdown(f"**{plain(source.name)}**: {plain(description)}")
    preview.dataframe(values.iloc[:5, :8].T.reset_index(names="feature"), hide_index=True)
    given_kind = kind if kind != kind_of_layer(name) else None
    return name, replace(file, ids=ids, scale=scale, kind=given_kind), matrix
