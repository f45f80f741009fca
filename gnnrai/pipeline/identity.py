"""Which of a cohort's samples are a run's own, or come from its donors.

The same values settle it under any id, also where they were rounded or normalised again. A shared id does not, since
many studies number their samples alike. Such a namesake is taken for the run's sample unless its values show that it is
somebody else.
"""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from gnnrai.analysis.run import Run
from gnnrai.data.columns import as_text
from gnnrai.data.layer_kinds import LAYER_KINDS
from gnnrai.data.priors import locate
from gnnrai.errors import UserError
from gnnrai.pipeline.matching import Matched

_FEWEST_FEATURES = 5
_MOST_FEATURES = 2000
_ENOUGH_TO_CENTRE = 10
_ALIKE = 0.7
"""The correlation of two profiles, each against its cohort's mean, that a sample measured twice reaches."""
_NEAREST_SHARE = 0.05
_FEWEST_FOR_A_COPY = 20
_COPY = 0.9
_COPY_MARGIN = 4
"""A copy's correlation with its original is that high, and this many times nearer to 1 than with any other sample."""
_CERTAIN_COPY = 0.999
_SAMPLES_AT_ONCE = 1000
_SAME_SCORE = 0.3
"""In standard deviations of the held-out scores. Strangers differ by about 1."""

ScoreChanges = Callable[[pd.Index], np.ndarray]
"""[sample, contrast]: how far samples with these ids lie from the run's stored scores, in standard deviations."""


class Identities:
    """`in_run` gives, by the cohort's id, the run's id of the same sample. `strangers` share only an id with one."""

    def __init__(self, run: Run, matched: Matched, donor_column: str | None, score_changes: ScoreChanges) -> None:
        self.run = run
        self.ids = matched.samples.index
        self.donors = as_text(matched.samples[donor_column]) if donor_column in matched.samples else None
        resemblance = _resemblances(run, matched.layers)
        copies = matched.ids_in_run
        if resemblance is not None:
            copies = pd.concat([copies, resemblance["copy_of"].dropna()])
        namesakes = self.ids.intersection(run.samples.index).difference(copies.index)
        if resemblance is not None:
            self.strangers = _strangers(resemblance, namesakes)
        elif len(namesakes) and matched.layers and not _scores_agree(score_changes(namesakes)):
            self.strangers = namesakes
        else:
            self.strangers = namesakes[:0]
        self.in_run = pd.concat([copies, namesakes.difference(self.strangers).to_series()])

    def is_among(self, part: pd.DataFrame) -> np.ndarray:
        """Which samples, or their donors, are in a part of the run's sheet."""
        found = self.ids.isin(self.in_run.index[self.in_run.isin(part.index)])
        if self.donors is None:
            return found
        known = list(self.donors[found].dropna())
        run_donor_column = self.run.manifest.design.group
        if run_donor_column:
            known += list(as_text(part[run_donor_column]))
        return found | self.donors.isin(known).to_numpy()


def _strangers(resemblance: pd.DataFrame, namesakes: pd.Index) -> pd.Index:
    """A namesake that cannot be compared is a stranger only if all the others are."""
    compared = resemblance[resemblance.index.isin(namesakes)].dropna(subset="correlation")
    best = compared.groupby(level=0).agg({"correlation": "max", "nearer": "min"})
    is_same = (best["correlation"] >= _ALIKE) & (best["nearer"] == 0)
    # On another platform a profile is faint, but the ids as a whole still show whether they name the same people.
    is_near = best["nearer"] < _NEAREST_SHARE
    if best.empty or is_near.sum() >= max(3, len(is_near) / 2):
        return namesakes[:0]
    some_are_real = is_same.any() or (resemblance["copy_of"] == resemblance.index).any()
    return best.index[~is_same] if some_are_real else namesakes


def _resemblances(run: Run, layers: Mapping[str, pd.DataFrame]) -> pd.DataFrame | None:
    """`_resemblance` in every layer, on the run's scale and on the cohort's own. None if nothing can be compared."""
    try:
        cohort = run.cohort()
    except UserError:  # A checkpoint holds no measurements.
        return None
    parts = []
    for name in layers.keys() & cohort.layers.keys():
        trained = cohort.layers[name]
        trained = trained[trained.index.isin(run.samples.index)]
        places = locate(list(trained.columns), layers[name].columns)
        shared = np.flatnonzero((places >= 0) & (trained.std() > 0))
        shared = shared[:: 1 + len(shared) // _MOST_FEATURES]
        if len(shared) < _FEWEST_FEATURES:
            continue
        trained = trained.iloc[:, shared]
        new = layers[name].iloc[:, places[shared]].set_axis(trained.columns, axis=1)
        originals = _profiles(trained, trained)
        shows_copies = len(shared) >= _FEWEST_FOR_A_COPY and not LAYER_KINDS[cohort.kind_of(name)].strangers_can_match
        for scale in [trained, new] if len(new) >= _ENOUGH_TO_CENTRE else [trained]:
            profiles = _profiles(new, scale)
            for start in range(0, len(new), _SAMPLES_AT_ONCE):
                parts.append(_resemblance(profiles.iloc[start : start + _SAMPLES_AT_ONCE], originals, shows_copies))
    return pd.concat(parts) if parts else None


def _resemblance(new: pd.DataFrame, trained: pd.DataFrame, shows_copies: bool) -> pd.DataFrame:
    """For each new profile: the run's sample that it is a `copy_of`, its `correlation` with the run's sample of the
    same id, and the share of the run's samples that are `nearer` than that. Each is missing where there is none.
    """
    correlations = new.to_numpy() @ trained.to_numpy().T
    second, first = np.sort(correlations, axis=1)[:, -2:].T
    stands_out = (first >= _COPY) & (_COPY_MARGIN * (1 - first) < 1 - second)
    is_copy = shows_copies & (stands_out | (first >= _CERTAIN_COPY))
    places = trained.index.get_indexer(new.index)
    own = np.where(places >= 0, correlations[np.arange(len(new)), places], np.nan)
    columns = {
        "copy_of": np.where(is_copy, trained.index.to_numpy(object)[correlations.argmax(1)], np.array(None)),
        "correlation": own,
        "nearer": (correlations > own[:, None] + 1e-6).mean(1),
    }
    return pd.DataFrame(columns, new.index)


def _profiles(values: pd.DataFrame, scale: pd.DataFrame) -> pd.DataFrame:
    """Rows of z-scores, centred and of unit length, so that their products are correlations."""
    z_scores = ((values - scale.mean()) / scale.std().replace(0, np.nan)).clip(-4, 4)
    centred = np.nan_to_num(z_scores.sub(z_scores.mean(axis=1), axis=0).to_numpy(float))
    return pd.DataFrame(centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-12), values.index)


def _scores_agree(changes: np.ndarray) -> bool:
    """A shift of the whole cohort does not count."""
    changes = changes[~np.isnan(changes).any(1)]
    if len(changes) >= _ENOUGH_TO_CENTRE:
        changes = changes - np.median(changes, axis=0)
    return not len(changes) or bool(np.median(np.abs(changes)) < _SAME_SCORE)
