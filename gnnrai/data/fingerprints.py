"""Hashes of samples' values, by which a run knows its own samples under other ids."""

import hashlib
from collections.abc import Mapping

import numpy as np
import pandas as pd

from gnnrai.arrays import blocks
from gnnrai.data.priors import locate
from gnnrai.names import SAMPLE_ID

_LEAST_DIFFERENT = 8
"""Two people can share a few values, or a whole profile of copy numbers."""
_HEX_DIGITS = 16


def fingerprints(layers: Mapping[str, pd.DataFrame], features: Mapping[str, list[str]]) -> pd.DataFrame:
    """One row per sample and layer, for the layers that have all of their `features`."""
    rows = []
    for layer, names in features.items():
        if layer not in layers:
            continue
        table = layers[layer]
        places = locate(names, table.columns)
        if (places < 0).any():
            continue
        all_values = table.to_numpy("float32")
        for block in blocks(*all_values.shape):
            # NaN has many bit patterns, and infinity has one.
            values = np.nan_to_num(all_values[block].take(places, axis=1), nan=np.inf)
            ordered = np.sort(values, axis=1)
            different = 1 + (ordered[:, 1:] != ordered[:, :-1]).sum(1)
            for row in np.flatnonzero(different >= _LEAST_DIFFERENT):
                digest = hashlib.sha256(values[row].tobytes()).hexdigest()
                rows.append((table.index[block.start + row], layer, digest[:_HEX_DIGITS]))
    return pd.DataFrame(rows, columns=[SAMPLE_ID, "layer", "fingerprint"], dtype=object)
