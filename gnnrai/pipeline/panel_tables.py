"""The tables that only a panel's run has: accuracy by size, how often each marker is chosen, and stand-ins."""

import numpy as np
import pandas as pd

from gnnrai.analysis.metrics import evaluate
from gnnrai.analysis.panel import COVARIATES_ALONE, SINGLE_MARKER
from gnnrai.data.design import Design
from gnnrai.models.panel.learner import PanelSearch
from gnnrai.models.panel.method import marker_name
from gnnrai.models.table import PANEL
from gnnrai.names import SAMPLE_ID

_MOST_STAND_INS = 3
_LEAST_CORRELATION = 0.5


def held_out_scores(search: PanelSearch) -> pd.DataFrame:
    """One fold's, by `model` and `size`, with the chosen size first."""
    fit = search.fit
    by_size = search.logits_by_size()
    chosen = search.settings.size
    logits = {(PANEL, size): by_size[size] for size in (chosen, *by_size)}
    logits[SINGLE_MARKER, 1] = search.unforced_logits(1) if search.settings.forced else by_size[1]
    if fit.spec.covariates:
        logits[COVARIATES_ALONE, 0] = search.unforced_logits(0)
    ids = fit.samples.index[fit.held_out]
    parts = []
    for (model, size), values in logits.items():
        scores = fit.design.task.score_columns(fit.units.restore(values[fit.held_out]))
        parts.append(pd.DataFrame({SAMPLE_ID: ids, "model": model, "size": size, **scores}))
    return pd.concat(parts)


def sizes(scores: pd.DataFrame, samples: pd.DataFrame, design: Design) -> pd.DataFrame:
    """The metrics of each size that every fold could make, and the chosen size's lead over the other models."""
    scored = scores.groupby(["model", "size"])[SAMPLE_ID].transform("size")
    scores = scores[scored == scored.max()]
    keys = scores["model"].where(scores["model"] != PANEL, PANEL + scores["size"].astype(str))
    names = scores[["model", "size"]].set_axis(keys).drop_duplicates()
    metrics = evaluate(scores.assign(model=keys), samples, design)
    metrics = metrics[~metrics["metric"].str.contains(f"_minus_{PANEL}")]
    table = pd.concat([names.loc[metrics["model"]].set_axis(metrics.index), metrics.drop(columns="model")], axis=1)
    return table.sort_values(["model", "size"], kind="stable")


def markers(locked: PanelSearch) -> pd.DataFrame:
    """The locked markers, and then the others that were ever chosen, each by how often."""
    choice = locked.chosen.choice
    shares = locked.selected_shares()
    rows = []
    for column, (layer, feature) in locked.markers.items():
        if column in shares or column in choice.columns:
            row = {"gene": feature, "layer": layer, "selected_share": shares.get(column, 0.0)}
            row["in_panel"] = column in choice.columns
            row["forced"] = marker_name(layer, feature) in locked.settings.forced
            row["reference"] = column == choice.reference
            rows.append(row)
    return pd.DataFrame(rows).sort_values(["in_panel", "selected_share"], ascending=False, kind="stable")


def stand_ins(locked: PanelSearch) -> pd.DataFrame:
    """For each marker, the candidates outside the panel that follow it most closely.

    Loading makes all features correlate, so it is removed first, except for the reference, which stands for it.
    """
    candidates = locked.candidates
    choice = locked.chosen.choice
    measured = _unit_columns(candidates.values)
    normalised = measured if candidates.normalised is None else _unit_columns(candidates.normalised)
    rows = []
    for column in choice.columns[candidates.covariates :]:
        values = measured if column == choice.reference else normalised
        correlations = values.T @ values[:, column]
        correlations[choice.columns] = 0
        for other in np.argsort(-np.abs(correlations))[:_MOST_STAND_INS]:
            if abs(correlations[other]) >= _LEAST_CORRELATION:
                rows.append((*locked.markers[column], *locked.markers[other], float(correlations[other])))
    table = pd.DataFrame(rows, columns=["layer", "gene", "stand_in_layer", "stand_in", "correlation"])
    return table[["gene", "layer", "stand_in", "stand_in_layer", "correlation"]]


def _unit_columns(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean(0)
    return centred / np.linalg.norm(centred, axis=0).clip(1e-9)
