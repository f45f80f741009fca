"""Turning a matrix as it was read into a layer: symbols, one column per gene, and the log scale."""

from typing import Literal

import numpy as np
import pandas as pd

from gnnrai.data.layer_kinds import LAYER_KINDS, LayerKind, kind_of_layer
from gnnrai.errors import UserError, some
from gnnrai.sources.ledger import Ledger
from gnnrai.sources.symbols import Ids, one_column_per_gene

Scale = Literal["logged", "unlogged", "counts"]
"""Values to use as they are, to take log2 of, or to divide by their library's size first."""
_LARGEST_LOG = 50
"""No instrument spans more than 50 doublings, so larger values have not been logged."""
_SMALLEST_LIBRARY = 10
_SAMPLED_CELLS = 10**6
_BLOCK_CELLS = 2**22
_SCALE_NOTES = {
    "logged": "values are used on the scale given, with no logarithm taken.",
    "unlogged": "values were not logged, so log2(value + 1) was taken.",
    "counts": "raw counts were divided by each sample's library size, as log2(counts per million + 1).",
}


def _kind(name: str, kind: str | None) -> LayerKind:
    return LAYER_KINDS[kind_of_layer(name, kind)]


def tidy_layer(
    name: str,
    values: pd.DataFrame,
    ledger: Ledger,
    scale: Scale | None = None,
    ids: Ids | None = None,
    kind: str | None = None,
) -> pd.DataFrame:
    """`scale`, `ids` and `kind` override what the values, the features and the name suggest."""
    usual = guess_scale(name, values, kind)
    if usual == "logged" and scale not in (None, usual) and (values.to_numpy() < 0).any():
        raise UserError(f"Layer '{name}' has negative values, so it is already logged or centred. Do not log it.")
    array, notes = _logged(values.to_numpy(), scale or usual, _kind(name, kind))
    ledger.notes += [f"{name}: {note}" for note in notes]
    layer = one_column_per_gene(name, pd.DataFrame(array, values.index, values.columns, copy=False), ledger, ids, kind)
    is_empty = np.isnan(layer.to_numpy()).all(1)
    if not is_empty.any():
        return layer
    ledger.notes.append(f"{name}: samples with no values count as lacking this layer: {some(layer.index[is_empty])}.")
    ledger.record(name, "sample", layer.index[is_empty], "left out: no values")
    return layer[~is_empty]


def guess_scale(name: str, values: pd.DataFrame, kind: str | None = None) -> Scale:
    """Counts and intensities are hardly ever negative, and too large for logarithms. Counts are whole numbers."""
    layer_kind = _kind(name, kind)
    sampled = values.to_numpy()[:, :: max(1, values.size // _SAMPLED_CELLS)]
    observed = sampled[np.isfinite(sampled) & (sampled != 0)]
    if not layer_kind.may_need_log or not observed.size:
        return "logged"
    if (observed < 0).mean() >= 0.01 or (observed > _LARGEST_LOG).mean() <= 0.005:
        return "logged"
    are_whole = observed.min() > 0 and (observed % 1 == 0).mean() > 0.5
    return "counts" if are_whole and layer_kind.may_be_counts and values.shape[1] >= _SMALLEST_LIBRARY else "unlogged"


def _logged(values: np.ndarray, scale: Scale, kind: LayerKind) -> tuple[np.ndarray, list[str]]:
    """Each sample is scaled by its own values alone, so that no sample changes another."""
    result = np.empty(values.shape, "float32")
    infinite = 0
    undetected = 0
    rows_per_block = max(16, _BLOCK_CELLS // max(1, values.shape[1]))
    for start in range(0, len(values), rows_per_block):
        rows = slice(start, start + rows_per_block)
        block = values[rows].astype("float32" if scale == "logged" else float, order="C")
        is_infinite = np.isinf(block)
        infinite += is_infinite.sum()
        block[is_infinite] = np.nan
        if scale != "logged":
            is_undetected = block <= 0 if kind.zero_is_undetected else block < 0
            undetected += is_undetected.sum()
            block[is_undetected] = np.nan
            if scale == "counts":
                millions = np.nansum(block, 1, float, keepdims=True) / 1e6
                block /= np.where(millions, millions, np.nan)
            block = np.log2(block + 1)
        result[rows] = block
    notes = [_SCALE_NOTES[scale]]
    if infinite:
        notes.append(f"{infinite:,} infinite values count as missing.")
    if undetected:
        notes.append(f"{undetected:,} values of zero or less count as not detected.")
    return result, notes
