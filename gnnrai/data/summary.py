"""A cohort at a glance."""

import pandas as pd

from gnnrai.data.cohort import Cohort


def layers(cohort: Cohort) -> pd.DataFrame:
    rows = [
        (name, *values.shape, round(100 * values.isna().mean().mean(), 1)) for name, values in cohort.layers.items()
    ]
    return pd.DataFrame(rows, columns=["layer", "samples", "features", "% missing"])


def samples(cohort: Cohort) -> pd.DataFrame:
    """Counts by the layers that a sample has, and by class."""
    has, label = cohort.has_layers(), cohort.samples[cohort.design.label]
    pattern = has.apply(lambda row: " + ".join(has.columns[row]), axis=1).rename("layers")
    classes = label.where(label.isin(cohort.design.classes), "not trained on")
    return pd.crosstab(pattern, classes).rename_axis(columns=None)
