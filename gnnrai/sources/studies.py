"""cBioPortal studies, from their archive or folder: primary tumours, one per patient, with overall survival."""

import gzip
import re
import shutil
import tarfile
import tempfile
import traceback
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from gnnrai.data.cohort import About, Cohort
from gnnrai.data.columns import as_text, is_number
from gnnrai.data.design import Design
from gnnrai.data.layer_kinds import LAYER_KINDS
from gnnrai.data.tasks.survival import at_horizon
from gnnrai.data.tasks.survival_columns import read_survival
from gnnrai.errors import UserError, some
from gnnrai.names import SAMPLE_ID
from gnnrai.readers.matrix import read_matrix
from gnnrai.readers.matrix_result import Matrix
from gnnrai.readers.mutations import with_sequenced
from gnnrai.readers.sheet import read_sheet
from gnnrai.sources.layers import tidy_layer
from gnnrai.sources.ledger import Ledger
from gnnrai.sources.study_archive import DamagedArchive, members
from gnnrai.sources.study_matrices import read_in_blocks
from gnnrai.sources.study_profiles import LAYERS, MUTATION, PANELS, PATIENTS, SAMPLES, Contents, Profile, find_contents

STUDY_ID = re.compile(r"[a-z0-9]+(_[a-z0-9]+)+")
PLATFORM_COLUMN = "METHYLATION_PLATFORM"
_NO_PLATFORM = "not measured"


def read_study(name: str, source: Path, horizon: float | None = None, about: About | None = None) -> Cohort:
    """Only the chosen files are read, and no matrix is unpacked whole."""
    ledger = Ledger()
    notes = ledger.notes
    with _scratch_folder() as scratch, _reading(source):
        contents = find_contents(source)
        notes += contents.notes
        if not {PATIENTS, SAMPLES} <= set(contents.chosen) or not set(LAYERS) & set(contents.chosen):
            raise UserError(
                f"{source.name} needs data_clinical_patient.txt, data_clinical_sample.txt, and mRNA, copy number, "
                f"methylation, protein or mutations. {' '.join(notes)}"
            )
        tables, matrices = _read_files(source, contents, scratch, notes)
        sheet = _sheet(tables[PATIENTS], tables[SAMPLES], notes)
        panels = _panels(tables.get(PANELS))
    layers = {}
    for layer in LAYERS:
        parts = {profile: matrices.pop(profile) for profile in contents.chosen.get(layer, ()) if profile in matrices}
        values, platforms = _joined(parts, sheet.index, ledger)
        if len(values):
            if layer == MUTATION:
                values = _within_panels(values, panels, notes)
            if platforms.nunique() > 1:
                sheet[PLATFORM_COLUMN] = platforms.reindex(sheet.index, fill_value=_NO_PLATFORM)
            is_logged = any(profile.is_z_scores for profile in parts)
            layers[layer] = tidy_layer(layer, values, ledger, "logged" if is_logged else None)
    layers = {layer: values for layer, values in layers.items() if len(values)}
    if not layers:
        raise UserError(f"No matrix in {source.name} holds a primary tumour's sample, such as {some(sheet.index, 2)}.")
    sheet = _one_per_patient(sheet, layers, notes)
    survival = read_survival(sheet, "OS_MONTHS", "OS_STATUS", "months", notes)
    sheet = sheet.drop(columns=["OS_MONTHS", "OS_STATUS"]).join(survival)
    if not sheet["event"].sum():
        raise UserError(f"{source.name} records no death among its primary tumours, so survival cannot be learned.")
    covariates = ("AGE",) if "AGE" in sheet and is_number(sheet["AGE"]) else ()
    batch = PLATFORM_COLUMN if PLATFORM_COLUMN in sheet else None
    roles = Design(group="PATIENT_ID", batch=batch, covariates=covariates, read_from=("OS_MONTHS", "OS_STATUS"))
    sheet, design = at_horizon(sheet, roles, horizon)
    layers = {layer: values[values.index.isin(sheet.index)] for layer, values in layers.items()}
    about = (about or About()).model_copy(update={"notes": tuple(notes), "scales": ledger.scales})
    return Cohort(name, layers, sheet, design, about, ledger.table())


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    """Windows cannot delete an open file, and that failure must not take the place of the reason for a refusal."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        try:
            yield Path(scratch)
        except UserError as refusal:
            # A reader that stopped halfway keeps its file open for as long as a traceback holds its variables.
            error: BaseException | None = refusal
            while error:
                traceback.clear_frames(error.__traceback__)
                error = error.__context__
            raise


@contextmanager
def _reading(source: Path) -> Iterator[None]:
    """Turns the errors of a damaged archive into a message."""
    try:
        yield
    except (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile, RecursionError) as error:
        raise DamagedArchive(f"{source.name} is not a study's .tar.gz archive, or it is cut off.") from error


def _read_files(
    source: Path, contents: Contents, scratch: Path, notes: list[str]
) -> tuple[dict[str, Path], dict[Profile, Matrix]]:
    """Copies of the tables of patients, samples and panels, by role, and each layer's matrices."""
    wanted = {profile.path: profile for own in contents.chosen.values() for profile in own}
    tables = {}
    matrices = {}
    for path, content in members(source):
        if path not in wanted:
            continue
        profile = wanted[path]
        copy = scratch / profile.role / path.name
        copy.parent.mkdir(exist_ok=True)
        if profile.role in LAYERS and profile.role != MUTATION:
            matrices[profile] = read_in_blocks(content, copy, LAYER_KINDS[profile.role].averages_repeats)
            continue
        with copy.open("wb") as file:
            shutil.copyfileobj(content, file)
        if profile.role != MUTATION:
            tables[profile.role] = copy
            continue
        try:
            matrix = read_matrix(copy)
        except UserError as error:
            notes.append(f"The mutations were left out. {error}")
        else:
            matrices[profile] = with_sequenced(matrix, contents.sequenced) if contents.sequenced else matrix
    return tables, matrices


def _joined(parts: dict[Profile, Matrix], samples: pd.Index, ledger: Ledger) -> tuple[pd.DataFrame, pd.Series]:
    """These samples' values, each from the first file that has any, and the platform of that file."""
    tables: dict[str, pd.DataFrame] = {}
    for profile, matrix in parts.items():
        values = matrix.values
        is_new = values.index.isin(samples) & values.notna().any(axis=1).to_numpy()
        for earlier in tables.values():
            is_new &= ~values.index.isin(earlier.index)
        if is_new.any():
            tables[" and ".join(sorted(profile.platforms))] = values[is_new]
            kind = ", which holds z-scores" if profile.is_z_scores else ""
            ledger.notes += [f"{profile.role}: read from {profile.path.name}{kind}.", *matrix.notes]
    if len(tables) < 2:
        return next(iter(tables.values()), pd.DataFrame()), pd.Series(dtype=object)
    sizes = " and ".join(f"{name} for {len(values):,} samples" for name, values in tables.items())
    ledger.notes.append(
        f"Methylation arrays were joined by gene: {sizes}. They differ in their probes, so the column "
        f"{PLATFORM_COLUMN} is the cohort's batch."
    )
    platforms = pd.concat(pd.Series(name, values.index) for name, values in tables.items())
    return pd.concat(tables.values()), platforms


def _panels(path: Path | None) -> pd.Series:
    """By sample, the panel of genes that was sequenced. It is empty if the study does not say."""
    cells = read_sheet(path).cells.rename(columns=str.lower) if path else pd.DataFrame()
    if not {"sample_id", "mutations"} <= set(cells):
        return pd.Series(dtype=object)
    return cells.drop_duplicates("sample_id").set_index("sample_id")["mutations"]


def _within_panels(mutations: pd.DataFrame, panels: pd.Series, notes: list[str]) -> pd.DataFrame:
    """A study seldom lists its panels' genes, so a gene counts as on a panel if any of its samples has it mutated."""
    own_panels = panels.reindex(mutations.index).fillna("whole exome").to_numpy()
    names = sorted(set(own_panels))
    if len(names) < 2:
        return mutations
    notes.append(
        f"mutation: the samples were sequenced on different panels ({some(names)}). A gene that is mutated in none of "
        "a panel's samples may not be on it, and counts as missing there."
    )
    is_on_panel = mutations.groupby(own_panels).max().loc[own_panels].to_numpy() > 0
    return mutations.where(is_on_panel)


def _one_per_patient(sheet: pd.DataFrame, layers: dict[str, pd.DataFrame], notes: list[str]) -> pd.DataFrame:
    """Each patient's sample with the most layers."""
    layer_count = sum(pd.Series(sheet.index.isin(values.index), sheet.index) for values in layers.values())
    measured = sheet.assign(layers=layer_count)[layer_count > 0]
    best_first = measured.sort_index().sort_values("layers", ascending=False, kind="stable")
    kept = sheet[sheet.index.isin(best_first.drop_duplicates("PATIENT_ID").index)]
    extra = len(measured) - len(kept)
    if extra:
        notes.append(f"{extra:,} further samples of the same patients were left out; each kept its best-measured one.")
    return kept


def _clinical_table(path: Path, *needed: str) -> pd.DataFrame:
    table = read_sheet(path).typed(["PATIENT_ID", "SAMPLE_ID", "OS_STATUS"])
    absent = [column for column in ("PATIENT_ID", *needed) if column not in table]
    if absent:
        raise UserError(f"{path.name} has no column {some(absent)}. A study needs ids and overall survival.")
    return table


def _sheet(patients_file: Path, samples_file: Path, notes: list[str]) -> pd.DataFrame:
    """The primary tumours' samples, each with its patient's columns."""
    samples = _clinical_table(samples_file, "SAMPLE_ID")
    patients = _clinical_table(patients_file, "OS_MONTHS", "OS_STATUS")
    sheet = samples.merge(patients.drop_duplicates("PATIENT_ID"), on="PATIENT_ID", suffixes=(" (sample)", ""))
    sheet = sheet.drop_duplicates("SAMPLE_ID").set_index("SAMPLE_ID").rename_axis(SAMPLE_ID)
    # TCGA's barcodes end in 01 for a primary solid tumour, and in 03 or 09 for a primary blood cancer.
    code = sheet.index.to_series().str.extract(r"^TCGA-\w\w-\w{4}-(\d\d)", expand=False)
    kind = as_text(sheet["SAMPLE_TYPE"]) if "SAMPLE_TYPE" in sheet else code
    other = kind.fillna("").str.contains("metast|recur|relaps|normal|xenograft|cell line", case=False)
    primary = code.isin(["01", "03", "09"]) | (code.isna() & ~other)
    if not primary.all():
        notes.append(f"{(~primary).sum():,} samples that are not primary tumours were left out.")
    empty = [column for column in sheet if sheet[column][primary].isna().all() and not column.startswith("OS_")]
    return sheet[primary].drop(columns=empty)
