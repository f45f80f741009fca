"""Where a large cohort lets a model do less work. No choice here looks at a value or an outcome."""

import numpy as np

MANY_SAMPLES = 5000
"""Beyond this many, neither a seed nor the way that inner folds fall changes a model much."""
_MOST_EXPLANATIONS = 2000
"""In one fold, for all contrasts together. A gene's mean attribution is then known to about 2%."""


def at_most(count: int, marked: np.ndarray) -> np.ndarray:
    """A random choice among the marked samples, which is always the same. All of them if there are no more."""
    places = np.flatnonzero(marked)
    if len(places) <= count:
        return marked
    chosen = np.zeros(len(marked), bool)
    chosen[np.random.default_rng(0).choice(places, count, replace=False)] = True
    return chosen


def most_explained(contrasts: int) -> int:
    """How many of a fold's held-out samples get attributions."""
    return _MOST_EXPLANATIONS // contrasts


def explained_samples(held_out: np.ndarray, contrasts: int) -> np.ndarray:
    """They are the same for every gene set and every member of an ensemble."""
    return at_most(most_explained(contrasts), held_out)
