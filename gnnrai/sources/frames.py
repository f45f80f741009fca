"""Data that a program holds in memory become a cohort, by the same rules as files do."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from gnnrai.data.cohort import Cohort
from gnnrai.data.columns import is_number
from gnnrai.data.corrections import Corrections
from gnnrai.data.design import Design
from gnnrai.data.tasks.choice import OutcomeChoice
from gnnrai.errors import UserError, some
from gnnrai.names import SAMPLE_ID
from gnnrai.readers import annotated, limits
from gnnrai.readers.matrix import Matrix
from gnnrai.readers.sheet import sheet_of_rows
from gnnrai.readers.source import Source
from gnnrai.sources import guesses
from gnnrai.sources.importing import assemble
from gnnrai.sources.layer_file import LayerFile
from gnnrai.sources.one_table import sample_columns
from gnnrai.spelling import matches

InMemory = Any
"""An AnnData, a MuData, a data frame with samples in rows, or a dictionary of data frames or AnnData by layer."""


def _is_mudata(data: InMemory) -> bool:
    return isinstance(getattr(data, "mod", None), Mapping)


def has_layer_names(data: InMemory) -> bool:
    return isinstance(data, Mapping) or _is_mudata(data)


def cohort_from(
    name: str,
    data: InMemory,
    samples: pd.DataFrame | None,
    roles: Design,
    choice: OutcomeChoice | None,
    other_columns: Collection[str] = (),
    kinds: Mapping[str, str] | None = None,
) -> Cohort:
    """Nothing is stored. The sheet joins `samples`, every `obs`, and the frames' own sample columns.

    Those are the declared ones, the `other_columns`, and any that hold text. A frame that holds the outcome is both
    matrix and sheet, and loses the columns that such a file would.
    """
    declared = [*roles.roles, *(choice.columns if choice else []), *roles.corrections.columns, *other_columns]
    parts = _by_layer(data)
    sheets = [] if samples is None else [_by_id(samples, "The sample sheet")]
    if _is_mudata(data):
        sheets.append(annotated.own_columns(data.obs))
    layers = {}
    for layer, part in parts.items():
        title = f"The layer {layer}" if layer else "The table"
        values, sheet = _split(part, title, declared, choice, roles.corrections.features)
        sheets.append(sheet)
        notes = []
        if isinstance(part, pd.DataFrame) and len(sheet.columns):
            notes.append(f"{title}: these are sample columns, not features: {some(sheet.columns)}.")
        matrix = Matrix(title, values, "a table in memory", "rows", notes=notes)
        layers[layer or guesses.layer_name(matrix)] = (LayerFile(Path(title), kind=(kinds or {}).get(layer)), matrix)
    if not layers:
        raise UserError("Give at least one layer.")
    rows = annotated.as_rows(annotated.joined_sheets(sheets))
    sheet_of_all = sheet_of_rows(Source(Path("The sample sheet")), rows)
    roles = roles.model_copy(update={"corrections": _own_types(sheets) | roles.corrections})
    return assemble(name, layers, sheet_of_all, roles, choice, id_column=rows[0][0])


def _own_types(sheets: list[pd.DataFrame]) -> Corrections:
    """Numbers that a program has made categorical are categories."""
    names = []
    for sheet in sheets:
        categorical = sheet.select_dtypes("category")
        names += [str(name) for name, column in categorical.items() if is_number(column.cat.categories.to_series())]
    return Corrections(types=dict.fromkeys(names, "categories"))


def _by_layer(data: InMemory) -> Mapping[str, Any]:
    """A single table has no name yet."""
    if _is_mudata(data):
        return data.mod
    return data if isinstance(data, Mapping) else {"": data}


def _split(
    part: Any, title: str, declared: Collection[str], choice: OutcomeChoice | None, kept: Collection[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The measurements, and the sample columns."""
    if hasattr(type(part), "X") and hasattr(type(part), "obs"):
        if part.X is None:
            raise UserError(f"{title} has no matrix X. Put the values there.")
        limits.require_matrix_within(title, *part.shape)
        return annotated.as_frame(title, part.X, part.obs.index, part.var, "float64"), part.obs
    if not isinstance(part, pd.DataFrame):
        raise UserError(f"{title} must be a data frame, an AnnData or a MuData, not a {type(part).__name__}.")
    limits.require_matrix_within(title, *part.shape)
    table = _by_id(part, title)
    numeric = pd.Index([column for column, values in table.items() if is_number(values)], object)
    described = set(matches(declared, table.columns).values())
    if choice and matches(choice.columns, table.columns):
        described.update(sample_columns(table[numeric].astype(float), [SAMPLE_ID, *table], declared, True, kept))
    is_feature = table.columns.isin(numeric) & ~table.columns.isin(described)
    return table.loc[:, is_feature].astype(float), table.loc[:, ~is_feature]


def _by_id(table: pd.DataFrame, title: str) -> pd.DataFrame:
    """Indexed by sample id, with all names as text."""
    if SAMPLE_ID in table:
        table = table.set_index(SAMPLE_ID)
    table = table.rename(index=str, columns=str).rename_axis(SAMPLE_ID)
    if table.index.has_duplicates:
        raise UserError(f"{title} lists a sample twice: {some(table.index[table.index.duplicated()], 3)}.")
    return table
