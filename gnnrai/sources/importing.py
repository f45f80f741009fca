"""From a user's matrices and sample sheet to a stored cohort."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from gnnrai.data.cohort import About, Cohort
from gnnrai.data.columns import set_aside
from gnnrai.data.design import Design
from gnnrai.data.layer_kinds import kind_of_layer
from gnnrai.data.priors import GeneSets, Network
from gnnrai.data.tasks.choice import OutcomeChoice, TimeUnit
from gnnrai.errors import UserError, some
from gnnrai.names import SAMPLE_ID
from gnnrai.readers.matrix import Matrix
from gnnrai.readers.sheet import Sheet, read_sheet
from gnnrai.readers.source import Source
from gnnrai.sources import library
from gnnrai.sources.joining import joined, sample_columns, sheet_ids
from gnnrai.sources.layer_file import LayerFile, Place
from gnnrai.sources.layers import tidy_layer
from gnnrai.sources.ledger import Ledger
from gnnrai.sources.roles import design_of, name_columns, spelled_as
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
    log: Mapping[str, bool] | None = None,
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
        time_unit: "days", "months" or "years". By default the column's name or range tells it.
        task: The kind of outcome as which to read `label`, such as "number". By default, "classes".
        case: One class to tell from the control. By default, all classes are told apart.
        control: The reference class.
        group: The donor column. A donor's samples share a fold.
        batch: The batch or site column.
        split: A column of "train" and "test" that replaces cross-validation.
        covariates: Columns to feed to the model.
        adjust_for: Columns to regress out of every feature.
        check: Columns that are only checked for confounding.
        log: By layer, whether to take log2. By default its values tell that.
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
    choice = OutcomeChoice.from_options(label, value, time, event, time_unit, case, control, task)
    roles = Design.checked(
        group=group, batch=batch, split=split, covariates=covariates, adjust_for=adjust_for, check=check
    )
    sheet = read_sheet(samples) if samples else None
    spelled_as(sheet.cells if sheet else pd.DataFrame(), roles, choice)  # A mistyped column is refused before the wait.
    layers = {layer: (file, file.read(sheet.possible_ids if sheet else ())) for layer, file in files.items()}
    return store_cohort(assemble(name, layers, sheet, roles, choice), gene_sets, network)


def assemble(
    name: str,
    layers: Mapping[str, tuple[LayerFile, Matrix]],
    sheet: Sheet | None,
    roles: Design,
    choice: OutcomeChoice | None,
) -> Cohort:
    """The cohort that files which have been read would give. Nothing is stored. `roles` has no outcome."""
    names = [layer.strip().lower() for layer in layers]
    if len(set(names)) < len(names):
        raise UserError("Each layer needs a name of its own.")
    matrices = [matrix for _, matrix in layers.values()]
    sheet = sheet or _sheet_of_ids(matrices)
    roles, choice = spelled_as(sheet.cells, roles, choice)
    declared = [*roles.roles, *(choice.columns if choice else [])]
    ids = sheet_ids(sheet, matrices)

    ledger = Ledger()
    tidy = {}
    kinds = {}
    unused_columns = {str(ids.name)}
    for layer, (file, matrix) in zip(names, layers.values(), strict=True):
        is_also_sheet = Source.of(file.path) == sheet.source
        values = _measurements(layer, matrix, sheet, ids, declared, is_also_sheet, ledger)
        if is_also_sheet:
            unused_columns.update(values.columns)
        tidy[layer] = tidy_layer(layer, values, ledger, file.scale, file.ids, file.kind)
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
    about = About(notes=tuple(ledger.notes), simulated=simulated)
    return Cohort(name, tidy, samples, design, about, ledger.table(), kinds)


def _sheet_of_ids(matrices: Sequence[Matrix]) -> Sheet:
    ids = pd.Series(np.concatenate([matrix.values.index for matrix in matrices]), name=SAMPLE_ID)
    return Sheet(Source(Path("the matrices")), ids.drop_duplicates().to_frame())


def _measurements(
    layer: str, matrix: Matrix, sheet: Sheet, ids: pd.Series, declared: list[str], is_also_sheet: bool, ledger: Ledger
) -> pd.DataFrame:
    """The matrix under the sheet's ids, without any sample columns."""
    ledger.notes += matrix.notes
    for reason, names in matrix.left_out.items():
        ledger.record(layer, "row or column", names, f"left out: {reason}")
    found = joined(layer, matrix, pd.Index(ids), ledger)
    values = matrix.values
    clinical = sample_columns(values.columns, sheet.cells.columns, declared, is_also_sheet)
    if clinical:
        ledger.notes.append(f"{matrix.file_name}: these are sample columns, not features: {some(clinical)}.")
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
