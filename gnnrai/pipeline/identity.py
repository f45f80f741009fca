"""Which of a cohort's samples are a run's own, or come from its donors.

The very same values settle it, under any id. A shared id does not: many studies number their samples alike. Such a
namesake is taken for the run's sample unless its values show that it is somebody else.
"""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from gnnrai.analysis.run import Run
from gnnrai.data.columns import as_text
from gnnrai.data.priors import locate
from gnnrai.errors import UserError
from gnnrai.pipeline.matching import Matched

_FEWEST_FEATURES = 5
_MOST_FEATURES = 2000
_ENOUGH_TO_CENTRE = 10
_ALIKE = 0.7
"""The correlation of two profiles, each against its cohort's mean, that a sample measured twice reaches."""
_NEAREST_SHARE = 0.05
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
        namesakes = self.ids.intersection(run.samples.index).difference(matched.ids_in_run.index)
        self.strangers = _strangers(run, matched.layers, namesakes, score_changes) if len(namesakes) else namesakes
        self.in_run = pd.concat([matched.ids_in_run, namesakes.difference(self.strangers).to_series()])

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


def _strangers(
    run: Run, layers: Mapping[str, pd.DataFrame], namesakes: pd.Index, score_changes: ScoreChanges
) -> pd.Index:
    if not layers:
        return namesakes[:0]
    try:
        trained = run.cohort().layers
    except UserError:  # A checkpoint holds no measurements.
        return namesakes[:0] if _scores_agree(score_changes(namesakes)) else namesakes
    by_layer = [_resemblance(run, layers[name], trained[name], namesakes) for name in layers]
    resemblance = pd.concat(by_layer).groupby(level=0).agg({"correlation": "max", "nearer": "min"})
    is_same = (resemblance["correlation"] >= _ALIKE) & (resemblance["nearer"] == 0)
    # On another platform a profile is faint, but the ids as a whole still show whether they name the same people.
    is_near = resemblance["nearer"] < _NEAREST_SHARE
    ids_are_shared = is_near.sum() >= max(3, len(is_near) / 2)
    if resemblance.empty or ids_are_shared:
        return namesakes[:0]
    return resemblance.index[~is_same] if is_same.any() else namesakes


def _resemblance(run: Run, new: pd.DataFrame, trained: pd.DataFrame, namesakes: pd.Index) -> pd.DataFrame:
    """For each namesake that has this layer in both: its correlation with the run's sample of that id, and the share of
    the run's samples that are nearer to it.
    """
    trained = trained[trained.index.isin(run.samples.index)]
    names = namesakes.intersection(new.index).intersection(trained.index)
    places = locate(list(trained.columns), new.columns)
    shared = np.flatnonzero((places >= 0) & (trained.std() > 0))
    shared = shared[:: 1 + len(shared) // _MOST_FEATURES]
    if len(shared) < _FEWEST_FEATURES or names.empty:
        return pd.DataFrame(columns=["correlation", "nearer"], dtype=float)
    trained = trained.iloc[:, shared]
    new = new.iloc[:, places[shared]].set_axis(trained.columns, axis=1)
    scale = new if len(new) >= _ENOUGH_TO_CENTRE else trained
    correlations = _profiles(new.loc[names], scale) @ _profiles(trained, trained).T
    own = correlations[np.arange(len(names)), trained.index.get_indexer(names)]
    return pd.DataFrame({"correlation": own, "nearer": (correlations > own[:, None] + 1e-6).mean(1)}, names)


def _profiles(values: pd.DataFrame, scale: pd.DataFrame) -> np.ndarray:
    """Rows of z-scores, centred and of unit length, so that their products are correlations."""
    z_scores = ((values - scale.mean()) / scale.std().replace(0, np.nan)).clip(-4, 4)
    centred = np.nan_to_num(z_scores.sub(z_scores.mean(axis=1), axis=0).to_numpy(float))
    return centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-12)


def _scores_agree(changes: np.ndarray) -> bool:
    """A shift of the whole cohort does not count."""
    changes = changes[~np.isnan(changes).any(1)]
    if len(changes) >= _ENOUGH_TO_CENTRE:
        changes = changes - np.median(changes, axis=0)
    return not len(changes) or bool(np.median(np.abs(changes)) < _SAME_SCORE)
