"""Joining matrices to a sample sheet by id, never by position."""

import re
from itertools import combinations

import pandas as pd

from gnnrai.errors import UserError, some
from gnnrai.readers.matrix import Matrix
from gnnrai.readers.sample_ids import loose_id
from gnnrai.sources.ledger import Ledger

_TCGA_TISSUE = re.compile(r"TCGA.\w\w.\w{4}.(\d\d)", re.IGNORECASE)
_TCGA_VIAL = re.compile(r"^(tcga\.\w\w\.\w{4}\.\d\d)([a-z])")
"""In a loose id, the letter that a barcode may add to the tissue."""
_MOST_ID_PARTS = 30
_PRIMARY_TUMOUR = ("01", "03", "09")


def match(names: pd.Index, ids: pd.Index) -> pd.Series:
    """Each name's id: the same, the same apart from spelling or, if most names have no such id, one inside it."""
    by_loose_id = pd.Series(ids, ids.map(loose_id))
    is_ambiguous = by_loose_id.index.duplicated(keep=False)
    is_taken = by_loose_id.isin(names)
    free = by_loose_id[~is_ambiguous & ~is_taken].to_dict()
    found = pd.Series([name if name in ids else free.get(loose_id(name)) for name in names], names, object)
    if found.count() >= min(len(names), len(ids)) / 2:
        return found
    distinctive = {loose: sample for loose, sample in free.items() if _is_distinctive(loose)}
    inside = pd.Series([_inside(name, distinctive) for name in names], names, object)
    return found.fillna(inside)


def _is_distinctive(loose: str) -> bool:
    """Whether it has a letter and a digit. A bare number inside a name is as likely a date or a run's number."""
    return bool(re.search("[a-z]", loose) and re.search(r"\d", loose))


def _inside(name: str, by_loose_id: dict[str, str]) -> str | None:
    """The id that is a run of the name's parts, if there is just one that lies within no other."""
    parts = _TCGA_VIAL.sub(r"\1.\2", loose_id(name)).split(".")[:_MOST_ID_PARTS]
    runs = {".".join(parts[start:end]) for start, end in combinations(range(len(parts) + 1), 2)}
    found = [run for run in runs if run in by_loose_id]
    longest = [run for run in found if not any(run != other and run in other for other in found)]
    return by_loose_id[longest[0]] if len(longest) == 1 else None


def joined(layer: str, matrix: Matrix, ids: pd.Index, ledger: Ledger) -> pd.Series:
    """The sheet's id of each of the matrix's samples that has one, in the sheet's order."""
    file_name = matrix.file_name
    names = matrix.values.index
    found = match(names, ids).dropna()
    if found.empty:
        raise UserError(
            f"{file_name} shares no sample id with the sample sheet. It has {some(names, 3)} on one side and "
            f"{some(matrix.values.columns, 3)} on the other; the sheet has {some(ids, 3)}. Use the same ids in both."
        )
    unmatched = names.difference(found.index, sort=False)

    is_spare = _spare_tumour_samples(found)
    spare = found.index[is_spare]
    found = found[~is_spare]
    if len(spare):
        ledger.notes.append(
            f"{file_name}: one primary tumour stands for each row of the sheet. Left out: {some(spare)}."
        )
        ledger.record(layer, "sample", spare, "left out: another sample of the patient")
    _require_one_sample_per_id(file_name, found)
    if len(unmatched):
        ledger.notes.append(f"{file_name}: not in the sample sheet, so left out: {some(unmatched)}.")
        ledger.record(layer, "sample", unmatched, "left out: not in the sample sheet")
    respelled = found[found != found.index]
    if len(respelled):
        example = f"{respelled.index[0]} is {respelled.iloc[0]}"
        ledger.notes.append(
            f"{file_name}: {len(respelled):,} sample ids matched the sheet in another spelling: {example}."
        )
        ledger.record(layer, "sample", respelled.index, "matched in another spelling", list(respelled))
    return found.iloc[ids.get_indexer(found).argsort()]


def _spare_tumour_samples(found: pd.Series) -> pd.Series:
    """Which TCGA barcodes to leave out: a patient's tissues that are no primary tumour, and all vials but the first.

    `found` gives the sheet's id, which may name a patient or a tissue, for each sample's name.
    """
    tissues = found.index.to_series().str.extract(_TCGA_TISSUE, expand=False)
    is_barcode = tissues.notna()
    matches_patient = is_barcode & ~found.str.match(_TCGA_TISSUE)
    is_other_tissue = (matches_patient & ~tissues.isin(_PRIMARY_TUMOUR)).astype(bool)
    is_repeat = found[~is_other_tissue].sort_index().duplicated()
    return is_other_tissue | (is_barcode & is_repeat.reindex(found.index, fill_value=False))


def _require_one_sample_per_id(file_name: str, found: pd.Series) -> None:
    shared = found[found.duplicated(keep=False)].sort_values()
    if len(shared):
        sheet_id = shared.iloc[0]
        raise UserError(
            f"{file_name}: {some(shared.index[shared == sheet_id])} all match {sheet_id} in the sample sheet. "
            "Give each sample its own row there, and put the patient in another column."
        )
