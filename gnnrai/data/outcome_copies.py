"""Features that are the outcome under another name, such as a diagnosis code in a table of metabolites."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import scipy

from gnnrai.data.columns import is_number
from gnnrai.data.design import Design
from gnnrai.errors import some

_AGREEMENT = 0.95
"""A copy may have a few errors: this share of each group's samples must have the group's one value."""
_RANK_CORRELATION = 0.995
_FEWEST_NUMBERS = 10
_CHANCE = 0.01
_TIED_SHARE = 0.5
_SAMPLES = 2000


def find(layers: Mapping[str, pd.DataFrame], samples: pd.DataFrame, design: Design) -> dict[str, list[str]]:
    """By layer, the features that give the outcome away more exactly than a measurement or chance could.

    A strong marker is none of these: it varies within each class, or is missing in one.
    """
    chosen = samples.sample(min(len(samples), _SAMPLES), random_state=0)
    copies = {}
    for name, layer in layers.items():
        sheet = chosen[chosen.index.isin(layer.index)]
        values = layer.loc[sheet.index]
        is_copy = np.zeros(values.shape[1], bool)
        for column in design.task.columns:
            known = sheet[column].notna().to_numpy()
            outcome = sheet.loc[known, column]
            if is_number(outcome) and outcome.nunique() >= _FEWEST_NUMBERS:
                is_copy |= _has_the_order_of(outcome, values[known])
            elif outcome.nunique() > 1:
                is_copy |= _codes(pd.factorize(outcome)[0], values[known].to_numpy())
        if is_copy.any():
            copies[name] = list(values.columns[is_copy])
    return copies


def describe(copies: Mapping[str, list[str]]) -> str:
    names = some(name for of_layer in copies.values() for name in of_layer)
    return f"These features copy the outcome, so they are left out of every model and test: {names}."


def _has_the_order_of(numbers: pd.Series, values: pd.DataFrame) -> np.ndarray:
    """The same number in other units, or logged. Only features that correlate well are ranked."""
    found = np.zeros(values.shape[1], bool)
    centred = (values - values.mean()).fillna(0).to_numpy()
    ranks = numbers.rank().to_numpy()
    ranks = ranks - ranks.mean()
    with np.errstate(invalid="ignore"):
        correlations = ranks @ centred / (np.linalg.norm(ranks) * np.linalg.norm(centred, axis=0))
    for place in np.flatnonzero(np.abs(correlations) > 0.3):
        feature = values.iloc[:, place]
        if feature.count() >= max(_FEWEST_NUMBERS, len(feature) / 2):
            found[place] = abs(feature.corr(numbers, "spearman")) >= _RANK_CORRELATION
    return found


def _codes(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Features with one value throughout some group, which the other groups never have.

    In a layer of counts, or of mutations, a real marker can be zero throughout a group. There, every group must have
    one value.
    """
    sizes = np.bincount(groups)
    is_constant = []
    is_exclusive = []
    for group, size in enumerate(sizes):
        usual, share = _commonest(values[groups == group])
        could_be_chance = scipy.special.comb(len(groups), size) * _CHANCE < values.shape[1]
        others_with_it = (values[groups != group] == usual).mean(0)
        is_constant.append(share >= _AGREEMENT)
        is_exclusive.append(is_constant[-1] & (others_with_it <= 1 - _AGREEMENT) & (not could_be_chance))
    marks_a_group = np.any(is_exclusive, axis=0) & (np.isnan(values).mean(0) < 1 - _AGREEMENT)
    ties_are_usual = (_commonest(values)[1] >= _TIED_SHARE * sizes.min() / len(groups)).mean() > 0.1
    return marks_a_group & np.all(is_constant, axis=0) if ties_are_usual else marks_a_group


def _commonest(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's median sample's value, or its least if more samples have that, and the share that have it."""
    ordered = np.sort(values, axis=0)
    candidates = ordered[[0, len(ordered) // 2]]
    shares = np.array([(values == candidate).mean(0) for candidate in candidates])
    return np.take_along_axis(candidates, shares.argmax(0)[None], 0)[0], shares.max(0)
