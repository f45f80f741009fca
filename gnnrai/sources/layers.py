"""Turning a matrix as it was read into a layer: symbols, one column per gene, and the log scale."""

import numpy as np
import pandas as pd

from gnnrai.data.genes import Species
from gnnrai.data.layer_kinds import LAYER_KINDS, kind_of_layer
from gnnrai.data.scales import Scale, ScaleVerdict, Zeros
from gnnrai.errors import some
from gnnrai.sources.ledger import Ledger
from gnnrai.sources.scale_verdicts import judge
from gnnrai.sources.symbols import Ids, one_column_per_gene

_BLOCK_CELLS = 2**22


def tidy_layer(
    name: str,
    values: pd.DataFrame,
    ledger: Ledger,
    scale: Scale | None = None,
    ids: Ids | None = None,
    kind: str | None = None,
    zeros: Zeros | None = None,
    species: Species | None = None,
) -> pd.DataFrame:
    """`scale`, `zeros`, `ids` and `species` overrule what the values and the features suggest."""
    verdict = judge(values.to_numpy(), LAYER_KINDS[kind_of_layer(name, kind)], scale, zeros)
    array, notes = transformed(values.to_numpy(), verdict)
    if not kind and name not in LAYER_KINDS:
        notes.append(f"what it measures was not stated, so its kind is 'other'. You can state it (--kind {name}=KIND).")
    ledger.scales[name] = verdict
    ledger.notes += [f"{name}: {note}" for note in notes]
    logged = pd.DataFrame(array, values.index, values.columns, copy=False)
    layer = one_column_per_gene(name, logged, ledger, ids, kind, species=species)
    is_empty = np.isnan(layer.to_numpy()).all(1)
    if not is_empty.any():
        return layer
    ledger.notes.append(f"{name}: samples with no values count as lacking this layer: {some(layer.index[is_empty])}.")
    ledger.record(name, "sample", layer.index[is_empty], "left out: no values")
    return layer[~is_empty]


def transformed(values: np.ndarray, verdict: ScaleVerdict) -> tuple[np.ndarray, list[str]]:
    """The values on the log scale, and notes on that. No sample's values change another's."""
    takes_log = verdict.scale != "logged"
    result = np.empty(values.shape, "float32")
    infinite = 0
    undetected = 0
    negative = 0
    rows_per_block = max(16, _BLOCK_CELLS // max(1, values.shape[1]))
    for start in range(0, len(values), rows_per_block):
        rows = slice(start, start + rows_per_block)
        block = values[rows].astype(float if takes_log else "float32", order="C")
        is_infinite = np.isinf(block)
        infinite += is_infinite.sum()
        block[is_infinite] = np.nan
        if takes_log:
            negative += (block < 0).sum()
            block = block.clip(0)
        if verdict.zeros == "undetected":
            undetected += (block == 0).sum()
            block[block == 0] = np.nan
        if verdict.scale == "counts":
            millions = np.nansum(block, 1, float, keepdims=True) / 1e6
            block /= np.where(millions, millions, np.nan)
        result[rows] = np.log2(block + 1) if takes_log else block
    notes = [f"the values were {verdict.transform}, since {verdict.reason}."]
    if infinite:
        notes.append(f"{infinite:,} infinite values count as missing.")
    if negative:
        notes.append(f"{negative:,} negative values ({negative / values.size:.1%} of all) were raised to zero first.")
    if undetected:
        notes.append(f"{undetected:,} zeros count as not detected.")
    return result, notes
