"""From a user's matrices and sample sheet to a stored cohort."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gnnrai.data.cohort import About, Cohort
from gnnrai.data.columns import set_aside
from gnnrai.data.corrections import ColumnType, Corrections
from gnnrai.data.design import Design
from gnnrai.data.genes import Species
from gnnrai.data.layer_kinds import kind_of_layer
from gnnrai.data.priors import GeneSets, Network
from gnnrai.data.tasks.choice import OutcomeChoice, TimeUnit
from gnnrai.errors import UserError, some
from gnnrai.names import SAMPLE_ID
from gnnrai.readers.matrix import Matrix
from gnnrai.readers.sheet import Sheet, read_sheet
from gnnrai.readers.source import Source
from gnnrai.sources import library
from gnnrai.sources.joining import joined
from gnnrai.sources.layer_file import LayerFile, Place
from gnnrai.sources.layers import tidy_layer
from gnnrai.sources.ledger import Ledger
from gnnrai.sources.one_table import sample_columns
from gnnrai.sources.roles import design_of, name_columns, spelled_as
from gnnrai.sources.sheet_ids import id_column_of, one_row_each
from gnnrai.sources.simulate import INVENTED
from gnnrai.sources.studies import read_study


def import_cohort(
    name: str,
    omics: Mapping[str, Place | LayerFile],
    samples: Place | None = None,
    label: str | None = None,
    *,
    value: str | None = None,
    time: str | None = None,
    event: str | None = None,
    event_value: str | float | None = None,
    time_unit: TimeUnit | None = None,
    task: str | None = None,
    case: str | None = None,
    control: str | None = None,
    group: str | None = None,
    batch: str | None = None,
    split: str | None = None,
    covariates: Sequence[str] = (),
    adjust_for: Sequence[str] = (),
    check: Sequence[str] = (),
    sheet_id_column: str | None = None,
    column_types: Mapping[str, ColumnType] | None = None,
    missing_values: Mapping[str, Any] | None = None,
    as_is: Sequence[str] = (),
    log: Mapping[str, bool] | None = None,
    species: Species | None = None,
    gene_sets: GeneSets | None = None,
    network: Network | None = None,
) -> Cohort:
    """Read one matrix per layer and a sample sheet, join them by sample id, and store the cohort.

    Args:
        name: What the workspace will call it.
        omics: Each layer's file, by the layer's name.
        samples: The sample sheet's file. Without it, the cohort can only be predicted.
        label: The outcome's column, if it holds classes.
        value: The outcome's column, if it holds numbers.
        time: For survival, the column with the time of the event or of censoring.
        event: For survival, the column that says whether the event happened.
        event_value: The value of `event` that marks the event. By default its values or its name tell that.
        time_unit: "days", "weeks", "months" or "years". By default the column's name or range tells it.
        task: The kind of outcome as which to read `label`, such as "number". By default, "classes".
        case: One class to tell from the control. By default, all classes are told apart.
        control: The reference class. It is needed for two classes whose names do not tell it.
        group: The donor column. A donor's samples share a fold.
        batch: The batch or site column.
        split: A column of "train" and "test" that replaces cross-validation.
        covariates: Columns to feed to the model.
        adjust_for: Columns to regress out of every feature.
        check: Columns that are only checked for confounding.
        sheet_id_column: The sheet's column of sample ids. By default, the one that names the matrices' samples.
        column_types: By column, "number" or "categories". Where one table is both matrix and sheet, that also makes
            it a sample column, and "feature" makes it a measurement.
        missing_values: By column, the values that mean "missing", such as {"age": [999]}.
        as_is: Columns whose values are all real, even those that look impossible or like a code.
        log: By layer, whether to take log2. By default its values tell that.
        species: "human", "mouse" or "rat", for each layer that names none. By default its ids tell that.
        gene_sets: Gene sets to store too, as the cohort's default.
        network: The same for a network.

    Returns:
        The stored cohort. Its `about.notes` say what was dropped, merged or transformed.

    Example:
        >>> gnnrai.import_cohort("mine", {"protein": "proteins.csv"}, "samples.xlsx", value="mmse", check=["age"])
    """
    if not omics or set(log or {}) - set(omics):
        raise UserError("Give at least one layer, and set the log scale only for layers that you give.")
    files = {layer: file if isinstance(file, LayerFile) else LayerFile(file) for layer, file in omics.items()}
    for layer, takes_log in (log or {}).items():
        files[layer] = replace(files[layer], scale="unlogged" if takes_log else "logged")
    files = {layer: replace(file, species=file.species or species) for layer, file in files.items()}
    choice = OutcomeChoice.from_options(label, value, time, event, time_unit, case, control, task, event_value)
    corrections = Corrections.from_options(column_types, missing_values, as_is)
    roles = Design.checked(
        group=group,
        batch=batch,
        split=split,
        covariates=covariates,
        adjust_for=adjust_for,
        check=check,
        corrections=corrections,
    )
    sheet = read_sheet(samples) if samples else None
    spelled_as(sheet.cells if sheet else pd.DataFrame(), roles, choice)  # A mistyped column is refused before the wait.
    layers = {layer: (file, file.read(sheet.possible_ids if sheet else ())) for layer, file in files.items()}
    return store_cohort(assemble(name, layers, sheet, roles, choice, sheet_id_column), gene_sets, network)


def assemble(
    name: str,
    layers: Mapping[str, tuple[LayerFile, Matrix]],
    sheet: Sheet | None,
    roles: Design,
    choice: OutcomeChoice | None,
    id_column: str | None = None,
) -> Cohort:
    """The cohort that files which have been read would give. Nothing is stored. `roles` has no outcome."""
    names = [layer.strip().lower() for layer in layers]
    if len(set(names)) < len(names):
        raise UserError("Each layer needs a name of its own.")
    matrices = [matrix for _, matrix in layers.values()]
    sheet = sheet or _sheet_of_ids(matrices)
    roles, choice = spelled_as(sheet.cells, roles, choice)
    declared = [*roles.roles, *(choice.columns if choice else [])]
    ledger = Ledger()
    header = list(sheet.cells)
    id_column = id_column_of(sheet, matrices, id_column)
    sheet = one_row_each(sheet, id_column, declared, ledger.notes)
    ids = sheet.cells[id_column]
    declared += roles.corrections.columns

    tidy = {}
    kinds = {}
    unused_columns = {id_column}
    for layer, (given, matrix) in zip(names, layers.values(), strict=True):
        file = given.completed(layer, matrix)
        is_also_sheet = Source.of(file.path) == sheet.source
        described = sample_columns(matrix.values, header, declared, is_also_sheet, roles.corrections.features)
        values = _measurements(layer, matrix, ids, described, ledger)
        if is_also_sheet:
            unused_columns.update(values.columns)
        tidy[layer] = tidy_layer(layer, values, ledger, file.scale, file.ids, file.kind, file.zeros, file.species)
        if file.kind:
            kinds[layer] = kind_of_layer(layer, file.kind)

    is_measured = ids.isin([sample for values in tidy.values() for sample in values.index])
    if not is_measured.all():
        ledger.notes.append(f"Samples of the sheet that are in no layer were left out: {some(ids[~is_measured])}.")
        ledger.record("", "sample", ids[~is_measured], "left out: in no layer")
    ids = ids[is_measured]
    cells = sheet.cells.loc[ids.index, ~sheet.cells.columns.isin(unused_columns - set(declared))]
    samples = set_aside(replace(sheet, cells=cells).typed(name_columns(roles, choice)), [SAMPLE_ID])
    samples, design = design_of(samples.set_axis(pd.Index(ids, name=SAMPLE_ID)), roles, choice, ledger.notes)
    simulated = all(values.columns.str.startswith(INVENTED).all() for values in tidy.values())
    about = About(notes=tuple(ledger.notes), simulated=simulated, scales=ledger.scales)
    return Cohort(name, tidy, samples, design, about, ledger.table(), kinds)


def _sheet_of_ids(matrices: Sequence[Matrix]) -> Sheet:
    ids = pd.Series(np.concatenate([matrix.values.index for matrix in matrices]), name=SAMPLE_ID)
    return Sheet(Source(Path("the matrices")), ids.drop_duplicates().to_frame())


def _measurements(layer: str, matrix: Matrix, ids: pd.Series, clinical: list[str], ledger: Ledger) -> pd.DataFrame:
    """The matrix under the sheet's ids, without its `clinical` columns."""
    ledger.notes += matrix.notes
    for reason, names in matrix.left_out.items():
        ledger.record(layer, "row or column", names, f"left out: {reason}")
    found = joined(layer, matrix, pd.Index(ids), ledger)
    values = matrix.values
    if clinical:
        ledger.notes.append(
            f"{matrix.file_name}: these are sample columns, not features: {some(clinical, 20)}. "
            "One that is a feature can be kept as such (--column-type COL=feature)."
        )
        ledger.record(layer, "feature", clinical, "left out: a sample column")
        values = values.drop(columns=clinical)
    if values.empty:
        raise UserError(f"{matrix.file_name} holds only sample columns, and no measurements.")
    if not found.index.equals(values.index):
        values = values.loc[found.index]
    return values.set_axis(pd.Index(found, name=SAMPLE_ID), copy=False)


def store_cohort(cohort: Cohort, gene_sets: GeneSets | None = None, network: Network | None = None) -> Cohort:
    """With the priors that become its defaults."""
    library.require_room(cohort)
    priors = {}
    if gene_sets:
        priors["gene_sets"] = library.store_beside(gene_sets)
    if network:
        priors["network"] = library.store_beside(network)
    cohort = replace(cohort, about=cohort.about.model_copy(update=priors))
    library.store(cohort)
    return cohort


def import_study(name: str, source: str | Path) -> Cohort:
    """Store a cBioPortal study: its primary tumours, one per patient, with overall survival.

    Args:
        name: What the workspace will call it.
        source: The study's .tar.gz archive, or its folder.

    Returns:
        The stored cohort.

    Example:
        >>> gnnrai.import_study("breast", "brca_tcga.tar.gz")
    """
    return store_cohort(read_study(name, Path(source)))
