"""The import form's second step: how each uploaded file was read, and the visitor's corrections to that."""

from dataclasses import replace
from typing import cast, get_args

import streamlit as st

from gnnrai.data import genes
from gnnrai.data.layer_kinds import LAYER_KINDS, kind_of_layer, layer_title
from gnnrai.errors import UserError, counted
from gnnrai.readers import annotated
from gnnrai.readers.layouts import MUTATIONS
from gnnrai.readers.matrix import Matrix
from gnnrai.readers.sheet import Sheet, read_sheet
from gnnrai.readers.source import Source
from gnnrai.sources import guesses
from gnnrai.sources.layer_file import LayerFile
from gnnrai.sources.symbols import Ids, guess_ids
from gnnrai.ui import layout_fields, scale_fields, uploads, widgets
from gnnrai.ui.fields import Form
from gnnrai.ui.uploads import Upload
from gnnrai.ui.widgets import plain

Layers = dict[str, tuple[LayerFile, Matrix]]

_IDS: dict[Ids, str] = {"genes": "Genes or proteins", "entrez": "Entrez numbers", "other": "Not genes: keep the names"}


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
            layer = _layer(form.part("layer", source.name), source, sheet)
            if layer is None:
                continue
            name, file, matrix = layer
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


def _layer(form: Form, source: Source, sheet: Sheet | None) -> tuple[str, LayerFile, Matrix] | None:
    """The layer's name, how to read its file, and what that gives. It is None while a question is open."""
    if sheet and _holds_sheet(source, sheet):
        source = sheet.source
    title = st.empty()
    title.markdown(f"**{plain(source.name)}**")
    reading = layout_fields.ask(form, source, sheet)
    if reading is None:
        return None
    file, matrix = reading
    values = matrix.values
    size = f"{counted(len(values), 'sample')} and {counted(values.shape[1], 'feature')}"
    description = f"{matrix.format} with {size}, named by {genes.kind_of(values.columns)}."
    title.markdown(f"**{plain(source.name)}**: {plain(description)}")

    name_column, kind_column, ids_column, species_column = st.columns(4)
    guess = guesses.layer_name(matrix)
    with name_column:
        name = form.select_or_type("Layer", [guess, *guesses.LAYERS], format_func=layer_title).strip().lower()
    with kind_column:
        explanation = "This decides what a zero means, and how the layer is linked to the others."
        usual_kind = name if name in LAYER_KINDS else matrix.layer or "other"
        kind = form.select("Measures", LAYER_KINDS, usual_kind, format_func=_kind_title, help=explanation)
    with ids_column:
        ids = form.select("Features are", _IDS, guess_ids(name, values.columns, kind), format_func=_IDS.get)
    with species_column:
        species = form.optional("Species", get_args(genes.Species), nothing="Recognise it", disabled=ids == "other")
    stated = replace(file, ids=ids, species=cast("genes.Species | None", species))
    if matrix.format != MUTATIONS.name:
        scale, zeros = scale_fields.scale_and_zeros(form, source.name, values, kind, matrix.scale)
        stated = replace(stated, scale=scale, zeros=zeros)
    is_implied = kind == kind_of_layer(name) and not (matrix.layer and name not in LAYER_KINDS)
    return name, stated if is_implied else replace(stated, kind=kind), matrix
