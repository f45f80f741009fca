"""A cohort at a glance."""

import numpy as np
import pandas as pd

from gnnrai.data.cohort import Cohort
from gnnrai.data.layer_kinds import layer_title


def layers(cohort: Cohort) -> pd.DataFrame:
    rows = []
    for name, values in cohort.layers.items():
        missing = round(100 * np.isnan(values.to_numpy()).mean(), 1)
        verdict = cohort.about.scales.get(name)
        rows.append((name, cohort.kind_of(name), verdict.scale if verdict else "", *values.shape, missing))
    return pd.DataFrame(rows, columns=["layer", "kind", "Read as", "samples", "features", "% missing"])


def samples(cohort: Cohort) -> pd.DataFrame:
    """Counts by the layers that a sample has, and by the outcome's groups."""
    task = cohort.design.task
    has_layer = cohort.has_layers()
    pattern = has_layer.apply(lambda row: " + ".join(map(layer_title, has_layer.columns[row])), axis=1).rename("layers")
    groups = task.groups(cohort.samples)
    ungrouped = np.where(task.is_known(cohort.samples), task.words.ungrouped, "not trained on")
    counts = pd.crosstab(pattern, groups.astype(object).where(groups.notna(), ungrouped))
    order = dict.fromkeys([*groups.cat.categories, *counts.columns])
    return counts[[name for name in order if name in counts]].rename_axis(columns=None)


def outcome(cohort: Cohort) -> str:
    return cohort.design.task.summary(cohort.samples)
