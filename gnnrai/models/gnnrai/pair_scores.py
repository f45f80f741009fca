"""Scores for pairs of biodomains that owe nothing to the biodomains' sizes, or to the genes that they share."""

import math

import numpy as np

_PENALTY = 1
_FLOOR = 0.1
"""This share of the median size is added to each, so that a pair near zero does not drag two levels down."""


def unexplained(values: np.ndarray, lookalikes: np.ndarray) -> np.ndarray:
    """What a regression on each pair's lookalikes [pair, sample, term] leaves of values [sample, pair]."""
    left = np.empty(values.shape)
    for pair, terms in enumerate(lookalikes):
        design = np.column_stack([np.ones(len(terms)), terms])
        slopes = np.linalg.lstsq(design, values[:, pair], rcond=1e-8)[0]
        left[:, pair] = values[:, pair] - design @ slopes
    return left


def beyond_usual(sizes: np.ndarray) -> np.ndarray:
    """Each pair's size, in the order of `np.triu_indices`, over what its two biodomains' pairs in general suggest.

        log size_ab = overall + level_a + level_b + log score_ab

    Whatever raises all pairs of one biodomain, such as having few genes, goes into its level. The levels are fitted
    with a slight ridge penalty, which leaves the pairs their order when there are too few to tell levels from.
    """
    if not sizes.any():
        return sizes
    count = math.ceil(math.sqrt(2 * len(sizes)))
    first, second = np.triu_indices(count, 1)
    in_pair = np.eye(count)[first] + np.eye(count)[second]
    logs = np.log(sizes + _FLOOR * np.median(sizes[sizes > 0]))
    centred = logs - logs.mean()
    levels = np.linalg.solve(in_pair.T @ in_pair + _PENALTY * np.eye(count), in_pair.T @ centred)
    return np.exp(centred - in_pair @ levels) * (sizes > 0)
