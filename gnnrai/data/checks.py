"""What to look at in a cohort before training on it. None of this reaches a model."""

import numpy as np
import pandas as pd

from gnnrai.data.cohort import Cohort
from gnnrai.data.design import Design
from gnnrai.data.feature_names import has_feature
from gnnrai.data.priors import GeneSets
from gnnrai.data.selection import grouping_columns, one_per_donor

CONFOUNDED_BELOW = 0.01


def association(name: str, samples: pd.DataFrame, design: Design) -> float:
    """A column's p with the outcome, on one random sample of each donor."""
    is_usable = design.task.groups(samples).notna() & samples[name].notna()
    one_each = one_per_donor(samples[is_usable], design)
    if one_each[name].nunique() < 2:
        return 1.0
    return design.task.association(one_each[name], one_each)


def column_links(cohort: Cohort) -> pd.DataFrame:
    """Every sample column's link with the outcome, the strongest first."""
    design = cohort.design
    names = grouping_columns(cohort.samples, design) if design.label else []
    names = [name for name in names if name != design.group]
    p_values = np.array([association(name, cohort.samples, design) for name in names], float)
    table = pd.DataFrame({"column": names, "p_value": p_values, "confounded": p_values < CONFOUNDED_BELOW})
    return table.sort_values("p_value", ignore_index=True)


def coverage(cohort: Cohort, gene_sets: GeneSets) -> pd.DataFrame:
    """Each set's genes, and how many of them each layer measures."""
    members = gene_sets.table()
    found = {f"in {name}": has_feature(members["gene"], values.columns) for name, values in cohort.layers.items()}
    by_set = pd.DataFrame({"genes": 1, **found}).groupby(members["set"].rename("gene_set"), sort=False)
    return by_set.sum().reset_index()
