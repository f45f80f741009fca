"""A cohort at a glance."""

import numpy as np
import pandas as pd

from gnnrai.data.cohort import Cohort
from gnnrai.data.design import EVENT


def layers(cohort: Cohort) -> pd.DataFrame:
    rows = [
        (name, *values.shape, round(100 * np.isnan(values.to_numpy()).mean(), 1))
        for name, values in cohort.layers.items()
    ]
    return pd.DataFrame(rows, columns=["layer", "samples", "features", "% missing"])


def samples(cohort: Cohort) -> pd.DataFrame:
    """Counts by the layers that a sample has, and by class."""
    has = cohort.has_layers()
    label = cohort.samples[cohort.design.label] if cohort.design.label else pd.Series("", has.index)
    pattern = has.apply(lambda row: " + ".join(has.columns[row]), axis=1).rename("layers")
    unclassed = np.where(cohort.design.has_outcome(cohort.samples), "censored earlier", "not trained on")
    classes = label.where(label.isin(cohort.design.classes), unclassed)
    return pd.crosstab(pattern, classes).rename_axis(columns=None)


def outcome(cohort: Cohort) -> str:
    design, known = cohort.design, cohort.samples[cohort.design.has_outcome(cohort.samples)]
    if not design.label:
        return "It has no outcome, so it can be predicted but not trained on."
    if not design.survival:
        return f"The outcome is {design.label}, known for {len(known)} samples."
    return (
        f"Survival is known for {len(known)} samples, with {known[EVENT].sum():.0f} events. "
        f"Long and short survivors are told apart at {design.horizon:g} months."
    )
