"""Finding technical replicates and duplicates by their values, whatever the sample sheet calls them.

Two samples' distance is d = 1 - r, for the correlation r of their standardised values. Over many features, unrelated
samples are all about equally far apart. A sample's k nearest neighbours are its replicates if the farthest of them is
much nearer than the next sample: d[k] < 0.6 d[k + 1], and by more than chance allows. Among strangers,
k log(d[k + 1] / d[k]) is about exponential, with a mean that the layer's median gives. That mean is large where the
features vary in few independent ways.
"""

import numpy as np
import pandas as pd
import scipy

from gnnrai.arrays import blocks
from gnnrai.data.cohort import Cohort
from gnnrai.data.design import Design
from gnnrai.data.layer_kinds import LAYER_KINDS
from gnnrai.errors import counted, some

DONOR_COLUMN = "near-identical to"
_DISTANCE_RATIO = 0.6
_CHANCE = 0.001
_FEATURES = 1000
_FEWEST_FEATURES = 25
"""With fewer, strangers are close by chance, and only exact copies are found."""
_FEWEST_VALUES = 8
"""Strangers can share a whole profile of mutations or copy numbers."""
_LARGEST_GROUP = 12
_FEWEST_GROUPS = 6
"""A cluster that holds more than a sixth of the samples is a kind of sample, not one sample."""
_SAME = 1e-5
_MAX_Z = 3
_SAMPLES_FOR_VARIANCE = 500
_BLOCK_CELLS = 2**24
_MOST_COMPARED_IN_FULL = 10_000
_SKETCH_DIMENSIONS = 128
_CANDIDATES = 32


def near_identical(cohort: Cohort, samples: pd.DataFrame, design: Design) -> list[list[str]]:
    """The groups of samples that are near-identical in some layer, and that the design takes for different donors."""
    donors = design.donors(samples)
    links = [np.empty((0, 2), int)]
    for name, values in cohort.layers.items():
        measured = values[values.index.isin(samples.index)]
        places = samples.index.get_indexer(measured.index)
        only_copies = LAYER_KINDS[cohort.kind_of(name)].strangers_can_match
        links.append(donors[places[_close_pairs(measured, only_copies)]])
    first, second = np.concatenate(links).T
    count = donors.max(initial=0) + 1
    graph = scipy.sparse.coo_array((np.ones(len(first)), (first, second)), shape=(count, count))
    _, group_of_donor = scipy.sparse.csgraph.connected_components(graph, directed=False)
    groups = group_of_donor[donors]
    groups = _completed(groups, donors, samples)
    joins_donors = pd.Series(donors).groupby(groups).transform("nunique").to_numpy() > 1
    return [list(ids) for _, ids in samples.index[joins_donors].to_series().groupby(groups[joins_donors])]


def _completed(groups: np.ndarray, donors: np.ndarray, samples: pd.DataFrame) -> np.ndarray:
    """Noisy replicates are found only in part. A text column that agrees with all that were found names the rest."""
    if donors.max(initial=0) - groups.max(initial=0) < _FEWEST_GROUPS:
        return groups
    text = samples.select_dtypes(exclude="number").dropna(axis=1)
    agrees = (text.groupby(groups).nunique() == 1).all()
    levels = text.loc[:, agrees].nunique()
    levels = levels[levels >= max(_FEWEST_GROUPS, len(samples) / _LARGEST_GROUP)]
    return pd.factorize(text[levels.idxmax()])[0] if len(levels) else groups


def as_one_donor(samples: pd.DataFrame, design: Design, groups: list[list[str]]) -> tuple[pd.DataFrame, Design]:
    """The sheet and the design in which each group's samples have the donor of its first."""
    if not groups:
        return samples, design
    donors = (samples[design.group] if design.group else samples.index.to_series()).copy()
    for ids in groups:
        donors[ids] = donors[ids[0]]
    return samples.assign(**{DONOR_COLUMN: donors}), design.model_copy(update={"group": DONOR_COLUMN})


def describe(samples: pd.DataFrame, design: Design, groups: list[list[str]], named: bool = True) -> str:
    """What was found and what follows. Unless `named`, it holds no sample's id."""
    count = sum(map(len, groups))
    examples = f" ({some(map(' = '.join, groups), 2)})" if named else ""
    sentence = (
        f"{count:,} samples come in {counted(len(groups), 'group')} of near-identical values, as technical replicates "
        f"and duplicates do{examples}. Each group counts as one donor, and stays in one fold."
    )
    if not design.label:
        return sentence
    outcomes = design.task.groups(samples)
    mixed = sum(outcomes[ids].nunique() > 1 for ids in groups)
    if mixed:
        sentence += f" In {mixed:,} of the groups the outcome differs: unless those are paired, look for a mix-up."
    return sentence


def _close_pairs(values: pd.DataFrame, only_copies: bool) -> np.ndarray:
    """[pair, 2]: the rows that are each among the other's replicates."""
    profiles, rows = _profiles(values)
    if len(rows) < _FEWEST_GROUPS:
        return np.empty((0, 2), int)
    search = _nearest if len(rows) <= _MOST_COMPARED_IN_FULL else _nearest_by_sketch
    neighbours, distances = search(profiles, min(_LARGEST_GROUP, len(rows) - 1))
    is_replicate = distances[:, :-1] < _SAME
    if profiles.shape[1] >= _FEWEST_FEATURES and not only_copies:
        is_replicate |= _is_before_a_gap(distances)
    sample, place = np.nonzero(is_replicate)
    pairs = np.sort(np.column_stack([sample, neighbours[sample, place]]), axis=1)
    unique, times_named = np.unique(pairs, axis=0, return_counts=True)
    return rows[unique[times_named == 2]]


def _is_before_a_gap(distances: np.ndarray) -> np.ndarray:
    samples, neighbours = distances.shape
    rank = np.arange(1, neighbours)
    gaps = np.diff(np.log(distances.clip(_SAME)), axis=1)
    usual = np.median(rank * gaps) / np.log(2)
    is_wide = (gaps > -np.log(_DISTANCE_RATIO)) & (rank * gaps > usual * np.log(samples / _CHANCE))
    is_wide &= rank < max(2, samples // _FEWEST_GROUPS)
    return np.logical_or.accumulate(is_wide[:, ::-1], axis=1)[:, ::-1]


def _profiles(values: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Vectors [sample, feature] whose products are correlations, and the rows that are varied enough to have one."""
    stride = max(1, len(values) // _SAMPLES_FOR_VARIANCE)
    some_samples = values.iloc[::stride]
    variance = some_samples.var() * some_samples.notna().mean() ** 4  # Features with many gaps say little.
    chosen = values[variance[variance > 0].nlargest(_FEATURES).index]
    different = (np.diff(np.sort(chosen.to_numpy(), axis=1), axis=1) > 0).sum(1) + 1
    rows = np.flatnonzero(different >= _FEWEST_VALUES)
    z = ((chosen - chosen.mean()) / chosen.std()).to_numpy("float32")[rows].clip(-_MAX_Z, _MAX_Z)
    centred = np.nan_to_num(z - np.nanmean(z, axis=1, keepdims=True), copy=False)
    return centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-12), rows


def _nearest_by_sketch(profiles: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """As `_nearest`, among candidates that a random projection finds. Their distances are exact.

    A projection blurs a correlation r by (1 - r²) / sqrt(dimensions), so it keeps the near neighbours that matter.
    """
    samples, features = profiles.shape
    if features <= _SKETCH_DIMENSIONS:
        return _nearest(profiles, count)
    directions = np.linalg.qr(np.random.default_rng(0).normal(size=(features, _SKETCH_DIMENSIONS)))[0]
    sketches = profiles @ directions.astype("float32")
    sketches /= np.linalg.norm(sketches, axis=1, keepdims=True).clip(1e-12)
    candidates, distances = _nearest(sketches, _CANDIDATES)
    for rows in blocks(samples, _CANDIDATES * features):
        distances[rows] = 1 - (profiles[candidates[rows]] @ profiles[rows, :, None])[:, :, 0]
    order = distances.argsort(1)[:, :count]
    return np.take_along_axis(candidates, order, 1), np.take_along_axis(distances, order, 1)


def _nearest(profiles: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's nearest others and their distances, both [sample, count], nearest first."""
    neighbours = []
    distances = []
    step = max(1, _BLOCK_CELLS // len(profiles))
    for start in range(0, len(profiles), step):
        block = profiles[start : start + step] @ profiles.T
        np.subtract(1, block, out=block)
        np.fill_diagonal(block[:, start:], np.inf)
        nearest = np.argpartition(block, count - 1, axis=1)[:, :count]
        order = np.take_along_axis(block, nearest, 1).argsort(1)
        neighbours.append(np.take_along_axis(nearest, order, 1))
        distances.append(np.take_along_axis(block, neighbours[-1], 1))
    return np.vstack(neighbours), np.vstack(distances)
