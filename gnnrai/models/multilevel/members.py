"""The networks that a Multilevel-GNN averages: which samples each learns from, and where its structure is stored."""

import numpy as np

from gnnrai.arrays import Arrays, of_kind, under
from gnnrai.models.fit import FitInput
from gnnrai.models.folds import inner_folds
from gnnrai.models.multilevel.method import MultilevelSettings

_FEWEST_FOLDS = 3


def left_out(fit: FitInput) -> np.ndarray:
    """[member, sample]: the training samples that each member never sees, and that can therefore judge it.

    Where the trained layers' share is not learned, every member sees them all.
    """
    unseen = np.zeros((fit.spec.ensemble, len(fit.training)), bool)
    if not fit.spec.settings_as(MultilevelSettings).learns_share:
        return unseen
    most = max(_FEWEST_FOLDS, fit.spec.ensemble)
    folds = inner_folds(fit.outcome.take(fit.training), fit.donors[fit.training], fit.seed, most)
    for member in range(len(unseen) if folds else 0):
        unseen[member, fit.training] = folds[member % len(folds)]
    return unseen


def joined_structure(structures: list[Arrays]) -> Arrays:
    """The first member's arrays keep their own names, since it is the one that pages show."""
    first, *others = structures
    joined = dict(first)
    for member, structure in enumerate(others, 1):
        joined |= under(f"member {member}", structure)
    return joined


def structure_of(member: int, joined: Arrays) -> Arrays:
    """A member that has no structure of its own shares the first one's."""
    return of_kind(joined, f"member {member}") or {name: array for name, array in joined.items() if "/" not in name}
