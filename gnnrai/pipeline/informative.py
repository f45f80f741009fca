"""In which samples a gene is informative: the GNNRAI paper's per-sample view, behind its table 2.

The paper compares the sizes of real and permuted models' attributions. But their scale says how sure a model is, not
how right: a small cohort's permuted models are as sure as the real one, so nothing passes, and a large one's are so
unsure that noise passes. So here a size is weighted by how far the held-out outcomes bear it out.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from gnnrai.arrays import Arrays, of_kind, under
from gnnrai.stats.false_discoveries import MAGNITUDES, informative_threshold

_SIZES = "weighted_sizes"
_HISTOGRAM = "weighted_histogram"


class Sizes(NamedTuple):
    """One model's weighted sizes. `histogram` counts them all over `MAGNITUDES`.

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


def weighted_sizes(
    attributions: Arrays,
    is_measured: Arrays,
    is_correct: np.ndarray,
    gene_statistics: Arrays,
    statistics_of: Callable[[np.ndarray], np.ndarray],
) -> Sizes:
    """From each layer's held-out attributions [contrast, feature, sample], whose sum is the model's score.

        size = |attribution| / the score's spread * max(0, the score's statistic) * max(0, the gene's statistic)

    A statistic is a scaled correlation with the held-out outcome, which `statistics_of` gives for any such array.
    """
    is_scored = np.any(list(is_measured.values()), axis=0)
    scores = np.sum([values.sum(1) for values in attributions.values()], axis=0, dtype=float)
    spread = scores[:, is_scored].std(1).max()
    (statistic,) = statistics_of(np.where(is_scored, scores, np.nan)[:, None])
    scale = max(0, statistic) / spread if spread else 0
    result = Sizes({}, np.zeros(len(MAGNITUDES) - 1, int))
    for layer, values in attributions.items():
        sizes = np.abs(values).max(0) * scale * gene_statistics[layer].clip(0)[:, None]
        result.histogram[:] += np.histogram(sizes[sizes > 0], MAGNITUDES)[0]
        result.by_layer[layer] = np.where(is_correct & is_measured[layer], sizes, np.nan).astype("float32")
    return result


def calls(
    real: Sizes, null: list[Sizes], features: Mapping[str, list[str]], significant: pd.MultiIndex
) -> pd.DataFrame:
    """By layer and gene, a column per sample: 1 where it is informative, 0 where not, and NaN where it cannot be.

    Only a `significant` gene can be informative. A good model's noise genes would otherwise pass on its strength.
    """
    threshold = informative_threshold(real.histogram, np.array([sizes.histogram for sizes in null]))
    by_layer = {layer: pd.DataFrame(real.by_layer[layer], names) for layer, names in features.items()}
    sizes = pd.concat(by_layer, names=["layer", "gene"])
    passes = (sizes >= threshold) & sizes.index.isin(significant)[:, None]
    return passes.astype("float32").where(sizes.notna())


def sample_counts(by_model: list[pd.DataFrame], overall: pd.DataFrame) -> pd.DataFrame:
    """From each model's `calls`: per gene, the `samples` in which it is informative in any model and layer.

    They are counted among those that the overall model predicts correctly, whose number is `correct_samples`.
    """
    is_correct = overall.notna().any()
    in_each = [table[table.sum(axis=1) > 0].loc[:, is_correct] == 1 for table in by_model]
    counts = pd.concat(in_each).groupby("gene").any().sum(axis=1).astype(int)
    return counts[counts > 0].rename("samples").reset_index().assign(correct_samples=is_correct.sum())
