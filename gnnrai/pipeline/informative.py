"""In which samples a gene is informative: the GNNRAI paper's per-sample view, behind its table 2.

The paper compares the sizes of real and permuted models' attributions. But their scale says how sure a model is, not
how right: a small cohort's permuted models are as sure as the real one, so nothing passes, and a large one's are so
unsure that noise passes. So here a size is relative to its own model's, and the genes' test controls the errors.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from gnnrai.arrays import Arrays, of_kind, under
from gnnrai.stats.false_discoveries import SIGNIFICANT

_BIN_EDGES = np.concatenate([[0], np.logspace(-1, 5, 601), [np.inf]])
_SIZES = "relative_sizes"
_HISTOGRAM = "relative_histogram"


class Sizes(NamedTuple):
    """One model's relative sizes. `histogram` counts them all over `_BIN_EDGES`.

    `by_layer` holds [feature, sample], which is NaN in a sample that was mispredicted, or lacks the layer.
    """

    by_layer: Arrays
    histogram: np.ndarray

    def packed(self) -> Arrays:
        return under(_SIZES, self.by_layer) | {_HISTOGRAM: self.histogram}

    @classmethod
    def unpacked(cls, arrays: Arrays) -> "Sizes | None":
        """None for a permutation that recorded none."""
        return cls(of_kind(arrays, _SIZES), arrays[_HISTOGRAM]) if _HISTOGRAM in arrays else None


def relative_sizes(attributions: Arrays, is_measured: Arrays, is_correct: np.ndarray, folds: np.ndarray) -> Sizes:
    """Each layer's held-out attributions [contrast, feature, sample], in size, over the median size in their fold."""
    sizes = {layer: np.abs(values).max(0) for layer, values in attributions.items()}
    medians = np.ones(len(folds))
    for fold in np.unique(folds):
        of_fold = np.vstack([values[:, folds == fold] for values in sizes.values()])
        if of_fold.any():
            medians[folds == fold] = np.median(of_fold[of_fold > 0])
    result = Sizes({}, np.zeros(len(_BIN_EDGES) - 1, int))
    for layer, values in sizes.items():
        relative = values / medians
        result.histogram[:] += np.histogram(relative[relative > 0], _BIN_EDGES)[0]
        result.by_layer[layer] = np.where(is_correct & is_measured[layer], relative, np.nan).astype("float32")
    return result


def _threshold(null: list[Sizes]) -> float:
    """The lowest bin edge that no more than the share `SIGNIFICANT` of the permuted models' sizes reach."""
    counts = np.sum([sizes.histogram for sizes in null], axis=0)
    last_usual_bin = np.searchsorted(counts.cumsum(), (1 - SIGNIFICANT) * counts.sum())
    return float(_BIN_EDGES[last_usual_bin + 1])


def calls(
    real: Sizes, null: list[Sizes], features: Mapping[str, list[str]], significant: pd.MultiIndex
) -> pd.DataFrame:
    """By layer and gene, a column per sample: 1 where it is informative, 0 where not, and NaN where it cannot be.

    Only a `significant` gene can be informative. Any other passes in about one sample of twenty, by chance.
    """
    by_layer = {layer: pd.DataFrame(real.by_layer[layer], names) for layer, names in features.items()}
    sizes = pd.concat(by_layer, names=["layer", "gene"])
    passes = (sizes >= _threshold(null)) & sizes.index.isin(significant)[:, None]
    return passes.astype("float32").where(sizes.notna())


def sample_counts(by_model: list[pd.DataFrame], overall: pd.DataFrame) -> pd.DataFrame:
    """From each model's `calls`: per gene, the `samples` in which it is informative in any model and layer.

    They are counted among those that the overall model predicts correctly, whose number is `correct_samples`.
    """
    is_correct = overall.notna().any()
    in_each = [table[table.sum(axis=1) > 0].loc[:, is_correct] == 1 for table in by_model]
    counts = pd.concat(in_each).groupby("gene").any().sum(axis=1).astype(int)
    return counts[counts > 0].rename("samples").reset_index().assign(correct_samples=is_correct.sum())
