"""Joining a user's matrices and sample sheet into a cohort."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from gnnrai.data import genes, library
from gnnrai.data.cohort import SAMPLE_ID, About, Cohort, as_text, require_columns
from gnnrai.data.design import EVENT, SURVIVOR, Design, at_horizon
from gnnrai.data.layers import tidy_layer
from gnnrai.data.priors import GeneSets, Network
from gnnrai.data.studies import read_study
from gnnrai.errors import UserError, some
from gnnrai.readers.matrix import read_matrix
from gnnrai.readers.sheet import loose_id, read_sheet, typed
from gnnrai.readers.survival import TimeUnit, read_survival

MAX_CLASSES = 20
MIN_PER_CLASS = 3
_DONOR_COLUMN = re.compile(r"_?(donor|patient|subject|individual|participant)[ _.]?(id)?|projid", re.IGNORECASE)
_TCGA_PATIENT = r"^(TCGA.\w\w.\w{4})"
_TCGA_NORMAL = r"TCGA.\w\w.\w{4}.1\d"
_CONTROL_WORD = re.compile(r"controls?|ctr?l|normal|healthy|nci|wt|no|false|negative|0", re.IGNORECASE)


def import_cohort(
    name: str,
    omics: Mapping[str, str | Path],
    samples: str | Path,
    label: str | None = None,
    *,
    time: str | None = None,
    event: str | None = None,
    time_unit: TimeUnit | None = None,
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

    The outcome is a `label` column, or survival as `time` and `event` columns. `log` names layers for which the
    decision whether to take log2 is overridden. `gene_sets` and `network` are stored too, as the cohort's defaults.
    """
    log = log or {}
    if not omics or set(log) - set(omics):
        raise UserError("Give at least one layer, and set the log scale only for layers that you give.")
    if not (bool(time) == bool(event) != bool(label)) or (time and (case or control)):
        raise UserError("Name the outcome: either a label column, or both a time and an event column.")
    table, cells = read_sheet(Path(samples))
    spelling = {column.casefold(): column for column in cells} | {column: column for column in cells}

    def column(given: str) -> str:
        found = spelling.get(given) or spelling.get(given.strip().casefold(), given)
        require_columns(cells, [found])
        return found

    label, time = column(label or event or ""), time and column(time)
    single = {role: given and column(given) for role, given in (("group", group), ("batch", batch), ("split", split))}
    lists = {"covariates": covariates, "adjust_for": adjust_for, "check": check}
    design = Design.checked(label=label, classes=(), **single, **{k: tuple(map(column, v)) for k, v in lists.items()})

    id_columns = [key for key in cells if cells[key].nunique() > cells[key].count() / 2 or key == cells.columns[0]]
    known = set(cells[id_columns].stack())
    read = {layer: read_matrix(Path(path), known) for layer, path in omics.items()}
    ids = _sample_ids(table.file_name, cells[id_columns], [values for values, _ in read.values()])
    sheet = typed(table, cells.loc[ids.index], filter(None, [str(ids.name), label, *single.values()]))
    sheet = sheet.drop(columns=[key for key in (ids.name,) if key not in design.columns])
    sheet = sheet.rename(columns={SAMPLE_ID: f"{SAMPLE_ID} (sheet)"}).set_axis(pd.Index(ids, name=SAMPLE_ID))

    layers, notes = {}, []
    for layer, (values, read_notes) in read.items():
        values = _join(Path(omics[layer]).name, values, sheet, [*design.columns, time or label], read_notes)
        key = layer.strip().lower()
        layers[key], layer_notes = tidy_layer(key, values, log.get(layer))
        notes += read_notes + layer_notes
    measured = sheet.index.isin([sample for values in layers.values() for sample in values.index])
    if not measured.all():
        notes.append(f"Samples of the sheet that are in no layer were left out: {some(sheet.index[~measured])}.")
    sheet = sheet[measured]
    if not design.group and (donors := _donors(sheet)) is not None:
        notes.append(f"Some donors have several samples, going by '{donors.name}'. Each donor's stay in one fold.")
        sheet, design = sheet.assign(**{str(donors.name): donors}), design.model_copy(update={"group": donors.name})
    if design.split:
        sheet = sheet.assign(**{design.split: _split(sheet[design.split])})
    if time:
        survival = read_survival(sheet, time, label, time_unit, notes)
        if (normal := sheet.index.str.match(_TCGA_NORMAL)).any():
            notes.append(
                f"Normal tissue has no survival of its own, so is not trained on: {some(sheet.index[normal])}."
            )
            survival[normal] = float("nan")
        if (events := int(survival[EVENT].sum())) < MIN_PER_CLASS:
            raise UserError(f"'{label}' marks {events} events. At least {MIN_PER_CLASS} are needed.")
        others = sheet.drop(columns=[time, label]).rename(
            columns={key: f"{key} (sheet)" for key in (*survival, SURVIVOR)}
        )
        sheet, design = at_horizon(survival.join(others), design)
    else:
        design = design.model_copy(update={"classes": _classes(sheet[label], case, control, notes)})
    cohort = Cohort(name, layers, sheet, design)
    library.require_room(cohort)
    about = About(
        notes=tuple(notes),
        gene_sets=library.store_beside(gene_sets) if gene_sets else None,
        network=library.store_beside(network) if network else None,
    )
    cohort = replace(cohort, about=about)
    library.store(cohort)
    return cohort


def import_study(name: str, source: str | Path) -> Cohort:
    """Store a cBioPortal study from its .tar.gz archive or its folder."""
    cohort = read_study(name, Path(source))
    library.store(cohort)
    return cohort


def _sample_ids(file_name: str, columns: pd.DataFrame, matrices: list[pd.DataFrame]) -> pd.Series:
    """The sheet's column that names most of the matrices' samples."""
    measured = {loose_id(sample) for values in matrices for sample in values.index}
    best = max(columns, key=lambda key: len(measured.intersection(map(loose_id, columns[key].dropna()))))
    ids = columns[best].dropna()
    if len(repeated := ids[ids.duplicated()]):
        raise UserError(f"{file_name}, line {repeated.index[0]}: sample {repeated.iloc[0]} is listed twice.")
    return ids


def _join(
    file_name: str, values: pd.DataFrame, sheet: pd.DataFrame, roles: list[str], notes: list[str]
) -> pd.DataFrame:
    """The matrix's rows under the sheet's ids and in its order, without any column of the sheet."""
    loose = pd.Series(sheet.index, sheet.index.map(loose_id))
    unclaimed = loose[~loose.index.duplicated(keep=False) & ~loose.isin(values.index)].to_dict()
    ids = pd.Index([key if key in sheet.index else unclaimed.get(loose_id(key)) for key in values.index])
    if ids.isna().all():
        raise UserError(
            f"{file_name} shares no sample id with the sample sheet. It has {some(values.index, 3)} on one side and "
            f"{some(values.columns, 3)} on the other; the sheet has {some(sheet.index, 3)}. Use the same ids in both."
        )
    if len(twice := ids[ids.duplicated() & ids.notna()]):
        raise UserError(f"{file_name} has several spellings of sample {some(twice)}. Give each sample its own id.")
    if respelled := int((ids.notna() & (ids != values.index)).sum()):
        notes.append(f"{file_name}: {respelled:,} sample ids matched the sheet apart from case or punctuation.")
    if ids.hasnans:
        notes.append(f"{file_name}: not in the sample sheet, so left out: {some(values.index[ids.isna()])}.")
    # A matrix may carry its own sample columns, or be the sheet itself. Those are never features.
    in_sheet, declared = ({name.casefold() for name in names} for names in (sheet.columns, roles))
    shared = [name for name in values.columns if name.casefold() in in_sheet]
    same_file = len(shared) == values.shape[1]
    all_features = same_file and not any(map(genes.is_gene, shared))
    clinical = [
        name
        for name in shared
        if (same_file and name.casefold() in declared) or not (all_features or genes.is_gene(name))
    ]
    if clinical:
        notes.append(f"{file_name}: these are sample columns, not features: {some(clinical)}.")
    joined = values.drop(columns=clinical).set_axis(ids)[ids.notna()]
    return joined.loc[sheet.index[sheet.index.isin(ids)]]


def _donors(sheet: pd.DataFrame) -> pd.Series | None:
    """Each sample's donor, if a column's name or TCGA's barcodes show that some donor has several samples."""
    barcodes = pd.Series(sheet.index.str.extract(_TCGA_PATIENT, expand=False), sheet.index, name="patient barcode")
    for column in (*(as_text(sheet[name]) for name in sheet if _DONOR_COLUMN.fullmatch(name)), barcodes):
        # A yes-or-no column called "patient" is no id.
        if column.dropna().duplicated().any() and column.nunique() > MIN_PER_CLASS:
            return column.fillna(sheet.index.to_series())
    return None


def _split(column: pd.Series) -> pd.Series:
    sides = column.str.lower().replace({"training": "train", "testing": "test"})
    if len(other := column[~sides.isin(["train", "test"])]):
        raise UserError(f"The column '{column.name}' must say train or test; for {some(other.index)} it does not.")
    return sides


def _classes(labels: pd.Series, case: str | None, control: str | None, notes: list[str]) -> tuple[str, ...]:
    """The classes to tell apart, with the reference first."""
    counts = labels.value_counts().sort_index()
    spelling = {value.casefold(): value for value in counts.index}
    for given in filter(None, (case, control)):
        if given.strip().casefold() not in spelling:
            raise UserError(f"No sample has {labels.name} = {given}. Its values are: {some(counts.index, 12)}.")
    case, control = (given and spelling[given.strip().casefold()] for given in (case, control))
    others = [value for value in counts.index if value != case]
    if len(counts) < 2 or (case and case == control):
        raise UserError(f"Two different classes are needed. '{labels.name}' has: {some(counts.index) or 'no values'}.")
    if not control:
        named = [value for value in others if _CONTROL_WORD.fullmatch(value)]
        if case and len(others) > 1 and len(named) != 1:
            raise UserError(f"Which value of '{labels.name}' is the control? Name one of: {some(others, 12)}.")
        control = (named or others)[0]
        notes.append(f"'{control}' was taken as the reference class.")
    classes = (control, case) if case else (control, *(value for value in others if value != control))
    if len(classes) > MAX_CLASSES:
        raise UserError(f"'{labels.name}' has {len(classes)} different values. An outcome has at most {MAX_CLASSES}.")
    if small := [f"{value} ({counts[value]})" for value in classes if counts[value] < MIN_PER_CLASS]:
        raise UserError(
            f"Each class needs at least {MIN_PER_CLASS} samples, but these have fewer: {some(small)}. "
            "Add samples, or name the case and the control to leave other classes out."
        )
    if len(unused := labels.index[~labels.isin(classes)]):
        notes.append(f"{len(unused):,} samples have another {labels.name} or none, and are not trained on.")
    return classes
