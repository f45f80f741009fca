"""The import form's questions on the sample sheet as a whole: its id column, and which columns are features."""

from dataclasses import replace
from typing import NamedTuple

import pandas as pd
import streamlit as st

from gnnrai.data.corrections import Corrections
from gnnrai.errors import listed
from gnnrai.readers.matrix import Matrix
from gnnrai.readers.sheet import Sheet
from gnnrai.readers.source import Source
from gnnrai.sources.joining import match
from gnnrai.sources.one_table import sample_columns
from gnnrai.sources.sheet_ids import likely_id_columns, one_row_each
from gnnrai.ui import uploads
from gnnrai.ui.fields import Form
from gnnrai.ui.import_files import Layers
from gnnrai.ui.widgets import plain


class Described(NamedTuple):
    """`sheet` has a row for each measured sample, by its id, and only the columns that describe samples."""

    sheet: Sheet
    id_column: str
    corrections: Corrections


def ask(form: Form, sheet: Sheet, layers: Layers) -> Described | None:
    """None until the id column is settled."""
    matrices = [matrix for _, matrix in layers.values()]
    inputs = (sheet, matrices)
    likely = uploads.remembered(form, "the id columns", inputs, lambda: likely_id_columns(*inputs))
    own = [matrix for file, matrix in layers.values() if Source.of(file.path) == sheet.source]
    left, right = st.columns([1, 2])
    with left:
        guess = likely[0] if len(likely) == 1 else None
        options = dict.fromkeys([*likely, *sheet.id_columns])
        explanation = "The sheet's column with the names that the samples have in the measurements."
        id_column = form.optional("Sample id column", options, guess, "Choose one", help=explanation)
    with right:
        features, corrections = _features(form, sheet, own[0]) if own else ([], Corrections())
    if id_column is None:
        problem = (
            f"{listed(likely)} could each name the samples, and they give them different rows. " if not guess else ""
        )
        st.info(plain(f"{problem}Choose the sample id column."))
        return None
    chosen = (sheet, matrices, id_column, features)
    return Described(uploads.remembered(form, "the rows", chosen, lambda: _described(*chosen)), id_column, corrections)


def _features(form: Form, sheet: Sheet, matrix: Matrix) -> tuple[list[str], Corrections]:
    """For a table that is both matrix and sheet: its features, and how they differ from what was worked out."""
    shared = [name for name in sheet.cells if name in matrix.values.columns]
    if not shared:
        return [], Corrections()
    guess = uploads.remembered(
        form, "the sample columns", (sheet, matrix), lambda: sample_columns(matrix.values, list(sheet.cells), (), True)
    )
    explanation = "This table is both the measurements and the sheet. Its other columns of numbers are the features."
    label = "Columns of numbers that describe the samples"
    chosen = form.several(label, shared, guess, placeholder="None", help=explanation)
    added = [name for name in chosen if name not in guess]
    removed = [name for name in guess if name not in chosen]
    corrections = Corrections.checked(types=dict.fromkeys(added, "number") | dict.fromkeys(removed, "feature"))
    return [name for name in shared if name not in chosen], corrections


def _described(sheet: Sheet, matrices: list[Matrix], id_column: str, features: list[str]) -> Sheet:
    sheet = replace(sheet, cells=sheet.cells.drop(columns=[name for name in features if name != id_column]))
    cells = one_row_each(sheet, id_column, declared=(), notes=[]).cells.set_index(id_column)
    measured = [sample for matrix in matrices for sample in match(matrix.values.index, cells.index).dropna()]
    return replace(sheet, cells=cells[cells.index.isin(pd.Index(measured))] if measured else cells)
